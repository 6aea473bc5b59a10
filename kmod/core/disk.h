/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_DISK_H
#define IOSPAN_DISK_H

#include <linux/blkdev.h>

#define DISKS	512

struct iospan_disk_stats {
	u64 ios;
	u64 bytes;
	u64 errors;
	u64 busy_ns;
	u64 queue_ns;
	u64 service_ns;
};

/* A disk or partition, by device number.  It lasts until the last session ends. */
struct iospan_disk {
	dev_t dev;
	bool cached;			/* it had a volatile cache when last used */
	bool stacked;			/* it takes bios, not requests */
	struct iospan_disk *whole;
	u64 sequence;			/* the diskseq that the other fields describe */
	char name[DISK_NAME_LEN];

	/* The worker's. */
	u64 flush_queued;		/* the latest flush that succeeded */
	u64 flush_done;
	struct list_head unflushed;	/* batches that wait for the next */

	/* Written at completion, with no lock. */
	u64 idle_from ____cacheline_aligned;
	u64 failed_at;			/* when a write last failed */

	spinlock_t lock;		/* with interrupts off */
	struct list_head ios;		/* of a stacked disk: those in flight */
};

struct iospan_disk *iospan_disk_find(dev_t dev);
struct iospan_disk *iospan_disk_seen(struct block_device *bdev);
struct iospan_disk *iospan_disk_of(struct block_device *bdev);
struct iospan_disk *iospan_disk_at(unsigned int index);
struct iospan_disk_stats *iospan_disk_stats_local(const struct iospan_disk *disk);
void iospan_disk_stats_sum(unsigned int index, struct iospan_disk_stats *sum);

int iospan_disks_start(void);
void iospan_disks_stop(void);

#endif /* IOSPAN_DISK_H */
