/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_WORKER_H
#define IOSPAN_WORKER_H

#include <linux/llist.h>

/* Something that has happened, with its timestamps taken, for the worker to apply. */
struct iospan_event {
	struct llist_node node;
	void (*apply)(struct iospan_event *event);
};

/* Any context but the scheduler's and NMI. */
void iospan_post(struct iospan_event *event, void (*apply)(struct iospan_event *event));
void iospan_worker_wake(bool now);

void iospan_worker_lock(void);
void iospan_worker_unlock(void);

int iospan_worker_start(void);
void iospan_worker_stop(void);

#endif /* IOSPAN_WORKER_H */
