/* SPDX-License-Identifier: GPL-2.0 */
/* A request's first steps.  Every call takes them, so they are inline. */
#ifndef IOSPAN_BEGIN_H
#define IOSPAN_BEGIN_H

#include "session/session.h"

DECLARE_PER_CPU(u64, iospan_next_request);
/* What a request starts with, by the sessions' settings. */
extern u32 iospan_initial_state;
/* Who is syncing a whole volume or all of them: the last to enter, if several are. */
extern process_t iospan_global_syncer;

bool iospan_target_set(struct iospan_target *target, spinlock_t *lock, struct file *filp);
void iospan_target_redirect(struct iospan_request *req, spinlock_t *lock, struct file *real);
void iospan_call_aim(struct iospan_task *task, struct file *filp);
struct iospan_task *iospan_call_prepare(enum iospan_op op, int fd);

/* Also after its target has changed. */
static __always_inline void iospan_request_set_op(struct iospan_request *req, enum iospan_op op)
{
	req->op = op;
	req->sessions = req->target.sessions & READ_ONCE(iospan_sessions_by_op[op]);
}

/* The target is set, if there is one. */
static __always_inline void iospan_request_open(struct iospan_request *req,
						struct iospan_task *task, enum iospan_op op,
						u32 state, u64 now)
{
	req->id = iospan_next_id(&iospan_next_request);
	req->start = now;
	req->cursor = now;
	req->state = state | READ_ONCE(iospan_initial_state);
	iospan_request_set_op(req, op);
	req->stage = STAGE_VFS_CPU;
	req->nr_segments = 0;
	iospan_task_bind(task, req);
	if (unlikely((req->state & RQ_UNUSUAL) || task->span))
		iospan_request_open_unusual(req, task);
}

/**
 * iospan_call_ready() - aim the current task's own request, at sys_enter
 * @op: its op
 * @filp: a peek at @fd, or NULL for a call that takes no file
 * @fd: the descriptor, or -1
 *
 * Return: the task, or NULL if the call is no request or was lost.
 */
static __always_inline struct iospan_task *iospan_call_ready(enum iospan_op op,
							     const struct file *filp, int fd)
{
	struct iospan_task *task = iospan_task_current();

	if (likely(filp && task && !task->request && iospan_target_is(&task->own.target, filp)))
		return task;
	return iospan_call_prepare(op, fd);
}

/**
 * iospan_call_begin() - start the clock of a system call
 * @task: from iospan_call_ready()
 * @op: its op
 * @fd: the descriptor
 * @state: RQ_* bits to start with
 * @offset: in the file
 * @bytes: how many
 * @now: the time
 */
static __always_inline void iospan_call_begin(struct iospan_task *task, enum iospan_op op, int fd,
					      u32 state, u64 offset, u64 bytes, u64 now)
{
	task->own.fd = fd;
	task->own.offset = offset;
	task->own.bytes = bytes;
	iospan_request_open(&task->own, task, op, state, now);
	if (iospan_op_syncs_volumes(op))
		WRITE_ONCE(iospan_global_syncer, task->own.target.process);
}

#endif /* IOSPAN_BEGIN_H */
