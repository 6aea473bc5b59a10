// SPDX-License-Identifier: GPL-2.0
/*
 * What the worker lets go of when memory is short: first the links that a slow
 * call might yet ask for, then which file some data is in, and last its fate.
 */
#include "memory.h"
#include "settled.h"

#define SETTLED_FEW	1024
#define EVICT_BATCH	256

/* The head of the queue that has waited longest. */
static struct iospan_batch *oldest(void)
{
	struct iospan_batch *batch, *found = NULL;
	struct iospan_volume *volume;
	struct iospan_disk *disk;
	unsigned int i;

	list_for_each_entry(volume, &iospan_waiting_volumes, on_worker) {
		batch = list_first_entry(&volume->waiting, struct iospan_batch, queue);
		if (!found || batch->settled < found->settled)
			found = batch;
	}
	for (i = 0; i < DISKS; i++) {
		disk = iospan_disk_at(i);
		batch = disk ? list_first_entry_or_null(&disk->unflushed, typeof(*batch), queue) :
			       NULL;
		if (batch && (!found || batch->settled < found->settled))
			found = batch;
	}
	return found;
}

/* Gives up on the oldest of what waits, up to a few hundred from one queue. */
static bool evict(void)
{
	struct iospan_batch *batch = oldest(), *next;
	struct list_head *queue;
	int budget = EVICT_BATCH;

	if (!batch)
		return false;
	queue = batch->queue.prev;
	for (; budget-- && !list_entry_is_head(batch, queue, queue); batch = next) {
		next = list_next_entry(batch, queue);
		/* The queue goes with its volume, which its last batch may be holding. */
		budget = list_is_last(&batch->queue, queue) ? 0 : budget;
		iospan_settled_learn(batch, EVIDENCE_LOST);
	}
	return true;
}

/* Frees files by keeping their written data by volume.  A sync of one no longer proves it. */
static long pool(struct list_head *queue)
{
	struct iospan_batch *batch, *next, *into = NULL;
	long left = 0;

	list_for_each_entry_safe(batch, next, queue, queue) {
		if (!into || into->file->volume != batch->file->volume ||
		    !iospan_settled_wait_alike(into, batch)) {
			into = batch;
			left++;
			continue;
		}
		into->scope = SCOPE_POOLED;
		into->start = 0;
		into->end = U64_MAX;
		iospan_batch_absorb(into, batch);
		list_del(&batch->queue);
		hlist_del(&batch->on_file);
		iospan_batch_put(batch);
	}
	return left;
}

/* Returns how many batches still wait. */
static long pool_all(void)
{
	struct iospan_volume *volume;
	unsigned int i;
	long left = 0;

	list_for_each_entry(volume, &iospan_waiting_volumes, on_worker)
		left += pool(&volume->waiting);
	for (i = 0; i < DISKS; i++)
		if (iospan_disk_at(i))
			left += pool(&iospan_disk_at(i)->unflushed);
	return left;
}

/* After the worker's events.  Returns whether it should come back. */
bool iospan_durability_tidy(void)
{
	bool parked = iospan_settled_unpark(false);
	long waiting = 0;

	if (iospan_budget_tight()) {
		iospan_settled_unpark(true);
		waiting = pool_all();
	}
	/* What is left is worth giving up only if there is much of it. */
	for (; waiting > SETTLED_FEW && iospan_budget_tight() && evict(); waiting -= EVICT_BATCH)
		cond_resched();
	return parked;
}

/* Nothing will be seen any more. */
void iospan_durability_purge(void)
{
	while (evict())
		cond_resched();
	iospan_settled_unpark(true);
}
