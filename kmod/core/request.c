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
#include "descriptor.h"
#include "dirty.h"
#include "durability.h"
#include "loss.h"
#include "open.h"
#include "tally.h"
#include "trace.h"
#include "waiter.h"
#include "window.h"
#include "writeback.h"

u32 iospan_initial_state __read_mostly;
bool iospan_can_linger __read_mostly;

DEFINE_PER_CPU(u64, iospan_next_request);
actor_t iospan_global_syncer;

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

void iospan_request_open_unusual(struct iospan_request *req, struct iospan_task *task)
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

static __always_inline void append_io(struct iospan_request *req, struct iospan_io *io)
{
	req->ios[req->nr_ios] = io;
	smp_store_release(&req->nr_ios, req->nr_ios + 1);	/* for sleep.c and inflight */
	iospan_io_get(io);
}

static noinline void add_unusual_io(struct iospan_request *req, struct iospan_io *io)
{
	struct iospan_io *dropped = NULL;

	if (!io || req->nr_ios == REQUEST_IOS)
		req->ios_omitted++;
	if (!io)
		return;

	if (req->nr_ios == REQUEST_IOS)
		dropped = req->ios[--req->nr_ios];
	append_io(req, io);
	iospan_io_put(dropped);

	/* The request may sleep on one that it no longer holds. */
	if (req->nr_ios == REQUEST_IOS && io->direct)
		io->file = req->target.file;
	if (req->state & RQ_TRACED)
		iospan_trace_link(req->id, io);
}

/* @io is NULL for one that could not be followed. */
void iospan_request_add_io(struct iospan_request *req, struct iospan_io *io)
{
	req->state |= RQ_RICH;
	if (likely(io && req->nr_ios < REQUEST_IOS - 1 && !(req->state & RQ_TRACED)))
		append_io(req, io);
	else
		add_unusual_io(req, io);
}

static noinline void close_unusual(struct iospan_request *req)
{
	unsigned int i, stage;

	if (req->state & RQ_SPLICE)
		req->bytes = max_t(s64, req->result, 0);
	if (req->state & RQ_NO_CPU) {
		for (i = 0; i < req->nr_segments; i++) {
			stage = segment_stage(req->segments[i]);
			if (stage == STAGE_VFS_CPU || stage == STAGE_FS_CPU ||
			    stage == STAGE_CACHE_CPU)
				req->segments[i] += STAGE_UNATTRIBUTED - (int)stage;
		}
	}
	if (req->state & RQ_RICH)
		iospan_blame_conclude(req);
	if (req->state & RQ_TRACED)
		iospan_trace_end(req);
}

/* The request as a sync.  Only a flush that follows its last plain write can cover that. */
static struct iospan_commit sync_of(const struct iospan_request *req)
{
	struct iospan_commit sync = { .start = req->issued ?: req->start, .end = req->cursor };
	const struct iospan_io *io;
	unsigned int i;

	sync.written = sync.start;
	for (i = 0; i < req->nr_ios; i++) {
		io = req->ios[i];
		if (io->op == IOSPAN_IO_WRITE && !io->fua)
			sync.written = max(sync.written, READ_ONCE(io->line.at[AT_DONE]));
	}
	return sync;
}

/* Only these say that data was lost. */
static bool is_data_error(long result)
{
	return result == -EIO || result == -ENOSPC || result == -EDQUOT || result == -EROFS;
}

static void report_volume_sync(struct iospan_request *req, const struct iospan_commit *sync)
{
	struct iospan_cover all = { 0, U64_MAX, sync->start };

	if (!req->result && (req->op == IOSPAN_OP_SYNC || req->synced_volume))
		iospan_durability_synced(req->synced_volume, NULL, &all, sync);
	else if (req->synced_volume && is_data_error(req->result))
		iospan_volume_doubt(req->synced_volume, sync->end);
}

/* An overlay mounted "volatile" says that it has synced, and has not. */
static bool reached_filesystem(const struct iospan_request *req)
{
	const struct iospan_target *target = &req->target;

	return (req->state & RQ_FS_SYNCED) || target->volume->raw ||
	       (!target->volume->hooked && target->inodes[0] == target->inodes[1]);
}

static noinline void report_sync(struct iospan_request *req)
{
	bool whole = req->op == IOSPAN_OP_SYNC || req->op == IOSPAN_OP_SYNCFS;
	struct iospan_file *file = req->target.file;
	struct iospan_commit sync = sync_of(req);
	u64 start = 0, end = U64_MAX;

	if (whole)
		cmpxchg(&iospan_global_syncer, req->target.actor, 0);
	if (!READ_ONCE(iospan_tracking) || req->op == IOSPAN_OP_SYNC_FILE_RANGE)
		return;
	if (whole)
		return report_volume_sync(req, &sync);
	if (!file || file->volume->in_memory || !reached_filesystem(req))
		return;
	if (req->state & RQ_PLACED) {
		start = round_down(req->offset, BIT(file->shift));
		end = round_up(req->offset + req->bytes, BIT(file->shift));
	}
	if (!req->result || is_data_error(req->result))
		iospan_writeback_synced(file, start, end, &sync, -req->result);
}

static __always_inline struct iospan_data data_of(const struct iospan_request *req, u32 how)
{
	return (struct iospan_data){
		.bytes = req->result,
		.first = req->start,
		.latest = req->start,
		.last = req->cursor,
		.actor = req->target.actor,
		.sessions = req->sessions,
		/* With no hook on its way, as with a reflink, nothing is known of its blocks. */
		.flags = (req->state & RQ_MOVES) || !how ? DATA_MOVES : 0,
	};
}

/*
 * For a write that did nothing but copy into the cache.  Returns false if it takes
 * report_write() after all.  Interrupts must be off.
 */
static __always_inline bool report_cached(struct iospan_request *req, struct iospan_waiter *waiter)
{
	struct iospan_file *file = req->target.file;
	struct iospan_data data;
	bool marked;

	spin_lock(&file->lock);
	data = data_of(req, RQ_COPIED);
	marked = iospan_dirty_write_simply(file, req->offset, &data, req->changes, waiter);
	spin_unlock(&file->lock);
	return marked;
}

static noinline void report_write(struct iospan_request *req, struct iospan_waiter **waiters,
				  unsigned int nr_waiters)
{
	struct iospan_file *file = req->target.file;
	struct iospan_write write = {
		.offset = req->offset,
		.data = data_of(req, req->state & RQ_WRITING),
		.changes = req->changes,
		.watched = (req->state & RQ_WRITING) == RQ_COPIED,
		.leaves_hole = req->state & RQ_HOLE,
		.nr_waiters = nr_waiters,
		.waiters = waiters,
	};
	struct iospan_commit sync;

	if (unlikely(req->state & RQ_DSYNC)) {
		sync = sync_of(req);
		write.sync = &sync;
	}
	if (req->target.volume->in_memory)
		iospan_totals_fate(req->sessions, IOSPAN_STATE_VOLATILE, req->result);
	else if ((req->state & RQ_WRITING) == RQ_DIRECT)
		iospan_dirty_direct(file, &write, req->ios, req->nr_ios, !req->ios_omitted);
	else
		iospan_dirty_write(file, &write);

	if (unlikely(write.sync) && (req->state & RQ_COPIED) && !req->target.volume->in_memory)
		iospan_writeback_synced(file, round_down(req->offset, BIT(file->shift)),
					round_up(req->offset + req->result, BIT(file->shift)),
					&sync, 0);
}

static noinline void report_copied(struct iospan_request *req)
{
	unsigned long flags;
	bool marked;

	local_irq_save(flags);
	marked = report_cached(req, NULL);
	local_irq_restore(flags);
	if (!marked)
		report_write(req, NULL, 0);
}

/* report_write(), by a shorter way for the two plainest kinds. */
static __always_inline void report_unretained(struct iospan_request *req)
{
	u32 kind = req->state & (RQ_WRITING | RQ_DSYNC | RQ_HOLE);
	struct iospan_data data;

	if (kind == RQ_COPIED)
		return report_copied(req);
	if (kind == RQ_DIRECT && req->nr_ios == 1 && !req->ios_omitted) {
		data = data_of(req, RQ_DIRECT);
		if (iospan_dirty_direct_again(req->target.file, req->offset, &data, req->ios[0]))
			return;
	}
	report_write(req, NULL, 0);
}

static __always_inline bool has_data(const struct iospan_request *req)
{
	return req->op == IOSPAN_OP_WRITE && req->result > 0 && READ_ONCE(iospan_tracking);
}

/* Records the request for each of @sessions, and follows its data for them. */
static noinline void retain(struct iospan_request *req, unsigned long sessions)
{
	struct iospan_waiter *waiters[NR_SESSIONS];
	unsigned int count = 0;
	bool follow = has_data(req);

	for (; sessions; sessions &= sessions - 1) {
		waiters[count] = iospan_session_keep(__ffs(sessions), req, follow);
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
	if (unlikely(req->synced_volume))
		iospan_volume_put(req->synced_volume);
	/* Suspects fill their places in order, and are rare. */
	if (unlikely(req->blames.of->actor))
		memset(&req->blames, 0, sizeof(req->blames));
	memset(&req->rich, 0, sizeof(req->rich));
}

/* The clock has stopped and the result is set.  Any context but the scheduler's. */
void iospan_request_close(struct iospan_request *req)
{
	unsigned long retaining, flags;

	if (unlikely((req->state & (RQ_SPLICE | RQ_NO_CPU | RQ_TRACED)) || req->spun_on ||
		     req->blames.of->ns))
		close_unusual(req);

	local_irq_save(flags);
	retaining = iospan_tally(req, req->result, false);
	local_irq_restore(flags);
	if (unlikely(retaining))
		retain(req, retaining);
	else if (has_data(req))
		report_unretained(req);
	if (req->op != IOSPAN_OP_WRITE)
		report_sync(req);
	iospan_request_drop(req);
}

/* Stops the clock at @now, and ends the task's own request. */
static __always_inline void finish(struct iospan_task *task, struct iospan_request *req, u64 now)
{
	iospan_charge(req, req->stage, now);
	if (unlikely(req->state & (RQ_COUNTING | RQ_SPANNED))) {
		if (req->state & RQ_COUNTING)
			iospan_counts_pause(&req->counts, current);
		if (task->span)
			iospan_span_count(task->span, req);
	}
	iospan_request_close(req);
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

/* The task's own request has found its file, which the caller holds. */
void iospan_call_aim(struct iospan_task *task, struct file *filp)
{
	if (iospan_target_set(&task->own.target, &task->lock, filp))
		iospan_request_set_op(&task->own, task->own.op);
	else
		iospan_lose_request();
}

/* Whether another thread may have made the kernel find some other file than we did. */
static bool may_have_strayed(const struct iospan_request *req)
{
	const struct iospan_target *target = &req->target;
	const struct file *filp;

	/* A hook saw it reach that file.  A sync that was redirected has no key. */
	if ((req->state & RQ_WRITING) || ((req->state & RQ_FS_SYNCED) && target->key) || req->fd < 0)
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
	if (task->own.op == IOSPAN_OP_SYNCFS)
		cmpxchg(&iospan_global_syncer, task->own.target.actor, 0);
	iospan_call_end(task);
}

static noinline void return_otherwise(struct iospan_request *req, long result)
{
	struct iospan_task *task = iospan_task_current();

	if (req->state & RQ_AIO)
		return iospan_async_submitted(task, result);
	/* msync(2) of anonymous or clean private memory never reaches a file. */
	if (unlikely((req->state & (RQ_ASYNC | RQ_LINGERING)) ||
		     (req->op == IOSPAN_OP_MSYNC && !req->target.file)))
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
	finish(task, req, iospan_now());
}

/* retain(), for the one session of iospan run or iospan record. */
static noinline void retain_cached(struct iospan_request *req, unsigned long sessions)
{
	struct iospan_waiter *waiter;
	bool marked;

	if (!is_power_of_2(sessions) || !has_data(req))
		return retain(req, sessions);
	waiter = iospan_session_keep(__ffs(sessions), req, true);
	local_irq_disable();
	marked = report_cached(req, waiter);
	local_irq_enable();
	if (!marked)
		report_write(req, &waiter, !!waiter);
	if (waiter)
		iospan_waiter_submit(waiter);
}

/* The steps of finish() that a write needs if all it did was copy into the cache. */
static noinline void return_cached(struct iospan_request *req, long result)
{
	unsigned long retaining;
	bool marked = false;

	req->result = result;
	iospan_charge(req, req->stage, iospan_now());
	local_irq_disable();
	retaining = iospan_tally(req, result, true);
	if (likely(!retaining))
		marked = report_cached(req, NULL);
	local_irq_enable();

	if (unlikely(retaining))
		retain_cached(req, retaining);
	else if (unlikely(!marked) && has_data(req))
		report_write(req, NULL, 0);
	iospan_task_bind(container_of(req, struct iospan_task, own), NULL);
}

/* From sys_exit. */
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
	return_cached(req, result);
}

/* The task has served what it owed on its way back to userspace. */
void iospan_call_released(struct iospan_request *req)
{
	finish(iospan_task_current(), req, iospan_now());
}
