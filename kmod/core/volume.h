/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_VOLUME_H
#define IOSPAN_VOLUME_H

#include <linux/backing-dev.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/refcount.h>

#include "disk.h"
#include "journal.h"

/* Whether a sync or commit leaves its metadata past the device's cache. */
enum iospan_barriers {
	BARRIERS_UNKNOWN,	/* a flush must be seen to follow its writes */
	BARRIERS_ON,
	BARRIERS_OFF,		/* some later flush of the data's disk must do it */
	BARRIERS_REMOTE,	/* there is no disk, and a sync has the server's word */
	BARRIERS_UNPROVED,	/* no flush that can be seen would show it */
};

/* When a file's size on disk comes to cover some data. */
enum iospan_sizing {
	SIZED_WITH_DATA,	/* as that data is written */
	SIZED_BY_ALLOCATION,	/* in an old block, only once a new one beyond is */
	SIZED_WITHOUT_GAPS,	/* only once all that was appended before it is too */
};

struct iospan_volume;

/* What is particular to one kind of filesystem.  All of it may be left out. */
struct iospan_filesystem {
	const char *const *types;	/* its names in /proc/filesystems, up to a NULL */
	bool hooked;			/* on its write and fsync methods */
	bool timed_commits;		/* it calls iospan_journal_covered() */
	bool copies_on_write;		/* nothing is overwritten in place */
	bool errors_linger;		/* see iospan_file_suspect() */
	enum iospan_barriers barriers;	/* a new volume's */
	enum iospan_sizing sizing;	/* likewise */
	size_t private_size;		/* of volume->private, which starts as zero */
	/* A task that syncs or commits @volume submits a write with REQ_PRIO. */
	void (*priority_write)(struct iospan_volume *volume, struct bio *bio, u64 now);
	/* At load, and whenever its hooks for data have been detached. */
	void (*forget)(void);

	bool watched;			/* all of those are attached */
};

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
	actor_t freezer;
	struct iospan_disk *disk;	/* on btrfs, the one last written */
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
	struct list_head waiting;	/* batches that wait for a commit or a sync */
	struct list_head on_worker;

	refcount_t refs ____cacheline_aligned;
	struct rcu_head rcu;
	u64 private[];			/* its filesystem's */
};

static inline bool iospan_in_memory(const struct super_block *sb)
{
	return sb->s_magic == TMPFS_MAGIC || sb->s_magic == RAMFS_MAGIC;
}

/* As opposed to /proc, sysfs and their like. */
static inline bool iospan_stores_data(const struct super_block *sb)
{
	return sb->s_bdi != &noop_backing_dev_info || iospan_in_memory(sb) ||
	       sb->s_magic == OVERLAYFS_SUPER_MAGIC;
}

static inline struct iospan_volume *iospan_volume_get(struct iospan_volume *volume)
{
	if (volume)
		refcount_inc(&volume->refs);
	return volume;
}

/* What its syncs and commits have done since @time. */
static inline enum iospan_barriers iospan_volume_barriers(const struct iospan_volume *volume,
							  u64 time)
{
	if (READ_ONCE(volume->barriers_missed) > time || READ_ONCE(volume->barriers_seen) <= time)
		return READ_ONCE(volume->barriers);
	return BARRIERS_ON;
}

/* Some data has been lost, and it is not known whose. */
static inline void iospan_volume_doubt(struct iospan_volume *volume, u64 now)
{
	WRITE_ONCE(volume->doubted_at, now);
}

void iospan_volume_saw_barriers(struct iospan_volume *volume, enum iospan_barriers barriers,
				u64 now);
struct iospan_volume *iospan_volume_by_info(const void *fs_info);
struct iospan_volume *iospan_volume_find(const void *sb);
struct iospan_volume *iospan_volume_of(struct super_block *sb, struct block_device *raw);
void iospan_volume_put(struct iospan_volume *volume);
void iospan_volume_break(const void *fs_info);
void iospan_volume_unmounting(const struct super_block *sb, u64 now);
void iospan_volume_unmounted(const struct super_block *sb, u64 now);

void iospan_volume_add_filesystem(const struct iospan_filesystem *filesystem);
void iospan_filesystems_forget(void);
void iospan_volumes_relearn(void);
void iospan_volumes_stop(void);

#endif /* IOSPAN_VOLUME_H */
