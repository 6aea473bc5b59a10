// SPDX-License-Identifier: GPL-2.0
/* The end of a thread, and of watching all threads. */
#include "internal.h"

/**
 * iospan_task_exit() - the current thread exits or execs
 * @process: whether its whole process does
 */
void iospan_task_exit(bool process)
{
	struct iospan_task *task = iospan_task_current();

	if (task) {
		if (task->request)
			iospan_call_end(task);
		iospan_spans_exit(task);
		__this_cpu_write(iospan_cpu_task, NULL);
		iospan_task_remove(task);
	}
	if (process)
		iospan_spans_process_exit();
}

static void discard(struct iospan_task *task)
{
	if (task->request == &task->own)
		iospan_request_drop(task->request);
	else if (task->request)
		iospan_async_discard(task->request);
	iospan_spans_discard(task);
}

/**
 * iospan_calls_purge() - drop every request, task and span, once no hook is attached or
 *	running
 */
void iospan_calls_purge(void)
{
	iospan_async_purge();
	iospan_tasks_purge(discard);
	iospan_spans_purge();
	/* Handles of processes will be given out afresh. */
	iospan_global_syncer = 0;
}
