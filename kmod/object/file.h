/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_FILE_H
#define IOSPAN_FILE_H

#include <linux/rbtree.h>
#include <linux/rculist.h>
#include <linux/rculist_nulls.h>

#include "base/base.h"
#include "volume.h"

/*
 * An inode that is being written, or whose data is not yet safe.  It holds
 * no reference to the inode.  Its lock is taken with interrupts off, in any
 * context but the scheduler's, and keeps a non-NULL mapping alive.
 */
struct iospan_file {
	struct hlist_nulls_node node;
	struct address_space *mapping;	/* NULL once the inode is destroyed */
	refcount_t refs;		/* one of them for having chunks */
	spinlock_t lock;
	struct iospan_volume *volume;	/* constant */
	struct iospan_name *name;	/* as last written */
	u32 name_key;			/* what that name depends on */
	process_t writer;			/* the last */

	struct rb_root chunks;
	struct iospan_dirty_chunk *hot;
	struct hlist_head flying;	/* extents that the worker does not have yet */
	/* The last in a ring of those whose I/O is complete. */
	struct iospan_writeback_extent *ending;
	u64 growth;			/* see size.h; U64_MAX if the size waits for nothing */
	errseq_t errors;		/* as last seen */
	process_t triggered_by;
	u16 changes;			/* counts the times that data left the cache */
	u16 bucket;			/* constant */
	u8 shift;			/* log2 of the block size; constant */
	u8 sizing : 2;			/* enum iospan_sizing; constant */
	u8 failed : 1;			/* it has had an error */
	u8 suspect : 1;			/* see iospan_file_suspect() */
	u8 trigger;

	/* The worker's. */
	bool needs_size;		/* some extent may be waiting for it */
	struct hlist_head settled;	/* newest first */
};

/**
 * iospan_file_get() - take a reference
 * @file: the file, or NULL
 *
 * Return: @file.
 */
static inline struct iospan_file *iospan_file_get(struct iospan_file *file)
{
	if (file)
		refcount_inc(&file->refs);
	return file;
}

struct iospan_file *iospan_file_find(const struct address_space *mapping);
struct iospan_file *iospan_file_add(struct inode *inode);
void iospan_file_suspect(struct iospan_file *file);
void iospan_file_free(struct iospan_file *file);

/**
 * iospan_file_put() - drop a reference
 * @file: the file, or NULL
 */
static inline void iospan_file_put(struct iospan_file *file)
{
	if (file && refcount_dec_and_test(&file->refs))
		iospan_file_free(file);
}

struct iospan_name *iospan_file_name(struct iospan_file *file, const struct file *filp, u32 key);
struct iospan_name *iospan_file_last_name(struct iospan_file *file);
void iospan_files_walk(void (*visit)(struct iospan_file *file, void *data), void *data);

extern const struct iospan_part iospan_files_part;

#endif /* IOSPAN_FILE_H */
