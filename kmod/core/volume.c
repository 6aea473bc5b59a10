// SPDX-License-Identifier: GPL-2.0
/* The filesystems that have been written to.  Nothing here keeps one mounted. */
#include <linux/hashtable.h>

#include "clock.h"
#include "durability.h"
#include "memory.h"
#include "volume.h"

#define VOLUMES_MAX	1024

static DEFINE_SPINLOCK(volumes_lock);	/* changes to the table; task context */
static DEFINE_HASHTABLE(volumes, 7);
static atomic_t nr_volumes;

static const struct iospan_filesystem *filesystems[8];

void iospan_volume_add_filesystem(const struct iospan_filesystem *filesystem)
{
	static unsigned int count;

	if (filesystem && !WARN_ON(count == ARRAY_SIZE(filesystems) - 1))
		filesystems[count++] = filesystem;
}

/* With preemption off, which is all that keeps the result alive. */
struct iospan_volume *iospan_volume_find(const void *key)
{
	struct iospan_volume *volume;

	hash_for_each_possible_rcu_notrace(volumes, volume, node, (unsigned long)key)
		if (volume->key == key)
			return volume;
	return NULL;
}

static void describe(struct iospan_volume *volume, struct super_block *sb, struct block_device *raw)
{
	const struct iospan_filesystem **filesystem;
	struct block_device *bdev = raw ?: sb->s_bdev;

	volume->born = iospan_now();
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
	volume->in_memory = iospan_in_memory(sb);
	strscpy(volume->id, sb->s_id, sizeof(volume->id));
	strscpy(volume->type, sb->s_type->name, sizeof(volume->type));
	for (filesystem = filesystems; *filesystem; filesystem++) {
		if (!strcmp((*filesystem)->name, volume->type)) {
			volume->hooked = true;
			volume->barriers = (*filesystem)->barriers;
		}
	}
}

/* Returns a reference, or NULL.  Task context, preemption off; @sb must be active. */
struct iospan_volume *iospan_volume_of(struct super_block *sb, struct block_device *raw)
{
	/* All block devices share one superblock.  No pointer is odd. */
	const void *key = raw ? (void *)((unsigned long)raw->bd_dev << 1 | 1) : sb;
	struct iospan_volume *volume = iospan_volume_find(key);

	if (likely(volume))
		return refcount_inc_not_zero(&volume->refs) ? volume : NULL;

	spin_lock(&volumes_lock);
	volume = iospan_volume_get(iospan_volume_find(key));
	if (volume || atomic_read(&nr_volumes) >= VOLUMES_MAX)
		goto out;
	volume = kzalloc(sizeof(*volume), GFP_NOWAIT | __GFP_NOWARN | __GFP_NOMEMALLOC);
	if (!volume)
		goto out;
	atomic_inc(&nr_volumes);
	iospan_memory_note(kmalloc_size_roundup(sizeof(*volume)));
	volume->key = key;
	describe(volume, sb, raw);
	refcount_set(&volume->refs, 2);
	hash_add_rcu(volumes, &volume->node, (unsigned long)key);
out:
	spin_unlock(&volumes_lock);
	return volume;
}

void iospan_volume_put(struct iospan_volume *volume)
{
	if (!volume || !refcount_dec_and_test(&volume->refs))
		return;
	atomic_dec(&nr_volumes);
	iospan_memory_note(-kmalloc_size_roundup(sizeof(*volume)));
	kfree_rcu(volume, rcu);
}

/* The filesystem whose s_fs_info this is has given up. */
void iospan_volume_break(const void *fs_info)
{
	struct iospan_volume *volume;
	int i;

	rcu_read_lock();
	hash_for_each_rcu(volumes, i, volume, node)
		if (volume->fs_info == fs_info)
			WRITE_ONCE(volume->broken, true);
	rcu_read_unlock();
}

void iospan_volume_unmounting(const struct super_block *sb, u64 now)
{
	struct iospan_volume *volume = iospan_volume_find(sb);

	if (volume)
		volume->unmounted = now;
}

/* It has written all that it ever will.  @sb is only compared. */
void iospan_volume_unmounted(const struct super_block *sb, u64 now)
{
	struct iospan_volume *volume = iospan_volume_find(sb);

	if (!volume || !volume->unmounted)
		return;
	spin_lock(&volumes_lock);
	hash_del_rcu(&volume->node);
	spin_unlock(&volumes_lock);
	iospan_durability_unmounted(volume, now);
	iospan_volume_put(volume);
}

/* Transactions have gone unwatched, so what was known of them proves nothing. */
void iospan_volumes_relearn(void)
{
	struct iospan_volume *volume;
	int i;

	spin_lock(&volumes_lock);
	hash_for_each(volumes, i, volume, node) {
		WRITE_ONCE(volume->born, iospan_now());
		/* see iospan_journal_open() */
		smp_store_release(&volume->journal.known, false);
	}
	spin_unlock(&volumes_lock);
}

void iospan_volumes_stop(void)
{
	struct iospan_volume *volume;
	struct hlist_node *next;
	int i;

	hash_for_each_safe(volumes, i, next, volume, node) {
		hash_del_rcu(&volume->node);
		iospan_volume_put(volume);
	}
}
