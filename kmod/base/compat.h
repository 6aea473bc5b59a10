/* SPDX-License-Identifier: GPL-2.0 */
/* What iospan needs of a kernel, and every difference between those it supports. */
#ifndef IOSPAN_COMPAT_H
#define IOSPAN_COMPAT_H

#include <linux/fs.h>
#include <linux/ftrace.h>
#include <linux/kernfs.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/version.h>

#define KERNEL_FROM(major, minor) (LINUX_VERSION_CODE >= KERNEL_VERSION(major, minor, 0))

#if !KERNEL_FROM(6, 1)
#error "iospan needs Linux 6.1 or later"
#endif
#if !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "iospan needs x86-64 or arm64"
#endif
#ifdef CONFIG_PREEMPT_RT
#error "iospan does not support CONFIG_PREEMPT_RT"
#endif
#ifndef CONFIG_FTRACE_SYSCALLS
#error "iospan needs CONFIG_FTRACE_SYSCALLS"
#endif
#ifndef CONFIG_DYNAMIC_FTRACE
#error "iospan needs CONFIG_DYNAMIC_FTRACE"
#endif
#ifndef CONFIG_KALLSYMS
#error "iospan needs CONFIG_KALLSYMS"
#endif
#ifndef CONFIG_STACKTRACE
#error "iospan needs CONFIG_STACKTRACE"
#endif
#ifndef CONFIG_BLOCK
#error "iospan needs CONFIG_BLOCK"
#endif
#ifndef CONFIG_CGROUPS
#error "iospan needs CONFIG_CGROUPS"
#endif
#ifndef CONFIG_FILE_LOCKING
#error "iospan needs CONFIG_FILE_LOCKING"
#endif
#ifndef CONFIG_NET
#error "iospan needs CONFIG_NET"
#endif

#if KERNEL_FROM(6, 3)
#include <linux/filelock.h>
#endif

#if KERNEL_FROM(6, 2)
#define FTRACE_ARGS_FLAGS	0
#define ftrace_arg(fregs, n)	ftrace_regs_get_argument(fregs, n)
#else
#define FTRACE_ARGS_FLAGS	(IS_ENABLED(CONFIG_ARM64) ? FTRACE_OPS_FL_SAVE_REGS : 0)
#define ftrace_arg(fregs, n)	regs_get_kernel_argument(&(fregs)->regs, n)
#endif

/**
 * task_io_debt() - ask about a penalty
 * @task: the thread
 *
 * Return: whether it owes its I/O controller a delay.
 */
static inline bool task_io_debt(const struct task_struct *task)
{
#ifndef CONFIG_BLK_CGROUP
	return false;
#elif KERNEL_FROM(6, 3)
	return task->throttle_disk;
#else
	return task->throttle_queue;
#endif
}

/* The call that ends serving it. */
#if KERNEL_FROM(6, 3)
#define IO_DEBT_SERVED		put_disk
#else
#define IO_DEBT_SERVED		blk_put_queue
#endif

/**
 * task_memory_debt() - ask about a penalty
 * @task: the thread
 *
 * Return: whether it owes one for being over memory.high.
 */
static inline bool task_memory_debt(const struct task_struct *task)
{
#ifdef CONFIG_MEMCG
	return task->memcg_nr_pages_over_high;
#else
	return false;
#endif
}

#if KERNEL_FROM(6, 3)
#define IO_URING_SUBMIT		io_uring_submit_req
#define IO_URING_SUBMIT_ARGS	struct io_kiocb *kreq
#else
#define IO_URING_SUBMIT		io_uring_submit_sqe
#define IO_URING_SUBMIT_ARGS	struct io_kiocb *kreq, bool force_nonblock
#endif

/* Which ways a request can take to its end without passing the flush of completions. */
#define IO_URING_POLL_FREES	(!KERNEL_FROM(6, 6))
#define IO_URING_POST_FREES	(!KERNEL_FROM(6, 10))

/* Whether the front that is split off a btrfs ordered extent is announced as a new one. */
#define BTRFS_SPLIT_ADDS	(!KERNEL_FROM(6, 5))

/* The layout is in Documentation/core-api/errseq.rst. */
#define ERRSEQ_REPORTED		(MAX_ERRNO + 1)

/**
 * errseq_peek() - read an error sequence
 * @errors: the sequence
 *
 * Return: a value that changes with a new error, and not as one is reported.
 */
static inline errseq_t errseq_peek(const errseq_t *errors)
{
	return READ_ONCE(*errors) & ~ERRSEQ_REPORTED;
}

/**
 * errseq_unreported() - ask about an error sequence
 * @errors: the sequence
 *
 * Return: whether nobody has been told of its last error.
 */
static inline bool errseq_unreported(const errseq_t *errors)
{
	errseq_t value = READ_ONCE(*errors);

	return value && !(value & ERRSEQ_REPORTED);
}

#define HAVE_WRITEV_FIXED	KERNEL_FROM(6, 15)
#define HAVE_FSERROR		KERNEL_FROM(7, 0)

#if KERNEL_FROM(6, 12)
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#if HAVE_FSERROR
#include <linux/fserror.h>
#endif

#if KERNEL_FROM(6, 13)
#define IO_URING_COMPLETE_ARGS	struct io_ring_ctx *ctx, void *req, struct io_uring_cqe *cqe
#define IO_URING_COMPLETE_RES	(cqe->res)
#else
#define IO_URING_COMPLETE_ARGS	void *ctx, void *req, u64 user_data, int res, \
				unsigned int cflags, u64 extra1, u64 extra2
#define IO_URING_COMPLETE_RES	res
#endif

struct dirty_throttle_control;

/* The old and the new parameters, for PROBE_EITHER(). */
#define IO_URING_QUEUE_ARGS	(struct io_kiocb *kreq, int rw), (struct io_kiocb *kreq, bool hashed)
#define BALANCE_DIRTY_TAIL	unsigned long limit, unsigned long task_limit, unsigned long dirtied, \
				unsigned long period, long pause, unsigned long start
#define BALANCE_DIRTY_ARGS								\
	(struct bdi_writeback *wb, unsigned long thresh, unsigned long background,	\
	 unsigned long dirty, unsigned long wb_thresh, unsigned long wb_dirty,		\
	 BALANCE_DIRTY_TAIL),								\
	(struct bdi_writeback *wb, struct dirty_throttle_control *dtc, BALANCE_DIRTY_TAIL)
#define PROCESS_EXIT_ARGS	(struct task_struct *thread), (struct task_struct *thread, bool last)
#define RECLAIM_BEGIN_ARGS	(int order, gfp_t gfp), (gfp_t gfp, int order, struct mem_cgroup *memcg)
#define RECLAIM_END_ARGS	(unsigned long pages), (unsigned long pages, struct mem_cgroup *memcg)

/* The part of a system call's number that only picks an ABI. */
#ifdef CONFIG_X86_X32_ABI
#define SYSCALL_ABI_BITS	((long)__X32_SYSCALL_BIT)
#else
#define SYSCALL_ABI_BITS	0L
#endif

#if KERNEL_FROM(6, 6)
#define genl_dump_attrs(cb)	(genl_info_dump(cb)->attrs)
#else
#define genl_dump_attrs(cb)	(genl_dumpit_info(cb)->attrs)
#endif

#if KERNEL_FROM(6, 2)
#define genl_hook_ops		genl_split_ops
#else
#define genl_hook_ops		genl_ops
#endif

/**
 * module_bytes() - measure a module
 * @module: the module
 *
 * Return: the size of its code and data.
 */
static inline size_t module_bytes(const struct module *module)
{
#if KERNEL_FROM(6, 4)
	size_t bytes = 0;

	for_class_mod_mem_type(type, core)
		bytes += module->mem[type].size;
	return bytes;
#else
	return module->core_layout.size;
#endif
}

/* Until then, a file that an overlay maps had the overlay's path as its own. */
#if !KERNEL_FROM(6, 7)
#define file_user_path(filp)	(&(filp)->f_path)
#endif

#if KERNEL_FROM(6, 10)
#define bdev_mapping(bdev)	((bdev)->bd_mapping)
#else
#define bdev_mapping(bdev)	((bdev)->bd_inode->i_mapping)
#endif

#if KERNEL_FROM(6, 15)
#define kernfs_name_rcu(kn)	rcu_dereference((kn)->name)
#else
#define kernfs_name_rcu(kn)	((kn)->name)
#endif

#endif /* IOSPAN_COMPAT_H */
