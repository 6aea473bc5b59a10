// SPDX-License-Identifier: GPL-2.0
/*
 * f2fs.  It copies and writes directly by the generic paths.  An fsync writes the
 * file's node blocks, or else a whole checkpoint, and those stand for a journal's
 * commit.  Whether it flushes depends on its mount options, so a flush must be seen.
 */
#include "hooks/hooks.h"

static struct iospan_hook hooks[] = {
	HOT_FUNCTION(f2fs_file_write_iter, iospan_write_method, FOR_CPU, "fs.cpu on f2fs"),
	FUNCTION(f2fs_sync_file, iospan_fsync_method, FOR_CPU | FOR_DATA,
		 "durability by fsync on f2fs"),
	FUNCTION(f2fs_stop_checkpoint, iospan_shutdown_method, FOR_DATA,
		 "noticing that f2fs has shut down"),
	{}
};

static const struct iospan_rule rules[] = {
	/* Short of free segments, a writer has to clean some first. */
	{ "f2fs_balance_fs", RULE_STAGE, STAGE_JOURNAL_START },
	{ "f2fs_issue_checkpoint", RULE_COMMIT, STAGE_COMMIT },
	{ "f2fs_write_checkpoint", RULE_COMMIT, STAGE_COMMIT },
	{ "f2fs_fsync_node_pages", RULE_COMMIT, STAGE_COMMIT },
	{ "f2fs_wait_on_node_pages_writeback", RULE_COMMIT, STAGE_COMMIT },
	/* With flush_merge another thread sends the flush. */
	{ "f2fs_issue_flush", RULE_WITHIN, STAGE_DEVICE_FLUSH },

	{ "f2fs_get_dnode_of_data", RULE_METADATA },
	{ "f2fs_get_node_info", RULE_METADATA },
	{}
};

struct iospan_layer iospan_f2fs_layer = {
	.module = "f2fs",
	.landmark = "f2fs_sync_file_enter",
	.hooks = hooks,
	.rules = rules,
	.filesystem = {
		.types = TYPES("f2fs"),
		.hooked = true,
		.copies_on_write = true,
	},
};
