/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_DISK_H
#define IOSPAN_DISK_H

#include <linux/blkdev.h>
#include <linux/hash.h>

#include "activity.h"

#define DISKS		512
#define FIT_SIZES	3

struct iospan_disk_stats {
	u64 ios;
	u64 bytes;
	u64 errors;
	u64 busy_ns;
	u64 queue_ns;
	u64 service_ns;
};

/* Sums for a straight line through some I/Os' latencies, against how many others each saw end. */
struct iospan_fit {
	u64 count, others, others_squared, latency, product;
};

/* A disk or partition, by device number.  It lasts until the last session ends. */
struct iospan_disk {
	dev_t dev;
	u16 index;
	bool cached;			/* it had a volatile cache when last used */
	bool stacked;			/* it takes bios, not requests */
	bool virtual;			/* dm, md or loop */
	struct iospan_disk *whole;
	const void *loop;		/* a whole loop device's own state; only ever compared */
	struct iospan_disk *next_loop;
	u64 sequence;			/* the diskseq that the other fields describe */
	u64 cache_lost;			/* when its cache last went, unflushed */
	char name[DISK_NAME_LEN];

	/* The worker's. */
	u64 flush_queued;		/* the latest flush that succeeded */
	u64 flush_done;
	struct list_head unflushed;	/* extents that wait for the next */

	/* Written at completion, with no lock. */
	u64 idle_from ____cacheline_aligned;
	u64 failed_at;			/* when a write last failed */
	u64 served_at;			/* when it last completed a request */
	u32 served;			/* and how many it has */
	bool scheduled;			/* it has an I/O scheduler */
	struct iospan_activity user;	/* who had its latest turn, */
	u64 user_since;			/* and all of them since this */
	struct iospan_fit fits[2][FIT_SIZES];	/* by enum iospan_sharing, and size */
	struct iospan_disk *beneath;	/* of a stacked or loop device: where it last sent an I/O */

	/* Who has lately freed most of its blocks, and so causes its discards.  Racy. */
	process_t freer;
	bool freer_trims;		/* it asks for them, as fstrim does */
	u64 freed_bytes;
	u64 freed_at;
	u64 discarded;			/* since then */

	spinlock_t lock;		/* with interrupts off */
	struct list_head ios;		/* of a stacked or loop device: those in flight */
};

struct iospan_disk *iospan_disk_find(dev_t dev);
struct iospan_disk *iospan_disk_enter(struct block_device *bdev);

extern struct iospan_disk *iospan_disks;
/* The whole loop devices, by next_loop.  It is only ever prepended to. */
extern struct iospan_disk *iospan_loops;

static inline unsigned int iospan_disk_home(dev_t dev)
{
	return hash_32(dev, ilog2(DISKS));
}

/**
 * iospan_disk_of() - find or make a disk, in any context but the scheduler's
 * @bdev: the block device
 *
 * Return: the disk, or NULL if the table is full.
 */
static __always_inline struct iospan_disk *iospan_disk_of(struct block_device *bdev)
{
	struct iospan_disk *disk = &iospan_disks[iospan_disk_home(bdev->bd_dev)];

	/* Pairs with iospan_disk_enter(), which sets the sequence last. */
	if (likely(smp_load_acquire(&disk->sequence) == bdev->bd_disk->diskseq &&
		   disk->dev == bdev->bd_dev && disk->cached == bdev_write_cache(bdev)))
		return disk;
	return iospan_disk_enter(bdev);
}

/**
 * iospan_disk_write_failed() - note a write error, which sync(2) would not report
 * @whole: a whole disk
 * @now: the time
 */
static inline void iospan_disk_write_failed(struct iospan_disk *whole, u64 now)
{
	WRITE_ONCE(whole->failed_at, now);
}

struct iospan_disk *iospan_disk_at(unsigned int index);
void iospan_disk_count(struct iospan_disk *disk, u32 bytes, bool failed, u64 queued, u64 issued,
		       u64 now);
void iospan_disk_stats_sum(unsigned int index, struct iospan_disk_stats *sum);

extern const struct iospan_part iospan_disks_part;

#endif /* IOSPAN_DISK_H */
