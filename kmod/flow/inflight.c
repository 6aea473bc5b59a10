// SPDX-License-Identifier: GPL-2.0
/*
 * Calls that have not returned, seen from outside.  Each is copied, and the
 * copy's clock is run up to the present by the same code that will run the
 * real one's.  A call that is running may be caught in mid-step; one that is
 * stuck, which is what matters, holds still.
 */
#include "internal.h"

struct listing {
	const struct iospan_session *session;
	struct iospan_request *copies;
	unsigned int count;
	unsigned int room;
	const struct iospan_request *sought;
	struct iospan_wait wait;
};

static bool is_sound(const struct iospan_request *copy)
{
	unsigned int i;

	if (copy->nr_segments > ARRAY_SIZE(copy->segments) || copy->nr_ios > REQUEST_IOS ||
	    copy->blamed.waits > BLAME_WAITS || copy->blamed.suspects)
		return false;
	for (i = 0; i < copy->nr_segments; i++)
		if (segment_stage(copy->segments[i]) >= NR_CALL_STAGES)
			return false;
	for (i = 0; i < copy->blamed.waits; i++)
		if (copy->blames.waits[i].stage >= NR_CALL_STAGES ||
		    max(copy->blames.waits[i].cause, copy->blames.waits[i].limit) >= NR_CAUSES)
			return false;
	return copy->id && copy->cursor >= copy->start && copy->stage < NR_CALL_STAGES;
}

static void run_clock(struct iospan_request *copy, struct iospan_wait *wait, u64 now)
{
	if (!wait)
		return iospan_gap_charge(copy, 0, now,
					 &(struct iospan_wait_facts){ .ongoing = true });
	if (!wait->out)
		return iospan_charge(copy, copy->stage, now);

	if (wait->woken < wait->out) {
		wait->facts = (struct iospan_wait_facts){ .ongoing = true };
		if (wait->lock_stage)
			wait->facts.lock = wait->contention;
		wait->waker_pid = 0;
		wait->line.at[AT_DONE] = 0;
	}
	iospan_wait_charge(copy, wait, now);
	iospan_charge(copy, STAGE_RUNQUEUE, now);
	copy->nr_frames = min_t(u8, wait->nr_frames, STACK_SHOWN);
	memcpy(copy->frames, wait->frames, sizeof(copy->frames));
}

/* Under RCU, with interrupts off and the lock on @req's target held. */
static void take(struct listing *listing, const struct iospan_request *req,
		 const struct iospan_task *task)
{
	struct iospan_request *copy = &listing->copies[listing->count];
	u64 id = READ_ONCE(req->id);

	if (listing->count == listing->room || !(req->sessions & BIT(listing->session->number)))
		return;
	smp_rmb();	/* pairs with iospan_request_drop() */
	*copy = *req;
	if (task)
		listing->wait = task->wait;
	smp_rmb();	/* likewise */
	if (READ_ONCE(req->id) != id || !is_sound(copy) ||
	    copy->start < listing->session->started ||
	    (iospan_ops[copy->op].file == OP_FILE_FOUND && !copy->target.file))
		return;

	copy->state |= RQ_RICH;
	run_clock(copy, task ? &listing->wait : NULL, iospan_now());
	iospan_request_find_culprit(copy);
	copy->nr_ios = 0;
	iospan_name_get(copy->target.name);
	iospan_volume_get(copy->target.volume);
	listing->count++;
}

static void take_own(struct iospan_task *task, void *listing)
{
	spin_lock_irq(&task->lock);
	if (READ_ONCE(task->request) == &task->own)
		take(listing, &task->own, task);
	spin_unlock_irq(&task->lock);
}

static void take_bound(struct iospan_task *task, void *arg)
{
	struct listing *listing = arg;

	if (listing->sought && READ_ONCE(task->request) == listing->sought) {
		take(listing, listing->sought, task);
		listing->sought = NULL;
	}
}

static void take_async(const struct iospan_request *req, bool bound, void *arg)
{
	struct listing *listing = arg;

	rcu_read_lock();
	listing->sought = req;
	if (bound)
		iospan_tasks_walk(take_bound, listing);
	else
		take(listing, req, NULL);
	rcu_read_unlock();
}

/**
 * iospan_inflight_walk() - show a copy of each call that has not returned
 * @session: the session
 * @visit: called for each
 * @arg: passed to @visit
 *
 * Under the worker's lock.  @visit may sleep; iospan_request_latest() says where a copy is
 * now.
 *
 * Return: 0 or -ENOMEM.
 */
int iospan_inflight_walk(const struct iospan_session *session,
			 void (*visit)(const struct iospan_request *req, void *arg), void *arg)
{
	struct listing listing = { session };
	struct iospan_request *copy;

	listing.room = iospan_tasks_count() + iospan_async_count() + 1;
	listing.copies = iospan_table_alloc(listing.room * sizeof(*copy));
	if (!listing.copies)
		return -ENOMEM;
	iospan_tasks_walk(take_own, &listing);
	iospan_async_walk(take_async, &listing);

	for (copy = listing.copies; copy < listing.copies + listing.count; copy++) {
		visit(copy, arg);
		iospan_name_put(copy->target.name);
		iospan_volume_put(copy->target.volume);
	}
	iospan_table_free(listing.copies, listing.room * sizeof(*copy));
	return 0;
}
