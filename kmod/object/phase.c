// SPDX-License-Identifier: GPL-2.0
/* What a journal's commit thread has been doing, for those who slept meanwhile. */
#include "journal.h"

/**
 * iospan_journal_note_phase() - add to a journal's history, in its commit thread
 * @journal: the journal
 * @phase: the phase
 * @now: the time
 */
void iospan_journal_note_phase(struct iospan_journal *journal, enum iospan_phase phase, u64 now)
{
	unsigned int count = journal->nr_phases;

	if (count && (journal->phases[(count - 1) % JOURNAL_PHASES] & 7) == phase)
		return;
	WRITE_ONCE(journal->phases[count % JOURNAL_PHASES], now << 3 | phase);
	/* pairs with iospan_commit_changes() */
	smp_store_release(&journal->nr_phases, count + 1);
}

/**
 * iospan_commit_changes() - read a journal's history, in any context
 * @journal: the journal
 * @since: back to the phase in force then
 * @changes: room for JOURNAL_PHASES, newest first: each a time, above the phase that began
 *
 * Return: their number, which is at least one.
 */
unsigned int iospan_commit_changes(const struct iospan_journal *journal, u64 since, u64 *changes)
{
	/* pairs with iospan_journal_note_phase() */
	unsigned int count = smp_load_acquire(&journal->nr_phases);
	unsigned int back;

	for (back = 0; back < min_t(unsigned int, count, JOURNAL_PHASES - 1); back++) {
		changes[back] = READ_ONCE(journal->phases[(count - 1 - back) % JOURNAL_PHASES]);
		if (changes[back] >> 3 <= since)
			return back + 1;
	}
	changes[back] = PHASE_IDLE;
	return back + 1;
}

/**
 * iospan_journal_turn() - a commit begins
 * @journal: the journal
 * @tid: the number of its transaction
 */
void iospan_journal_turn(struct iospan_journal *journal, u32 tid)
{
	WRITE_ONCE(journal->previous_ended, READ_ONCE(journal->ended));
	WRITE_ONCE(journal->tid, tid);
}

/**
 * iospan_journal_fill() - a process adds to a transaction
 * @journal: the journal
 * @tid: the transaction's number
 * @process: who, or 0
 * @sectors: about how much log that makes
 *
 * This is a majority vote, and racy.
 */
void iospan_journal_fill(struct iospan_journal *journal, u32 tid, process_t process, int sectors)
{
	struct iospan_filler *filler = &journal->fillers[tid % ARRAY_SIZE(journal->fillers)];

	if (filler->tid != tid)
		*filler = (struct iospan_filler){ tid, process };
	filler->lead += filler->process == process ? sectors : -sectors;
	if (filler->lead < 0)
		*filler = (struct iospan_filler){ tid, process, -filler->lead };
}

/**
 * iospan_journal_filler() - who filled the transactions that were being committed
 * @journal: the journal
 * @since: from this time until now
 * @least: the smallest lead that counts, in sectors
 *
 * Return: the process, or 0.
 */
process_t iospan_journal_filler(const struct iospan_journal *journal, u64 since, int least)
{
	u32 last = READ_ONCE(journal->tid),
	    tid = last - (READ_ONCE(journal->previous_ended) > since);
	struct iospan_filler best = { .lead = least - 1 }, filler;

	for (; tid != last + 1; tid++) {
		filler = journal->fillers[tid % ARRAY_SIZE(journal->fillers)];
		if (filler.tid == tid && filler.lead > best.lead)
			best = filler;
	}
	return best.process;
}
