// SPDX-License-Identifier: GPL-2.0
/*
 * What a journal's commit thread is doing, and which commit some data needs.
 *
 * A write's own transaction is the wrong one to wait for: blocks are allocated
 * at writeback, and marked as written after it.  What is safe is the newest
 * transaction at the time that writeback ends.  Only an overwrite in place can
 * do with less: the last transaction that touched its file's blocks or size.
 *
 * Where transactions have no numbers to be seen, commits are timed: one holds all
 * that the filesystem had recorded before it began.
 */
#include <linux/hash.h>

#include "clock.h"
#include "durability.h"
#include "journal.h"
#include "task.h"
#include "volume.h"

static u64 *touched(struct iospan_journal *journal, const void *mapping)
{
	return &journal->touched[hash_ptr(mapping, JOURNAL_TOUCH_BITS)];
}

static bool is_numbered(const struct iospan_journal *journal)
{
	return smp_load_acquire(&journal->numbered);	/* pairs with open() */
}

/* Transaction numbers wrap, and tickets do not. */
static u64 ticket_of(const struct iospan_journal *journal, u32 tid)
{
	u64 newest = READ_ONCE(journal->newest);

	return newest + (s32)(tid - (u32)newest);
}

static void open(struct iospan_journal *journal, u32 tid, bool earlier_committed)
{
	spin_lock(&journal->lock);
	if (!journal->numbered) {
		/* Beyond any from before a gap in the watching. */
		journal->newest = round_up(journal->newest, BIT_ULL(32)) + BIT_ULL(32) + tid;
		WRITE_ONCE(journal->baseline, journal->newest - (earlier_committed ? 1 : 2));
		memset64(journal->touched, journal->newest - earlier_committed,
			 ARRAY_SIZE(journal->touched));
		smp_store_release(&journal->numbered, true);	/* pairs with is_numbered() */
	}
	spin_unlock(&journal->lock);
}

/*
 * A handle holds transaction @tid open.  @earlier_committed says that everything
 * done before the volume was first seen is committed already.
 */
void iospan_journal_join(struct iospan_volume *volume, u32 tid, bool earlier_committed)
{
	struct iospan_journal *journal = &volume->journal;

	if (unlikely(!is_numbered(journal)))
		open(journal, tid, earlier_committed);
	iospan_raise(&journal->newest, ticket_of(journal, tid));
}

/* The newest transaction changes the file's blocks or size. */
void iospan_journal_touch(struct iospan_volume *volume, const void *mapping)
{
	struct iospan_journal *journal = &volume->journal;

	if (is_numbered(journal))
		iospan_raise(touched(journal, mapping), READ_ONCE(journal->newest));
}

/* For data whose writeback ends @now. */
u64 iospan_journal_ticket(struct iospan_volume *volume, const void *mapping, bool in_place, u64 now)
{
	if (likely(is_numbered(&volume->journal))) {
		if (!in_place)
			iospan_journal_touch(volume, mapping);
		return READ_ONCE(*touched(&volume->journal, mapping));
	}
	if (volume->raw)
		return TICKET_NONE;
	return volume->filesystem->timed_commits ? now : TICKET_SYNC;
}

/* Transactions have gone unwatched, so what was known of them proves nothing. */
void iospan_journal_forget(struct iospan_journal *journal)
{
	WRITE_ONCE(journal->numbered, false);
}

/* A timed commit has begun, that will hold all that was recorded by @ticket. */
void iospan_journal_closing(struct iospan_volume *volume, u64 ticket)
{
	iospan_raise(&volume->journal.closed, ticket);
}

/* And has now succeeded. */
void iospan_journal_covered(struct iospan_volume *volume, u64 ticket, u64 start, actor_t thread)
{
	struct iospan_commit commit = {
		.start = start,
		.end = iospan_now(),
		.ticket = ticket,
		.thread = thread,
	};

	if (READ_ONCE(volume->filesystem->watched) && !READ_ONCE(volume->broken))
		iospan_durability_committed(volume, &commit, false);
}

static void note(struct iospan_journal *journal, enum iospan_phase phase, u64 now)
{
	unsigned int count = journal->nr_phases;

	if (count && (journal->phases[(count - 1) % JOURNAL_PHASES] & 7) == phase)
		return;
	WRITE_ONCE(journal->phases[count % JOURNAL_PHASES], now << 3 | phase);
	/* pairs with iospan_commit_changes() */
	smp_store_release(&journal->nr_phases, count + 1);
}

/* The rest run in the commit thread, but for iospan_commit_woken(). */
void iospan_commit_begin(struct iospan_volume *volume, u32 tid, u64 now)
{
	struct iospan_task *task = iospan_task_enter();

	volume->journal.started = now;
	if (!iospan_actor_peek(volume->journal.thread))
		volume->journal.thread = iospan_actor(current);
	/* It still holds the volume if the hooks were detached during its last commit. */
	if (!task || (task->committing != volume &&
		      (task->committing || !refcount_inc_not_zero(&volume->refs))))
		return;
	WRITE_ONCE(volume->journal.holder, 0);
	volume->journal.committing = is_numbered(&volume->journal) ?
				     ticket_of(&volume->journal, tid) : TICKET_SYNC;
	WRITE_ONCE(task->committing, volume);
	iospan_commit_phase(task, PHASE_LOCKED, now);
}

void iospan_commit_phase(struct iospan_task *task, enum iospan_phase phase, u64 now)
{
	if (!task || !task->committing)
		return;
	WRITE_ONCE(task->committing->journal.phase, phase);
	task->awaits_data = false;
	note(&task->committing->journal, phase, now);
}

/* jbd2 waits for file data in the middle of its logging phase. */
void iospan_commit_sleeps(struct iospan_task *task, u64 now)
{
	struct iospan_journal *journal = &task->committing->journal;

	note(journal, task->awaits_data ? PHASE_DATA : journal->phase, now);
	task->awaits_data = false;
}

/* In the waker.  The last handle to stop wakes the commit that it held up. */
void iospan_commit_woken(struct iospan_task *task)
{
	struct iospan_volume *volume = READ_ONCE(task->committing);

	if (volume && READ_ONCE(volume->journal.phase) == PHASE_LOCKED && in_task())
		WRITE_ONCE(volume->journal.holder, iospan_actor_user(current));
}

void iospan_commit_end(struct iospan_volume *volume, u32 tid, bool aborted, u64 now)
{
	struct iospan_task *task = iospan_task_current();
	struct iospan_commit commit = {
		.start = volume->journal.started ?: now,
		.end = now,
		.ticket = is_numbered(&volume->journal) ? ticket_of(&volume->journal, tid) : 0,
		.thread = volume->journal.thread,
	};

	if (aborted)
		WRITE_ONCE(volume->broken, true);
	iospan_durability_committed(volume, &commit, aborted);
	if (task && task->committing == volume) {
		iospan_commit_phase(task, PHASE_IDLE, now);
		WRITE_ONCE(task->committing, NULL);
		iospan_volume_put(volume);
	}
}

/*
 * Fills @changes, which has room for JOURNAL_PHASES, newest first and back to
 * the one in force at @since.  Returns their number, which is at least one.
 */
unsigned int iospan_commit_changes(const struct iospan_journal *journal, u64 since, u64 *changes)
{
	unsigned int count = smp_load_acquire(&journal->nr_phases);	/* pairs with note() */
	unsigned int back;

	for (back = 0; back < min_t(unsigned int, count, JOURNAL_PHASES - 1); back++) {
		changes[back] = READ_ONCE(journal->phases[(count - 1 - back) % JOURNAL_PHASES]);
		if (changes[back] >> 3 <= since)
			return back + 1;
	}
	changes[back] = PHASE_IDLE;
	return back + 1;
}
