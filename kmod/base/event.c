// SPDX-License-Identifier: GPL-2.0
/*
 * One completion can settle a million writes, and a hook has no time for that.
 * So hooks post events, and a worker applies them in order.  Events carry their
 * own timestamps and a query applies all that are pending, so the delay never
 * shows in an answer.
 */
#include <linux/percpu.h>
#include <linux/sched.h>

#include "event.h"

#define DELAY	(HZ / 20)
#define BURST	768	/* events from one CPU that are worth a pass at once */

static LLIST_HEAD(events);
static DEFINE_PER_CPU(unsigned int, posted);
static struct workqueue_struct *queue;
static struct delayed_work work;

/**
 * iospan_worker_wake() - have the worker run
 * @now: at once, as opposed to within 50 ms
 */
void iospan_worker_wake(bool now)
{
	if (now)
		mod_delayed_work(queue, &work, 0);
	else if (!delayed_work_pending(&work))
		queue_delayed_work(queue, &work, DELAY);
}

/**
 * iospan_post() - hand an event to the worker
 * @event: the event, inside what it is about
 * @apply: what the worker will call
 */
void iospan_post(struct iospan_event *event, void (*apply)(struct iospan_event *event))
{
	bool burst = !(this_cpu_inc_return(posted) % BURST);

	event->apply = apply;
	if (llist_add(&event->node, &events) || burst)
		iospan_worker_wake(burst);
}

/**
 * iospan_events_apply() - apply all posted events in order, under the worker's lock
 */
void iospan_events_apply(void)
{
	struct llist_node *first = llist_reverse_order(llist_del_all(&events));
	struct iospan_event *event, *next;

	llist_for_each_entry_safe(event, next, first, node) {
		event->apply(event);
		if (need_resched())
			cond_resched();
	}
}

/**
 * iospan_events_start() - make the worker's queue
 * @worker: what iospan_worker_wake() runs
 *
 * Return: 0 or -ENOMEM.
 */
int iospan_events_start(work_func_t worker)
{
	INIT_DELAYED_WORK(&work, worker);
	queue = alloc_workqueue("iospan", WQ_UNBOUND | WQ_HIGHPRI, 1);
	return queue ? 0 : -ENOMEM;
}

/**
 * iospan_events_stop() - wait for the worker and free its queue, once nothing posts or wakes
 */
void iospan_events_stop(void)
{
	cancel_delayed_work_sync(&work);
	if (queue)
		destroy_workqueue(queue);
	queue = NULL;
}
