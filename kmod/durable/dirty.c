// SPDX-License-Identifier: GPL-2.0
/*
 * Where a write's data is when the call returns.
 *
 * Nearly always it is dirty, and marking a chunk is all there is to do.  But
 * writeback can overtake a slow call.  If any data left the file's cache in the
 * meantime, the page cache's own tags say which blocks are still dirty, which
 * are on their way, and which have been written already.
 */
#include <linux/pagemap.h>

#include "internal.h"
#include "size.h"

#define MARK_STEP	16		/* chunks to mark, with interrupts off */
#define OPEN_MAX	BIT_ULL(34)	/* bytes in an open extent, so that its sums fit */

bool iospan_tracking __read_mostly;

static noinline void lose(const struct iospan_write *write, u64 bytes)
{
	unsigned int i;

	iospan_accounts_lose(write->data.sessions, bytes);
	for (i = 0; i < write->nr_tracked; i++)
		WRITE_ONCE(write->tracked[i]->lost, true);
}

static __always_inline void add_pieces(struct iospan_piece **list,
				       const struct iospan_write *write, u64 blocks)
{
	unsigned int i;

	for (i = 0; unlikely(i < write->nr_tracked); i++)
		iospan_piece_add(list, write->tracked[i], blocks);
}

/* [@start, @end) is dirty. */
static void mark(struct iospan_file *file, const struct iospan_write *write, u64 start, u64 end)
{
	u64 index = iospan_chunk_index(file, start), size = iospan_chunk_start(file, 1);
	u64 blocks = U64_MAX << (start >> file->shift) % 64, stop;
	struct iospan_dirty_chunk *chunk;

	for (; start < end; start = stop, blocks = U64_MAX) {
		stop = round_down(start, size) + size;
		if (stop > end) {
			stop = end;
			blocks &= U64_MAX >> (63 - ((end - 1) >> file->shift) % 64);
		}
		chunk = iospan_chunk_open(file, index++);
		if (unlikely(!chunk)) {
			lose(write, stop - start);
			continue;
		}
		iospan_chunk_write(file, chunk, blocks, &write->data, stop - start);
		add_pieces(&chunk->pieces, write, blocks);
	}
}

static void join(struct iospan_writeback_extent *extent, const struct iospan_write *write,
		 u64 bytes)
{
	iospan_data_add(&extent->data, &write->data, bytes);
	extent->held += bytes;
	add_pieces(&extent->pieces, write, 0);
}

/* A call that syncs its own data is the sync that proves it. */
static void note_sync(struct iospan_writeback_extent *extent, const struct iospan_write *write)
{
	extent->synced = write->sync;
	if (write->sync)
		extent->commit = *write->sync;
}

/* The data was written during the call.  The worker knows by which I/O. */
static void add_late(struct iospan_file *file, const struct iospan_write *write, u64 start, u64 end)
{
	struct iospan_writeback_extent *extent =
		iospan_extent_new(file, start, end, write->data.last);

	if (!extent)
		return lose(write, end - start);
	join(extent, write, end - start);
	extent->origin = ORIGIN_LATE;
	note_sync(extent, write);
	iospan_extent_settle(extent, write->data.last);
	iospan_durability_submit(extent);
}

/* The extent that is carrying @offset, if it set out during the call. */
static struct iospan_writeback_extent *flying_at(struct iospan_file *file, u64 offset, u64 since)
{
	struct iospan_writeback_extent *extent;

	hlist_for_each_entry(extent, &file->flying, on_file) {
		if (extent->joining != JOINING_NEVER)
			continue;
		if (extent->line.at[AT_CREATED] < since)
			break;
		if (iospan_extent_overlaps(extent, offset, offset + 1))
			return extent;
	}
	return NULL;
}

static xa_mark_t tag_at(struct iospan_file *file, u64 offset)
{
	struct xarray *pages = &file->mapping->i_pages;

	if (xa_get_mark(pages, offset >> PAGE_SHIFT, PAGECACHE_TAG_DIRTY))
		return PAGECACHE_TAG_DIRTY;
	if (xa_get_mark(pages, offset >> PAGE_SHIFT, PAGECACHE_TAG_WRITEBACK))
		return PAGECACHE_TAG_WRITEBACK;
	/* Writeback sets its tag before it clears the other, so this one is clean. */
	return XA_PRESENT;
}

static noinline void sort_out(struct iospan_file *file, const struct iospan_write *write,
			      u64 start, u64 end)
{
	struct iospan_writeback_extent *extent;
	xa_mark_t tag;
	u64 stop;

	for (; start < end; start = stop) {
		tag = tag_at(file, start);
		stop = round_down(start, PAGE_SIZE) + PAGE_SIZE;
		while (stop < end && tag_at(file, stop) == tag)
			stop += PAGE_SIZE;
		stop = min(stop, end);

		if (tag == XA_PRESENT) {
			add_late(file, write, start, stop);
			continue;
		}
		if (tag == PAGECACHE_TAG_WRITEBACK) {
			extent = flying_at(file, start, write->data.first);
			if (extent) {
				stop = min(stop, extent->end);
				join(extent, write, stop - start);
				continue;
			}
			stop = min(stop, round_down(start, PAGE_SIZE) + PAGE_SIZE);
		}
		mark(file, write, start, stop);
	}
}

/**
 * iospan_dirty_write() - a write to the page cache has returned
 * @file: the file
 * @write: the write
 */
void iospan_dirty_write(struct iospan_file *file, struct iospan_write *write)
{
	u64 start = write->offset, end = start + write->data.bytes;
	unsigned long flags;
	u64 index, stop;

	do {
		index = iospan_chunk_index(file, start);
		stop = min(end, iospan_chunk_start(file, index + 1));

		spin_lock_irqsave(&file->lock, flags);
		if (unlikely(!file->mapping)) {
			lose(write, stop - start);
		} else if (unlikely(write->sync)) {
			stop = end;
			add_late(file, write, start, end);
		} else if (likely(write->watched && write->changes == file->changes)) {
			stop = min(end, iospan_chunk_start(file, index + MARK_STEP));
			mark(file, write, start, stop);
		} else if (!mapping_tagged(file->mapping, PAGECACHE_TAG_DIRTY) &&
			   !mapping_tagged(file->mapping, PAGECACHE_TAG_WRITEBACK)) {
			/* A reflink takes no time over gigabytes, and nor may this. */
			stop = end;
			add_late(file, write, start, end);
		} else {
			sort_out(file, write, start, stop);
		}
		if (unlikely(write->leaves_hole) && !write->sync && file->chunks.rb_node)
			iospan_size_skipped(file, write->offset);
		spin_unlock_irqrestore(&file->lock, flags);
		start = stop;
	} while (unlikely(start < end));
}

/* A call that syncs may go on to write the log itself. */
static __always_inline bool carries_direct_data(const struct iospan_io *io)
{
	return io->op == IOSPAN_IO_WRITE && io->direct;
}

/* The last of a direct write's I/Os to end, if any has. */
static struct iospan_io *last_write(struct iospan_io *const *ios, unsigned int nr_ios,
				    bool *all_seen, bool *stable)
{
	struct iospan_io *io, *last = NULL;

	for (*stable = true; nr_ios--;) {
		io = ios[nr_ios];
		if (!carries_direct_data(io))
			continue;
		*all_seen &= !!io->line.at[AT_DONE];
		*stable &= !io->top_disk->cached || (io->fua && *all_seen);
		if (!last || io->line.at[AT_DONE] > last->line.at[AT_DONE])
			last = io;
	}
	return last && last->line.at[AT_DONE] ? last : NULL;
}

/* Adds a direct write to the file's open extent, if it would wait for just what that does. */
static __always_inline bool join_open(struct iospan_file *file, u64 offset,
				      const struct iospan_data *data, const struct iospan_io *io,
				      u64 safe_after, bool stable)
{
	struct iospan_writeback_extent *open =
		hlist_entry_safe(file->flying.first, typeof(*open), on_file);
	bool in_place = !(data->flags & DATA_MOVES);
	u64 seq;

	if (!open || open->joining != JOINING_OPEN || open->data.sessions != data->sessions ||
	    open->disk != io->top_disk || open->stable != stable ||
	    open->data.flags != data->flags || open->data.bytes > OPEN_MAX ||
	    file->growth != U64_MAX)
		return false;
	seq = iospan_journal_needed(file->volume, file->mapping, in_place, data->last);
	if (!iospan_same_commit(&file->volume->journal, open->seq, seq))
		return false;
	open->seq = max(open->seq, seq);
	iospan_extent_join(open, offset, data, &io->line, safe_after);
	return true;
}

static noinline void add_direct(struct iospan_file *file, const struct iospan_write *write,
				struct iospan_io *io, u64 safe_after, bool stable)
{
	u64 bytes = write->data.bytes, now = write->data.last;
	struct iospan_writeback_extent *extent =
		iospan_extent_new(file, write->offset, write->offset + bytes, now);

	if (!extent)
		return lose(write, bytes);
	if (io) {
		extent->io = iospan_io_get(io);
		extent->disk = io->top_disk;
		extent->line = io->line;
		extent->safe_after = safe_after;
		extent->stable = stable;
		extent->inferred = false;
	}
	extent->trigger = IOSPAN_TRIGGER_DIRECT;
	extent->triggered_by = write->data.process;
	note_sync(extent, write);
	join(extent, write, bytes);
	iospan_size_cleaned(file, extent->end);
	/* What a call that syncs does once its I/O is done, is to sync. */
	iospan_extent_settle(extent, write->sync && io ? io->line.at[AT_DONE] : now);

	if (io && !write->nr_tracked && !write->sync) {
		extent->joining = JOINING_OPEN;
		hlist_add_head(&extent->on_file, &file->flying);
	}
	iospan_durability_submit(extent);
}

/**
 * iospan_dirty_direct() - a direct write has returned
 * @file: the file
 * @write: the write
 * @ios: its I/Os
 * @nr_ios: their number
 * @all_seen: whether it had no others
 *
 * Those that nobody retains share an extent.
 */
void iospan_dirty_direct(struct iospan_file *file, struct iospan_write *write,
			 struct iospan_io *const *ios, unsigned int nr_ios, bool all_seen)
{
	struct iospan_io *io;
	unsigned long flags;
	u64 safe_after;
	bool stable;

	io = last_write(ios, nr_ios, &all_seen, &stable);
	safe_after = io && all_seen ? io->line.at[AT_DONE] : write->data.last;

	spin_lock_irqsave(&file->lock, flags);
	if (!io || write->nr_tracked || write->sync ||
	    !join_open(file, write->offset, &write->data, io, safe_after, stable))
		add_direct(file, write, io, safe_after, stable);
	spin_unlock_irqrestore(&file->lock, flags);
}

/**
 * iospan_dirty_direct_again() - the short way through iospan_dirty_direct()
 * @file: the file
 * @offset: in the file
 * @data: the writes, summed
 * @io: its only I/O
 *
 * Only for a write that nobody retains or syncs.
 *
 * Return: false if it cannot share an extent.
 */
bool iospan_dirty_direct_again(struct iospan_file *file, u64 offset,
			       const struct iospan_data *data, const struct iospan_io *io)
{
	u64 done = io->line.at[AT_DONE];
	unsigned long flags;
	bool joined;

	spin_lock_irqsave(&file->lock, flags);
	joined = done && carries_direct_data(io) &&
		 join_open(file, offset, data, io, done, !io->top_disk->cached || io->fua);
	spin_unlock_irqrestore(&file->lock, flags);
	return joined;
}
