/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_JOURNAL_H
#define IOSPAN_JOURNAL_H

#include <linux/spinlock.h>

#include "base/base.h"
#include "process.h"

#define JOURNAL_PHASES		32
#define JOURNAL_TOUCH_BITS	7

struct iospan_volume;

enum iospan_phase {
	PHASE_IDLE,
	PHASE_LOCKED,	/* waiting for the last handle */
	PHASE_DATA,
	PHASE_LOG,
	PHASE_FLUSH,
};

/*
 * A sequence number names the commit that some data needs: a transaction's number
 * where the journal shows them, and elsewhere the time by which the data was recorded.
 */
#define COMMIT_SEQ_NONE	0		/* it needs no metadata */
#define COMMIT_SEQ_SYNC	U64_MAX		/* no commit can be known to hold it */

/* A commit or a sync that has ended. */
struct iospan_commit {
	u64 start;
	u64 end;
	u64 seq;		/* of a commit: it serves all up to this */
	u64 written;		/* of a sync: when its last write that needs a flush ended */
	process_t thread;
};

struct iospan_journal {
	spinlock_t lock;		/* task context: opening it */

	/* Written by those who join transactions, with no lock. */
	bool numbered;			/* the next three are set */
	u64 newest;			/* the latest transaction joined */
	u64 baseline;			/* all up to this were committed before we looked */
	u64 touched[1 << JOURNAL_TOUCH_BITS];	/* the last to change where a file lies */
	struct iospan_filler {		/* of the latest transactions, by their number */
		u32 tid;
		process_t process;
		int lead;		/* in sectors, over all others together */
	} fillers[4];
	u64 closed;			/* of timed commits: that of the latest to begin */

	/* Written by the commit thread, and read by sleepers with no lock. */
	u8 phase;			/* when it is not waiting for data */
	u64 committing;
	process_t thread;
	process_t holder;			/* who kept the transaction from closing */
	u64 started;
	u64 ended;
	u64 previous_ended;
	u32 tid;			/* of the latest commit to begin */
	unsigned int nr_phases;
	u64 phases[JOURNAL_PHASES];	/* each change: the time, above the phase */

	struct iospan_commit committed;	/* the worker's: the latest */
};

/**
 * iospan_is_committed() - ask, in the worker, about the commit that some data needs
 * @journal: the journal
 * @seq: the commit's sequence number
 *
 * Return: whether it has succeeded.
 */
static inline bool iospan_is_committed(const struct iospan_journal *journal, u64 seq)
{
	return seq <= max(journal->committed.seq, READ_ONCE(journal->baseline));
}

/**
 * iospan_same_commit() - compare the commits that two pieces of data need
 * @journal: the journal
 * @a: one's sequence number
 * @b: the other's
 *
 * Return: whether one commit will serve both, as far as can be told.
 */
static inline bool iospan_same_commit(const struct iospan_journal *journal, u64 a, u64 b)
{
	u64 closed = READ_ONCE(journal->closed);

	return a == b || (!READ_ONCE(journal->numbered) && max(a, b) != COMMIT_SEQ_SYNC &&
			  (a <= closed) == (b <= closed));
}

/**
 * iospan_journal_is_at() - the cheap test before iospan_journal_join()
 * @journal: the journal
 * @tid: the transaction's number
 *
 * Return: whether that transaction has been joined before.
 */
static inline bool iospan_journal_is_at(const struct iospan_journal *journal, u32 tid)
{
	return likely(journal->numbered) && (u32)journal->newest == tid;
}

void iospan_journal_join(struct iospan_volume *volume, u32 tid, bool earlier_committed);
void iospan_journal_fill(struct iospan_journal *journal, u32 tid, process_t process, int sectors);
void iospan_journal_turn(struct iospan_journal *journal, u32 tid);
process_t iospan_journal_filler(const struct iospan_journal *journal, u64 since, int least);
void iospan_journal_touch(struct iospan_volume *volume, const void *mapping);
u64 iospan_journal_needed(struct iospan_volume *volume, const void *mapping, bool in_place,
			  u64 now);

u64 iospan_journal_seq(const struct iospan_journal *journal, u32 tid, u64 otherwise);
void iospan_journal_note_phase(struct iospan_journal *journal, enum iospan_phase phase, u64 now);
void iospan_journal_closing(struct iospan_volume *volume, u64 seq);

/* Any context.  A change is the time, above the phase that began then. */
unsigned int iospan_commit_changes(const struct iospan_journal *journal, u64 since, u64 *changes);

#endif /* IOSPAN_JOURNAL_H */
