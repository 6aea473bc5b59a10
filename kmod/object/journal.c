// SPDX-License-Identifier: GPL-2.0
/*
 * Which commit of its journal some data needs.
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

#include "base/base.h"
#include "journal.h"
#include "volume.h"

static u64 *touched(struct iospan_journal *journal, const void *mapping)
{
	return &journal->touched[hash_ptr(mapping, JOURNAL_TOUCH_BITS)];
}

static bool is_numbered(const struct iospan_journal *journal)
{
	return smp_load_acquire(&journal->numbered);	/* pairs with open() */
}

/* Transaction numbers wrap, and sequence numbers do not. */
static u64 seq_of(const struct iospan_journal *journal, u32 tid)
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

/**
 * iospan_journal_join() - a handle holds a transaction open
 * @volume: the volume
 * @tid: the transaction's number
 * @earlier_committed: all that was done before the volume was first seen is committed already
 */
void iospan_journal_join(struct iospan_volume *volume, u32 tid, bool earlier_committed)
{
	struct iospan_journal *journal = &volume->journal;

	if (unlikely(!is_numbered(journal)))
		open(journal, tid, earlier_committed);
	iospan_raise(&journal->newest, seq_of(journal, tid));
}

/**
 * iospan_journal_touch() - the newest transaction changes a file's blocks or size
 * @volume: the volume
 * @mapping: the file's page cache, only compared
 */
void iospan_journal_touch(struct iospan_volume *volume, const void *mapping)
{
	struct iospan_journal *journal = &volume->journal;

	if (is_numbered(journal))
		iospan_raise(touched(journal, mapping), READ_ONCE(journal->newest));
}

/**
 * iospan_journal_needed() - say which commit some data needs
 * @volume: the volume
 * @mapping: the file's page cache, only compared
 * @in_place: whether it only overwrites blocks that the file had
 * @now: when its writeback ends
 *
 * Return: a sequence number, COMMIT_SEQ_NONE or COMMIT_SEQ_SYNC.
 */
u64 iospan_journal_needed(struct iospan_volume *volume, const void *mapping, bool in_place, u64 now)
{
	if (likely(is_numbered(&volume->journal))) {
		if (!in_place)
			iospan_journal_touch(volume, mapping);
		return READ_ONCE(*touched(&volume->journal, mapping));
	}
	if (volume->raw)
		return COMMIT_SEQ_NONE;
	return volume->filesystem->timed_commits ? now : COMMIT_SEQ_SYNC;
}

/**
 * iospan_journal_closing() - a timed commit has begun
 * @volume: the volume
 * @seq: it will hold all that was recorded by then
 */
void iospan_journal_closing(struct iospan_volume *volume, u64 seq)
{
	iospan_raise(&volume->journal.closed, seq);
}

/**
 * iospan_journal_seq() - widen a transaction's number
 * @journal: the journal
 * @tid: the transaction's number
 * @otherwise: the answer if no transaction has been joined yet
 *
 * Return: its sequence number.
 */
u64 iospan_journal_seq(const struct iospan_journal *journal, u32 tid, u64 otherwise)
{
	return is_numbered(journal) ? seq_of(journal, tid) : otherwise;
}
