// SPDX-License-Identifier: GPL-2.0
/* Requests that are system calls.  Each thread has one of its own, and reuses it. */
#include <linux/file.h>

#include "internal.h"

bool iospan_can_linger __read_mostly;

static __always_inline struct iospan_task *prepare(struct file *filp)
{
	struct iospan_task *task = iospan_task_enter();

	if (unlikely(task && task->request))
		iospan_call_end(task);
	if (likely(task && iospan_target_set(&task->own.target, &task->lock, filp)))
		return task;
	iospan_lose_request();
	return NULL;
}

/* The slow half of iospan_call_ready(). */
struct iospan_task *iospan_call_prepare(enum iospan_op op, int fd)
{
	struct iospan_task *task = NULL;
	struct file *filp;
	bool shared;

	if (fd < 0)
		return prepare(NULL);
	shared = iospan_descriptors_shared();
	filp = shared ? fget(fd) : iospan_descriptor_peek(fd);
	if (filp && iospan_eligible(filp, op))
		task = prepare(filp);
	/* If this is the last, the file and its inode still last until the call returns. */
	if (shared && filp)
		fput(filp);
	return task;
}

/* Whether another thread may have made the kernel find some other file than we did. */
static bool may_have_strayed(const struct iospan_request *req)
{
	const struct iospan_target *target = &req->target;
	const struct file *filp;

	/* A hook saw it reach that file.  A sync that was redirected has no key. */
	if ((req->state & RQ_WRITING) || ((req->state & RQ_FS_SYNCED) && target->key) ||
	    req->fd < 0)
		return false;
	filp = iospan_descriptor_peek(req->fd);
	return filp != target->filp || READ_ONCE(filp->f_inode) != target->inodes[0] ||
	       iospan_descriptor_closed_since(req->fd, req->start);
}

static noinline void give_up(struct iospan_task *task, long result)
{
	/* With the descriptor closed, it was no request. */
	if (result != -EBADF)
		iospan_lose_request();
	if (iospan_op_syncs_volumes(task->own.op))
		cmpxchg(&iospan_global_syncer, task->own.target.process, 0);
	iospan_call_end(task);
}

static noinline void return_otherwise(struct iospan_request *req, long result)
{
	struct iospan_task *task = iospan_task_current();

	if (req->state & RQ_AIO)
		return iospan_async_submitted(task, result);
	/* msync(2) of anonymous or clean private memory never reaches a file. */
	if (unlikely((req->state & (RQ_ASYNC | RQ_LINGERING)) ||
		     (iospan_ops[req->op].file == OP_FILE_FOUND && !req->target.file)))
		return iospan_call_end(task);
	if (unlikely(may_have_strayed(req)))
		return give_up(task, result);

	req->result = result;
	/* The kernel's own codes for "interrupted", which userspace never sees. */
	if (unlikely(result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK))
		req->result = -EINTR;
	if (unlikely(task_memory_debt(current) || task_io_debt(current)) && iospan_can_linger) {
		req->state |= RQ_LINGERING;
		iospan_charge(req, req->stage, iospan_now());
		req->stage = STAGE_VFS_CPU;
		return;
	}
	iospan_call_finish(task, iospan_now());
}

/**
 * iospan_call_return() - the system call of the current request returns
 * @result: what the caller gets
 */
void iospan_call_return(long result)
{
	struct iospan_request *req = iospan_request_current();

	/* Where that probe can be preempted, the scheduler may just have unbound it. */
	if (KERNEL_FROM(6, 13) && unlikely(!req))
		return;
	if ((req->state & ~RQ_MOVES) != (RQ_PLACED | RQ_SIZED | RQ_COPIED))
		return return_otherwise(req, result);
	if (unlikely(result <= 0 || req->nr_segments >= REQUEST_SEGMENTS ||
		     task_memory_debt(current) || task_io_debt(current)))
		return return_otherwise(req, result);
	iospan_call_finish_cached(req, result);
}

/**
 * iospan_call_released() - the current task has served what it owed on its way to userspace
 */
void iospan_call_released(void)
{
	iospan_call_finish(iospan_task_current(), iospan_now());
}

/**
 * iospan_call_closes() - a system call begins that will close or replace a descriptor
 * @fd: the descriptor
 */
void iospan_call_closes(unsigned int fd)
{
	/* A lone thread can only pull it from under a request that outlives its call. */
	if (iospan_descriptors_shared() || iospan_async_count())
		iospan_descriptor_closing(fd);
}

/**
 * iospan_call_removes() - a call begins that may remove some of a file's data
 * @removal: what it asks for; an empty range if it removes nothing
 */
void iospan_call_removes(const struct iospan_removal *removal)
{
	struct iospan_file *file = iospan_file_find(removal->mapping);
	bool matters = file && (removal->start < removal->end || removal->shifts);
	struct iospan_task *task = matters ? iospan_task_enter() : iospan_task_current();

	if (task)
		task->removal = matters ? *removal : (struct iospan_removal){};
	else if (matters)
		iospan_lose(LOSS_PROOFS, 1);
	iospan_file_put(file);
}
