/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_JOURNAL_H
#define IOSPAN_JOURNAL_H

#include <linux/spinlock.h>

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

/*
 * A ticket names the commit that some data needs: a transaction's number where
 * the journal shows them, and elsewhere the time by which the data was recorded.
 */
#define TICKET_NONE	0		/* it needs no metadata */
#define TICKET_SYNC	U64_MAX		/* no commit can be known to hold it */

/* A commit or a sync that has ended. */
struct iospan_commit {
	u64 start;
	u64 end;
	u64 ticket;		/* of a commit: it serves all up to this */
	u64 written;		/* of a sync: when its last write that needs a flush ended */
	actor_t thread;
};

/* A commit that a thread has begun, on a filesystem that has no thread for them. */
struct iospan_own_commit {
	const void *fs_info;	/* only ever compared */
	u64 start;
	u64 ticket;
};

struct iospan_journal {
	spinlock_t lock;		/* task context: opening it, and volume->private */

	/* Written by those who join transactions, with no lock. */
	bool numbered;			/* the next three are set */
	u64 newest;			/* the latest transaction joined */
	u64 baseline;			/* all up to this were committed before we looked */
	u64 touched[1 << JOURNAL_TOUCH_BITS];	/* the last to change where a file lies */
	u64 closed;			/* of timed commits: the ticket of the latest to begin */

	/* Written by the commit thread, and read by sleepers with no lock. */
	u8 phase;			/* when it is not waiting for data */
	u64 committing;
	actor_t thread;
	actor_t holder;			/* who kept the transaction from closing */
	u64 started;
	unsigned int nr_phases;
	u64 phases[JOURNAL_PHASES];	/* each change: the time, above the phase */

	struct iospan_commit committed;	/* the worker's: the latest */
};

/* In the worker. */
static inline bool iospan_ticket_served(const struct iospan_journal *journal, u64 ticket)
{
	return ticket <= max(journal->committed.ticket, READ_ONCE(journal->baseline));
}

/* Whether one commit will serve both, as far as can be told. */
static inline bool iospan_tickets_alike(const struct iospan_journal *journal, u64 a, u64 b)
{
	u64 closed = READ_ONCE(journal->closed);

	return a == b || (!READ_ONCE(journal->numbered) && max(a, b) != TICKET_SYNC &&
			  (a <= closed) == (b <= closed));
}

/* Whether transaction @tid has been joined before. */
static inline bool iospan_journal_is_at(const struct iospan_journal *journal, u32 tid)
{
	return likely(journal->numbered) && (u32)journal->newest == tid;
}

void iospan_journal_join(struct iospan_volume *volume, u32 tid, bool earlier_committed);
void iospan_journal_touch(struct iospan_volume *volume, const void *mapping);
u64 iospan_journal_ticket(struct iospan_volume *volume, const void *mapping, bool in_place, u64 now);
void iospan_journal_forget(struct iospan_journal *journal);

void iospan_journal_closing(struct iospan_volume *volume, u64 ticket);
void iospan_journal_covered(struct iospan_volume *volume, u64 ticket, u64 start, actor_t thread);

void iospan_commit_begin(struct iospan_volume *volume, u32 tid, u64 now);
void iospan_commit_phase(struct iospan_task *task, enum iospan_phase phase, u64 now);
void iospan_commit_sleeps(struct iospan_task *task, u64 now);
void iospan_commit_woken(struct iospan_task *task);
void iospan_commit_end(struct iospan_volume *volume, u32 tid, bool aborted, u64 now);

/* Any context.  A change is the time, above the phase that began then. */
unsigned int iospan_commit_changes(const struct iospan_journal *journal, u64 since, u64 *changes);

#endif /* IOSPAN_JOURNAL_H */
