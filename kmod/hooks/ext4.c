// SPDX-License-Identifier: GPL-2.0
/* ext4, and jbd2 beneath it.  All hooks run in task context. */
#include <linux/jbd2.h>
#include <trace/events/jbd2.h>

/* The tracepoints' header expects these from fs/ext4/ext4.h, which is not installed. */
#define ext4_grpblk_t	int
#define ext4_fsblk_t	u64
#define ext4_lblk_t	u32
#define ext4_group_t	u32
#include <trace/events/ext4.h>

#include "core/ledger.h"
#include "hook.h"

/* j_private is ext4's superblock.  Another user's will match no volume. */
static struct iospan_volume *volume_of(const journal_t *journal)
{
	return iospan_volume_find(journal->j_private);
}

static void note_barriers(struct iospan_volume *volume, const journal_t *journal)
{
	enum iospan_barriers barriers = journal->j_flags & JBD2_BARRIER ? BARRIERS_ON : BARRIERS_OFF;

	/* No flush of the data's disk reaches the cache of an external journal's. */
	if (barriers == BARRIERS_OFF && journal->j_dev != journal->j_fs_dev &&
	    bdev_write_cache(journal->j_dev))
		barriers = BARRIERS_UNPROVED;
	/* The flag stands until it is seen to change. */
	iospan_volume_saw_barriers(volume, barriers, barriers == BARRIERS_ON ? U64_MAX : iospan_now());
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
		iospan_ledger_add(volume, ACCOUNT_JOURNAL,
				  req && req->target.file ? req->target.actor :
							    iospan_actor_user(current),
				  blocks, iospan_now());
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
PROBE(jbd2_commit_flushing, iospan_commit_phase(iospan_task_current(), PHASE_DATA, iospan_now()),
	journal_t *journal, transaction_t *transaction)
PROBE(jbd2_commit_logging, iospan_commit_phase(iospan_task_current(), PHASE_LOG, iospan_now()),
	journal_t *journal, transaction_t *transaction)
PROBE(jbd2_end_commit, on_commit_end(journal, transaction),
	journal_t *journal, transaction_t *transaction)

static struct iospan_hook jbd2_hooks[] = {
	TRACEPOINT(jbd2_end_commit, FOR_SLEEP | FOR_DATA, NULL),
	TRACEPOINT(jbd2_commit_logging, FOR_SLEEP, "the parts of fs.journal.commit"),
	TRACEPOINT(jbd2_commit_flushing, FOR_SLEEP, "the parts of fs.journal.commit"),
	TRACEPOINT(jbd2_start_commit, FOR_SLEEP | FOR_DATA, "the parts of fs.journal.commit"),
	TRACEPOINT(jbd2_handle_restart, FOR_DATA, NULL),
	TRACEPOINT(jbd2_handle_start, FOR_DATA, "durability by a background commit"),
	TRACEPOINT(jbd2_handle_stats, FOR_SLEEP, "who filled a transaction"),
	{}
};

static const struct iospan_rule jbd2_rules[] = {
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
	.hooks = jbd2_hooks,
	.rules = jbd2_rules,
};

PROBE(ext4_sync_file_enter, iospan_hook_sync_method(filp), struct file *filp, int datasync)

/* Blocks are looked up without a handle, and changed only with one. */
static void on_map_blocks(struct inode *inode)
{
	struct iospan_volume *volume = current->journal_info ? iospan_volume_find(inode->i_sb) :
							       NULL;

	if (volume)
		iospan_journal_touch(volume, inode->i_mapping);
}

PROBE(ext4_ext_map_blocks_enter, on_map_blocks(inode),
	struct inode *inode, ext4_lblk_t block, unsigned int len, unsigned int flags)
PROBE(ext4_ind_map_blocks_enter, on_map_blocks(inode),
	struct inode *inode, ext4_lblk_t block, unsigned int len, unsigned int flags)
/* Where in its dirty_inode method ext4 records a change of times. */
static unsigned long times_offset = ULONG_MAX;

static noinline void on_other_change(struct inode *inode, unsigned long caller, unsigned long offset)
{
	char function[STACK_NAME_MAX];

	if (unlikely(offset < PAGE_SIZE && READ_ONCE(times_offset) == ULONG_MAX)) {
		iospan_stack_symbol(caller, function);
		if (!strcmp(function, "ext4_dirty_inode"))
			WRITE_ONCE(times_offset, offset);
	}
	if (offset != READ_ONCE(times_offset))
		on_map_blocks(inode);
}

/*
 * Every change to an inode comes here, by fallocate and ioctl too.  Data needs
 * them all, but for the new times that come with each write.
 */
static __always_inline void on_inode_change(struct inode *inode, unsigned long caller)
{
	unsigned long offset = caller - (unsigned long)inode->i_sb->s_op->dirty_inode;

	if (offset != READ_ONCE(times_offset))
		on_other_change(inode, caller, offset);
}

PROBE(ext4_mark_inode_dirty, on_inode_change(inode, caller), struct inode *inode, unsigned long caller)
PROBE(ext4_shutdown, iospan_volume_break(sb->s_fs_info),
	struct super_block *sb, unsigned long flags)
PROBE(ext4_error, iospan_volume_break(sb->s_fs_info),
	struct super_block *sb, const char *function, unsigned int line)

static struct iospan_hook ext4_hooks[] = {
	HOT_FUNCTION(ext4_file_write_iter, iospan_write_method, FOR_CPU, "fs.cpu on ext4"),
	TRACEPOINT(ext4_sync_file_enter, FOR_CPU | FOR_DATA, "durability by fsync on ext4"),
	TRACEPOINT(ext4_ext_map_blocks_enter, FOR_DATA, NULL),
	TRACEPOINT(ext4_ind_map_blocks_enter, FOR_DATA, NULL),
	TRACEPOINT(ext4_mark_inode_dirty, FOR_DATA, NULL),
	TRACEPOINT(ext4_shutdown, FOR_DATA, NULL),
	TRACEPOINT(ext4_error, FOR_DATA, NULL),
	{}
};

static const struct iospan_rule ext4_rules[] = {
	{ "ext4_fc_start_update", RULE_STAGE, STAGE_JOURNAL_START },
	/* A fast commit is written by the caller. */
	{ "jbd2_fc_wait_bufs", RULE_COMMIT, STAGE_COMMIT_LOG },
	{ "jbd2_wait_inode_data", RULE_STAGE, STAGE_COMMIT_DATA },

	{ "ext4_map_blocks", RULE_METADATA },
	{ "ext4_ext_map_blocks", RULE_METADATA },
	{ "ext4_ind_map_blocks", RULE_METADATA },
	{ "__ext4_get_inode_loc", RULE_METADATA },
	{ "ext4_mb_*", RULE_METADATA },
	{ "ext4_bread", RULE_METADATA },
	{}
};

static struct iospan_filesystem ext4 = {
	.types = TYPES("ext4", "ext3"),
	.hooked = true,
	.errors_linger = true,
	.sizing = SIZED_BY_ALLOCATION,
};

struct iospan_layer iospan_ext4_layer = {
	.module = "ext4",
	.landmark = "ext4_sync_file_enter",
	.hooks = ext4_hooks,
	.rules = ext4_rules,
	.filesystem = &ext4,
};
