/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_WAIT_H
#define IOSPAN_WAIT_H

#include "blame/blame.h"
#include "request.h"

/* A task's time off the CPU.  Its waker fills in the second part, under its pi_lock. */
struct iospan_wait {
	u64 out;			/* when it left; 0 while it runs */
	bool asleep;			/* as opposed to preempted */
	struct iospan_reason reason;
	const void *lock;		/* that it last contended for; only ever compared */
	struct iospan_lock_wait contention;	/* for that; until is 0 while it goes on */
	u8 lock_stage;
	u8 dirty_limit;			/* of its cgroup, if that is why it will be throttled */
	u8 dirty_level;
	u8 nr_frames;
	struct iospan_wait_facts facts;
	unsigned long frames[STACK_SHOWN];

	u64 woken;
	u32 waker_pid;			/* 0 for an interrupt */
	char waker_comm[TASK_COMM_LEN];
	struct iospan_timeline line;	/* of an I/O that it may have waited for */
};

void iospan_wait_blame(struct iospan_request *req, enum iospan_stage stage, u64 from,
		       const struct iospan_wait_facts *facts);

/**
 * iospan_spend() - charge a wait, and if it was long look for who is to blame
 * @req: the request
 * @stage: the stage
 * @until: up to this time
 * @facts: what is known of the wait
 */
static __always_inline void iospan_spend(struct iospan_request *req, enum iospan_stage stage,
					 u64 until, const struct iospan_wait_facts *facts)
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
		iospan_wait_blame(req, stage, from, facts);
}

/**
 * iospan_wait_expect_throttle() - the thread is about to pause for dirty memory
 * @wait: its absence
 * @limit: the enum iospan_limit of a cgroup that has too much, or 0 if the machine has
 * @level: how deep that cgroup lies
 */
static inline void iospan_wait_expect_throttle(struct iospan_wait *wait, u8 limit, u8 level)
{
	wait->dirty_limit = limit;
	wait->dirty_level = level;
}

void iospan_gap_charge(struct iospan_request *req, u64 io_ended, u64 until,
		       const struct iospan_wait_facts *facts);
void iospan_wait_charge(struct iospan_request *req, struct iospan_wait *wait, u64 now);

/* Whether sleeps are named. */
extern bool iospan_naming_sleeps;

#endif /* IOSPAN_WAIT_H */
