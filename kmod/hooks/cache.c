// SPDX-License-Identifier: GPL-2.0
/* The VFS and the page cache: all that any filesystem gets. */
#include <linux/iomap.h>
#include <linux/pagemap.h>
#include <linux/uio.h>
#include <linux/writeback.h>
#include <trace/events/writeback.h>
#include <uapi/linux/falloc.h>

#include "hooks.h"

EXPECT(generic_perform_write, ssize_t (*)(struct kiocb *, struct iov_iter *));
EXPECT(generic_file_direct_write, ssize_t (*)(struct kiocb *, struct iov_iter *));
EXPECT(vfs_fsync_range, int (*)(struct file *, loff_t, loff_t, int));
EXPECT(vfs_copy_file_range,
	ssize_t (*)(struct file *, loff_t, struct file *, loff_t, size_t, unsigned int));
EXPECT(vfs_fallocate, int (*)(struct file *, int, loff_t, loff_t));
EXPECT(generic_remap_file_range_prep,
	int (*)(struct file *, loff_t, struct file *, loff_t, loff_t *, unsigned int));
EXPECT(sync_filesystem, int (*)(struct super_block *));
EXPECT(folio_end_writeback, void (*)(struct folio *));
EXPECT(locks_free_lock_context, void (*)(struct inode *));
EXPECT(generic_shutdown_super, void (*)(struct super_block *));
EXPECT(list_lru_destroy, void (*)(struct list_lru *));
#if HAVE_FSERROR
EXPECT(fserror_report,
	void (*)(struct super_block *, struct inode *, enum fserror_type, loff_t, u64, int, gfp_t));
#endif

/* The next hooks run in the writer.  (iocb, from, ...) */
static __always_inline void copy_begins(struct ftrace_regs *fregs)
{
	struct iospan_request *req = iospan_request_current();

	if (likely(req))
		iospan_write_copies(req, ARG(struct kiocb *, 0), ARG(struct iov_iter *, 1));
}

static DEFINE_HOT(copy_begins)

static __always_inline void direct_begins(struct ftrace_regs *fregs)
{
	struct iospan_request *req = iospan_request_current();

	if (req)
		iospan_write_goes_direct(req, ARG(struct kiocb *, 0), ARG(struct iov_iter *, 1));
}

static DEFINE_HOT(direct_begins)

/* The method, since the compiler may leave no call to blkdev_direct_IO() beneath it. */
static void raw_write_begins(struct ftrace_regs *fregs)
{
	if (ARG(struct kiocb *, 0)->ki_flags & IOCB_DIRECT)
		direct_begins(fregs);
}

static void copy_range_begins(struct ftrace_regs *fregs)
{
	struct iospan_request *req = iospan_request_current();

	if (req)
		iospan_write_splices_at(req, ARG(loff_t, 3));
}

static void fsync_range_begins(struct ftrace_regs *fregs)
{
	struct iospan_request *req = iospan_request_current();

	if (req)
		iospan_sync_range(req, ARG(struct file *, 0), ARG(loff_t, 1), ARG(loff_t, 2));
}

/* It goes straight to the filesystem's writepages, past any method that is hooked. */
static void range_sync_begins(struct ftrace_regs *fregs)
{
	struct iospan_request *req = iospan_request_current();

	if (req)
		iospan_mark(req, STAGE_FS_CPU);
}

static void filesystem_sync_begins(struct ftrace_regs *fregs)
{
	struct iospan_request *req = iospan_request_current();

	if (req)
		iospan_sync_filesystem(req, ARG(struct super_block *, 0));
}

static enum iospan_trigger trigger_of(const struct writeback_control *wbc, process_t *by)
{
	*by = READ_ONCE(iospan_global_syncer);
	if (wbc->for_kupdate || wbc->for_background)
		*by = 0;
	if (wbc->for_kupdate)
		return IOSPAN_TRIGGER_PERIODIC;
	if (wbc->for_background)
		return IOSPAN_TRIGGER_DIRTY_LIMIT;
	if (*by || wbc->sync_mode == WB_SYNC_ALL || wbc->tagged_writepages)
		return IOSPAN_TRIGGER_SYNC;
	/* Flushers are woken like this for memory, or for a filesystem short of space. */
	return IOSPAN_TRIGGER_RECLAIM;
}

/* In a flusher. */
static void on_inode_writeback(struct inode *inode, const struct writeback_control *wbc)
{
	struct iospan_file *file = iospan_file_find(inode->i_mapping);
	enum iospan_trigger trigger;
	process_t by;

	if (!file)
		return;
	trigger = trigger_of(wbc, &by);
	iospan_writeback_trigger(file, trigger, by);
	iospan_file_put(file);
}

PROBE(writeback_single_inode_start, on_inode_writeback(inode, wbc),
	struct inode *inode, struct writeback_control *wbc, unsigned long nr_to_write)

/* In a writer that may be about to pause. */
static void on_balance(struct bdi_writeback *wb, long pause)
{
	if (pause > 0)
		iospan_write_throttled(wb);
}

PROBE_EITHER(balance_dirty_pages, on_balance(wb, pause), BALANCE_DIRTY_ARGS)

/* Task context. */
PROBE(folio_wait_writeback, iospan_commit_awaits_data(),
	struct folio *folio, struct address_space *mapping)

/* Any context but the scheduler's. */
static void writeback_ends(struct ftrace_regs *fregs)
{
	iospan_writeback_ended(ARG(struct folio *, 0));
}

/* The rest run in any task.  (file, mode, offset, length), none of them checked yet. */
static void fallocate_begins(struct ftrace_regs *fregs)
{
	int mode = ARG(int, 1);
	bool removes = mode &
		       (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE | FALLOC_FL_COLLAPSE_RANGE);

	iospan_call_removes(&(struct iospan_removal){
		.mapping = ARG(struct file *, 0)->f_mapping,
		.start = ARG(u64, 2),
		.end = ARG(u64, 2) + (removes ? ARG(u64, 3) : 0),
		.shifts = mode & (FALLOC_FL_COLLAPSE_RANGE | FALLOC_FL_INSERT_RANGE),
	});
}

/* (source, its offset, destination, its offset, length, flags).  No length means all. */
static void remap_begins(struct ftrace_regs *fregs)
{
	u64 available = elapsed(ARG(u64, 1), i_size_read(file_inode(ARG(struct file *, 0))));
	u64 bytes = min_not_zero(*ARG(u64 *, 4), available);

	iospan_call_removes(&(struct iospan_removal){
		.mapping = ARG(struct file *, 2)->f_mapping,
		.start = ARG(u64, 3),
		.end = ARG(u64, 3) + (available && !(ARG(u32, 5) & REMAP_FILE_DEDUP) ? bytes : 0),
	});
}

/* A file is deleted or cut short, and still has its blocks. */
static void note_freeing(const struct inode *inode)
{
	u64 bytes = inode ? (u64)READ_ONCE(inode->i_blocks) << SECTOR_SHIFT : 0;

	if (bytes < SZ_256K || !inode->i_sb->s_bdev || !READ_ONCE(iospan_tracking))
		return;
	if (inode->i_nlink || atomic_read(&inode->i_count))
		bytes = elapsed(i_size_read(inode), bytes);
	if (bytes >= SZ_256K)
		iospan_blocks_freed(inode->i_sb->s_bdev, bytes, false);
}

static void truncate_begins(struct ftrace_regs *fregs)
{
	u64 last = ARG(u64, 2);

	if (last >= LLONG_MAX)
		note_freeing(ARG(struct address_space *, 0)->host);
	iospan_removal_seen(iospan_removal_current(), ARG(struct address_space *, 0),
			    ARG(u64, 1), last >= LLONG_MAX ? U64_MAX : last + 1);
}

/*
 * __destroy_inode() may be inlined, and would still be there to hook, as it is
 * exported.  This callee is in another file, has no other caller and is not
 * exported: if a linker inlined it, it would not be found, and no session start.
 */
static void inode_destroyed(struct ftrace_regs *fregs)
{
	iospan_dirty_destroyed(&ARG(struct inode *, 0)->i_data);
}

static void freeze_begins(struct ftrace_regs *fregs)
{
	struct super_block *sb = ARG(struct super_block *, 0);

	if (READ_ONCE(iospan_live) && READ_ONCE(sb->s_writers.frozen) == SB_UNFROZEN)
		iospan_volume_freezing(sb);
}

static void unmount_begins(struct ftrace_regs *fregs)
{
	iospan_volume_unmounting(ARG(struct super_block *, 0), iospan_now());
}

/* The first call after a superblock's kill_sb().  Any other list will match no volume. */
static void unmount_ends(struct ftrace_regs *fregs)
{
	struct list_lru *lru = ARG(struct list_lru *, 0);
	struct iospan_volume *volume;

	volume = iospan_volume_unmounted(container_of(lru, struct super_block, s_dentry_lru));
	if (volume)
		iospan_durability_unmounted(volume, iospan_now());
}

/* (sb, inode, type, pos, len, error, ...), in any context. */
static void __maybe_unused error_reported(struct ftrace_regs *fregs)
{
	if (ARG(int, 5) == -ESHUTDOWN)
		iospan_volume_break(ARG(struct super_block *, 0)->s_fs_info);
}

static struct iospan_hook hooks[] = {
	FUNCTION(locks_free_lock_context, inode_destroyed, ANY_SESSION, NULL),
	EXPORTED(FUNCTION, generic_shutdown_super, unmount_begins, ANY_SESSION, NULL),
	EXPORTED(FUNCTION, list_lru_destroy, unmount_ends, ANY_SESSION, NULL),
	EXPORTED(HOT_FUNCTION, generic_perform_write, copy_begins, ANY_SESSION, NULL),
	EXPORTED(HOT_FUNCTION, generic_file_direct_write, direct_begins, ANY_SESSION,
		 "links of direct writes"),
#ifdef CONFIG_FS_IOMAP
	EXPORTED(HOT_FUNCTION, iomap_file_buffered_write, copy_begins, ANY_SESSION,
		 "cache.cpu on xfs"),
	EXPORTED(HOT_FUNCTION, __iomap_dio_rw, direct_begins, ANY_SESSION,
		 "links of direct writes"),
#endif
	FUNCTION(blkdev_write_iter, raw_write_begins, ANY_SESSION,
		 "links of direct writes to block devices"),
	EXPORTED(FUNCTION, vfs_copy_file_range, copy_range_begins, ANY_SESSION,
		 "offsets of reflinks"),
	EXPORTED(FUNCTION, vfs_fsync_range, fsync_range_begins, ANY_SESSION, NULL),
	FUNCTION(sync_file_range, range_sync_begins, FOR_CPU, "fs.cpu in sync_file_range"),
	EXPORTED(FUNCTION, sync_filesystem, filesystem_sync_begins, ANY_SESSION,
		 "durability by syncfs"),
	EXPORTED(FUNCTION, freeze_super, freeze_begins, FOR_SLEEP, "the culprit of vfs.freeze"),
	EXPORTED(FUNCTION, folio_end_writeback, writeback_ends, FOR_DATA, NULL),
	EXPORTED(FUNCTION, truncate_inode_pages_range, truncate_begins, FOR_DATA, NULL),
	EXPORTED(FUNCTION, vfs_fallocate, fallocate_begins, FOR_DATA, NULL),
	EXPORTED(FUNCTION, generic_remap_file_range_prep, remap_begins, FOR_DATA,
		 "noticing what a reflink replaces"),
#if HAVE_FSERROR
	EXPORTED(FUNCTION, fserror_report, error_reported, FOR_DATA,
		 "noticing that btrfs or f2fs has shut down"),
#endif
	TRACEPOINT(writeback_single_inode_start, FOR_DATA, "what started a writeback"),
	TRACEPOINT_EITHER(balance_dirty_pages, FOR_DATA,
			  "a cgroup's dirty limit, and who dirtied memory before the session"),
	TRACEPOINT(folio_wait_writeback, FOR_SLEEP, "fs.journal.commit.data"),
	{}
};

static const struct iospan_rule rules[] = {
	{ "balance_dirty_pages*", RULE_STAGE, STAGE_CACHE_THROTTLE },
	{ "filemap_read", RULE_STAGE, STAGE_CACHE_READ },
	{ "filemap_splice_read", RULE_STAGE, STAGE_CACHE_READ },
	{ "copy_splice_read", RULE_STAGE, STAGE_CACHE_READ },
	{ "generic_file_splice_read", RULE_STAGE, STAGE_CACHE_READ },
	{ "shmem_swapin*", RULE_STAGE, STAGE_CACHE_READ },
	{ "inode_dio_wait*", RULE_STAGE, STAGE_VFS_LOCK },
	{ "__inode_dio_wait", RULE_STAGE, STAGE_VFS_LOCK },

	{ "generic_perform_write", RULE_COPYING },
	{ "iomap_file_buffered_write", RULE_COPYING },
	{ "__bread_gfp", RULE_METADATA },
	{ "sb_init_dio_done_wq", RULE_WITHIN, STAGE_FS_COMPLETION },
	{ "flush_work", RULE_WITHIN, STAGE_FS_COMPLETION },
	{ "__flush_work*", RULE_WITHIN, STAGE_FS_COMPLETION },

	{ "folio_wait_writeback*", RULE_WRITEBACK },
	{ "folio_wait_stable", RULE_WRITEBACK },
	{ "wb_wait_for_completion", RULE_WRITEBACK },
	{ "inode_wait_for_writeback", RULE_WRITEBACK },
	{ "__inode_wait_for_writeback", RULE_WRITEBACK },
	{ "folio_wait_bit_common", RULE_FOLIO_LOCK },
	{}
};

struct iospan_layer iospan_cache_layer = { .hooks = hooks, .rules = rules };
