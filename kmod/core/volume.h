/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_VOLUME_H
#define IOSPAN_VOLUME_H

#include <linux/backing-dev.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/refcount.h>

#include "disk.h"
#include "journal.h"

/* Whether a sync or commit flushes the device's cache. */
enum iospan_barriers {
	BARRIERS_UNKNOWN,
	BARRIERS_ON,
	BARRIERS_OFF,
	BARRIERS_WITH_FUA,	/* on, if its commits are seen to end in a FUA write */
};

/* A filesystem that has hooks of its own. */
struct iospan_filesystem {
	const char *name;
	enum iospan_barriers barriers;
};

/* A mounted filesystem, or a block device that is written directly.  Freed by RCU. */
struct iospan_volume {
	struct hlist_node node;
	const void *key;		/* the superblock; only ever compared */
	const void *fs_info;		/* likewise */
	dev_t dev;
	bool hooked;
	bool raw;
	bool in_memory;
	bool broken;			/* shut down or aborted: nothing more becomes durable */
	u8 barriers;
	actor_t freezer;
	struct iospan_disk *disk;	/* on btrfs, the one last written */
	u64 born;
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

struct iospan_volume *iospan_volume_find(const void *sb);
struct iospan_volume *iospan_volume_of(struct super_block *sb, struct block_device *raw);
void iospan_volume_put(struct iospan_volume *volume);
void iospan_volume_break(const void *fs_info);
void iospan_volume_unmounting(const struct super_block *sb, u64 now);
void iospan_volume_unmounted(const struct super_block *sb, u64 now);

void iospan_volume_add_filesystem(const struct iospan_filesystem *filesystem);
void iospan_volumes_relearn(void);
void iospan_volumes_stop(void);

#endif /* IOSPAN_VOLUME_H */
