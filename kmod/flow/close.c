// SPDX-License-Identifier: GPL-2.0
/*
 * A request has ended: it is counted, retained if it was slow, and its data is
 * handed on.  A cached write touches its task, its file and this CPU's totals, and
 * nothing else.
 */
#include "session/count.h"
#include "internal.h"

static __always_inline struct iospan_data data_of(const struct iospan_request *req, u32 how)
{
	return (struct iospan_data){
		.bytes = req->result,
		.first = req->start,
		.latest = req->start,
		.last = req->cursor,
		.process = req->target.process,
		.sessions = req->sessions,
		/* With no hook on its way, as with a reflink, nothing is known of its blocks. */
		.flags = (req->state & RQ_MOVES) || !how ? DATA_MOVES : 0,
	};
}

/*
 * For a write that did nothing but copy into the cache.  Returns false if it takes
 * report_write() after all.  Interrupts must be off.
 */
static __always_inline bool report_cached(struct iospan_request *req,
					  struct iospan_tracked_write *tracked)
{
	struct iospan_file *file = req->target.file;
	struct iospan_data data;
	bool marked;

	spin_lock(&file->lock);
	data = data_of(req, RQ_COPIED);
	marked = iospan_dirty_write_simply(file, req->offset, &data, req->changes, tracked);
	spin_unlock(&file->lock);
	return marked;
}

static noinline void report_write(struct iospan_request *req, struct iospan_tracked_write **tracked,
				  unsigned int nr_tracked)
{
	struct iospan_file *file = req->target.file;
	struct iospan_write write = {
		.offset = req->offset,
		.data = data_of(req, req->state & RQ_WRITING),
		.changes = req->changes,
		.watched = (req->state & RQ_WRITING) == RQ_COPIED,
		.leaves_hole = req->state & RQ_HOLE,
		.nr_tracked = nr_tracked,
		.tracked = tracked,
	};
	struct iospan_commit sync;

	if (unlikely(req->state & RQ_DSYNC)) {
		sync = iospan_request_as_sync(req);
		write.sync = &sync;
	}
	if (req->target.volume->in_memory)
		iospan_accounts_add(req->sessions, IOSPAN_STATE_VOLATILE, req->result);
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
	return iospan_op_writes(req->op) && req->result > 0 && READ_ONCE(iospan_tracking);
}

/* Records the request for each of @sessions, and follows its data for them. */
static noinline void retain(struct iospan_request *req, unsigned long sessions)
{
	struct iospan_tracked_write *tracked[NR_SESSIONS];
	unsigned int count = 0;
	bool follow = has_data(req);

	for (; sessions; sessions &= sessions - 1) {
		tracked[count] = iospan_session_keep(__ffs(sessions), req, follow);
		count += !!tracked[count];
	}
	if (follow)
		report_write(req, tracked, count);
	while (count)
		iospan_tracked_submit(tracked[--count]);
}

/* The clock has stopped and the result is set.  Any context but the scheduler's. */
void iospan_request_close(struct iospan_request *req)
{
	unsigned long retaining, flags;

	if (unlikely((req->state & (RQ_SPLICE | RQ_NO_CPU | RQ_TRACED)) || req->spun ||
		     req->blamed.waits))
		iospan_request_close_unusual(req);

	local_irq_save(flags);
	retaining = iospan_count_request(req, req->result, false);
	local_irq_restore(flags);
	if (unlikely(retaining))
		retain(req, retaining);
	else if (has_data(req))
		report_unretained(req);
	if (iospan_op_syncs(req->op))
		iospan_sync_report(req);
	iospan_request_drop(req);
}

/* retain(), for the one session of iospan run or iospan record. */
static noinline void retain_cached(struct iospan_request *req, unsigned long sessions)
{
	struct iospan_tracked_write *tracked;
	bool marked;

	if (!is_power_of_2(sessions) || !has_data(req))
		return retain(req, sessions);
	tracked = iospan_session_keep(__ffs(sessions), req, true);
	local_irq_disable();
	marked = report_cached(req, tracked);
	local_irq_enable();
	if (!marked)
		report_write(req, &tracked, !!tracked);
	if (tracked)
		iospan_tracked_submit(tracked);
}

/* The steps of iospan_call_finish() that a write needs if all it did was copy into the cache. */
void iospan_call_finish_cached(struct iospan_request *req, long result)
{
	unsigned long retaining;
	bool marked = false;

	req->result = result;
	iospan_charge(req, req->stage, iospan_now());
	local_irq_disable();
	retaining = iospan_count_request(req, result, true);
	if (likely(!retaining))
		marked = report_cached(req, NULL);
	local_irq_enable();

	if (unlikely(retaining))
		retain_cached(req, retaining);
	else if (unlikely(!marked) && has_data(req))
		report_write(req, NULL, 0);
	iospan_task_bind(container_of(req, struct iospan_task, own), NULL);
}
