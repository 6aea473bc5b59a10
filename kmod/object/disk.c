// SPDX-License-Identifier: GPL-2.0
/* The block devices that have been seen.  Entries are only added, so lookups take no lock. */
#include <linux/major.h>

#include "base/base.h"
#include "disk.h"

#define STATS_BYTES	(DISKS * sizeof(struct iospan_disk_stats))

static DEFINE_SPINLOCK(disks_lock);
struct iospan_disk *iospan_disks __read_mostly;
struct iospan_disk *iospan_loops;
static struct iospan_disk_stats __percpu *stats __read_mostly;

/* The entry of @dev, or the free one where it belongs. */
static struct iospan_disk *probe(dev_t dev)
{
	unsigned int i, index = iospan_disk_home(dev);
	struct iospan_disk *disk;
	dev_t found;

	for (i = 0; i < DISKS; i++) {
		disk = &iospan_disks[(index + i) % DISKS];
		found = smp_load_acquire(&disk->dev);	/* pairs with add() */
		if (found == dev || !found)
			return disk;
	}
	return NULL;
}

/**
 * iospan_disk_find() - look a disk up
 * @dev: its number
 *
 * Return: NULL if it has not been seen.
 */
struct iospan_disk *iospan_disk_find(dev_t dev)
{
	struct iospan_disk *disk = probe(dev);

	return disk && dev && READ_ONCE(disk->dev) == dev ? disk : NULL;
}

static struct iospan_disk *add(dev_t dev, struct iospan_disk *whole)
{
	struct iospan_disk *disk;
	unsigned long flags;

	spin_lock_irqsave(&disks_lock, flags);
	disk = probe(dev);
	if (disk && !disk->dev) {
		disk->whole = whole ?: disk;
		disk->index = disk - iospan_disks;
		INIT_LIST_HEAD(&disk->unflushed);
		INIT_LIST_HEAD(&disk->ios);
		spin_lock_init(&disk->lock);
		smp_store_release(&disk->dev, dev);	/* pairs with probe() */
		if (MAJOR(dev) == LOOP_MAJOR && !whole) {
			disk->next_loop = iospan_loops;
			smp_store_release(&iospan_loops, disk);	/* pairs with block/loop.c */
		}
	}
	spin_unlock_irqrestore(&disks_lock, flags);
	return disk;
}

/* NVMe hides the paths of a multipath device, and gives them no number. */
static dev_t number_of(struct block_device *bdev)
{
	return bdev->bd_dev ?: MKDEV(0, lower_32_bits(bdev->bd_disk->diskseq) & MINORMASK);
}

static bool is_virtual(const struct iospan_disk *disk)
{
	return MAJOR(disk->dev) == LOOP_MAJOR ||
	       (disk->stacked &&
		(str_has_prefix(disk->name, "dm-") || str_has_prefix(disk->name, "md")));
}

/* The slow half of iospan_disk_of(). */
struct iospan_disk *iospan_disk_enter(struct block_device *bdev)
{
	struct iospan_disk *disk = iospan_disk_find(number_of(bdev));
	struct iospan_disk *whole = NULL;
	bool cached = bdev_write_cache(bdev);

	if (bdev_is_partition(bdev)) {
		whole = iospan_disk_of(bdev_whole(bdev));
		if (!whole)
			return NULL;
	}
	if (unlikely(!disk))
		disk = add(number_of(bdev), whole);
	if (unlikely(!disk))
		return NULL;

	/* Device numbers are reused, and declaring a cache gone does not flush it. */
	if (disk->cached && (!cached || READ_ONCE(disk->sequence) != bdev->bd_disk->diskseq))
		WRITE_ONCE(disk->cache_lost, ktime_get_mono_fast_ns());
	if (unlikely(READ_ONCE(disk->sequence) != bdev->bd_disk->diskseq)) {
		snprintf(disk->name, sizeof(disk->name) - 1, "%pg", bdev);
		WRITE_ONCE(disk->whole, whole ?: disk);
		WRITE_ONCE(disk->stacked, !whole && !queue_is_mq(bdev_get_queue(bdev)));
		WRITE_ONCE(disk->virtual, is_virtual(disk));
		if (MAJOR(disk->dev) == LOOP_MAJOR && !whole)
			WRITE_ONCE(disk->loop, bdev->bd_disk->private_data);
		WRITE_ONCE(disk->beneath, NULL);
		WRITE_ONCE(disk->freed_bytes, 0);
		memset(disk->fits, 0, sizeof(disk->fits));
		/* see iospan_disk_of() */
		smp_store_release(&disk->sequence, bdev->bd_disk->diskseq);
	}
	if (unlikely(disk->cached != cached))
		WRITE_ONCE(disk->cached, cached);
	return disk;
}

/**
 * iospan_disk_at() - walk the table of disks
 * @index: below DISKS
 *
 * Return: NULL for a free place.
 */
struct iospan_disk *iospan_disk_at(unsigned int index)
{
	/* pairs with add() */
	return smp_load_acquire(&iospan_disks[index].dev) ? &iospan_disks[index] : NULL;
}

/**
 * iospan_disk_count() - count an I/O that has ended, with interrupts off
 * @disk: a whole disk
 * @bytes: how many
 * @failed: whether it did
 * @queued: when it was queued
 * @issued: and issued
 * @now: the time
 */
void iospan_disk_count(struct iospan_disk *disk, u32 bytes, bool failed, u64 queued, u64 issued,
		       u64 now)
{
	struct iospan_disk_stats *local = this_cpu_ptr(stats) + disk->index;

	issued = min(issued, now);
	local->ios++;
	local->bytes += bytes;
	local->errors += failed;
	local->busy_ns += elapsed(max(issued, READ_ONCE(disk->idle_from)), now);
	local->queue_ns += elapsed(queued, issued);
	local->service_ns += now - issued;
	WRITE_ONCE(disk->idle_from, now);
}

/**
 * iospan_disk_stats_sum() - add up a disk's counts over all CPUs
 * @index: below DISKS
 * @sum: gets them
 */
void iospan_disk_stats_sum(unsigned int index, struct iospan_disk_stats *sum)
{
	const struct iospan_disk_stats *part;
	int cpu;

	memset(sum, 0, sizeof(*sum));
	for_each_possible_cpu(cpu) {
		part = per_cpu_ptr(stats, cpu) + index;
		sum->ios += part->ios;
		sum->bytes += part->bytes;
		sum->errors += part->errors;
		sum->busy_ns += part->busy_ns;
		sum->queue_ns += part->queue_ns;
		sum->service_ns += part->service_ns;
	}
}

static int start_disks(void)
{
	iospan_loops = NULL;
	iospan_disks = iospan_table_alloc(DISKS * sizeof(*iospan_disks));
	stats = iospan_percpu_alloc(STATS_BYTES);
	return iospan_disks && stats ? 0 : -ENOMEM;
}

static void stop_disks(void)
{
	iospan_table_free(iospan_disks, DISKS * sizeof(*iospan_disks));
	iospan_percpu_free(stats, STATS_BYTES);
}

const struct iospan_part iospan_disks_part = { .start = start_disks, .stop = stop_disks };
