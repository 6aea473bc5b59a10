// SPDX-License-Identifier: GPL-2.0
/*
 * One completion can settle a million writes, and a hook has no time for that.
 * So hooks post events, and a worker applies them in order under one mutex.
 * Events carry their own timestamps and a query applies all that are pending,
 * so the delay never shows in an answer.
 */
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/workqueue.h>

#include "durability.h"
#include "session.h"
#include "waiter.h"
#include "worker.h"

#define DELAY	(HZ / 20)
#define BURST	768	/* events from one CPU that are worth a pass at once */

static DEFINE_MUTEX(worker_mutex);
static LLIST_HEAD(events);
static DEFINE_PER_CPU(unsigned int, posted);
static struct workqueue_struct *queue;

/* Takes the lock on everything that the worker owns, and brings it up to date. */
void iospan_worker_lock(void)
{
	struct iospan_event *event, *next;
	struct llist_node *first;

	mutex_lock(&worker_mutex);
	if (!queue)
		return;
	iospan_durability_prepare();
	first = llist_reverse_order(llist_del_all(&events));
	llist_for_each_entry_safe(event, next, first, node) {
		event->apply(event);
		if (need_resched())
			cond_resched();
	}
	if (iospan_durability_tidy())
		iospan_worker_wake(false);
	iospan_waiters_tidy();
}

void iospan_worker_unlock(void)
{
	mutex_unlock(&worker_mutex);
}

static void work_fn(struct work_struct *work)
{
	iospan_worker_lock();
	iospan_sessions_tend();
	iospan_worker_unlock();
}

static DECLARE_DELAYED_WORK(work, work_fn);

void iospan_worker_wake(bool now)
{
	if (now)
		mod_delayed_work(queue, &work, 0);
	else if (!delayed_work_pending(&work))
		queue_delayed_work(queue, &work, DELAY);
}

void iospan_post(struct iospan_event *event, void (*apply)(struct iospan_event *event))
{
	bool burst = !(this_cpu_inc_return(posted) % BURST);

	event->apply = apply;
	if (llist_add(&event->node, &events) || burst)
		iospan_worker_wake(burst);
}

int iospan_worker_start(void)
{
	mutex_lock(&worker_mutex);
	queue = alloc_workqueue("iospan", WQ_UNBOUND | WQ_HIGHPRI, 1);
	mutex_unlock(&worker_mutex);
	return queue ? 0 : -ENOMEM;
}

/* Nothing may post any more. */
void iospan_worker_stop(void)
{
	struct workqueue_struct *stopped;

	iospan_worker_lock();
	stopped = queue;
	queue = NULL;
	iospan_worker_unlock();
	cancel_delayed_work_sync(&work);
	if (stopped)
		destroy_workqueue(stopped);
}
