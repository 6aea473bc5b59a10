/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_JOURNAL_H
#define IOSPAN_JOURNAL_H

#include "actor.h"
#include "model.h"

#define JOURNAL_PHASES		32
#define JOURNAL_TOUCH_BITS	7

struct iospan_task;
struct iospan_volume;

enum iospan_phase {
	PHASE_IDLE,
	PHASE_LOCKED,	/* waiting for the last handle */
	PHASE_DATA,
	PHASE_LOG,
	PHASE_FLUSH,
};

/* A commit that has ended. */
struct iospan_commit {
	u64 start;
	u64 end;
	u32 tid;
	actor_t thread;
};

/* A journal with numbered transactions and a thread that commits them. */
struct iospan_journal {
	/* Written by those who join transactions, with no lock. */
	bool known;			/* the numbers below are set */
	u32 newest;			/* the latest transaction joined */
	u32 baseline;			/* all up to this were committed before we looked */
	u32 touched[1 << JOURNAL_TOUCH_BITS];	/* the last to change where a file lies */

	/* Written by the commit thread, and read by sleepers with no lock. */
	u8 phase;			/* when it is not waiting for data */
	u32 committing;
	actor_t thread;
	actor_t holder;			/* who kept the transaction from closing */
	u64 started;
	unsigned int nr_phases;
	u64 phases[JOURNAL_PHASES];	/* each change: the time, above the phase */

	struct iospan_commit committed;	/* the worker's: the latest */
};

static inline bool tid_after(u32 a, u32 b)
{
	return (s32)(a - b) > 0;
}

void iospan_journal_open(struct iospan_volume *volume, u32 tid, bool earlier_committed);
void iospan_journal_join(struct iospan_volume *volume, u32 tid);
void iospan_journal_touch(struct iospan_volume *volume, const void *mapping);
u32 iospan_journal_needed(struct iospan_volume *volume, const void *mapping, bool in_place);

void iospan_commit_begin(struct iospan_volume *volume, u32 tid, u64 now);
void iospan_commit_phase(struct iospan_task *task, enum iospan_phase phase, u64 now);
void iospan_commit_sleeps(struct iospan_task *task, u64 now);
void iospan_commit_woken(struct iospan_task *task);
void iospan_commit_end(struct iospan_volume *volume, u32 tid, bool aborted, u64 now);

/* Any context.  A change is the time, above the phase that began then. */
unsigned int iospan_commit_changes(const struct iospan_journal *journal, u64 since, u64 *changes);

#endif /* IOSPAN_JOURNAL_H */
