// SPDX-License-Identifier: GPL-2.0
/* jbd2, the journal beneath ext4.  All hooks run in task context. */
#include <linux/jbd2.h>
#include <trace/events/jbd2.h>

#include "hooks/hooks.h"

/* j_private is ext4's superblock.  Another user's will match no volume. */
static struct iospan_volume *volume_of(const journal_t *journal)
{
	return iospan_volume_find(journal->j_private);
}

static void note_barriers(struct iospan_volume *volume, const journal_t *journal)
{
	enum iospan_barriers barriers = journal->j_flags & JBD2_BARRIER ? BARRIERS_ON :
									  BARRIERS_OFF;

	/* No flush of the data's disk reaches the cache of an external journal's. */
	if (barriers == BARRIERS_OFF && journal->j_dev != journal->j_fs_dev &&
	    bdev_write_cache(journal->j_dev))
		barriers = BARRIERS_UNPROVED;
	/* The flag stands until it is seen to change. */
	iospan_volume_saw_barriers(volume, barriers,
				   barriers == BARRIERS_ON ? U64_MAX : iospan_now());
}

static noinline void join(struct iospan_volume *volume, const transaction_t *transaction)
{
	const journal_t *journal = transaction->t_journal;

	note_barriers(volume, journal);
	iospan_journal_join(volume, transaction->t_tid,
			    !READ_ONCE(journal->j_committing_transaction) &&
			    ktime_to_ns(transaction->t_start_time) >= volume->born);
}

/* The handle keeps its transaction from being committed. */
static void on_handle_start(void)
{
	const handle_t *handle = journal_current_handle();
	const transaction_t *transaction = handle ? handle->h_transaction : NULL;
	struct iospan_volume *volume = transaction ? volume_of(transaction->t_journal) : NULL;

	if (volume && !iospan_journal_is_at(&volume->journal, transaction->t_tid))
		join(volume, transaction);
}

PROBE(jbd2_handle_start, on_handle_start(),
	dev_t dev, tid_t tid, unsigned int type, unsigned int line, int requested)
PROBE(jbd2_handle_restart, on_handle_start(),
	dev_t dev, tid_t tid, unsigned int type, unsigned int line, int requested)

static noinline void count_blocks(int blocks)
{
	const struct iospan_request *req = iospan_request_current();
	const handle_t *handle = journal_current_handle();
	struct iospan_volume *volume;

	volume = handle && handle->h_transaction ? volume_of(handle->h_transaction->t_journal) :
						   NULL;
	if (volume)
		iospan_journal_fill(&volume->journal, handle->h_transaction->t_tid,
				    req && req->target.file ? req->target.process :
							      iospan_user_process_of(current),
				    blocks * PAGE_SECTORS);
}

static __always_inline void on_handle_stop(int dirtied)
{
	if (unlikely(dirtied > 0))
		count_blocks(dirtied);
}

PROBE(jbd2_handle_stats, on_handle_stop(dirtied),
	dev_t dev, tid_t tid, unsigned int type, unsigned int line, int interval, int sync,
	int requested, int dirtied)

static void on_commit_start(journal_t *journal, transaction_t *transaction)
{
	struct iospan_volume *volume = volume_of(journal);

	if (volume)
		iospan_commit_begin(volume, transaction->t_tid, iospan_now());
}

static void on_commit_end(journal_t *journal, transaction_t *transaction)
{
	struct iospan_volume *volume = volume_of(journal);

	if (!volume)
		return;
	note_barriers(volume, journal);
	iospan_commit_end(volume, transaction->t_tid, is_journal_aborted(journal), iospan_now());
}

PROBE(jbd2_start_commit, on_commit_start(journal, transaction),
	journal_t *journal, transaction_t *transaction)
/* jbd2's "flushing" is the submission of ordered data. */
PROBE(jbd2_commit_flushing, iospan_commit_phase(PHASE_DATA, iospan_now()),
	journal_t *journal, transaction_t *transaction)
PROBE(jbd2_commit_logging, iospan_commit_phase(PHASE_LOG, iospan_now()),
	journal_t *journal, transaction_t *transaction)
PROBE(jbd2_end_commit, on_commit_end(journal, transaction),
	journal_t *journal, transaction_t *transaction)

static struct iospan_hook hooks[] = {
	TRACEPOINT(jbd2_end_commit, FOR_SLEEP | FOR_DATA, NULL),
	TRACEPOINT(jbd2_commit_logging, FOR_SLEEP, "the parts of fs.journal.commit"),
	TRACEPOINT(jbd2_commit_flushing, FOR_SLEEP, "the parts of fs.journal.commit"),
	TRACEPOINT(jbd2_start_commit, FOR_SLEEP | FOR_DATA, "the parts of fs.journal.commit"),
	TRACEPOINT(jbd2_handle_restart, FOR_DATA, NULL),
	TRACEPOINT(jbd2_handle_start, FOR_DATA, "durability by a background commit"),
	TRACEPOINT(jbd2_handle_stats, FOR_SLEEP, "who filled a transaction"),
	{}
};

static const struct iospan_rule rules[] = {
	{ "start_this_handle", RULE_STAGE, STAGE_JOURNAL_START },
	{ "wait_transaction_locked", RULE_STAGE, STAGE_JOURNAL_START },
	{ "jbd2__journal_start", RULE_STAGE, STAGE_JOURNAL_START },
	{ "jbd2__journal_restart", RULE_STAGE, STAGE_JOURNAL_START },
	{ "do_get_write_access", RULE_STAGE, STAGE_JOURNAL_START },
	{ "jbd2_log_wait_commit", RULE_COMMIT, STAGE_COMMIT },
	{ "jbd2_journal_stop", RULE_COMMIT, STAGE_COMMIT },
	{ "jbd2_fc_begin_commit", RULE_COMMIT, STAGE_COMMIT },
	{}
};

struct iospan_layer iospan_jbd2_layer = {
	.module = "jbd2",
	.landmark = "jbd2_start_commit",
	.hooks = hooks,
	.rules = rules,
};
