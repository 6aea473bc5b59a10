// SPDX-License-Identifier: GPL-2.0
/* All of one file's data at once: as the file is first seen, is asked about, and goes. */
#include <linux/pagemap.h>

#include "internal.h"
#include "size.h"

#define ADOPT_MAX	16384		/* folios */
#define WALK_STEP	256		/* chunks to read, with interrupts off */

static bool adopt(struct iospan_file *file, u64 index, u64 start, u64 end, process_t process)
{
	struct iospan_dirty_chunk *chunk;
	unsigned long flags;

	spin_lock_irqsave(&file->lock, flags);
	chunk = iospan_chunk_open(file, index);
	if (chunk) {
		chunk->data.flags |= DATA_MOVES;
		iospan_chunk_mark(file, chunk, iospan_chunk_mask(file, index, start, end),
				  process);
		iospan_size_skipped(file, start);
	}
	spin_unlock_irqrestore(&file->lock, flags);
	return chunk;
}

/*
 * Takes what was dirty before the file was first seen to be its present
 * writer's.  It counts for who is filling memory, and as nobody's data.
 */
static void adopt_all(struct iospan_file *file)
{
	struct xarray *pages = &file->mapping->i_pages;
	unsigned int budget = ADOPT_MAX;
	struct folio *folio;
	u64 start, end, index;
	process_t process;

	XA_STATE(xas, pages, 0);

	if (!READ_ONCE(iospan_tracking) || file->volume->raw ||
	    !xa_marked(pages, PAGECACHE_TAG_DIRTY))
		return;

	process = iospan_user_process_of(current);
	rcu_read_lock();
	xas_for_each_marked(&xas, folio, ULONG_MAX, PAGECACHE_TAG_DIRTY) {
		if (xas_retry(&xas, folio) || xa_is_value(folio))
			continue;
		/* With no reference the size is a guess; writeback ends any excess. */
		start = (u64)xas.xa_index << PAGE_SHIFT;
		end = start + (PAGE_SIZE << min_t(int, xa_get_order(pages, xas.xa_index), 10));
		for (; start < end; start = iospan_chunk_start(file, index + 1)) {
			index = iospan_chunk_index(file, start);
			if (!budget-- || !adopt(file, index, start, end, process))
				goto out;
		}
	}
out:
	rcu_read_unlock();
}

/**
 * iospan_dirty_file_of() - find or make a file, in task context
 * @inode: the inode, which the caller holds
 *
 * Return: a reference, or NULL if there is no room.
 */
struct iospan_file *iospan_dirty_file_of(struct inode *inode)
{
	struct iospan_file *file;

	while (!(file = iospan_file_find(inode->i_mapping))) {
		file = iospan_file_add(inode);
		if (IS_ERR(file))
			continue;
		if (file)
			adopt_all(file);
		break;
	}
	return file;
}

/**
 * iospan_dirty_abandon() - give up on a file's dirty data
 * @file: the file
 * @destroyed: its inode is going, as opposed to the hooks
 */
void iospan_dirty_abandon(struct iospan_file *file, bool destroyed)
{
	struct iospan_dirty_chunk *chunk, *next;
	unsigned long flags;

	spin_lock_irqsave(&file->lock, flags);
	iospan_extents_end(file, 0, U64_MAX, iospan_now());
	iospan_for_each_chunk(chunk, next, file, 0, U64_MAX)
		iospan_chunk_take(file, chunk, U64_MAX, NULL);
	if (destroyed)
		WRITE_ONCE(file->mapping, NULL);
	spin_unlock_irqrestore(&file->lock, flags);
}

/**
 * iospan_dirty_destroyed() - an inode is being freed
 * @mapping: the file's page cache, only compared
 */
void iospan_dirty_destroyed(const struct address_space *mapping)
{
	struct iospan_file *file = iospan_file_find(mapping);

	if (!file)
		return;
	iospan_dirty_abandon(file, true);
	iospan_file_put(file);
}

/* Lets interrupts in now and then, since a file may have a great many chunks. */
static struct iospan_dirty_chunk *next_chunk(struct iospan_file *file,
					     struct iospan_dirty_chunk *chunk, unsigned int *seen)
{
	u64 index = chunk->index;

	if (++*seen % WALK_STEP)
		return iospan_chunk_next(chunk);
	spin_unlock_irq(&file->lock);
	cond_resched();
	spin_lock_irq(&file->lock);
	return iospan_chunk_from(file, index + 1);
}

#define walk_chunks(chunk, file, seen)                   \
	for (chunk = iospan_chunk_from(file, 0); chunk; \
	     chunk = next_chunk(file, chunk, &(seen)))

/**
 * iospan_dirty_disown() - strike ended sessions from a file's dirty data, as others will take
 *	their numbers
 * @file: the file
 * @sessions: a bit for each, by number
 */
void iospan_dirty_disown(struct iospan_file *file, u16 sessions)
{
	struct iospan_dirty_chunk *chunk;
	struct iospan_writeback_extent *extent;
	unsigned int seen = 0;

	spin_lock_irq(&file->lock);
	walk_chunks(chunk, file, seen)
		chunk->data.sessions &= ~sessions;
	hlist_for_each_entry(extent, &file->flying, on_file)
		extent->data.sessions &= ~sessions;
	spin_unlock_irq(&file->lock);
}

/**
 * iospan_dirty_survey() - visit, with interrupts off, all of a file's data that is not written
 *	yet
 * @file: the file
 * @visit: called for each
 * @arg: passed to @visit
 */
void iospan_dirty_survey(struct iospan_file *file,
			 void (*visit)(const struct iospan_data *data, u64 held, void *arg),
			 void *arg)
{
	struct iospan_dirty_chunk *chunk;
	struct iospan_writeback_extent *extent;
	unsigned int seen = 0;

	spin_lock_irq(&file->lock);
	walk_chunks(chunk, file, seen)
		visit(&chunk->data,
		      min(chunk->data.bytes, iospan_blocks_bytes(file, chunk->blocks)), arg);
	hlist_for_each_entry(extent, &file->flying, on_file)
		visit(&extent->data, extent->held, arg);
	spin_unlock_irq(&file->lock);
}
