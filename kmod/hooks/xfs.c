// SPDX-License-Identifier: GPL-2.0
/* xfs.  Its log's positions are private, so only a sync proves a write durable. */
#include "hook.h"

/* (file, start, end, datasync), in the caller. */
static void fsync_begins(struct ftrace_regs *fregs)
{
	iospan_hook_sync_method(ARG(struct file *, 0));
}

/* (mp, ...), in any context.  The mount is the superblock's s_fs_info. */
static void shutdown_begins(struct ftrace_regs *fregs)
{
	iospan_volume_break(ARG(void *, 0));
}

/* (log, ...).  The log's first member is its mount. */
static void log_shutdown_begins(struct ftrace_regs *fregs)
{
	void *const *log = ARG(void **, 0);

	if (log)
		iospan_volume_break(*log);
}

static struct iospan_hook hooks[] = {
	HOT_FUNCTION(xfs_file_write_iter, iospan_write_method, FOR_CPU, "fs.cpu on xfs"),
	FUNCTION(xfs_file_fsync, fsync_begins, FOR_CPU | FOR_DATA, "durability by fsync on xfs"),
	FUNCTION(xfs_do_force_shutdown, shutdown_begins, FOR_DATA,
		 "noticing that xfs has shut down"),
	FUNCTION(xlog_force_shutdown, log_shutdown_begins, FOR_DATA,
		 "noticing that xfs has shut down"),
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

static const struct iospan_filesystem xfs = { "xfs", BARRIERS_ON };

struct iospan_layer iospan_xfs_layer = {
	.module = "xfs",
	.landmark = "xfs_file_fsync",
	.hooks = hooks,
	.rules = rules,
	.filesystem = &xfs,
};
