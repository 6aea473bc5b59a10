// SPDX-License-Identifier: GPL-2.0
/*
 * Where calls begin and end.  Every system call of every task pays for these
 * two probes, so each leaves after a single load unless the call is ours.
 */
#include <asm/syscall.h>
#include <linux/compat.h>
#include <linux/dm-ioctl.h>
#include <linux/mman.h>
#include <linux/uaccess.h>
#include <trace/events/syscalls.h>

#include "hooks.h"

#define NUMBERS		1024	/* x32's numbers fit too, without their flag */

enum call {
	CALL_NONE,
	CALL_WRITE,
	CALL_PWRITE,
	CALL_WRITEV,
	CALL_PWRITEV,
	CALL_PWRITEV2,
	CALL_SENDFILE,
	CALL_SPLICE,		/* and copy_file_range */
	CALL_FSYNC,
	CALL_FDATASYNC,
	CALL_SYNC_FILE_RANGE,
	CALL_SYNCFS,
	CALL_SYNC,
	CALL_MSYNC,
	CALL_IOCTL,
	CALL_CLOSE,
	CALL_DUP,		/* onto a given number */
	CALL_MOVES_PATHS,	/* other than by a rename */
};

/* The 32-bit numbers are ABI, and have no header that both architectures share. */
static const struct {
	u8 call;
	u16 native, i386, arm;
} numbers[] = {
	{ CALL_WRITE, __NR_write, 4, 4 },
	{ CALL_PWRITE, __NR_pwrite64, 181, 181 },
	{ CALL_WRITEV, __NR_writev, 146, 146 },
	{ CALL_PWRITEV, __NR_pwritev, 334, 362 },
	{ CALL_PWRITEV2, __NR_pwritev2, 379, 393 },
	{ CALL_SENDFILE, __NR_sendfile, 187, 187 },
	{ CALL_SENDFILE, __NR_sendfile, 239, 239 },
	{ CALL_SPLICE, __NR_splice, 313, 340 },
	{ CALL_SPLICE, __NR_copy_file_range, 377, 391 },
	{ CALL_FSYNC, __NR_fsync, 118, 118 },
	{ CALL_FDATASYNC, __NR_fdatasync, 148, 148 },
	{ CALL_SYNC_FILE_RANGE, __NR_sync_file_range, 314, 341 },
	{ CALL_SYNCFS, __NR_syncfs, 344, 373 },
	{ CALL_SYNC, __NR_sync, 36, 36 },
	{ CALL_MSYNC, __NR_msync, 144, 144 },
	{ CALL_IOCTL, __NR_ioctl, 54, 54 },
	{ CALL_CLOSE, __NR_close, 6, 6 },
	{ CALL_DUP, __NR_dup3, 330, 358 },
	{ CALL_MOVES_PATHS, __NR_linkat, 303, 330 },
	{ CALL_MOVES_PATHS, __NR_mount, 21, 21 },
	{ CALL_MOVES_PATHS, __NR_umount2, 52, 52 },
	{ CALL_MOVES_PATHS, __NR_move_mount, 429, 429 },
	{ CALL_MOVES_PATHS, __NR_pivot_root, 217, 218 },
	{ CALL_MOVES_PATHS, __NR_chroot, 61, 61 },
	{ CALL_MOVES_PATHS, __NR_setns, 346, 375 },
#ifdef CONFIG_X86
	{ CALL_DUP, __NR_dup2, 63 },
	{ CALL_MOVES_PATHS, __NR_link, 9 },
	/* x32 */
	{ CALL_WRITEV, 516, 146 },
	{ CALL_PWRITEV, 535, 334 },
	{ CALL_PWRITEV2, 547, 379 },
#else
	{ CALL_DUP, __NR_dup3, .arm = 63 },
#endif
};

/* By number: the native call in the low byte, and the 32-bit one in the high. */
static u16 calls[NUMBERS] __ro_after_init;

/**
 * iospan_syscalls_init() - build the table of system calls by number
 */
void __init iospan_syscalls_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(numbers); i++) {
		calls[numbers[i].native] |= numbers[i].call;
		calls[IS_ENABLED(CONFIG_X86) ? numbers[i].i386 : numbers[i].arm] |= numbers[i].call
										    << 8;
	}
}

static __always_inline bool is_32bit(void)
{
#ifdef CONFIG_X86
	return in_ia32_syscall();
#else
	return is_compat_task();
#endif
}

/* A peek at @fd, unless it is plain without holding its file that the call is no request. */
static __always_inline struct file *peek_file(unsigned int fd, enum iospan_op op)
{
	struct file *filp = iospan_descriptor_peek(fd);
	fmode_t mode;

	if (!filp)
		return NULL;
	/* A regular file that was opened for writing. */
	mode = READ_ONCE(filp->f_mode);
	if (likely(mode & FMODE_WRITER))
		return filp;
	/* Pipes, sockets and terminals have no offsets.  Another thread may free any inode. */
	if (iospan_op_writes(op) && !(mode & FMODE_PWRITE))
		return NULL;
	return iospan_descriptors_shared() || iospan_eligible(filp, op) ? filp : NULL;
}

/* @offset is negative for the file's own position. */
static __always_inline void begin_write(unsigned int fd, s64 offset, u64 bytes, u32 state)
{
	const struct file *filp = peek_file(fd, IOSPAN_OP_WRITE);
	struct iospan_task *task;
	u64 now;

	if (!filp)
		return;
	now = iospan_now();
	task = iospan_call_ready(IOSPAN_OP_WRITE, filp, fd);
	if (unlikely(!task))
		return;

	filp = task->own.target.filp;
	if (offset < 0)
		offset = READ_ONCE(filp->f_pos);
	/* Only a hook further in can say for sure where an append lands. */
	if (unlikely(filp->f_flags & O_APPEND)) {
		state &= ~RQ_PLACED;
		/* It had not been retired a moment ago, and RCU frees it after that. */
		offset = i_size_read(task->own.target.inodes[1]);
	}
	iospan_call_begin(task, IOSPAN_OP_WRITE, fd, state, offset, bytes, now);
}

static noinline void begin_other_write(unsigned int fd, s64 offset, u64 bytes, u32 state)
{
	begin_write(fd, offset, bytes, state);
}

/* A negative @offset is about to be refused, and is no place in the file. */
static void begin_write_at(unsigned int fd, s64 offset, u64 bytes, u32 state)
{
	begin_other_write(fd, offset, bytes, offset < 0 ? state : state | RQ_PLACED);
}

/* With @fd negative, of no file. */
static noinline void begin_sync(enum iospan_op op, int fd, u32 state, u64 offset, u64 bytes)
{
	const struct file *filp = peek_file(fd, op);
	struct iospan_task *task;
	u64 now;

	if (!filp && iospan_ops[op].file == OP_FILE_DESCRIPTOR)
		return;
	now = iospan_now();
	task = iospan_call_ready(op, filp, fd);
	if (task)
		iospan_call_begin(task, op, fd, state, offset, bytes, now);
}

/* A 64-bit argument, which a 32-bit caller passes in two. */
static u64 wide(const unsigned long *args, unsigned int native, unsigned int low)
{
	return is_32bit() ? (u32)args[low] | (u64)args[low + 1] << 32 : args[native];
}

static void on_ioctl(const unsigned long *args)
{
	const struct dm_ioctl __user *request = (void __user *)args[2];
	u32 flags;

	if ((u32)args[1] == DM_DEV_SUSPEND && READ_ONCE(iospan_live) &&
	    current_user_ns() == &init_user_ns && cap_raised(current_cap(), CAP_SYS_ADMIN) &&
	    !copy_from_user_nofault(&flags, &request->flags, sizeof(flags)))
		iospan_blame_suspend(flags & DM_SUSPEND_FLAG, iospan_now());
}

static noinline void enter_other(enum call call, struct pt_regs *regs)
{
	/* arm aligns pairs of registers, and reorders arguments to that end. */
	bool arm = !IS_ENABLED(CONFIG_X86) && is_32bit();
	unsigned long args[6];
	int i;

	syscall_get_arguments(current, regs, args);
	for (i = 0; is_32bit() && i < ARRAY_SIZE(args); i++)
		args[i] = (u32)args[i];

	switch (call) {
	case CALL_WRITE:
		return begin_other_write(args[0], -1, args[2], RQ_PLACED | RQ_SIZED);
	case CALL_PWRITE:
		return begin_write_at(args[0], wide(args, 3, arm ? 4 : 3), args[2], RQ_SIZED);
	case CALL_WRITEV:
		return begin_other_write(args[0], -1, 0, RQ_PLACED);
	case CALL_PWRITEV2:
		if (args[5] & (__force u32)RWF_APPEND)
			return begin_other_write(args[0], wide(args, 3, 3), 0, 0);
		if (wide(args, 3, 3) == -1ULL)
			return begin_other_write(args[0], -1, 0, RQ_PLACED);
		fallthrough;
	case CALL_PWRITEV:
		return begin_write_at(args[0], wide(args, 3, 3), 0, 0);
	case CALL_SENDFILE:
		return begin_other_write(args[0], -1, 0, RQ_SPLICE | RQ_SIZED | RQ_PLACED);
	case CALL_SPLICE:
		return begin_other_write(args[2], -1, 0,
					 RQ_SPLICE | RQ_SIZED | (args[3] ? 0 : RQ_PLACED));
	case CALL_FSYNC:
		return begin_sync(IOSPAN_OP_FSYNC, args[0], 0, 0, 0);
	case CALL_FDATASYNC:
		return begin_sync(IOSPAN_OP_FDATASYNC, args[0], 0, 0, 0);
	case CALL_SYNC_FILE_RANGE:
		return begin_sync(IOSPAN_OP_SYNC_FILE_RANGE, args[0], RQ_PLACED | RQ_SIZED,
				  wide(args, 1, arm ? 2 : 1), wide(args, 2, arm ? 4 : 3));
	case CALL_SYNCFS:
		return begin_sync(IOSPAN_OP_SYNCFS, args[0], 0, 0, 0);
	case CALL_SYNC:
		return begin_sync(IOSPAN_OP_SYNC, -1, 0, 0, 0);
	case CALL_MSYNC:
		if (args[2] & MS_SYNC)
			begin_sync(IOSPAN_OP_MSYNC, -1, 0, 0, 0);
		break;
	case CALL_IOCTL:
		return on_ioctl(args);
	case CALL_CLOSE:
		return iospan_call_closes(args[0]);
	case CALL_DUP:
		return iospan_call_closes(args[1]);
	case CALL_MOVES_PATHS:
		iospan_targets_invalidate();
		break;
	default:
		break;
	}
}

static noinline void enter_write(int fd, s64 offset, u64 bytes)
{
	begin_write(fd, offset, bytes, RQ_PLACED | RQ_SIZED);
}

/* syscall_get_arguments() would cost an array on the stack, and its canary. */
#ifdef CONFIG_X86
#define FD_OF(regs)	((regs)->di)
#define COUNT_OF(regs)	((regs)->dx)
#define OFFSET_OF(regs)	((s64)(regs)->r10)
#else
#define FD_OF(regs)	((regs)->orig_x0)
#define COUNT_OF(regs)	((regs)->regs[2])
#define OFFSET_OF(regs)	((s64)(regs)->regs[3])
#endif

static __always_inline void enter(unsigned int both, struct pt_regs *regs, long number)
{
	if (likely(!is_32bit())) {
		if (number == __NR_write)
			return enter_write(FD_OF(regs), -1, COUNT_OF(regs));
		if (likely(number == __NR_pwrite64 && OFFSET_OF(regs) >= 0))
			return enter_write(FD_OF(regs), OFFSET_OF(regs), COUNT_OF(regs));
		if (number == __NR_close)
			return iospan_call_closes(FD_OF(regs));
	}
	if (!(number & ~(long)(NUMBERS - 1) & ~SYSCALL_ABI_BITS))
		enter_other(is_32bit() ? both >> 8 : (u8)both, regs);
}

static void probe_sys_enter(void *data, struct pt_regs *regs, long number)
{
	unsigned int both = calls[number & (NUMBERS - 1)];

	check_trace_callback_type_sys_enter(probe_sys_enter);
	if (both)
		PROBE_GUARDED(enter(both, regs, number));
}

static void probe_sys_exit(void *data, struct pt_regs *regs, long result)
{
	check_trace_callback_type_sys_exit(probe_sys_exit);
	if (iospan_request_current())
		PROBE_GUARDED(iospan_call_return(result));
}

static struct iospan_hook hooks[] = {
	TRACEPOINT(sys_exit, ANY_SESSION, NULL),
	TRACEPOINT(sys_enter, ANY_SESSION, NULL),
	{}
};

/* These sit just inside the gap that randomises the stack. */
static const struct iospan_rule rules[] = {
	{ "do_syscall_64", RULE_ROOT },
	{ "do_int80_*", RULE_ROOT },
	{ "__do_fast_syscall_32", RULE_ROOT },
	{ "invoke_syscall", RULE_ROOT },
	{}
};

struct iospan_layer iospan_syscall_layer = { .hooks = hooks, .rules = rules };
