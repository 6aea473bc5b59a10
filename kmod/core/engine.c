// SPDX-License-Identifier: GPL-2.0
/*
 * Brings tables and hooks up for the first session and down after the last, so
 * that a module with no session costs no time and next to no memory.
 */
#include "async.h"
#include "dirty.h"
#include "durability.h"
#include "engine.h"
#include "ledger.h"
#include "memory.h"
#include "session.h"
#include "task.h"
#include "waiter.h"
#include "window.h"

int (*iospan_attach)(u32 categories, const char **refusal);

static u32 attached;

/* A part's stop also undoes a start that failed. */
static const struct {
	int (*start)(void);
	void (*stop)(void);
} parts[] = {
	{ iospan_actors_start, iospan_actors_stop },
	{ iospan_ledger_start, iospan_ledger_stop },
	{ iospan_names_start, iospan_names_stop },
	{ iospan_stacks_start, iospan_stacks_stop },
	{ iospan_disks_start, iospan_disks_stop },
	{ iospan_ios_start, iospan_ios_stop },
	{ iospan_files_start, iospan_files_stop },
	{ iospan_data_start },
	{ iospan_windows_start },
	{ iospan_batches_start },
	{ iospan_waiters_start },
	{ iospan_durability_start },
	{ iospan_tasks_start, iospan_tasks_stop },
	{ iospan_async_start, iospan_async_stop },
	{ iospan_sessions_start, iospan_sessions_stop },
	{ iospan_worker_start, iospan_worker_stop },
};

static void stop_parts(unsigned int count)
{
	while (count--)
		if (parts[count].stop)
			parts[count].stop();
	iospan_volumes_stop();
	iospan_pools_stop();
}

static int start_parts(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(parts); i++) {
		if (parts[i].start()) {
			stop_parts(i + 1);
			return -ENOMEM;
		}
	}
	return 0;
}

static void abandon(struct iospan_file *file, void *unused)
{
	preempt_disable();
	iospan_dirty_abandon(file, false);
	preempt_enable();
}

/* The hooks that follow data are gone. */
static void forget_data(void)
{
	iospan_ios_purge();
	iospan_filesystems_forget();
	iospan_files_walk(abandon, NULL);
	iospan_worker_lock();
	iospan_durability_purge();
	iospan_worker_unlock();
}

static void stop(void)
{
	const char *refusal;

	WRITE_ONCE(iospan_live, false);
	WRITE_ONCE(iospan_tracking, false);
	iospan_attach(0, &refusal);
	iospan_async_purge();
	iospan_tasks_purge();
	iospan_spans_purge();
	/* Actors' handles will be given out afresh. */
	iospan_global_syncer = 0;
	iospan_blame_forget();
	forget_data();
	stop_parts(ARRAY_SIZE(parts));
	attached = 0;
}

static int attach(u32 categories, const char **refusal)
{
	bool tracked = iospan_tracking;
	int err;

	if (!(categories & HOOKS_DATA))
		WRITE_ONCE(iospan_tracking, false);
	if (!(categories & IOSPAN_CATEGORY_SLEEP))
		WRITE_ONCE(iospan_naming_sleeps, false);
	err = iospan_attach(categories, refusal);
	if (err)
		return err;
	if (tracked && !(categories & HOOKS_DATA))
		forget_data();
	else if (!tracked && (categories & HOOKS_DATA))
		iospan_volumes_relearn();

	attached = categories;
	WRITE_ONCE(iospan_tracking, !!(categories & HOOKS_DATA));
	WRITE_ONCE(iospan_naming_sleeps, !!(categories & IOSPAN_CATEGORY_SLEEP));
	WRITE_ONCE(iospan_live, true);
	return 0;
}

/* @categories includes HOOKS_BASE, or is 0 to stop.  Only asking for more can fail. */
int iospan_engine_set(u32 categories, u32 counters, bool traced, const char **refusal)
{
	bool starting = !attached;
	int err;

	err = iospan_counters_set(counters, refusal);
	if (err)
		return err;
	WRITE_ONCE(iospan_initial_state, (counters ? RQ_COUNTING : 0) | (traced ? RQ_TRACED : 0) |
		   (categories & IOSPAN_CATEGORY_CPU ? 0 : RQ_NO_CPU));
	if (categories == attached)
		return 0;
	if (!categories) {
		stop();
		return 0;
	}

	if (starting && start_parts()) {
		*refusal = "not enough memory for iospan's tables";
		return -ENOMEM;
	}
	err = attach(categories, refusal);
	if (err && starting)
		stop();
	else if (err)
		attach(attached, &(const char *){ NULL });
	return err;
}

u32 iospan_engine_categories(void)
{
	return READ_ONCE(attached) & IOSPAN_CATEGORY_ALL;
}
