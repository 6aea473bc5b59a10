/* SPDX-License-Identifier: GPL-2.0 */
/* A request's first steps.  Every call takes them, so they are inline. */
#ifndef IOSPAN_OPEN_H
#define IOSPAN_OPEN_H

#include "session.h"
#include "target.h"
#include "task.h"

DECLARE_PER_CPU(u64, iospan_next_request);

void iospan_request_open_unusual(struct iospan_request *req, struct iospan_task *task);
struct iospan_task *iospan_call_prepare(enum iospan_op op, int fd);

/* The target is set, if there is one. */
static __always_inline void iospan_request_open(struct iospan_request *req,
						struct iospan_task *task, enum iospan_op op,
						u32 state, u64 now)
{
	req->id = iospan_next_id(&iospan_next_request);
	req->start = now;
	req->cursor = now;
	req->state = state | READ_ONCE(iospan_initial_state);
	req->sessions = req->target.sessions & READ_ONCE(iospan_sessions_by_op[op]);
	req->stage = STAGE_VFS_CPU;
	req->op = op;
	req->nr_segments = 0;
	iospan_task_bind(task, req);
	if (unlikely((req->state & RQ_UNUSUAL) || task->span))
		iospan_request_open_unusual(req, task);
}

/*
 * From sys_enter: the task, with its own request aimed, or NULL if the call is
 * none.  @filp is a peek at @fd; or NULL and -1 for a call that takes no file.
 */
static __always_inline struct iospan_task *iospan_call_ready(enum iospan_op op,
							     const struct file *filp, int fd)
{
	struct iospan_task *task = iospan_task_current();

	if (likely(filp && task && !task->request && iospan_target_is(&task->own.target, filp)))
		return task;
	return iospan_call_prepare(op, fd);
}

static __always_inline void iospan_call_begin(struct iospan_task *task, enum iospan_op op, int fd,
					      u32 state, u64 offset, u64 bytes, u64 now)
{
	task->own.fd = fd;
	task->own.offset = offset;
	task->own.bytes = bytes;
	iospan_request_open(&task->own, task, op, state, now);
	if (op == IOSPAN_OP_SYNC || op == IOSPAN_OP_SYNCFS)
		WRITE_ONCE(iospan_global_syncer, task->own.target.actor);
}

/* Whether an attempt to write @bytes follows one that would have blocked, and wrote nothing. */
static inline bool iospan_request_retries(const struct iospan_request *req, size_t bytes)
{
	return (req->state & RQ_IO_URING) && bytes == req->bytes;
}

/* The filesystem is about to write, @how being RQ_COPIED or RQ_DIRECT. */
static __always_inline void iospan_request_write(struct iospan_request *req,
						 const struct kiocb *iocb, u64 offset,
						 size_t bytes, u32 how)
{
	const struct iospan_file *file = req->target.file;
	const struct inode *inode = req->target.inodes[1];
	u32 state = req->state | how;
	u64 size;

	/* Splicing may read directly, and a stacked filesystem writes to other files. */
	if (unlikely(!file || (iocb && iocb->ki_filp->f_mapping != file->mapping)))
		return;

	if (likely(!(req->state & RQ_WRITING)) || (iocb && iospan_request_retries(req, bytes))) {
		req->offset = offset;
		req->changes = READ_ONCE(file->changes);
		if (unlikely(!(state & RQ_SIZED)))
			req->bytes = bytes;
		state |= RQ_PLACED | RQ_SIZED;
	}
	/* A direct write may be synced by FUA or by a worker, where no hook would see it. */
	if (how == RQ_DIRECT && unlikely(iocb_is_dsync(iocb)))
		state |= RQ_DSYNC;

	size = i_size_read(inode);
	if (offset + bytes > size) {
		state |= RQ_MOVES;
		if (unlikely(offset > size) && (size & (BIT(file->shift) - 1)))
			state |= RQ_HOLE;
	}
	req->state = state;
}

#endif /* IOSPAN_OPEN_H */
