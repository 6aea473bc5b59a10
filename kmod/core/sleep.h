/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_SLEEP_H
#define IOSPAN_SLEEP_H

#include "blame.h"
#include "io.h"
#include "request.h"

/* A task's time off the CPU.  Its waker fills in the second part, under its pi_lock. */
struct iospan_wait {
	u64 out;			/* when it left; 0 while it runs */
	bool asleep;			/* as opposed to preempted */
	struct iospan_reason reason;
	const void *lock;		/* that it contends for; only ever compared */
	u8 lock_stage;
	u8 nr_frames;
	struct iospan_witness witness;
	unsigned long frames[STACK_SHOWN];

	u64 woken;
	u32 waker_pid;			/* 0 for an interrupt */
	char waker_comm[TASK_COMM_LEN];
	struct iospan_timeline line;	/* of an I/O that it may have waited for */
};

/* Charges a wait, and if it was long looks for who is to blame. */
static __always_inline void iospan_spend(struct iospan_request *req, enum iospan_stage stage,
					 u64 until, const struct iospan_witness *witness)
{
	u64 from = req->cursor;

	if (until <= from)
		return;
	if (req->nr_segments - 1U < REQUEST_SEGMENTS - 1 &&
	    segment_stage(req->segments[req->nr_segments - 1]) == stage) {
		req->segments[req->nr_segments - 1] += segment_make(0, until - from);
		req->cursor = until;
	} else {
		iospan_charge(req, stage, until);
	}
	if (unlikely(until - from >= BLAME_LEAST_NS))
		iospan_blame(req, stage, from, until, witness);
}

/* In the scheduler. */
void iospan_switch_out(struct iospan_task *task, struct task_struct *thread, bool asleep, u64 now);
void iospan_switch_in(struct iospan_task *task, struct task_struct *thread,
		      struct task_struct *previous, u64 now);
void iospan_waking(struct iospan_task *task);
void iospan_worker_runs(struct task_struct *previous);

actor_t iospan_worker_hog(u64 since);
bool iospan_divide_io(struct iospan_request *req, const struct iospan_timeline *other, u64 until,
		      const struct iospan_witness *witness);
void iospan_wait_charge(struct iospan_request *req, struct iospan_wait *wait, u64 now);

/* Whether sleeps are named. */
extern bool iospan_naming_sleeps;

#endif /* IOSPAN_SLEEP_H */
