// SPDX-License-Identifier: GPL-2.0
/* The filesystems that have been written to.  Nothing here keeps one mounted. */
#include <linux/hashtable.h>

#include "base/base.h"
#include "volume.h"

#define VOLUMES_MAX	1024

static DEFINE_SPINLOCK(volumes_lock);	/* changes to the table; task context */
static DEFINE_HASHTABLE(volumes, 7);
static DEFINE_HASHTABLE(by_info, 7);
static atomic_t nr_volumes;

static const struct iospan_filesystem block_device = { .barriers = BARRIERS_ON };

static size_t size_of(const struct iospan_filesystem *filesystem)
{
	return kmalloc_size_roundup(sizeof(struct iospan_volume) + filesystem->private_size);
}

/**
 * iospan_volume_find() - look a volume up
 * @key: its superblock, only compared
 *
 * Return: the volume, good while preemption is off, or NULL.
 */
struct iospan_volume *iospan_volume_find(const void *key)
{
	struct iospan_volume *volume;

	hash_for_each_possible_rcu_notrace(volumes, volume, node, (unsigned long)key)
		if (volume->key == key)
			return volume;
	return NULL;
}

/**
 * iospan_volume_by_info() - look a volume up by what its filesystem knows it by
 * @fs_info: the superblock's s_fs_info, only compared
 *
 * Return: as iospan_volume_find().
 */
struct iospan_volume *iospan_volume_by_info(const void *fs_info)
{
	struct iospan_volume *volume;

	hash_for_each_possible_rcu_notrace(by_info, volume, info_node, (unsigned long)fs_info)
		if (volume->fs_info == fs_info)
			return volume;
	return NULL;
}

static void describe(struct iospan_volume *volume, struct super_block *sb, struct block_device *raw)
{
	const struct iospan_filesystem *filesystem = volume->filesystem;
	struct block_device *bdev = raw ?: sb->s_bdev;

	volume->born = iospan_now();
	volume->hooked = filesystem->hooked;
	volume->barriers = filesystem->barriers;
	volume->sizing = filesystem->sizing;
	spin_lock_init(&volume->journal.lock);
	spin_lock_init(&volume->private_lock);
	volume->disk = bdev ? iospan_disk_of(bdev) : NULL;
	INIT_LIST_HEAD(&volume->waiting);
	INIT_LIST_HEAD(&volume->on_worker);
	if (raw) {
		volume->raw = true;
		volume->dev = raw->bd_dev;
		snprintf(volume->id, sizeof(volume->id), "%pg", raw);
		strscpy(volume->type, "bdev", sizeof(volume->type));
		return;
	}

	volume->dev = sb->s_dev;
	volume->fs_info = sb->s_fs_info;
	volume->in_memory = filesystem->in_memory;
	strscpy(volume->id, sb->s_id, sizeof(volume->id));
	strscpy(volume->type, sb->s_type->name, sizeof(volume->type));
}

/**
 * iospan_volume_of() - find or make a volume, in task context
 * @sb: its superblock, which must be active
 * @raw: or a block device that is written directly
 *
 * Return: a reference, or NULL if there is no room.
 */
struct iospan_volume *iospan_volume_of(struct super_block *sb, struct block_device *raw)
{
	/* All block devices share one superblock.  No pointer is odd. */
	const void *key = raw ? (void *)((unsigned long)raw->bd_dev << 1 | 1) : sb;
	struct iospan_volume *volume = iospan_volume_find(key);
	const struct iospan_filesystem *filesystem;

	if (likely(volume))
		return refcount_inc_not_zero(&volume->refs) ? volume : NULL;

	spin_lock(&volumes_lock);
	volume = iospan_volume_get(iospan_volume_find(key));
	if (volume || atomic_read(&nr_volumes) >= VOLUMES_MAX)
		goto out;
	filesystem = raw ? &block_device : iospan_filesystem_of(sb);
	volume = kzalloc(size_of(filesystem), GFP_NOWAIT | __GFP_NOWARN | __GFP_NOMEMALLOC);
	if (!volume)
		goto out;
	atomic_inc(&nr_volumes);
	iospan_memory_note(size_of(filesystem));
	volume->filesystem = filesystem;
	volume->key = key;
	describe(volume, sb, raw);
	refcount_set(&volume->refs, 2);
	hash_add_rcu(volumes, &volume->node, (unsigned long)key);
	hash_add_rcu(by_info, &volume->info_node, (unsigned long)volume->fs_info);
out:
	spin_unlock(&volumes_lock);
	return volume;
}

/**
 * iospan_volume_put() - drop a reference
 * @volume: the volume, or NULL
 */
void iospan_volume_put(struct iospan_volume *volume)
{
	if (!volume || !refcount_dec_and_test(&volume->refs))
		return;
	atomic_dec(&nr_volumes);
	iospan_memory_note(-size_of(volume->filesystem));
	kfree_rcu(volume, rcu);
}

/**
 * iospan_volume_break() - a filesystem has given up, so nothing more of it becomes durable
 * @fs_info: the superblock's s_fs_info, only compared
 */
void iospan_volume_break(const void *fs_info)
{
	struct iospan_volume *volume = iospan_volume_by_info(fs_info);

	if (volume)
		WRITE_ONCE(volume->broken, true);
}

/**
 * iospan_volume_saw_barriers() - note what a sync or commit that is under way does
 * @volume: the volume
 * @barriers: whether it flushes.  A mount's options can change.
 * @now: the time
 */
void iospan_volume_saw_barriers(struct iospan_volume *volume, enum iospan_barriers barriers,
				u64 now)
{
	if (barriers == BARRIERS_ON) {
		WRITE_ONCE(volume->barriers_seen, now);
	} else {
		WRITE_ONCE(volume->barriers, barriers);
		WRITE_ONCE(volume->barriers_missed, now);
		WRITE_ONCE(volume->barriers_seen, 0);
	}
}

/**
 * iospan_volume_unmounting() - an unmount begins
 * @sb: its superblock
 * @now: the time
 */
void iospan_volume_unmounting(const struct super_block *sb, u64 now)
{
	struct iospan_volume *volume = iospan_volume_find(sb);

	if (volume)
		volume->unmounted = now;
}

/**
 * iospan_volume_unmounted() - an unmount has written all that it ever will
 * @sb: its superblock, only compared
 *
 * Return: the table's reference to the volume, or NULL.
 */
struct iospan_volume *iospan_volume_unmounted(const struct super_block *sb)
{
	struct iospan_volume *volume = iospan_volume_find(sb);

	if (!volume || !volume->unmounted)
		return NULL;
	spin_lock(&volumes_lock);
	hash_del_rcu(&volume->node);
	hash_del_rcu(&volume->info_node);
	spin_unlock(&volumes_lock);
	return volume;
}

/**
 * iospan_volume_freezing() - the current process freezes a filesystem
 * @sb: its superblock
 */
void iospan_volume_freezing(struct super_block *sb)
{
	struct iospan_volume *volume = iospan_volume_of(sb, NULL);

	if (volume)
		WRITE_ONCE(volume->freezer, iospan_user_process_of(current));
	iospan_volume_put(volume);
}

/**
 * iospan_volumes_relearn() - forget what was known of transactions, after they went unwatched
 */
void iospan_volumes_relearn(void)
{
	struct iospan_volume *volume;
	int i;

	spin_lock(&volumes_lock);
	hash_for_each(volumes, i, volume, node) {
		WRITE_ONCE(volume->born, iospan_now());
		WRITE_ONCE(volume->journal.numbered, false);
		memset(volume->private, 0, volume->filesystem->private_size);
	}
	spin_unlock(&volumes_lock);
}

static void stop_volumes(void)
{
	struct iospan_volume *volume;
	struct hlist_node *next;
	int i;

	hash_for_each_safe(volumes, i, next, volume, node) {
		hash_del_rcu(&volume->node);
		hash_del_rcu(&volume->info_node);
		iospan_volume_put(volume);
	}
}

const struct iospan_part iospan_volumes_part = { .stop = stop_volumes };
