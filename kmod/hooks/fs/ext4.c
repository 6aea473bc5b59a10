// SPDX-License-Identifier: GPL-2.0
/* ext4.  Its journal is in jbd2.c.  All hooks run in task context. */
#include <linux/jbd2.h>

/* The tracepoints' header expects these from fs/ext4/ext4.h, which is not installed. */
#define ext4_grpblk_t	int
#define ext4_fsblk_t	u64
#define ext4_lblk_t	u32
#define ext4_group_t	u32
#include <trace/events/ext4.h>

#include "hooks/hooks.h"

PROBE(ext4_sync_file_enter, iospan_sync_enters_fs(filp), struct file *filp, int datasync)

/* Blocks are looked up without a handle, and changed only with one. */
static noinline void on_map_blocks(struct inode *inode)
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

static noinline void learn_times_offset(unsigned long caller, unsigned long offset)
{
	char function[STACK_NAME_MAX];

	iospan_stack_symbol(caller, function);
	if (!strcmp(function, "ext4_dirty_inode"))
		WRITE_ONCE(times_offset, offset);
}

/*
 * Every change to an inode comes here, by fallocate and ioctl too.  Data needs
 * them all, but for the new times that come with each write.
 */
static __always_inline void on_inode_change(struct inode *inode, unsigned long caller)
{
	unsigned long offset = caller - (unsigned long)inode->i_sb->s_op->dirty_inode;

	if (offset == READ_ONCE(times_offset))
		return;
	if (unlikely(offset < PAGE_SIZE && READ_ONCE(times_offset) == ULONG_MAX))
		learn_times_offset(caller, offset);
	if (offset != READ_ONCE(times_offset))
		on_map_blocks(inode);
}

PROBE(ext4_mark_inode_dirty, on_inode_change(inode, caller),
	struct inode *inode, unsigned long caller)
PROBE(ext4_shutdown, iospan_volume_break(sb->s_fs_info),
	struct super_block *sb, unsigned long flags)
PROBE(ext4_error, iospan_volume_break(sb->s_fs_info),
	struct super_block *sb, const char *function, unsigned int line)

static struct iospan_hook hooks[] = {
	HOT_FUNCTION(ext4_file_write_iter, iospan_write_method, FOR_CPU, "fs.cpu on ext4"),
	TRACEPOINT(ext4_sync_file_enter, FOR_CPU | FOR_DATA, "durability by fsync on ext4"),
	TRACEPOINT(ext4_ext_map_blocks_enter, FOR_DATA, NULL),
	TRACEPOINT(ext4_ind_map_blocks_enter, FOR_DATA, NULL),
	TRACEPOINT(ext4_mark_inode_dirty, FOR_DATA, NULL),
	TRACEPOINT(ext4_shutdown, FOR_DATA, NULL),
	TRACEPOINT(ext4_error, FOR_DATA, NULL),
	{}
};

static const struct iospan_rule rules[] = {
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

struct iospan_layer iospan_ext4_layer = {
	.module = "ext4",
	.landmark = "ext4_sync_file_enter",
	.hooks = hooks,
	.rules = rules,
	.filesystem = {
		.types = TYPES("ext4", "ext3"),
		.hooked = true,
		.errors_linger = true,
		.sizing = SIZED_BY_ALLOCATION,
	},
};
