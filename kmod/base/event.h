/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_EVENT_H
#define IOSPAN_EVENT_H

#include <linux/llist.h>
#include <linux/workqueue.h>

/* Something that has happened, with its timestamps taken, for the worker to apply. */
struct iospan_event {
	struct llist_node node;
	void (*apply)(struct iospan_event *event);
};

/* Any context but the scheduler's and NMI. */
void iospan_post(struct iospan_event *event, void (*apply)(struct iospan_event *event));
void iospan_worker_wake(bool now);

void iospan_events_apply(void);
int iospan_events_start(work_func_t worker);
void iospan_events_stop(void);

#endif /* IOSPAN_EVENT_H */
