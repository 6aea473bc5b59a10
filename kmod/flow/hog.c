// SPDX-License-Identifier: GPL-2.0
/* Why a request, or a worker that it needed, had to wait for a CPU. */
#include "internal.h"

/* Who last kept a kernel worker from this CPU. */
static DEFINE_PER_CPU(process_t, hog);
static DEFINE_PER_CPU(u64, hog_left);

/* @thread has just had the CPU.  Whether it had it for long enough to matter. */
process_t iospan_as_hog(struct task_struct *thread, u64 least)
{
	if (thread->se.sum_exec_runtime - thread->se.prev_sum_exec_runtime < least ||
	    iospan_is_reader(thread->tgid))
		return 0;
	return iospan_user_process_of(thread);
}

/**
 * iospan_worker_runs() - a kernel or io_uring worker takes the CPU
 * @previous: from this thread
 */
void iospan_worker_runs(struct task_struct *previous)
{
	process_t process = iospan_as_hog(previous, HOG_LEAST_NS);

	if (process) {
		__this_cpu_write(hog, process);
		__this_cpu_write(hog_left, iospan_now());
	}
}

/* Who kept a worker from this CPU at some time after @since. */
process_t iospan_worker_hog(u64 since)
{
	return __this_cpu_read(hog_left) > since ? __this_cpu_read(hog) : 0;
}

/* The run queues of cgroups that have lately been let go from their cpu.max.  Racy. */
static struct {
	const struct cfs_rq *queue;	/* only ever compared */
	u64 at;
} releases[256];

static typeof(&releases[0]) release_of(const struct cfs_rq *queue)
{
	return &releases[hash_ptr(queue, ilog2(ARRAY_SIZE(releases)))];
}

/**
 * iospan_unthrottled() - a cgroup that had used up its cpu.max may run again
 * @queue: on the CPU of this run queue
 */
void iospan_unthrottled(const struct cfs_rq *queue)
{
	WRITE_ONCE(release_of(queue)->queue, queue);
	WRITE_ONCE(release_of(queue)->at, iospan_now());
}

/* When one of @thread's cgroups was last let go, or 0; and how deep that one lies. */
u64 iospan_throttled_until(struct task_struct *thread, u8 *cgroup_level)
{
	u64 latest = 0;
#ifdef CONFIG_CFS_BANDWIDTH
	const struct sched_entity *entity;

	for (entity = &thread->se; entity; entity = entity->parent) {
		if (READ_ONCE(release_of(entity->cfs_rq)->queue) == entity->cfs_rq &&
		    READ_ONCE(release_of(entity->cfs_rq)->at) > latest) {
			latest = READ_ONCE(release_of(entity->cfs_rq)->at);
			*cgroup_level = entity->depth;
		}
	}
#endif
	return latest;
}
