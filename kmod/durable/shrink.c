// SPDX-License-Identifier: GPL-2.0
/*
 * What the worker lets go of when memory is short: first the links that a slow
 * call might yet ask for, then which file some data is in, and last its fate.
 */
#include "internal.h"

#define SETTLED_FEW	1024
#define EVICT_STEP	256

/* The head of the queue that has waited longest. */
static struct iospan_writeback_extent *oldest(void)
{
	struct iospan_writeback_extent *extent, *found = NULL;
	struct iospan_volume *volume;
	struct iospan_disk *disk;
	unsigned int i;

	list_for_each_entry(volume, &iospan_waiting_volumes, on_worker) {
		extent = list_first_entry(&volume->waiting, struct iospan_writeback_extent, queue);
		if (!found || extent->settled < found->settled)
			found = extent;
	}
	for (i = 0; i < DISKS; i++) {
		disk = iospan_disk_at(i);
		extent = disk ? list_first_entry_or_null(&disk->unflushed, typeof(*extent), queue) :
			       NULL;
		if (extent && (!found || extent->settled < found->settled))
			found = extent;
	}
	return found;
}

/* Gives up on the oldest of what waits, up to a few hundred from one queue. */
static bool evict(void)
{
	struct iospan_writeback_extent *extent = oldest(), *next;
	struct list_head *queue;
	int budget = EVICT_STEP;

	if (!extent)
		return false;
	queue = extent->queue.prev;
	for (; budget-- && !list_entry_is_head(extent, queue, queue); extent = next) {
		next = list_next_entry(extent, queue);
		/* The queue goes with its volume, which its last extent may be holding. */
		budget = list_is_last(&extent->queue, queue) ? 0 : budget;
		iospan_proof_learn(extent, EVIDENCE_LOST);
	}
	return true;
}

/* Frees files by keeping their written data by volume.  A sync of one no longer proves it. */
static long pool(struct list_head *queue)
{
	struct iospan_writeback_extent *extent, *next, *into = NULL;
	long left = 0;

	list_for_each_entry_safe(extent, next, queue, queue) {
		if (!into || into->file->volume != extent->file->volume ||
		    !iospan_proof_wait_alike(into, extent)) {
			into = extent;
			left++;
			continue;
		}
		into->scope = SCOPE_POOLED;
		into->start = 0;
		into->end = U64_MAX;
		iospan_extent_absorb(into, extent);
		list_del(&extent->queue);
		hlist_del(&extent->on_file);
		iospan_extent_put(extent);
	}
	return left;
}

/* Returns how many extents still wait. */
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

/**
 * iospan_durability_tidy() - let go of what can be spared, after the worker's events
 *
 * Return: whether the worker should come back.
 */
bool iospan_durability_tidy(void)
{
	bool parked = iospan_carriers_unpark(false);
	long waiting = 0;

	if (iospan_budget_tight()) {
		iospan_carriers_unpark(true);
		waiting = pool_all();
	}
	/* What is left is worth giving up only if there is much of it. */
	for (; waiting > SETTLED_FEW && iospan_budget_tight() && evict(); waiting -= EVICT_STEP)
		cond_resched();
	return parked;
}

/**
 * iospan_durability_purge() - give up on all that waits, under the worker's lock, since
 *	nothing will be seen
 */
void iospan_durability_purge(void)
{
	while (evict())
		cond_resched();
	iospan_carriers_unpark(true);
}
