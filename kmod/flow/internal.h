/* SPDX-License-Identifier: GPL-2.0 */
/* What only the files of this folder ask of each other. */
#ifndef IOSPAN_FLOW_INTERNAL_H
#define IOSPAN_FLOW_INTERNAL_H

#include "flow.h"

#define HOG_LEAST_NS	(2 * NSEC_PER_MSEC)	/* any task may run for less, in passing */

process_t iospan_as_hog(struct task_struct *thread, u64 least);
process_t iospan_worker_hog(u64 since);
u64 iospan_throttled_until(struct task_struct *thread, u8 *cgroup_level);

struct iospan_commit iospan_request_as_sync(const struct iospan_request *req);
void iospan_sync_report(struct iospan_request *req);

void iospan_span_count(struct iospan_span *span, const struct iospan_request *req);
void iospan_spans_exit(struct iospan_task *task);
void iospan_spans_process_exit(void);
void iospan_spans_discard(struct iospan_task *task);
void iospan_spans_purge(void);

void iospan_request_close(struct iospan_request *req);
void iospan_call_finish_cached(struct iospan_request *req, long result);

/* Stops the clock at @now, and ends the task's own request. */
static __always_inline void iospan_call_finish(struct iospan_task *task, u64 now)
{
	struct iospan_request *req = &task->own;

	iospan_charge(req, req->stage, now);
	if (unlikely(req->state & (RQ_COUNTING | RQ_SPANNED))) {
		if (req->state & RQ_COUNTING)
			iospan_counts_pause(&req->counts, current);
		if (task->span)
			iospan_span_count(task->span, req);
	}
	iospan_request_close(req);
	iospan_task_bind(task, NULL);
}

#endif /* IOSPAN_FLOW_INTERNAL_H */
