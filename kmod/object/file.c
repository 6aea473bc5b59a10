// SPDX-License-Identifier: GPL-2.0
/* The table of files, by page cache.  Lookups write to nothing but the file that they find. */
#include <linux/hash.h>

#include "base/base.h"
#include "file.h"

#define BUCKET_BITS	15
#define BUCKETS		(1U << BUCKET_BITS)
#define LOCKS		1024

/* Locks are taken with interrupts off.  A file stays in its bucket until it is freed. */
struct table {
	struct hlist_nulls_head buckets[BUCKETS];
	spinlock_t locks[LOCKS];
};

static struct table *table;

static struct iospan_pool pool = {
	.name = "iospan_file",
	.size = sizeof(struct iospan_file),
	.align = SMP_CACHE_BYTES,
	.reserve = 1024,
	.flags = SLAB_TYPESAFE_BY_RCU,
};

static unsigned int index_of(const struct address_space *mapping)
{
	return hash_ptr(mapping, BUCKET_BITS);
}

/**
 * iospan_file_find() - look a file up
 * @mapping: the file's page cache, only compared
 *
 * Return: a reference, or NULL.
 */
struct iospan_file *iospan_file_find(const struct address_space *mapping)
{
	unsigned int index = index_of(mapping);
	struct hlist_nulls_node *node;
	struct iospan_file *file;

	if (!mapping)
		return NULL;
again:
	hlist_nulls_for_each_entry_rcu(file, node, &table->buckets[index], node) {
		if (READ_ONCE(file->mapping) != mapping || !refcount_inc_not_zero(&file->refs))
			continue;
		smp_acquire__after_ctrl_dep();	/* pairs with add() */
		if (likely(READ_ONCE(file->mapping) == mapping))
			return file;
		iospan_file_put(file);
		goto again;
	}
	if (unlikely(get_nulls_value(node) != index))
		goto again;
	return NULL;
}

/**
 * iospan_file_suspect() - a write of the file has failed, now or at some time
 * @file: the file
 *
 * Under the file's lock.  The cache may now take blocks for written that the disk has as
 * unwritten.  What is written to them again succeeds, syncs, and reads as zeros once it has
 * left the cache.
 * Or the size on disk may never pass the gap that the write has left.
 */
void iospan_file_suspect(struct iospan_file *file)
{
	struct iospan_volume *volume = file->volume;
	u64 size = file->mapping ? i_size_read(file->mapping->host) : 0;

	if (!size || (!volume->filesystem->errors_linger && file->sizing != SIZED_WITHOUT_GAPS))
		return;
	file->suspect = true;
	iospan_raise(&volume->suspect_size, size);
}

static void add(struct iospan_file *file, struct inode *host, struct iospan_volume *volume)
{
	unsigned int index = index_of(host->i_mapping);

	spin_lock_init(&file->lock);
	file->volume = volume;
	memset_startat(file, 0, name);
	file->bucket = index;
	file->growth = U64_MAX;
	file->sizing = READ_ONCE(volume->sizing);
	file->errors = errseq_peek(&host->i_mapping->wb_err);
	file->failed = errseq_unreported(&host->i_mapping->wb_err);
	file->shift = clamp_t(u8, host->i_blkbits, SECTOR_SHIFT, PAGE_SHIFT);
	WRITE_ONCE(file->mapping, host->i_mapping);
	if (unlikely(file->errors))
		iospan_file_suspect(file);
	smp_wmb();	/* pairs with iospan_file_find() */
	refcount_set(&file->refs, 1);
	hlist_nulls_add_head_rcu(&file->node, &table->buckets[index]);
}

static bool present(const struct address_space *mapping)
{
	struct hlist_nulls_node *node;
	struct iospan_file *file;

	hlist_nulls_for_each_entry(file, node, &table->buckets[index_of(mapping)], node)
		if (READ_ONCE(file->mapping) == mapping && refcount_read(&file->refs))
			return true;
	return false;
}

/**
 * iospan_file_add() - enter a file in the table, in task context
 * @inode: the inode, which the caller holds
 *
 * Return: a reference, -EEXIST if another thread has just done so, or NULL if there is no
 * room.
 */
struct iospan_file *iospan_file_add(struct inode *inode)
{
	spinlock_t *lock = &table->locks[index_of(inode->i_mapping) % LOCKS];
	struct iospan_volume *volume;
	struct iospan_file *file;
	unsigned long flags;
	bool raced;

	volume = iospan_volume_of(inode->i_sb, S_ISBLK(inode->i_mode) ? I_BDEV(inode) : NULL);
	file = volume ? iospan_pool_get(&pool) : NULL;
	if (!file) {
		iospan_volume_put(volume);
		return NULL;
	}
	refcount_set(&file->refs, 0);

	spin_lock_irqsave(lock, flags);
	raced = present(inode->i_mapping);
	if (!raced)
		add(file, inode, volume);
	spin_unlock_irqrestore(lock, flags);
	if (!raced)
		return file;
	iospan_pool_put(&pool, file);
	iospan_volume_put(volume);
	return ERR_PTR(-EEXIST);
}

void iospan_file_free(struct iospan_file *file)
{
	spinlock_t *lock = &table->locks[file->bucket % LOCKS];
	unsigned long flags;

	spin_lock_irqsave(lock, flags);
	hlist_nulls_del_rcu(&file->node);
	spin_unlock_irqrestore(lock, flags);
	iospan_name_put(file->name);
	iospan_volume_put(file->volume);
	iospan_pool_put(&pool, file);
}

/**
 * iospan_file_name() - a file's path as the current task knows it
 * @file: the file
 * @filp: the file, which the caller holds
 * @key: all that the path depends on.  With the same as last time, it is not made afresh.
 *
 * Return: a reference, or NULL.
 */
struct iospan_name *iospan_file_name(struct iospan_file *file, const struct file *filp, u32 key)
{
	struct iospan_name *name, *old;
	unsigned long flags;

	spin_lock_irqsave(&file->lock, flags);
	name = file->name_key == key ? iospan_name_get(file->name) : NULL;
	spin_unlock_irqrestore(&file->lock, flags);
	if (name)
		return name;

	name = iospan_name_of(filp);
	/* With a great many dirty files, following their data comes before naming it. */
	if (!name || (!READ_ONCE(file->name) && iospan_budget_low()))
		return name;
	spin_lock_irqsave(&file->lock, flags);
	old = file->name;
	file->name = iospan_name_get(name);
	file->name_key = key;
	spin_unlock_irqrestore(&file->lock, flags);
	iospan_name_put(old);
	return name;
}

/**
 * iospan_file_last_name() - the path by which a file was last written
 * @file: the file
 *
 * Return: a reference, or NULL.
 */
struct iospan_name *iospan_file_last_name(struct iospan_file *file)
{
	struct iospan_name *name;
	unsigned long flags;

	spin_lock_irqsave(&file->lock, flags);
	name = iospan_name_get(file->name);
	spin_unlock_irqrestore(&file->lock, flags);
	return name;
}

/* The file after @file in a bucket, or the first, with a reference. */
static struct iospan_file *next_file(unsigned int index, struct iospan_file *file)
{
	spinlock_t *lock = &table->locks[index % LOCKS];
	struct hlist_nulls_node *node;

	spin_lock_irq(lock);
	node = file ? file->node.next : table->buckets[index].first;
	for (; !is_a_nulls(node); node = node->next) {
		file = hlist_nulls_entry(node, struct iospan_file, node);
		if (refcount_inc_not_zero(&file->refs))
			break;
	}
	spin_unlock_irq(lock);
	return is_a_nulls(node) ? NULL : file;
}

/**
 * iospan_files_walk() - visit every file
 * @visit: called for each
 * @data: passed to @visit
 *
 * Context: May sleep, and so may the visitor.
 */
void iospan_files_walk(void (*visit)(struct iospan_file *file, void *data), void *data)
{
	struct iospan_file *file, *next;
	unsigned int index;

	for (index = 0; index < BUCKETS; index++) {
		if (hlist_nulls_empty(&table->buckets[index]))
			continue;
		for (file = next_file(index, NULL); file; file = next) {
			visit(file, data);
			next = next_file(index, file);
			iospan_file_put(file);
		}
		cond_resched();
	}
}

static int start_files(void)
{
	unsigned long i;

	table = iospan_table_alloc(sizeof(*table));
	if (!table)
		return -ENOMEM;
	for (i = 0; i < BUCKETS; i++)
		INIT_HLIST_NULLS_HEAD(&table->buckets[i], i);
	for (i = 0; i < LOCKS; i++)
		spin_lock_init(&table->locks[i]);
	return iospan_pool_start(&pool);
}

static void stop_files(void)
{
	iospan_table_free(table, sizeof(*table));
}

const struct iospan_part iospan_files_part = { .start = start_files, .stop = stop_files };
