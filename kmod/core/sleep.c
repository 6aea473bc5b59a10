// SPDX-License-Identifier: GPL-2.0
/*
 * Time off the CPU.  The stack gives the reason as the task leaves; as it comes
 * back, the sleep is divided by the I/O or the commit that ended it, and the
 * rest is time on the run queue.
 *
 * All of this runs under the scheduler's locks: no wakeups, no allocation and
 * no freeing, and no locks but raw ones.
 */
#include "async.h"
#include "session.h"
#include "task.h"

#define STACK_WORTH_NS	(10 * NSEC_PER_MSEC)	/* a named sleep that long keeps its stack */
#define HOG_LEAST_NS	(2 * NSEC_PER_MSEC)	/* any task may run for less, in passing */

bool iospan_naming_sleeps __read_mostly;

/* Who last kept a kernel worker from this CPU. */
static DEFINE_PER_CPU(actor_t, hog);
static DEFINE_PER_CPU(u64, hog_left);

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
bool iospan_divide_io(struct iospan_request *req, const struct iospan_timeline *other, u64 until,
		      const struct iospan_witness *witness)
{
	const struct iospan_timeline *line = ending_io(req, other, until, witness->ongoing);
	enum iospan_moment moment;

	if (!line)
		return false;
	iospan_charge(req, STAGE_BLOCK, moment_or(line, AT_CREATED, until));
	for (moment = AT_QUEUED; moment < NR_MOMENTS; moment++)
		if (moment_or(line, moment, until) > req->cursor)
			iospan_spend(req, iospan_stage_until(line, moment),
				     moment_or(line, moment, until), witness);
	return true;
}

/* Whether the I/O of a wait had ended before the wait began. */
static bool was_over(const struct iospan_request *req, const struct iospan_wait *wait)
{
	if (req->state & RQ_DIRECT)
		return req->nr_ios && !own_io(req, U64_MAX, true);
	return req->op != IOSPAN_OP_SYNC && req->op != IOSPAN_OP_SYNCFS &&
	       wait->line.at[AT_DONE] > req->start;
}

static void divide_io(struct iospan_request *req, const struct iospan_wait *wait, u64 until)
{
	const struct iospan_volume *volume = iospan_request_volume(req);
	enum iospan_stage rest = STAGE_BLOCK;

	if (iospan_divide_io(req, &wait->line, until, &wait->witness)) {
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
	iospan_spend(req, rest, until, &wait->witness);
}

/* By what the commit thread was doing meanwhile. */
static void divide_by_phase(struct iospan_request *req, const struct iospan_journal *journal,
			    struct iospan_witness *witness, u64 until)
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
		witness->locked_out = (changes[i] & 7) == PHASE_LOCKED;
		iospan_spend(req, stages[changes[i] & 7],
			     i ? min(changes[i - 1] >> 3, until) : until, witness);
	}
	witness->locked_out = false;
}

/* With no commit thread to watch, by the write to the log that ended the wait. */
static void divide_by_log(struct iospan_request *req, const struct iospan_wait *wait, u64 until)
{
	const struct iospan_timeline *line =
		ending_io(req, &wait->line, until, wait->witness.ongoing);
	enum iospan_moment moment;

	if (!line)
		return;
	iospan_spend(req, wait->reason.stage, moment_or(line, AT_CREATED, until), &wait->witness);
	for (moment = AT_QUEUED; moment < NR_MOMENTS; moment++)
		iospan_spend(req, iospan_stage_until(line, moment) == STAGE_DEVICE_FLUSH ?
				  STAGE_COMMIT_FLUSH : STAGE_COMMIT_LOG,
			     moment_or(line, moment, until), &wait->witness);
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

	switch (wait->reason.kind) {
	case REASON_IO:
		return divide_io(req, wait, until);
	case REASON_COMMIT:
		if (stage == STAGE_COMMIT && volume && READ_ONCE(volume->journal.nr_phases))
			divide_by_phase(req, &volume->journal, &wait->witness, until);
		else
			divide_by_log(req, wait, until);
		break;
	case REASON_FOLIO:
		/* A folio stays locked while it is read. */
		line = own_io(req, until, wait->witness.ongoing);
		if (line && container_of(line, struct iospan_io, line)->op == IOSPAN_IO_READ)
			stage = STAGE_CACHE_READ;
		break;
	}
	if (stage == STAGE_JOURNAL_START && volume)
		wait->witness.locked_out = mostly_locked_out(&volume->journal, req->cursor, until);
	iospan_spend(req, stage, until, &wait->witness);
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

/* Charges a task's absence as far as @now, whether or not it is over. */
void iospan_wait_charge(struct iospan_request *req, struct iospan_wait *wait, u64 now)
{
	u64 woken = READ_ONCE(wait->woken);
	struct iospan_waker *waker;

	req->state |= RQ_RICH;
	/* A wakeup can overtake the switch, and a signal can cancel it. */
	if (wait->asleep && woken < wait->out && (wait->witness.ongoing || !iospan_naming_sleeps))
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

static void name_sleep(struct iospan_request *req, struct iospan_wait *wait,
		       const struct iospan_stack *stack)
{
	wait->reason = stack->reason;
	wait->nr_frames = min_t(u8, stack->count, STACK_SHOWN);
	memcpy(wait->frames, stack->frames, wait->nr_frames * sizeof(*wait->frames));

	if (req->stage == STAGE_RECLAIM)
		wait->reason = (struct iospan_reason){ REASON_PLAIN, STAGE_RECLAIM };
	else if (wait->lock_stage && wait->reason.kind == REASON_PLAIN && !wait->reason.stage)
		wait->reason = (struct iospan_reason){ REASON_LOCK, wait->lock_stage };
}

void iospan_switch_out(struct iospan_task *task, struct task_struct *thread, bool asleep, u64 now)
{
	struct iospan_request *req = task->request;
	struct iospan_wait *wait = &task->wait;
	const struct iospan_stack *stack = NULL;

	if (unlikely(task->committing) && asleep)
		iospan_commit_sleeps(task, now);
	if (unlikely(task->span))
		iospan_counts_pause(&task->span->counts, thread);
	if (!req)
		return;

	if ((asleep && req->sessions && READ_ONCE(iospan_naming_sleeps)) || (req->state & RQ_ASYNC))
		stack = iospan_stack_here(task->stack_base);
	/* Nothing marks the end of issuing one, but the thread has evidently moved on. */
	if ((req->state & RQ_ASYNC) && !stack->reason.issuing)
		return iospan_async_unbind(task, now, true);

	iospan_charge(req, req->stage, now);
	if (unlikely(req->state & RQ_COUNTING))
		iospan_counts_pause(&req->counts, thread);
	wait->reason = (struct iospan_reason){ REASON_PLAIN, STAGE_UNATTRIBUTED };
	wait->nr_frames = 0;
	if (stack && READ_ONCE(iospan_naming_sleeps))
		name_sleep(req, wait, stack);
	wait->asleep = asleep;
	WRITE_ONCE(wait->out, now);
}

/* @thread has just had the CPU.  Whether it had it for long enough to matter. */
static actor_t as_hog(struct task_struct *thread, u64 least)
{
	if (thread->se.sum_exec_runtime - thread->se.prev_sum_exec_runtime < least ||
	    iospan_is_reader(thread->tgid))
		return 0;
	return iospan_actor_user(thread);
}

void iospan_switch_in(struct iospan_task *task, struct task_struct *thread,
		      struct task_struct *previous, u64 now)
{
	struct iospan_request *req = task->request;
	struct iospan_wait *wait = &task->wait;

	if (unlikely(task->span))
		iospan_counts_resume(&task->span->counts, thread);
	if (!req)
		return;

	iospan_wait_charge(req, wait, now);
	wait->witness.hog = 0;
	if (elapsed(req->cursor, now) >= HOG_LEAST_NS)
		wait->witness.hog = as_hog(previous, HOG_LEAST_NS / 4) ?:
					    iospan_worker_hog(req->cursor);
	iospan_spend(req, STAGE_RUNQUEUE, now, &wait->witness);
	WRITE_ONCE(wait->out, 0);
	if (unlikely(req->state & RQ_COUNTING))
		iospan_counts_resume(&req->counts, thread);
}

/* A kernel thread or an io_uring worker takes the CPU from @previous. */
void iospan_worker_runs(struct task_struct *previous)
{
	actor_t actor = as_hog(previous, HOG_LEAST_NS);

	if (actor) {
		__this_cpu_write(hog, actor);
		__this_cpu_write(hog_left, iospan_now());
	}
}

/* Who kept a worker from this CPU at some time after @since. */
actor_t iospan_worker_hog(u64 since)
{
	return __this_cpu_read(hog_left) > since ? __this_cpu_read(hog) : 0;
}

/* Which I/Os a sleeper that did not submit them might be waiting for. */
static const void *io_key(const struct iospan_request *req, const struct iospan_wait *wait)
{
	const struct iospan_volume *volume = iospan_request_volume(req);

	if (wait->reason.kind == REASON_COMMIT)
		return volume ? READ_ONCE(volume->disk) : NULL;
	return req->op == IOSPAN_OP_SYNC || req->op == IOSPAN_OP_SYNCFS ? ANY_FILE :
									  req->target.file;
}

/* In the waker, which may be an interrupt. */
void iospan_waking(struct iospan_task *task)
{
	const struct iospan_request *req = READ_ONCE(task->request);
	struct iospan_wait *wait = &task->wait;
	bool by_task = in_task() && current->pid;
	u64 now, out = READ_ONCE(wait->out);

	if (unlikely(READ_ONCE(task->committing)))
		iospan_commit_woken(task);
	/* While out is set the task stays off the CPU, and so its request stays too. */
	if (!req || !out || !wait->asleep)
		return;

	now = iospan_now();
	wait->waker_pid = by_task ? current->pid : 0;
	if (by_task)
		memcpy(wait->waker_comm, current->comm, TASK_COMM_LEN);
	wait->witness.waker = 0;
	wait->witness.hog = 0;
	if (by_task && elapsed(out, now) >= BLAME_LEAST_NS) {
		wait->witness.waker = iospan_actor_user(current);
		if (current->flags & PF_WQ_WORKER)
			wait->witness.hog = iospan_worker_hog(out);
	}
	if ((wait->reason.kind != REASON_IO && wait->reason.kind != REASON_COMMIT) ||
	    !iospan_io_recent(io_key(req, wait), &wait->line))
		wait->line.at[AT_DONE] = 0;
	WRITE_ONCE(wait->woken, max(now, out + 1));
}
