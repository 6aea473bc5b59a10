// SPDX-License-Identifier: GPL-2.0
/*
 * Dividing a wait into stages, by the I/O or the commit that ended it.
 *
 * This may run under the scheduler's locks: no wakeups, no allocation and no
 * freeing, and no locks but raw ones.
 */
#include "call.h"

#define STACK_WORTH_NS	(10 * NSEC_PER_MSEC)	/* a named sleep that long keeps its stack */

bool iospan_naming_sleeps __read_mostly;

/* The request has just spent [@from, its cursor) in @stage. */
void iospan_wait_blame(struct iospan_request *req, enum iospan_stage stage, u64 from,
		       const struct iospan_wait_facts *facts)
{
	struct iospan_case call = iospan_request_case(req);

	iospan_blame_note(&call, stage, from, req->cursor, facts);
}

static u64 moment_or(const struct iospan_timeline *line, enum iospan_moment moment, u64 limit)
{
	return min(READ_ONCE(line->at[moment]) ?: limit, limit);
}

/*
 * The request's own I/O that was the last to end in the wait; or, if it goes
 * on, the first not to.
 */
static const struct iospan_timeline *own_io(const struct iospan_request *req, u64 until,
					    bool ongoing)
{
	const struct iospan_timeline *line, *best = NULL;
	u64 done, latest = req->cursor;
	unsigned int i;

	for (i = 0; i < req->nr_ios; i++) {
		line = &req->ios[i]->line;
		done = READ_ONCE(line->at[AT_DONE]);
		if (!done && ongoing)
			return line;
		if (done > latest && done <= until) {
			latest = done;
			best = line;
		}
	}
	return best;
}

static const struct iospan_timeline *ending_io(const struct iospan_request *req,
					       const struct iospan_timeline *other, u64 until,
					       bool ongoing)
{
	const struct iospan_timeline *own = own_io(req, until, ongoing);
	u64 done = other ? other->at[AT_DONE] : 0;

	if (done <= req->cursor || done > until || (own && moment_or(own, AT_DONE, until) >= done))
		return own;
	return other;
}

/* Charges as far as the end of the I/O that the request waited for, if one is known. */
static bool divide_by_io(struct iospan_request *req, const struct iospan_timeline *other, u64 until,
			 const struct iospan_wait_facts *facts)
{
	const struct iospan_timeline *line = ending_io(req, other, until, facts->ongoing);
	enum iospan_moment moment;

	if (!line)
		return false;
	iospan_charge(req, STAGE_BLOCK, moment_or(line, AT_CREATED, until));
	for (moment = AT_QUEUED; moment < NR_MOMENTS; moment++)
		if (moment_or(line, moment, until) > req->cursor)
			iospan_spend(req, iospan_stage_until(line, moment),
				     moment_or(line, moment, until), facts);
	return true;
}

/* Whether the I/O of a wait had ended before the wait began. */
static bool was_over(const struct iospan_request *req, const struct iospan_wait *wait)
{
	if (req->state & RQ_DIRECT)
		return req->nr_ios && !own_io(req, U64_MAX, true);
	return !iospan_op_syncs_volumes(req->op) && wait->line.at[AT_DONE] > req->start;
}

static void divide_io(struct iospan_request *req, const struct iospan_wait *wait, u64 until)
{
	const struct iospan_volume *volume = iospan_request_volume(req);
	enum iospan_stage rest = STAGE_BLOCK;

	if (divide_by_io(req, &wait->line, until, &wait->facts)) {
		/* With no worker in between, the rest is the completion handler's moment. */
		if (!wait->waker_pid && req->nr_segments <= REQUEST_SEGMENTS &&
		    until - req->cursor < 50 * NSEC_PER_USEC) {
			req->segments[req->nr_segments - 1] += segment_make(0, until - req->cursor);
			req->cursor = until;
		}
		rest = STAGE_FS_COMPLETION;
	} else if (wait->waker_pid && was_over(req, wait)) {
		rest = STAGE_FS_COMPLETION;
	} else if (volume && !volume->hooked && !READ_ONCE(volume->disk)) {
		rest = STAGE_UNATTRIBUTED;
	}
	iospan_spend(req, rest, until, &wait->facts);
}

/* By what the commit thread was doing meanwhile. */
static void divide_by_phase(struct iospan_request *req, const struct iospan_journal *journal,
			    struct iospan_wait_facts *facts, u64 until)
{
	static const u8 stages[] = {
		[PHASE_IDLE] = STAGE_COMMIT,
		[PHASE_LOCKED] = STAGE_COMMIT,
		[PHASE_DATA] = STAGE_COMMIT_DATA,
		[PHASE_LOG] = STAGE_COMMIT_LOG,
		[PHASE_FLUSH] = STAGE_COMMIT_FLUSH,
		[7] = STAGE_COMMIT,
	};
	u64 changes[JOURNAL_PHASES];
	unsigned int i = iospan_commit_changes(journal, req->cursor, changes);

	while (i--) {
		facts->locked_out = (changes[i] & 7) == PHASE_LOCKED;
		iospan_spend(req, stages[changes[i] & 7],
			     i ? min(changes[i - 1] >> 3, until) : until, facts);
	}
	facts->locked_out = false;
}

/* With no commit thread to watch, by the write to the log that ended the wait. */
static void divide_by_log(struct iospan_request *req, const struct iospan_wait *wait, u64 until)
{
	const struct iospan_timeline *line =
		ending_io(req, &wait->line, until, wait->facts.ongoing);
	enum iospan_moment moment;

	if (!line)
		return;
	iospan_spend(req, wait->reason.stage, moment_or(line, AT_CREATED, until), &wait->facts);
	for (moment = AT_QUEUED; moment < NR_MOMENTS; moment++)
		iospan_spend(req, iospan_stage_until(line, moment) == STAGE_DEVICE_FLUSH ?
				  STAGE_COMMIT_FLUSH : STAGE_COMMIT_LOG,
			     moment_or(line, moment, until), &wait->facts);
}

static bool mostly_locked_out(const struct iospan_journal *journal, u64 from, u64 until)
{
	u64 changes[JOURNAL_PHASES];
	unsigned int count = iospan_commit_changes(journal, from + (until - from) / 2, changes);

	return (changes[count - 1] & 7) == PHASE_LOCKED;
}

static void charge_sleep(struct iospan_request *req, struct iospan_wait *wait, u64 until)
{
	const struct iospan_volume *volume = iospan_request_volume(req);
	const struct iospan_timeline *line;
	enum iospan_stage stage = wait->reason.stage;

	wait->facts.queued = wait->reason.kind == REASON_PLAIN;
	wait->facts.limit = stage == STAGE_CACHE_THROTTLE ? wait->dirty_limit : wait->reason.limit;
	wait->facts.cgroup_level = wait->dirty_level;
	wait->facts.draining = stage == STAGE_VFS_LOCK && wait->reason.kind != REASON_LOCK;
	switch (wait->reason.kind) {
	case REASON_IO:
		return divide_io(req, wait, until);
	case REASON_COMMIT:
		if (stage == STAGE_COMMIT && volume && READ_ONCE(volume->journal.nr_phases))
			divide_by_phase(req, &volume->journal, &wait->facts, until);
		else
			divide_by_log(req, wait, until);
		break;
	case REASON_FOLIO:
		/* A folio stays locked while it is read. */
		line = own_io(req, until, wait->facts.ongoing);
		if (line && container_of(line, struct iospan_io, line)->op == IOSPAN_IO_READ)
			stage = STAGE_CACHE_READ;
		break;
	}
	if (stage == STAGE_JOURNAL_START && volume)
		wait->facts.locked_out = mostly_locked_out(&volume->journal, req->cursor, until);
	iospan_spend(req, stage, until, &wait->facts);
}

static void keep_stack(struct iospan_request *req, const struct iospan_wait *wait, u64 ns)
{
	bool unattributed = wait->reason.kind == REASON_PLAIN &&
			    wait->reason.stage == STAGE_UNATTRIBUTED;

	if (!unattributed && ns < STACK_WORTH_NS)
		return;
	if (unattributed == req->frames_unattributed ? ns <= req->frames_ns : !unattributed)
		return;
	req->frames_unattributed = unattributed;
	req->frames_ns = ns;
	req->nr_frames = wait->nr_frames;
	memcpy(req->frames, wait->frames, sizeof(req->frames));
}

/**
 * iospan_wait_charge() - charge a task's absence, whether or not it is over
 * @req: the request
 * @wait: the absence
 * @now: as far as this
 */
void iospan_wait_charge(struct iospan_request *req, struct iospan_wait *wait, u64 now)
{
	u64 woken = READ_ONCE(wait->woken);
	struct iospan_waker *waker;

	req->state |= RQ_RICH;
	/* A wakeup can overtake the switch, and a signal can cancel it. */
	if (wait->asleep && woken < wait->out && (wait->facts.ongoing || !iospan_naming_sleeps))
		woken = now;
	if (wait->asleep && woken > wait->out) {
		woken = min(woken, now);
		charge_sleep(req, wait, woken);
		keep_stack(req, wait, woken - wait->out);
		if (wait->waker_pid && req->nr_wakers < REQUEST_WAKERS && !req->segments_omitted) {
			waker = &req->wakers[req->nr_wakers++];
			waker->segment = req->nr_segments - 1;
			waker->pid = wait->waker_pid;
			memcpy(waker->comm, wait->waker_comm, TASK_COMM_LEN);
		}
	}
}

/**
 * iospan_gap_charge() - charge the time that no thread worked on a request, with interrupts
 *	off
 * @req: the request
 * @io_ended: when the filesystem was done with it, or 0
 * @until: up to this time
 * @facts: what is known of the wait
 */
void iospan_gap_charge(struct iospan_request *req, u64 io_ended, u64 until,
		       const struct iospan_wait_facts *facts)
{
	struct iospan_timeline other;

	if (!req->nr_ios && !req->ios_omitted && !(req->state & RQ_DIRECT) &&
	    elapsed(req->cursor, until) < BLAME_LEAST_NS)
		return iospan_charge(req, STAGE_WORKER, until);

	req->state |= RQ_RICH;
	other.at[AT_DONE] = 0;
	if (req->ios_omitted)
		iospan_io_recent(req->target.file, &other);
	if (divide_by_io(req, &other, until, facts) ||
	    (req->nr_ios && (req->state & RQ_DIRECT)))
		iospan_spend(req, STAGE_FS_COMPLETION, min(io_ended ?: until, until), facts);
	else if (req->state & RQ_DIRECT)
		iospan_spend(req, STAGE_BLOCK, min(io_ended ?: until, until), facts);
	iospan_spend(req, STAGE_WORKER, until, facts);
}
