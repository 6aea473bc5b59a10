// SPDX-License-Identifier: GPL-2.0
/*
 * Time off the CPU.  The stack gives the reason as the task leaves; as it comes
 * back the sleep is divided, and the rest is time on the run queue.
 *
 * All of this runs under the scheduler's locks: no wakeups, no allocation and
 * no freeing, and no locks but raw ones.
 */
#include "internal.h"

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

/* A commit may wait for file data in the middle of its logging phase. */
static void commit_sleeps(struct iospan_task *task, u64 now)
{
	struct iospan_journal *journal = &task->committing->journal;

	iospan_journal_note_phase(journal, task->awaits_data ? PHASE_DATA : journal->phase, now);
	task->awaits_data = false;
}

/* In the waker.  The last handle to stop wakes the commit that it held up. */
static void commit_woken(struct iospan_task *task)
{
	struct iospan_volume *volume = READ_ONCE(task->committing);

	if (volume && READ_ONCE(volume->journal.phase) == PHASE_LOCKED && in_task())
		WRITE_ONCE(volume->journal.holder, iospan_user_process_of(current));
}

/*
 * Nothing marks the end of issuing an asynchronous request, so the stack tells.  An
 * AIO request that was refused stays, since only io_submit()'s return has its result.
 */
static bool has_moved_on(const struct task_struct *thread, const struct iospan_request *req,
			 const struct iospan_stack *stack)
{
	bool refused = (req->state & (RQ_AIO | RQ_WRITING)) == RQ_AIO && thread->pid == req->tid;

	return !stack->reason.issuing && !refused;
}

static void switch_out(struct iospan_task *task, struct task_struct *thread, bool asleep, u64 now)
{
	struct iospan_request *req = task->request;
	struct iospan_wait *wait = &task->wait;
	const struct iospan_stack *stack = NULL;

	if (unlikely(task->committing) && asleep)
		commit_sleeps(task, now);
	if (unlikely(task->span))
		iospan_counts_pause(&task->span->counts, thread);
	if (!req)
		return;

	if ((asleep && req->sessions && READ_ONCE(iospan_naming_sleeps)) || (req->state & RQ_ASYNC))
		stack = iospan_stack_here(task->stack_base);
	if ((req->state & RQ_ASYNC) && has_moved_on(thread, req, stack))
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

/* @thread has long been ready to run. */
static noinline void explain_delay(struct iospan_request *req, struct iospan_wait_facts *facts,
				   struct task_struct *thread, struct task_struct *previous,
				   u64 now)
{
	u64 until = iospan_throttled_until(thread, &facts->cgroup_level);

	iospan_spend(req, STAGE_CPU_THROTTLE, min(until, now), facts);
	facts->hog = 0;
	/* While its quota binds, whose period is a second at most, more CPU would not help it. */
	if (elapsed(req->cursor, now) >= HOG_LEAST_NS && elapsed(until, now) > NSEC_PER_SEC)
		facts->hog = iospan_as_hog(previous, HOG_LEAST_NS / 4) ?:
			     iospan_worker_hog(req->cursor);
}

static void switch_in(struct iospan_task *task, struct task_struct *thread,
		      struct task_struct *previous, u64 now)
{
	struct iospan_request *req = task->request;
	struct iospan_wait *wait = &task->wait;

	if (unlikely(task->span))
		iospan_counts_resume(&task->span->counts, thread);
	if (!req)
		return;

	iospan_wait_charge(req, wait, now);
	if (unlikely(elapsed(req->cursor, now) >= BLAME_LEAST_NS))
		explain_delay(req, &wait->facts, thread, previous, now);
	iospan_spend(req, STAGE_RUNQUEUE, now, &wait->facts);
	if (unlikely(req->state & RQ_ASYNC) && wait->asleep && thread->pid == req->tid)
		req->submit_ns += elapsed(wait->out, now);
	WRITE_ONCE(wait->out, 0);
	if (unlikely(req->state & RQ_COUNTING))
		iospan_counts_resume(&req->counts, thread);
}

/**
 * iospan_switch() - the CPU changes threads, and at least one has a task
 * @out: the task of @prev, or NULL
 * @in: that of @next, or NULL
 * @prev: the thread that leaves
 * @next: the thread that comes
 * @asleep: whether @prev sleeps, as opposed to being preempted
 */
void iospan_switch(struct iospan_task *out, struct iospan_task *in,
		   struct task_struct *prev, struct task_struct *next, bool asleep)
{
	struct iospan_request *req = in ? in->request : NULL;
	u64 now = iospan_now();

	if (out)
		switch_out(out, prev, asleep, now);
	__this_cpu_write(iospan_cpu_task, in);
	__this_cpu_write(iospan_cpu_request, req);
	if (in)
		switch_in(in, next, prev, now);
}

/* Which I/Os a sleeper that did not submit them might be waiting for. */
static const void *io_key(const struct iospan_request *req, const struct iospan_wait *wait)
{
	const struct iospan_volume *volume = iospan_request_volume(req);

	if (wait->reason.kind == REASON_COMMIT)
		return volume ? READ_ONCE(volume->disk) : NULL;
	return iospan_op_syncs_volumes(req->op) ? ANY_FILE : req->target.file;
}

/**
 * iospan_waking() - a thread is being woken
 * @task: the thread's task
 *
 * In the waker, which may be an interrupt.
 */
void iospan_waking(struct iospan_task *task)
{
	const struct iospan_request *req = READ_ONCE(task->request);
	struct iospan_wait *wait = &task->wait;
	bool by_task = in_task() && current->pid;
	u64 now, out = READ_ONCE(wait->out);

	if (unlikely(READ_ONCE(task->committing)))
		commit_woken(task);
	/* A worker has no request, and yet may hold one up. */
	if (unlikely(!req && wait->lock_stage) && by_task)
		iospan_lock_released(task, iospan_now());
	/* While out is set the task stays off the CPU, and so its request stays too. */
	if (!req || !out || !wait->asleep)
		return;

	now = iospan_now();
	wait->waker_pid = by_task ? current->pid : 0;
	if (by_task)
		memcpy(wait->waker_comm, current->comm, TASK_COMM_LEN);
	if (elapsed(out, now) >= BLAME_LEAST_NS) {
		wait->facts = (struct iospan_wait_facts){};
		if (by_task)
			iospan_lock_released(task, now);
		if (by_task && (current->flags & PF_WQ_WORKER))
			wait->facts.hog = iospan_worker_hog(out);
	}
	if ((wait->reason.kind != REASON_IO && wait->reason.kind != REASON_COMMIT) ||
	    !iospan_io_recent(io_key(req, wait), &wait->line))
		wait->line.at[AT_DONE] = 0;
	WRITE_ONCE(wait->woken, max(now, out + 1));
}
