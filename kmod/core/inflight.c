// SPDX-License-Identifier: GPL-2.0
/*
 * Calls that have not returned, seen from outside.  Each is copied, and the
 * copy's clock is run up to the present by the same code that will run the
 * real one's.  A call that is running may be caught in mid-step; one that is
 * stuck, which is what matters, holds still.
 */
#include "async.h"
#include "inflight.h"
#include "memory.h"
#include "session.h"
#include "task.h"

struct census {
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

	if (copy->nr_segments > ARRAY_SIZE(copy->segments) || copy->nr_ios > REQUEST_IOS)
		return false;
	for (i = 0; i < copy->nr_segments; i++)
		if (segment_stage(copy->segments[i]) >= NR_CALL_STAGES)
			return false;
	return copy->id && copy->cursor >= copy->start && copy->stage < NR_CALL_STAGES;
}

static void run_clock(struct iospan_request *copy, struct iospan_wait *wait, u64 now)
{
	if (!wait)
		return iospan_async_charge_gap(copy, now);
	if (!wait->out)
		return iospan_charge(copy, copy->stage, now);

	wait->witness.ongoing = wait->woken < wait->out;
	if (wait->witness.ongoing) {
		wait->witness.waker = 0;
		wait->witness.hog = 0;
		wait->waker_pid = 0;
		wait->line.at[AT_DONE] = 0;
	}
	iospan_wait_charge(copy, wait, now);
	iospan_charge(copy, STAGE_RUNQUEUE, now);
	copy->nr_frames = min_t(u8, wait->nr_frames, STACK_SHOWN);
	memcpy(copy->frames, wait->frames, sizeof(copy->frames));
}

/* Under RCU, with interrupts off and the lock on @req's target held. */
static void take(struct census *census, const struct iospan_request *req,
		 const struct iospan_task *task)
{
	struct iospan_request *copy = &census->copies[census->count];
	u64 id = READ_ONCE(req->id);

	if (census->count == census->room || !(req->sessions & BIT(census->session->number)))
		return;
	smp_rmb();	/* pairs with iospan_request_drop() */
	*copy = *req;
	if (task)
		census->wait = task->wait;
	smp_rmb();	/* likewise */
	if (READ_ONCE(req->id) != id || !is_sound(copy) || copy->start < census->session->started ||
	    (copy->op == IOSPAN_OP_MSYNC && !copy->target.file))
		return;

	copy->state |= RQ_RICH;
	run_clock(copy, task ? &census->wait : NULL, iospan_now());
	iospan_blame_conclude(copy);
	copy->nr_ios = 0;
	iospan_name_get(copy->target.name);
	iospan_volume_get(copy->target.volume);
	census->count++;
}

static void take_own(struct iospan_task *task, void *census)
{
	spin_lock_irq(&task->lock);
	if (READ_ONCE(task->request) == &task->own)
		take(census, &task->own, task);
	spin_unlock_irq(&task->lock);
}

static void take_bound(struct iospan_task *task, void *arg)
{
	struct census *census = arg;

	if (census->sought && READ_ONCE(task->request) == census->sought) {
		take(census, census->sought, task);
		census->sought = NULL;
	}
}

static void take_async(const struct iospan_request *req, bool bound, void *arg)
{
	struct census *census = arg;

	rcu_read_lock();
	census->sought = req;
	if (bound)
		iospan_tasks_walk(take_bound, census);
	else
		take(census, req, NULL);
	rcu_read_unlock();
}

/* Under the worker's lock.  @visit may sleep; iospan_request_latest() says where a copy is now. */
int iospan_inflight_walk(const struct iospan_session *session,
			 void (*visit)(const struct iospan_request *req, void *arg), void *arg)
{
	struct census census = { session };
	struct iospan_request *copy;

	census.room = iospan_tasks_count() + iospan_async_count() + 1;
	census.copies = iospan_table_alloc(census.room * sizeof(*copy));
	if (!census.copies)
		return -ENOMEM;
	iospan_tasks_walk(take_own, &census);
	iospan_async_walk(take_async, &census);

	for (copy = census.copies; copy < census.copies + census.count; copy++) {
		visit(copy, arg);
		iospan_name_put(copy->target.name);
		iospan_volume_put(copy->target.volume);
	}
	iospan_table_free(census.copies, census.room * sizeof(*copy));
	return 0;
}
