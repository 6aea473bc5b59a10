// SPDX-License-Identifier: GPL-2.0
/* The block devices that have been seen.  Entries are only added, so lookups take no lock. */
#include <linux/hash.h>

#include "disk.h"
#include "memory.h"

#define STATS_BYTES	(DISKS * sizeof(struct iospan_disk_stats))

static DEFINE_SPINLOCK(disks_lock);
static struct iospan_disk *disks;
static struct iospan_disk_stats __percpu *stats;

/* The entry of @dev, or the free one where it belongs. */
static struct iospan_disk *probe(dev_t dev)
{
	unsigned int i, index = hash_32(dev, ilog2(DISKS));
	struct iospan_disk *disk;
	dev_t found;

	for (i = 0; i < DISKS; i++) {
		disk = &disks[(index + i) % DISKS];
		found = smp_load_acquire(&disk->dev);	/* pairs with add() */
		if (found == dev || !found)
			return disk;
	}
	return NULL;
}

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
		INIT_LIST_HEAD(&disk->unflushed);
		INIT_LIST_HEAD(&disk->ios);
		spin_lock_init(&disk->lock);
		smp_store_release(&disk->dev, dev);	/* pairs with probe() */
	}
	spin_unlock_irqrestore(&disks_lock, flags);
	return disk;
}

/* NVMe hides the paths of a multipath device, and gives them no number. */
static dev_t number_of(struct block_device *bdev)
{
	return bdev->bd_dev ?: MKDEV(0, lower_32_bits(bdev->bd_disk->diskseq) & MINORMASK);
}

struct iospan_disk *iospan_disk_seen(struct block_device *bdev)
{
	return iospan_disk_find(number_of(bdev));
}

/* Any context but the scheduler's.  NULL if the table is full. */
struct iospan_disk *iospan_disk_of(struct block_device *bdev)
{
	struct iospan_disk *disk = iospan_disk_seen(bdev);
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

	/* Device numbers are reused. */
	if (unlikely(READ_ONCE(disk->sequence) != bdev->bd_disk->diskseq)) {
		snprintf(disk->name, sizeof(disk->name) - 1, "%pg", bdev);
		WRITE_ONCE(disk->whole, whole ?: disk);
		WRITE_ONCE(disk->stacked, !whole && !queue_is_mq(bdev_get_queue(bdev)));
		WRITE_ONCE(disk->sequence, bdev->bd_disk->diskseq);
	}
	if (unlikely(disk->cached != cached))
		WRITE_ONCE(disk->cached, cached);
	return disk;
}

struct iospan_disk *iospan_disk_at(unsigned int index)
{
	return smp_load_acquire(&disks[index].dev) ? &disks[index] : NULL; /* pairs with add() */
}

/* Interrupts must be off. */
struct iospan_disk_stats *iospan_disk_stats_local(const struct iospan_disk *disk)
{
	return this_cpu_ptr(stats) + (disk - disks);
}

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

int iospan_disks_start(void)
{
	disks = iospan_table_alloc(DISKS * sizeof(*disks));
	stats = iospan_percpu_alloc(STATS_BYTES);
	return disks && stats ? 0 : -ENOMEM;
}

void iospan_disks_stop(void)
{
	iospan_table_free(disks, DISKS * sizeof(*disks));
	iospan_percpu_free(stats, STATS_BYTES);
}
