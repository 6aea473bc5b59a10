// SPDX-License-Identifier: GPL-2.0
/*
 * xfs.  Changes gather in memory, and reach the log in checkpoints.  A checkpoint
 * holds all that was done before its push began, and they complete in order.  A
 * force of the log that finds nothing to push shows that all is in those already
 * begun, which is what proves an overwrite.  All hooks run in task context.
 */
#include "hooks/hooks.h"

#define CHECKPOINTS	8

/* The start of the private struct xfs_cil_ctx.  The first members lead on to the mount. */
struct checkpoint_context {
	struct {
		struct {
			const void *mount;
		} *log;
	} *list;
	u64 sequence;
};

/* A volume's, under its private_lock. */
struct log {
	u64 begun;		/* the sequence of the latest checkpoint to be written */
	u64 ended;		/* and to complete; 0 until one was seen from its start */
	struct checkpoint {
		u64 sequence;
		u64 start;
		u64 seq;
		process_t thread;
	} checkpoints[CHECKPOINTS];
};

static struct checkpoint *checkpoint_of(struct iospan_volume *volume, u64 sequence)
{
	return &((struct log *)volume->private)->checkpoints[sequence % CHECKPOINTS];
}

/*
 * (mp, bytes, count, ...).  A transaction that can roll on changes blocks or names, and logs
 * about a sector.  Others only log an inode again, which adds nothing to a checkpoint.
 */
static void transaction_begins(struct ftrace_regs *fregs)
{
	struct iospan_volume *volume = ARG(int, 2) > 1 ? iospan_volume_by_info(ARG(void *, 0)) : NULL;

	if (volume)
		iospan_journal_fill(&volume->journal, READ_ONCE(volume->journal.tid) + 1,
				    iospan_user_process_of(current), 1);
}

/* (work), in a worker.  Which filesystem it is for only shows as it writes. */
static void push_begins(struct ftrace_regs *fregs)
{
	iospan_own_commit_begin(NULL, iospan_now(), 0);
}

/* (context, iclog), in that worker, for its first record and again for its last. */
static void checkpoint_written(struct ftrace_regs *fregs)
{
	const struct checkpoint_context *context = ARG(struct checkpoint_context *, 0);
	struct iospan_volume *volume = iospan_volume_by_info(context->list->log->mount);
	u64 start = iospan_own_commit()->start;
	struct log *log;

	if (!volume)
		return;
	log = (struct log *)volume->private;
	spin_lock(&volume->private_lock);
	if (context->sequence > log->begun) {
		log->begun = context->sequence;
		iospan_journal_turn(&volume->journal, volume->journal.tid + 1);
		*checkpoint_of(volume, log->begun) =
			(struct checkpoint){ log->begun, start, start, iospan_process_of(current) };
	}
	spin_unlock(&volume->private_lock);
	iospan_journal_closing(volume, start);
}

/* (context).  If it has failed, the log was shut down first. */
static void checkpoint_completes(struct ftrace_regs *fregs)
{
	const struct checkpoint_context *context = ARG(struct checkpoint_context *, 0);
	struct iospan_volume *volume = iospan_volume_by_info(context->list->log->mount);
	const struct checkpoint *checkpoint;

	if (!volume)
		return;
	spin_lock(&volume->private_lock);
	checkpoint = checkpoint_of(volume, context->sequence);
	if (checkpoint->sequence == context->sequence) {
		((struct log *)volume->private)->ended = context->sequence;
		iospan_durability_timed_commit(volume, checkpoint->seq, checkpoint->start,
					       checkpoint->thread);
	}
	spin_unlock(&volume->private_lock);
}

/* (mp, flags).  A worker does this every fs.xfs.xfssyncd_centisecs, however idle the log. */
static void force_begins(struct ftrace_regs *fregs)
{
	iospan_own_commit_begin(ARG(void *, 0), iospan_now(), 0);
}

/* xlog_iclog_force, whose header is private: the force has had all changes pushed. */
static void force_has_pushed(void)
{
	struct iospan_volume *volume = iospan_own_commit_end();
	u64 start = iospan_own_commit()->start;
	struct checkpoint *last;
	struct log *log;

	if (!volume || volume->filesystem != &iospan_xfs_layer.filesystem)
		return;

	log = (struct log *)volume->private;
	spin_lock(&volume->private_lock);
	last = checkpoint_of(volume, log->begun);
	if (log->ended != log->begun)
		last->seq = max(last->seq, start);
	else if (log->ended)
		iospan_durability_timed_commit(volume, start, start,
					       iospan_process_of(current));
	spin_unlock(&volume->private_lock);
}

static void probe_xlog_iclog_force(void *data, void *iclog, unsigned long caller)
{
	PROBE_GUARDED(force_has_pushed());
}

/* (log, ...).  The log's first member is its mount. */
static void log_shutdown_begins(struct ftrace_regs *fregs)
{
	void *const *log = ARG(void **, 0);

	if (log)
		iospan_volume_break(*log);
}

#define BACKGROUND	"durability without fsync on xfs"

static struct iospan_hook hooks[] = {
	HOT_FUNCTION(xfs_file_write_iter, iospan_write_method, FOR_CPU, "fs.cpu on xfs"),
	FUNCTION(xfs_file_fsync, iospan_fsync_method, FOR_CPU | FOR_DATA, "durability by fsync on xfs"),
	FUNCTION(xfs_do_force_shutdown, iospan_shutdown_method, FOR_DATA,
		 "noticing that xfs has shut down"),
	FUNCTION(xlog_force_shutdown, log_shutdown_begins, FOR_DATA,
		 "noticing that xfs has shut down"),
	FUNCTION(xlog_cil_committed, checkpoint_completes, FOR_DATA, BACKGROUND),
	FUNCTION(xlog_cil_set_ctx_write_state, checkpoint_written, FOR_DATA, BACKGROUND),
	FUNCTION(xlog_cil_push_work, push_begins, FOR_DATA, BACKGROUND),
	TRACEPOINT(xlog_iclog_force, FOR_DATA, BACKGROUND),
	FUNCTION(xfs_log_force, force_begins, FOR_DATA, BACKGROUND),
	FUNCTION(xfs_log_reserve, transaction_begins, FOR_DATA, "who filled xfs's log"),
	{}
};

static const struct iospan_rule rules[] = {
	{ "xlog_grant_head_wait", RULE_STAGE, STAGE_JOURNAL_START },
	{ "xlog_grant_head_check", RULE_STAGE, STAGE_JOURNAL_START },
	{ "xfs_log_reserve", RULE_STAGE, STAGE_JOURNAL_START },
	{ "xfs_log_regrant", RULE_STAGE, STAGE_JOURNAL_START },
	{ "xlog_cil_commit", RULE_STAGE, STAGE_JOURNAL_START },
	{ "xfs_log_force*", RULE_COMMIT, STAGE_COMMIT },
	{ "xlog_force_lsn", RULE_COMMIT, STAGE_COMMIT },
	{ "xlog_cil_force_seq", RULE_COMMIT, STAGE_COMMIT },
	{ "xlog_wait_on_iclog", RULE_COMMIT, STAGE_COMMIT },
	{ "xfs_buf_iowait", RULE_STAGE, STAGE_FS_METADATA },
	{ "__xfs_buf_submit", RULE_STAGE, STAGE_FS_METADATA },
	{ "xfs_buf_read_map", RULE_METADATA },
	{ "_xfs_buf_read", RULE_STAGE, STAGE_FS_METADATA },
	{}
};

struct iospan_layer iospan_xfs_layer = {
	.module = "xfs",
	.landmark = "xfs_file_fsync",
	.hooks = hooks,
	.rules = rules,
	.filesystem = {
		.types = TYPES("xfs"),
		.hooked = true,
		.timed_commits = true,
		.barriers = BARRIERS_ON,
		.private_size = sizeof(struct log),
	},
};
