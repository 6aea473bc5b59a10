// SPDX-License-Identifier: GPL-2.0
/* Who had the CPU while a request, or a worker that it needed, was waiting for one. */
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
