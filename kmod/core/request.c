// SPDX-License-Identifier: GPL-2.0
/*
 * A request from its start to its end.
 *
 * One cursor moves from entry to return, and each step is charged to exactly
 * one stage, so the stages sum to the latency by construction.  A cached write
 * touches its task, its file and this CPU's totals, and nothing else.
 */
#include <linux/file.h>

#include "async.h"
#include "compat.h"
#include "dirty.h"
#include "durability.h"
#include "loss.h"
#include "session.h"
#include "target.h"
#include "task.h"
#include "totals.h"
#include "trace.h"
#include "waiter.h"
#include "writeback.h"

u32 iospan_initial_state __read_mostly;
bool iospan_can_linger __read_mostly;

static DEFINE_PER_CPU(u64, next_id);
static actor_t global_syncer;

u64 iospan_id_block(void)
{
	static atomic64_t blocks;

	return atomic64_fetch_inc(&blocks) * ID_BLOCK + 1;
}

void iospan_charge_beyond(struct iospan_request *req, unsigned int stage, u64 ns)
{
	unsigned int i;

	req->state |= RQ_RICH;
	req->segments_omitted++;
	req->last_omitted = segment_make(stage, ns);
	for (i = REQUEST_SEGMENTS; i < req->nr_segments; i++) {
		if (segment_stage(req->segments[i]) == stage) {
			req->segments[i] += segment_make(0, ns);
			return;
		}
	}
	req->segments[req->nr_segments++] = segment_make(stage, ns);
}

static noinline void open_unusual(struct iospan_request *req, struct iospan_task *task)
{
	if (task->span) {
		req->state |= RQ_SPANNED;
		req->tag = task->span->tag;
	}
	if (req->state & RQ_COUNTING) {
		iospan_counts_start(&req->counts);
		iospan_counts_resume(&req->counts, current);
	}
	if (req->state & RQ_TRACED)
		iospan_trace_begin(req);
}

/* The target is set, if there is one, and so are the offset and bytes. */
static __always_inline void open(struct iospan_request *req, struct iospan_task *task,
				 enum iospan_op op, u32 state, u64 now)
{
	req->id = iospan_next_id(&next_id);
	req->start = now;
	req->cursor = now;
	req->state = state | READ_ONCE(iospan_initial_state);
	req->sessions = req->target.sessions & READ_ONCE(iospan_sessions_by_op[op]);
	req->stage = STAGE_VFS_CPU;
	req->op = op;
	req->nr_segments = 0;
	if (unlikely((req->state & RQ_UNUSUAL) || task->span))
		open_unusual(req, task);
	iospan_task_bind(task, req);
}

void iospan_request_open(struct iospan_request *req, struct iospan_task *task, enum iospan_op op,
			 u32 state, u64 now)
{
	open(req, task, op, state, now);
}

/* The filesystem is about to write, @how being RQ_COPIED or RQ_DIRECT. */
void iospan_request_write(struct iospan_request *req, const struct kiocb *iocb, u64 offset,
			  size_t bytes, u32 how)
{
	const struct iospan_file *file = req->target.file;
	const struct inode *inode = req->target.inodes[1];
	u32 state = req->state | how;
	u64 size;

	/* Splicing may read directly, and a stacked filesystem writes to other files. */
	if (unlikely(!file || (iocb && iocb->ki_filp->f_mapping != file->mapping)))
		return;

	if (likely(!(req->state & (RQ_COPIED | RQ_DIRECT)))) {
		req->offset = offset;
		req->changes = READ_ONCE(file->changes);
		if (unlikely(!(state & RQ_SIZED)))
			req->bytes = bytes;
		state |= RQ_PLACED | RQ_SIZED;
	}
	if (unlikely(iocb && (iocb->ki_flags & IOCB_DSYNC)))
		state |= RQ_DSYNC;

	size = i_size_read(inode);
	if (offset + bytes > size) {
		state |= RQ_MOVES;
		if (unlikely(offset > size) && (size & (BIT(file->shift) - 1)))
			state |= RQ_HOLE;
	}
	req->state = state;
}

/* Also after its target has changed. */
void iospan_request_set_op(struct iospan_request *req, enum iospan_op op)
{
	req->op = op;
	req->sessions = req->target.sessions & READ_ONCE(iospan_sessions_by_op[op]);
}

/* A stage that interrupts another, and ends with iospan_request_unnest(). */
void iospan_request_nest(struct iospan_request *req, enum iospan_stage stage)
{
	if (req->stage == stage)
		return;
	req->state |= RQ_RICH;
	req->outer_stage = req->stage;
	iospan_mark(req, stage);
}

void iospan_request_unnest(struct iospan_request *req, enum iospan_stage stage)
{
	if (req->stage == stage)
		iospan_mark(req, req->outer_stage);
}

/* @io is NULL for one that could not be followed. */
void iospan_request_add_io(struct iospan_request *req, struct iospan_io *io)
{
	struct iospan_io *dropped = NULL;

	req->state |= RQ_RICH;
	if (!io || req->nr_ios == REQUEST_IOS)
		req->ios_omitted++;
	if (!io)
		return;

	if (req->nr_ios == REQUEST_IOS)
		dropped = req->ios[--req->nr_ios];
	req->ios[req->nr_ios] = iospan_io_get(io);
	smp_store_release(&req->nr_ios, req->nr_ios + 1);	/* for sleep.c and inflight */
	iospan_io_put(dropped);

	/* The request may sleep on one that it no longer holds. */
	if (req->nr_ios == REQUEST_IOS && io->direct)
		io->file = req->target.file;
	if (req->state & RQ_TRACED)
		iospan_trace_link(req->id, io);
}

static noinline void close_unusual(struct iospan_request *req)
{
	unsigned int i, stage;

	if (req->state & RQ_NO_CPU) {
		for (i = 0; i < req->nr_segments; i++) {
			stage = segment_stage(req->segments[i]);
			if (stage == STAGE_VFS_CPU || stage == STAGE_FS_CPU || stage == STAGE_CACHE_CPU)
				req->segments[i] += STAGE_UNATTRIBUTED - (int)stage;
		}
	}
	if (req->state & RQ_RICH)
		iospan_blame_conclude(req);
	if (req->state & RQ_TRACED)
		iospan_trace_end(req);
}

static noinline void report_sync(struct iospan_request *req)
{
	struct iospan_cover all = { 0, U64_MAX, req->start };
	struct iospan_file *file = req->target.file;
	u64 start = 0, end = U64_MAX;

	if (req->op == IOSPAN_OP_SYNC || req->op == IOSPAN_OP_SYNCFS) {
		cmpxchg(&global_syncer, req->target.actor, 0);
		if (!req->result && (req->op == IOSPAN_OP_SYNC || req->synced_volume))
			iospan_durability_synced(req->synced_volume, NULL, &all, req->cursor);
		return;
	}

	/* An overlay mounted "volatile" says that it has synced, and has not. */
	if (req->op == IOSPAN_OP_SYNC_FILE_RANGE || !file || file->volume->in_memory ||
	    (file->volume->hooked && !(req->state & RQ_FS_SYNCED)))
		return;
	if (req->state & RQ_PLACED) {
		start = round_down(req->offset, BIT(file->shift));
		end = round_up(req->offset + req->bytes, BIT(file->shift));
	}
	/* Only these say that data was lost. */
	if (!req->result || req->result == -EIO || req->result == -ENOSPC || req->result == -EROFS)
		iospan_writeback_synced(file, start, end, req->start, req->result, req->cursor);
}

static noinline void report_unusual_write(struct iospan_request *req, struct iospan_write *write)
{
	struct iospan_file *file = req->target.file;
	u64 block = BIT(file->shift);

	if (file->volume->in_memory)
		return iospan_totals_fate(write->data.sessions, IOSPAN_STATE_VOLATILE, req->result);

	write->durable = req->state & RQ_DSYNC;
	write->leaves_hole = req->state & RQ_HOLE;
	write->watched = (req->state & (RQ_COPIED | RQ_DIRECT)) == RQ_COPIED;
	/* With no hook on its way, as with a reflink, nothing is known of its blocks. */
	if (!(req->state & (RQ_COPIED | RQ_DIRECT)))
		write->data.flags |= DATA_MOVES;

	if ((req->state & (RQ_COPIED | RQ_DIRECT)) == RQ_DIRECT)
		iospan_dirty_direct(file, write, req->ios, req->nr_ios, !req->ios_omitted);
	else
		iospan_dirty_write(file, write);

	if (write->durable && (req->state & RQ_COPIED))
		iospan_writeback_synced(file, round_down(req->offset, block),
					round_up(req->offset + req->result, block), req->start, 0,
					req->cursor);
}

static __always_inline void report_write(struct iospan_request *req, struct iospan_waiter **waiters,
					 unsigned int nr_waiters)
{
	struct iospan_write write = {
		.offset = req->offset,
		.data.bytes = req->result,
		.data.first = req->start,
		.data.last = req->cursor,
		.data.actor = req->target.actor,
		.data.sessions = req->sessions,
		.data.flags = req->state & RQ_MOVES ? DATA_MOVES : 0,
		.changes = req->changes,
		.watched = true,
		.nr_waiters = nr_waiters,
		.waiters = waiters,
	};

	if (likely((req->state & (RQ_COPIED | RQ_DIRECT | RQ_DSYNC | RQ_HOLE)) == RQ_COPIED &&
		   !req->target.volume->in_memory))
		iospan_dirty_write(req->target.file, &write);
	else
		report_unusual_write(req, &write);
}

static __always_inline bool has_data(const struct iospan_request *req)
{
	return req->op == IOSPAN_OP_WRITE && req->result > 0 && READ_ONCE(iospan_tracking);
}

/* Records the request for each of @sessions, and follows its data for them. */
static noinline void retain(struct iospan_request *req, unsigned long sessions)
{
	struct iospan_waiter *waiters[NR_SESSIONS];
	unsigned int number, count = 0;
	bool follow = has_data(req);

	for_each_set_bit(number, &sessions, NR_SESSIONS) {
		waiters[count] = iospan_session_keep(number, req, follow);
		count += !!waiters[count];
	}
	if (follow)
		report_write(req, waiters, count);
	while (count)
		iospan_waiter_submit(waiters[--count]);
}

/* Lets go of what a request gathered on its way. */
void iospan_request_drop(struct iospan_request *req)
{
	if (!(req->state & RQ_RICH))
		return;
	WRITE_ONCE(req->id, 0);
	smp_wmb();	/* pairs with inflight.c */
	while (req->nr_ios)
		iospan_io_put(req->ios[--req->nr_ios]);
	iospan_volume_put(req->synced_volume);
	memset(&req->rich, 0, sizeof(req->rich));
}

/* The clock has stopped and the result is set.  Any context but the scheduler's. */
static __always_inline void close(struct iospan_request *req)
{
	unsigned long retaining;

	if (unlikely(req->state & RQ_SPLICE))
		req->bytes = max_t(s64, req->result, 0);
	if (unlikely(req->state & RQ_UNUSUAL))
		close_unusual(req);

	retaining = iospan_totals_add(req);
	if (unlikely(retaining))
		retain(req, retaining);
	else if (likely(has_data(req)))
		report_write(req, NULL, 0);
	if (unlikely(req->op != IOSPAN_OP_WRITE) && READ_ONCE(iospan_tracking))
		report_sync(req);
	if (unlikely(req->state & RQ_RICH))
		iospan_request_drop(req);
}

void iospan_request_close(struct iospan_request *req)
{
	close(req);
}

/* Stops the clock at @now, and ends the task's own request. */
static __always_inline void finish(struct iospan_task *task, struct iospan_request *req, u64 now)
{
	iospan_charge(req, req->stage, now);
	if (unlikely(req->state & RQ_UNUSUAL)) {
		if (req->state & RQ_COUNTING)
			iospan_counts_pause(&req->counts, current);
		if (task->span)
			iospan_span_count(task->span, req);
	}
	close(req);
	iospan_task_bind(task, NULL);
}

/* Ends whatever the task is still bound to. */
void iospan_call_end(struct iospan_task *task)
{
	struct iospan_request *req = task->request;

	if (req->state & RQ_ASYNC) {
		iospan_async_unbind(task, iospan_now(), false);
	} else if (req->state & RQ_LINGERING) {
		/* How long ago it went back to userspace is not known. */
		finish(task, req, req->cursor);
	} else {
		iospan_request_drop(req);
		iospan_task_bind(task, NULL);
	}
}

static noinline bool retarget(struct iospan_task *task, enum iospan_op op, int fd)
{
	struct file *filp = fd < 0 ? NULL : fget(fd);
	bool followed = false;

	if (fd < 0 || (filp && iospan_eligible(file_inode(filp), op))) {
		followed = iospan_target_set(&task->own.target, &task->lock, filp);
		if (!followed)
			iospan_lose_request();
	}
	if (filp)
		fput(filp);
	return followed;
}

/*
 * From sys_enter.  @filp is what @fd stood for a moment ago, under RCU; or NULL
 * and -1 for a call that takes no file.
 */
struct iospan_request *iospan_call_begin(enum iospan_op op, struct file *filp, int fd, u32 state,
					 u64 offset, u64 bytes)
{
	struct iospan_task *task = iospan_task_enter();
	u64 now = iospan_now();
	struct iospan_request *req;

	if (unlikely(!task)) {
		iospan_lose_request();
		return NULL;
	}
	if (unlikely(task->request))
		iospan_call_end(task);

	req = &task->own;
	if (unlikely(!filp || iospan_target_key(filp) != req->target.key ||
		     !READ_ONCE(req->target.file->mapping)) && !retarget(task, op, fd))
		return NULL;
	req->offset = offset;
	req->bytes = bytes;
	open(req, task, op, state, now);
	if (unlikely(op == IOSPAN_OP_SYNC || op == IOSPAN_OP_SYNCFS))
		WRITE_ONCE(global_syncer, req->target.actor);
	return req;
}

/* The task's own request has found its file, which the caller holds. */
void iospan_call_aim(struct iospan_task *task, struct file *filp)
{
	if (iospan_target_set(&task->own.target, &task->lock, filp))
		iospan_request_set_op(&task->own, task->own.op);
	else
		iospan_lose_request();
}

/* Who is in sync(2) or syncfs(2), or was last if several are. */
actor_t iospan_global_syncer(void)
{
	return READ_ONCE(global_syncer);
}

static noinline void return_unusual(struct iospan_task *task, struct iospan_request *req,
				    long result)
{
	/* msync(2) of anonymous or clean private memory never reaches a file. */
	if ((req->state & (RQ_ASYNC | RQ_LINGERING)) ||
	    (req->op == IOSPAN_OP_MSYNC && !req->target.file))
		return iospan_call_end(task);

	/* The kernel's own codes for "interrupted", which userspace never sees. */
	req->result = result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK ? -EINTR : result;
	if (iospan_can_linger && (task_memory_debt(current) || task_io_debt(current))) {
		req->state |= RQ_LINGERING;
		iospan_charge(req, req->stage, iospan_now());
		req->stage = STAGE_VFS_CPU;
		return;
	}
	finish(task, req, iospan_now());
}

/* From sys_exit. */
void iospan_call_return(long result)
{
	struct iospan_request *req = iospan_request_current();
	struct iospan_task *task = iospan_task_current();

	/* Where that probe can be preempted, the scheduler may just have unbound it. */
	if (KERNEL_FROM(6, 13) && unlikely(!req))
		return;
	if (unlikely(result < 0 || (req->state & (RQ_ASYNC | RQ_LINGERING)) || !req->target.file ||
		     task_memory_debt(current) || task_io_debt(current)))
		return return_unusual(task, req, result);
	req->result = result;
	finish(task, req, iospan_now());
}

/* The task has served what it owed on its way back to userspace. */
void iospan_call_released(struct iospan_request *req)
{
	finish(iospan_task_current(), req, iospan_now());
}
