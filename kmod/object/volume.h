/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_VOLUME_H
#define IOSPAN_VOLUME_H

#include <linux/fs.h>
#include <linux/refcount.h>

#include "disk.h"
#include "filesystem.h"
#include "journal.h"

/* A mounted filesystem, or a block device that is written directly.  Freed by RCU. */
struct iospan_volume {
	struct hlist_node node;
	struct hlist_node info_node;
	const void *key;		/* the superblock; only ever compared */
	const void *fs_info;		/* likewise */
	const struct iospan_filesystem *filesystem;
	dev_t dev;
	bool hooked;
	bool raw;
	bool in_memory;
	bool broken;			/* shut down or aborted: nothing more becomes durable */
	u8 barriers;			/* enum iospan_barriers, unless seen to be on */
	u8 sizing;			/* enum iospan_sizing, for files not yet seen */
	process_t freezer;
	struct iospan_disk *disk;	/* of several, the one last written */
	u64 born;
	u64 barriers_seen;		/* when they were last seen to be on */
	u64 barriers_missed;		/* and to be off */
	u64 failed_at;			/* when one of its files last had an error */
	u64 suspect_size;		/* the largest that a suspect file had as it became so */
	u64 doubted_at;			/* nothing can prove what was written before this */
	u64 unmounted;			/* when unmounting began */
	char id[32];
	char type[16];
	struct iospan_journal journal;

	/* The worker's. */
	bool aborted;			/* a commit has failed */
	struct list_head waiting;	/* extents that wait for a commit or a sync */
	struct list_head on_worker;

	refcount_t refs ____cacheline_aligned;
	struct rcu_head rcu;
	spinlock_t private_lock;	/* task context */
	u64 private[];			/* its filesystem's */
};

/**
 * iospan_volume_get() - take a reference
 * @volume: the volume, or NULL
 *
 * Return: @volume.
 */
static inline struct iospan_volume *iospan_volume_get(struct iospan_volume *volume)
{
	if (volume)
		refcount_inc(&volume->refs);
	return volume;
}

/**
 * iospan_volume_barriers() - whether a volume's syncs and commits flush the disk
 * @volume: the volume
 * @time: judge those since then
 *
 * Return: the least that can be said of them all.
 */
static inline enum iospan_barriers iospan_volume_barriers(const struct iospan_volume *volume,
							  u64 time)
{
	if (READ_ONCE(volume->barriers_missed) > time || READ_ONCE(volume->barriers_seen) <= time)
		return READ_ONCE(volume->barriers);
	return BARRIERS_ON;
}

/**
 * iospan_volume_doubt() - some data has been lost, and it is not known whose
 * @volume: the volume
 * @now: the time
 */
static inline void iospan_volume_doubt(struct iospan_volume *volume, u64 now)
{
	WRITE_ONCE(volume->doubted_at, now);
}

/**
 * iospan_volume_saw_sizing() - correct how a volume's files get their size on disk
 * @volume: the volume
 * @sizing: the truth
 */
static inline void iospan_volume_saw_sizing(struct iospan_volume *volume, enum iospan_sizing sizing)
{
	WRITE_ONCE(volume->sizing, sizing);
}

/**
 * iospan_volume_saw_disk() - note where a volume writes
 * @volume: the volume
 * @disk: the disk
 */
static inline void iospan_volume_saw_disk(struct iospan_volume *volume, struct iospan_disk *disk)
{
	if (unlikely(READ_ONCE(volume->disk) != disk))
		WRITE_ONCE(volume->disk, disk);
}

void iospan_volume_saw_barriers(struct iospan_volume *volume, enum iospan_barriers barriers,
				u64 now);
struct iospan_volume *iospan_volume_by_info(const void *fs_info);
struct iospan_volume *iospan_volume_find(const void *sb);
struct iospan_volume *iospan_volume_of(struct super_block *sb, struct block_device *raw);
void iospan_volume_put(struct iospan_volume *volume);
void iospan_volume_break(const void *fs_info);
void iospan_volume_unmounting(const struct super_block *sb, u64 now);
struct iospan_volume *iospan_volume_unmounted(const struct super_block *sb);
void iospan_volume_freezing(struct super_block *sb);

void iospan_volumes_relearn(void);
extern const struct iospan_part iospan_volumes_part;

#endif /* IOSPAN_VOLUME_H */
