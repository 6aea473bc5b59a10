// SPDX-License-Identifier: GPL-2.0
/*
 * btrfs.  Written data enters a transaction some time after its writeback ends,
 * when a worker finishes its ordered extent.  So a commit holds what had settled
 * before it closed, and before the oldest ordered extent that was then unfinished.
 */
#include <linux/btrfs.h>
#include <linux/sizes.h>
#include <linux/uio.h>
#include <trace/events/btrfs.h>

#include "hooks/hooks.h"

#define ORDERED_BITS	6
#define ORDERED_MAX	32768
#define INODE_MAX	2048	/* no struct btrfs_inode is larger */

/* Offsets in the superblock, which is a format on disk. */
#define SUPER_BYTENR	48
#define SUPER_MAGIC	64
#define SUPER_INCOMPAT	188
#define SUPER_BYTES	4096
#define SUPER_PRIMARY	SZ_64K

/* The start of the private struct btrfs_ordered_extent. */
struct ordered_range {
	u64 offset;
	u64 bytes;
};

/* An ordered extent that is not finished.  Its pointers are only ever compared. */
struct ordered {
	struct list_head node;
	const void *key;
	const struct inode *inode;
	const struct iospan_volume *volume;
	struct ordered_range range;
	u64 left;		/* its front may be split off, and finish by itself */
	u64 since;
};

/* By inode, oldest first.  Task context. */
static struct bucket {
	spinlock_t lock;
	struct list_head extents;
} buckets[1 << ORDERED_BITS];
static atomic_t nr_ordered;

/* A volume's. */
struct devices {
	const struct block_device *first;	/* to be given a superblock; only ever compared */
	bool several;
};

/* (iocb, from).  O_DIRECT may fall back to this.  An append does not know its offset yet. */
static void buffered_write_begins(struct ftrace_regs *fregs)
{
	struct iospan_request *req = iospan_request_current();

	if (req)
		iospan_write_prepares(req, ARG(struct kiocb *, 0), ARG(struct iov_iter *, 1));
}

/* (inode, reserved, start, len, ...): the first step of copying, under the inode's lock. */
static void reservation_begins(struct ftrace_regs *fregs)
{
	struct iospan_request *req = iospan_request_current();

	if (req)
		iospan_write_prepared(req, ARG(u64, 2));
}

/* The private btrfs_inode embeds it, and only an inode points at its own i_data. */
static const struct inode *vfs_inode_of(const void *btrfs_inode)
{
	static unsigned int last_offset;
	unsigned int offset = READ_ONCE(last_offset), next = 0;
	const struct inode *inode;

	for (; offset < INODE_MAX; offset = next, next += sizeof(long)) {
		inode = btrfs_inode + offset;
		if (inode->i_mapping == &inode->i_data && inode->i_data.host == inode) {
			if (next)
				WRITE_ONCE(last_offset, offset);
			return inode;
		}
	}
	return NULL;
}

/* (inode, offset, ...), in the caller. */
static void zeroing_begins(struct ftrace_regs *fregs)
{
	const struct inode *inode = vfs_inode_of(ARG(void *, 0));

	if (inode)
		iospan_removal_zeroes(iospan_removal_current(), inode->i_mapping, ARG(u64, 1));
}

static struct bucket *bucket_of(const struct inode *inode)
{
	return &buckets[hash_ptr(inode, ORDERED_BITS)];
}

static void ordered_added(const struct inode *inode, const struct ordered_range *range)
{
	struct iospan_volume *volume = inode ? iospan_volume_find(inode->i_sb) : NULL;
	struct bucket *bucket = bucket_of(inode);
	struct ordered *ordered = NULL;

	if (!volume)
		return;
	if (atomic_read(&nr_ordered) < ORDERED_MAX)
		ordered = kmalloc(sizeof(*ordered), GFP_NOWAIT | __GFP_NOWARN | __GFP_NOMEMALLOC);
	if (!ordered) {
		iospan_lose(LOSS_PROOFS, 1);
		return iospan_volume_doubt(volume, iospan_now());
	}
	atomic_inc(&nr_ordered);
	iospan_memory_note(sizeof(*ordered));
	*ordered = (struct ordered){ {}, range, inode, volume, *range, range->bytes, iospan_now() };
	spin_lock(&bucket->lock);
	list_add_tail(&ordered->node, &bucket->extents);
	spin_unlock(&bucket->lock);
}

static void ordered_free(struct ordered *ordered)
{
	list_del(&ordered->node);
	kfree(ordered);
	iospan_memory_note(-(long)sizeof(*ordered));
	atomic_dec(&nr_ordered);
}

/* If it failed, the file has the error by now. */
static void ordered_removed(const struct inode *inode, const struct ordered_range *range)
{
	struct bucket *bucket = bucket_of(inode);
	struct ordered *ordered, *found = NULL;

	if (!inode)
		return;
	iospan_writeback_recorded(inode->i_mapping);
	spin_lock(&bucket->lock);
	list_for_each_entry(ordered, &bucket->extents, node) {
		if (ordered->inode != inode ||
		    range->offset - ordered->range.offset >= ordered->range.bytes)
			continue;
		found = ordered;
		if (ordered->key == range)
			break;
	}
	if (found && !BTRFS_SPLIT_ADDS && found->left > range->bytes)
		found->left -= range->bytes;
	else if (found)
		ordered_free(found);
	spin_unlock(&bucket->lock);
}

PROBE(btrfs_ordered_extent_add, ordered_added(vfs_inode_of(inode), (const void *)ordered),
	const struct btrfs_inode *inode, const struct btrfs_ordered_extent *ordered)
PROBE(btrfs_ordered_extent_remove, ordered_removed(vfs_inode_of(inode), (const void *)ordered),
	const struct btrfs_inode *inode, const struct btrfs_ordered_extent *ordered)

/* All data that had settled by the time returned is in a transaction. */
static u64 recorded_until(const struct iospan_volume *volume, u64 now)
{
	const struct ordered *ordered;
	struct bucket *bucket;

	for (bucket = buckets; bucket < buckets + ARRAY_SIZE(buckets); bucket++) {
		spin_lock(&bucket->lock);
		list_for_each_entry(ordered, &bucket->extents, node) {
			if (ordered->volume == volume) {
				now = min(now, ordered->since);
				break;
			}
		}
		spin_unlock(&bucket->lock);
	}
	return now;
}

/* Before any hook is attached, and after the last has returned. */
static void forget_ordered(void)
{
	struct ordered *ordered, *next;
	struct bucket *bucket;

	for (bucket = buckets; bucket < buckets + ARRAY_SIZE(buckets); bucket++) {
		if (bucket->extents.next)
			list_for_each_entry_safe(ordered, next, &bucket->extents, node)
				ordered_free(ordered);
		spin_lock_init(&bucket->lock);
		INIT_LIST_HEAD(&bucket->extents);
	}
}

/* (fs_info): the last step of a commit before it lets no more changes in. */
static void commit_closes(struct ftrace_regs *fregs)
{
	struct iospan_volume *volume = iospan_volume_by_info(ARG(void *, 0));
	u64 now = iospan_now(), seq = volume ? recorded_until(volume, now) : 0;

	iospan_own_commit_begin(ARG(void *, 0), now, seq);
	if (volume)
		iospan_journal_closing(volume, seq);
}

/* In the same thread, and only once every superblock has been written. */
static void commit_succeeded(struct ftrace_regs *fregs)
{
	struct iospan_volume *volume = iospan_own_commit_end();
	const struct iospan_own_commit *commit = iospan_own_commit();

	if (volume)
		iospan_durability_timed_commit(volume, commit->seq, commit->start,
					       iospan_process_of(current));
}

/*
 * Each commit and each fsync ends by writing the superblock to every device.  With
 * barriers, all were flushed first and this write is FUA.
 */
static void super_written(struct iospan_volume *volume, struct bio *bio, u64 now)
{
	struct devices *devices = (struct devices *)volume->private;
	enum iospan_barriers barriers = BARRIERS_ON;
	const void *super;

	if (bio->bi_iter.bi_size != SUPER_BYTES || bio_iovec(bio).bv_len != SUPER_BYTES)
		return;
	super = page_address(bio_page(bio)) + bio_offset(bio);
	if (memcmp(super + SUPER_MAGIC, "_BHRfS_M", 8) ||
	    get_unaligned_le64(super + SUPER_BYTENR) != SUPER_PRIMARY)
		return;

	if (get_unaligned_le64(super + SUPER_INCOMPAT) & BTRFS_FEATURE_INCOMPAT_NO_HOLES)
		iospan_volume_saw_sizing(volume, SIZED_WITH_DATA);
	if (!READ_ONCE(volume->disk))
		iospan_volume_saw_disk(volume, iospan_disk_of(bio->bi_bdev));
	devices->first = devices->first ?: bio->bi_bdev;
	devices->several |= devices->first != bio->bi_bdev;

	if (bdev_write_cache(bio->bi_bdev) && !(bio->bi_opf & REQ_FUA))
		barriers = BARRIERS_OFF;
	/* A flush of one device says nothing of the others. */
	if (devices->several && (barriers == BARRIERS_OFF || volume->barriers == BARRIERS_OFF))
		barriers = BARRIERS_UNPROVED;
	iospan_volume_saw_barriers(volume, barriers, now);
}

#define BACKGROUND	"durability without fsync on btrfs"

static struct iospan_hook hooks[] = {
	HOT_FUNCTION(btrfs_file_write_iter, iospan_write_method, FOR_CPU, "fs.cpu on btrfs"),
	FUNCTION(btrfs_buffered_write, buffered_write_begins, ANY_SESSION, "cache.cpu on btrfs"),
	FUNCTION(btrfs_check_data_free_space, reservation_begins, ANY_SESSION,
		 "cache.cpu on btrfs"),
	FUNCTION(btrfs_sync_file, iospan_fsync_method, FOR_CPU | FOR_DATA, "durability by fsync on btrfs"),
	FUNCTION(__btrfs_handle_fs_error, iospan_shutdown_method, FOR_DATA,
		 "noticing that btrfs has aborted"),
	FUNCTION(btrfs_truncate_block, zeroing_begins, FOR_DATA, "noticing small holes on btrfs"),
	TRACEPOINT(btrfs_ordered_extent_remove, FOR_DATA, BACKGROUND),
	TRACEPOINT(btrfs_ordered_extent_add, FOR_DATA, BACKGROUND),
	FUNCTION(btrfs_finish_extent_commit, commit_succeeded, FOR_DATA, BACKGROUND),
	FUNCTION(btrfs_scrub_pause, commit_closes, FOR_DATA, BACKGROUND),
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

struct iospan_layer iospan_btrfs_layer = {
	.module = "btrfs",
	.landmark = "btrfs_transaction_commit",
	.hooks = hooks,
	.rules = rules,
	.filesystem = {
		.types = TYPES("btrfs"),
		.hooked = true,
		.timed_commits = true,
		.copies_on_write = true,
		.barriers = BARRIERS_UNPROVED,
		.sizing = SIZED_WITHOUT_GAPS,
		.private_size = sizeof(struct devices),
		.priority_write = super_written,
		.forget = forget_ordered,
	},
};
