// SPDX-License-Identifier: GPL-2.0
/*
 * A request's clock, and what it gathers on its way.
 *
 * One cursor moves from entry to return, and each step is charged to exactly
 * one stage, so the stages sum to the latency by construction.
 */
#include "base/events.h"
#include "call.h"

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

/**
 * iospan_request_open_unusual() - the start of a request that is in a span, counted or traced
 * @req: the request
 * @task: the thread's task
 */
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
		trace_iospan_request_begin(req->id, req->op);
}

/**
 * iospan_request_nest() - enter a stage that interrupts another
 * @req: the request
 * @stage: the stage
 */
void iospan_request_nest(struct iospan_request *req, enum iospan_stage stage)
{
	if (req->stage == stage)
		return;
	req->state |= RQ_RICH;
	req->outer_stage = req->stage;
	iospan_mark(req, stage);
}

/**
 * iospan_request_unnest() - go back from that stage, if the request is still in it
 * @req: the request
 * @stage: the stage
 */
void iospan_request_unnest(struct iospan_request *req, enum iospan_stage stage)
{
	if (req->stage == stage)
		iospan_mark(req, req->outer_stage);
}

static __always_inline void append_io(struct iospan_request *req, struct iospan_io *io)
{
	io->watched = req->sessions;
	req->ios[req->nr_ios] = io;
	smp_store_release(&req->nr_ios, req->nr_ios + 1);	/* for wait.c and inflight */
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
		iospan_io_trace_link(req->id, io);
}

/**
 * iospan_request_add_io() - note an I/O that a request has submitted
 * @req: the request
 * @io: the I/O, or NULL for one that could not be followed
 */
void iospan_request_add_io(struct iospan_request *req, struct iospan_io *io)
{
	req->state |= RQ_RICH;
	if (likely(io && req->nr_ios < REQUEST_IOS - 1 && !(req->state & RQ_TRACED)))
		append_io(req, io);
	else
		add_unusual_io(req, io);
}

/**
 * iospan_request_sync_volume() - note which volume a request syncs
 * @req: the request
 * @volume: the volume, whose reference this takes, or NULL
 */
void iospan_request_sync_volume(struct iospan_request *req, struct iospan_volume *volume)
{
	req->state |= RQ_RICH;
	iospan_volume_put(req->synced_volume);
	req->synced_volume = volume;
}

struct iospan_case iospan_request_case(struct iospan_request *req)
{
	return (struct iospan_case){
		.blames = &req->blames,
		.counts = &req->blamed,
		.volume = iospan_request_volume(req),
		.caller = iospan_request_activity(req),
		.pid = req->pid,
		.grows_file = req->state & RQ_MOVES,
	};
}

/**
 * iospan_request_find_culprit() - pick the culprit of a request whose clock has stopped
 * @req: the request
 */
void iospan_request_find_culprit(struct iospan_request *req)
{
	struct iospan_case call = iospan_request_case(req);
	unsigned int i;
	u64 locked = 0;

	/* Spinning for a lock never reaches the scheduler. */
	if (unlikely(req->spun)) {
		for (i = 0; i < req->nr_segments; i++)
			if (segment_stage(req->segments[i]) == STAGE_VFS_LOCK)
				locked += segment_ns(req->segments[i]);
		iospan_blame_spinning(&call, &req->spun_on, locked);
	}
	iospan_blame_conclude(&call, req->cursor - req->start);
}

static void trace_end(const struct iospan_request *req)
{
	const struct iospan_name *name = req->target.name;
	unsigned int i;
	u64 at = 0;

	for (i = 0; i < req->nr_segments; i++) {
		trace_iospan_request_stage(req->id,
					   iospan_model[segment_stage(req->segments[i])].name, at,
					   segment_ns(req->segments[i]));
		at += segment_ns(req->segments[i]);
	}
	trace_iospan_request_end(req->id, req->op, name ? name->text : "",
				 req->state & RQ_PLACED ? req->offset : -1, req->result, at);
}

/**
 * iospan_request_close_unusual() - the end of a request that has suspects, or state that calls
 *	for more
 * @req: the request
 */
void iospan_request_close_unusual(struct iospan_request *req)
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
		iospan_request_find_culprit(req);
	if (req->state & RQ_TRACED)
		trace_end(req);
}

/**
 * iospan_request_drop() - let go of what a request gathered on its way
 * @req: the request
 */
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
	memset(&req->rich, 0, sizeof(req->rich));
}
