// SPDX-License-Identifier: GPL-2.0
/*
 * Brings tables and hooks up for the first session and down after the last, so
 * that a module with no session costs no time and next to no memory.
 */
#include "control.h"

static u32 attached;

static const struct iospan_part *const parts[] = {
	&iospan_volumes_part,
	&iospan_processes_part,
	&iospan_service_part,
	&iospan_cache_part,
	&iospan_log_part,
	&iospan_names_part,
	&iospan_stacks_part,
	&iospan_disks_part,
	&iospan_ios_part,
	&iospan_files_part,
	&iospan_data_part,
	&iospan_chunks_part,
	&iospan_extents_part,
	&iospan_tracked_part,
	&iospan_durability_part,
	&iospan_tasks_part,
	&iospan_async_part,
	&iospan_retention_part,
	&iospan_suspects_part,
	&iospan_worker_part,
};

static void stop_parts(unsigned int count)
{
	while (count--)
		if (parts[count]->stop)
			parts[count]->stop();
	iospan_pools_stop();
}

static int start_parts(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(parts); i++) {
		if (parts[i]->start && parts[i]->start()) {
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
	unsigned int position = 0;
	struct iospan_io *io;

	while ((io = iospan_ios_abandon_next(&position))) {
		preempt_disable();
		iospan_durability_io_ended(io);
		preempt_enable();
	}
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
	iospan_hooks_attach(0, &refusal);
	iospan_calls_purge();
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
	err = iospan_hooks_attach(categories, refusal);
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

/**
 * iospan_engine_categories() - say what is being watched
 *
 * Return: the IOSPAN_CATEGORY_* bits whose hooks are attached.
 */
u32 iospan_engine_categories(void)
{
	return READ_ONCE(attached) & IOSPAN_CATEGORY_ALL;
}
