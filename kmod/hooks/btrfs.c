// SPDX-License-Identifier: GPL-2.0
/* btrfs.  Its extents and transactions are private, so only a sync proves a write durable. */
#include <linux/uio.h>

#include "core/open.h"
#include "hook.h"

/* (iocb, from).  O_DIRECT may fall back to this.  An append does not know its offset yet. */
static void buffered_write_begins(struct ftrace_regs *fregs)
{
	struct iospan_request *req = iospan_request_current();
	size_t bytes = iov_iter_count(ARG(struct iov_iter *, 1));
	const struct kiocb *iocb = ARG(struct kiocb *, 0);

	if (!req || !req->target.file || iocb->ki_filp->f_mapping != req->target.file->mapping)
		return;
	if (!(req->state & RQ_SIZED))
		req->bytes = bytes;
	if (iospan_request_retries(req, bytes))
		req->state &= ~RQ_COPIED;
	if (!(req->state & RQ_WRITING)) {
		req->offset = iocb->ki_pos;
		req->state = iocb->ki_flags & IOCB_APPEND ? req->state & ~RQ_PLACED :
							    req->state | RQ_PLACED;
	}
	req->state |= RQ_PREPARING | RQ_SIZED;
}

/* (inode, reserved, start, len, ...): the first step of copying, under the inode's lock. */
static void reservation_begins(struct ftrace_regs *fregs)
{
	struct iospan_request *req = iospan_request_current();
	u64 offset;

	if (!req || !(req->state & RQ_PREPARING))
		return;
	req->state &= ~RQ_PREPARING;
	/* A write that failed before this may be lingering, with its file closed. */
	if (!READ_ONCE(req->target.file->mapping))
		return;
	iospan_mark(req, STAGE_CACHE_CPU);
	/* Past the end of the file, the first reservation is for zeroing its old last block. */
	offset = (req->state & (RQ_PLACED | RQ_WRITING)) == RQ_PLACED ? req->offset : ARG(u64, 2);
	iospan_request_write(req, NULL, offset, req->bytes, RQ_COPIED);
	/* Nothing is overwritten in place. */
	req->state |= RQ_MOVES;
}

/* (file, start, end, datasync) */
static void fsync_begins(struct ftrace_regs *fregs)
{
	iospan_hook_sync_method(ARG(struct file *, 0));
}

/* (fs_info, ...), in any context.  That is the superblock's s_fs_info. */
static void error_begins(struct ftrace_regs *fregs)
{
	iospan_volume_break(ARG(void *, 0));
}

static struct iospan_hook hooks[] = {
	HOT_FUNCTION(btrfs_file_write_iter, iospan_write_method, FOR_CPU, "fs.cpu on btrfs"),
	FUNCTION(btrfs_buffered_write, buffered_write_begins, ANY_SESSION, "cache.cpu on btrfs"),
	FUNCTION(btrfs_check_data_free_space, reservation_begins, ANY_SESSION,
		 "cache.cpu on btrfs"),
	FUNCTION(btrfs_sync_file, fsync_begins, FOR_CPU | FOR_DATA, "durability by fsync on btrfs"),
	FUNCTION(__btrfs_handle_fs_error, error_begins, FOR_DATA,
		 "noticing that btrfs has aborted"),
	{}
};

static const struct iospan_rule rules[] = {
	{ "wait_current_trans", RULE_STAGE, STAGE_JOURNAL_START },
	{ "start_transaction", RULE_STAGE, STAGE_JOURNAL_START },
	{ "handle_reserve_ticket", RULE_STAGE, STAGE_JOURNAL_START },
	{ "__reserve_bytes", RULE_STAGE, STAGE_JOURNAL_START },
	{ "btrfs_sync_log", RULE_COMMIT, STAGE_COMMIT },
	{ "btrfs_commit_transaction", RULE_COMMIT, STAGE_COMMIT },
	{ "btrfs_wait_for_commit", RULE_COMMIT, STAGE_COMMIT },
	{ "wait_for_commit", RULE_COMMIT, STAGE_COMMIT },
	{ "wait_log_commit", RULE_COMMIT, STAGE_COMMIT },

	{ "btrfs_buffered_write", RULE_COPYING },
	{ "btrfs_search_slot", RULE_METADATA },
	{ "read_extent_buffer_pages*", RULE_METADATA },
	{ "btrfs_start_ordered_extent*", RULE_WRITEBACK, STAGE_COMMIT_DATA },
	{ "btrfs_wait_ordered_extents", RULE_WRITEBACK, STAGE_COMMIT_DATA },
	{ "wait_extent_bit", RULE_FOLIO_LOCK },
	{ "__lock_extent", RULE_FOLIO_LOCK },
	{ "lock_extent", RULE_FOLIO_LOCK },
	{}
};

static const struct iospan_filesystem btrfs = { "btrfs", BARRIERS_WITH_FUA };

struct iospan_layer iospan_btrfs_layer = {
	.module = "btrfs",
	.landmark = "btrfs_transaction_commit",
	.hooks = hooks,
	.rules = rules,
	.filesystem = &btrfs,
};
