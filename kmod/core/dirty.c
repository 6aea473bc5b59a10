// SPDX-License-Identifier: GPL-2.0
/*
 * Where a write's data is when the call returns.
 *
 * Nearly always it is dirty, and marking a window is all there is to do.  But
 * writeback can overtake a slow call.  If any data left the file's cache in the
 * meantime, the page cache's own tags say which blocks are still dirty, which
 * are on their way, and which have been written already.
 */
#include <linux/pagemap.h>

#include "clock.h"
#include "dirty.h"
#include "durability.h"
#include "size.h"
#include "totals.h"
#include "waiter.h"

#define ADOPT_MAX	16384		/* folios */
#define WALK_STEP	256		/* windows to read, with interrupts off */
#define MARK_STEP	16		/* and to mark */
#define OPEN_MAX	BIT_ULL(34)	/* bytes in an open batch, so that its sums fit */

bool iospan_tracking __read_mostly;

static noinline void lose(const struct iospan_write *write, u64 bytes)
{
	unsigned int i;

	iospan_totals_lose(write->data.sessions, bytes);
	for (i = 0; i < write->nr_waiters; i++)
		WRITE_ONCE(write->waiters[i]->lost, true);
}

static __always_inline void add_pieces(struct iospan_piece **list,
				       const struct iospan_write *write, u64 blocks)
{
	unsigned int i;

	for (i = 0; unlikely(i < write->nr_waiters); i++)
		iospan_piece_add(list, write->waiters[i], blocks);
}

/* [@start, @end) is dirty. */
static void mark(struct iospan_file *file, const struct iospan_write *write, u64 start, u64 end)
{
	u64 index = iospan_window_index(file, start), size = iospan_window_start(file, 1);
	u64 blocks = U64_MAX << (start >> file->shift) % 64, stop;
	struct iospan_window *window;

	for (; start < end; start = stop, blocks = U64_MAX) {
		stop = round_down(start, size) + size;
		if (stop > end) {
			stop = end;
			blocks &= U64_MAX >> (63 - ((end - 1) >> file->shift) % 64);
		}
		window = iospan_window_open(file, index++);
		if (unlikely(!window)) {
			lose(write, stop - start);
			continue;
		}
		iospan_window_write(file, window, blocks, &write->data, stop - start);
		add_pieces(&window->pieces, write, blocks);
	}
}

static void join(struct iospan_batch *batch, const struct iospan_write *write, u64 bytes)
{
	iospan_data_add(&batch->data, &write->data, bytes);
	batch->held += bytes;
	add_pieces(&batch->pieces, write, 0);
}

/* A call that syncs its own data is the sync that proves it. */
static void note_sync(struct iospan_batch *batch, const struct iospan_write *write)
{
	batch->synced = write->sync;
	if (write->sync)
		batch->commit = *write->sync;
}

/* The data was written during the call.  The worker knows by which I/O. */
static void add_late(struct iospan_file *file, const struct iospan_write *write, u64 start, u64 end)
{
	struct iospan_batch *batch = iospan_batch_new(file, start, end, write->data.last);

	if (!batch)
		return lose(write, end - start);
	join(batch, write, end - start);
	batch->origin = ORIGIN_LATE;
	note_sync(batch, write);
	iospan_batch_settle(batch, write->data.last);
	iospan_durability_submit(batch);
}

/* The batch that is carrying @offset, if it set out during the call. */
static struct iospan_batch *flying_at(struct iospan_file *file, u64 offset, u64 since)
{
	struct iospan_batch *batch;

	hlist_for_each_entry(batch, &file->flying, on_file) {
		if (batch->joining != JOINING_NEVER)
			continue;
		if (batch->line.at[AT_CREATED] < since)
			break;
		if (iospan_batch_overlaps(batch, offset, offset + 1))
			return batch;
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
	struct iospan_batch *batch;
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
			batch = flying_at(file, start, write->data.first);
			if (batch) {
				stop = min(stop, batch->end);
				join(batch, write, stop - start);
				continue;
			}
			stop = min(stop, round_down(start, PAGE_SIZE) + PAGE_SIZE);
		}
		mark(file, write, start, stop);
	}
}

/* Any context but the scheduler's, as for all here. */
void iospan_dirty_write(struct iospan_file *file, struct iospan_write *write)
{
	u64 start = write->offset, end = start + write->data.bytes;
	unsigned long flags;
	u64 index, stop;

	do {
		index = iospan_window_index(file, start);
		stop = min(end, iospan_window_start(file, index + 1));

		spin_lock_irqsave(&file->lock, flags);
		if (unlikely(!file->mapping)) {
			lose(write, stop - start);
		} else if (unlikely(write->sync)) {
			stop = end;
			add_late(file, write, start, end);
		} else if (likely(write->watched && write->changes == file->changes)) {
			stop = min(end, iospan_window_start(file, index + MARK_STEP));
			mark(file, write, start, stop);
		} else if (!mapping_tagged(file->mapping, PAGECACHE_TAG_DIRTY) &&
			   !mapping_tagged(file->mapping, PAGECACHE_TAG_WRITEBACK)) {
			/* A reflink takes no time over gigabytes, and nor may this. */
			stop = end;
			add_late(file, write, start, end);
		} else {
			sort_out(file, write, start, stop);
		}
		if (unlikely(write->leaves_hole) && !write->sync && file->windows.rb_node)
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

/* Adds a direct write to the file's open batch, if it would wait for just what that does. */
static __always_inline bool join_open(struct iospan_file *file, u64 offset,
				      const struct iospan_data *data, const struct iospan_io *io,
				      u64 safe_after, bool stable)
{
	struct iospan_batch *open = hlist_entry_safe(file->flying.first, typeof(*open), on_file);
	bool in_place = !(data->flags & DATA_MOVES);
	u64 ticket;

	if (!open || open->joining != JOINING_OPEN || open->data.sessions != data->sessions ||
	    open->disk != io->top_disk || open->stable != stable ||
	    open->data.flags != data->flags || open->data.bytes > OPEN_MAX || file->growth != U64_MAX)
		return false;
	ticket = iospan_journal_ticket(file->volume, file->mapping, in_place, data->last);
	if (!iospan_tickets_alike(&file->volume->journal, open->ticket, ticket))
		return false;
	open->ticket = max(open->ticket, ticket);
	iospan_batch_join(open, offset, data, &io->line, safe_after);
	return true;
}

static noinline void add_direct(struct iospan_file *file, const struct iospan_write *write,
				struct iospan_io *io, u64 safe_after, bool stable)
{
	u64 bytes = write->data.bytes, now = write->data.last;
	struct iospan_batch *batch =
		iospan_batch_new(file, write->offset, write->offset + bytes, now);

	if (!batch)
		return lose(write, bytes);
	if (io) {
		batch->io = iospan_io_get(io);
		batch->disk = io->top_disk;
		batch->line = io->line;
		batch->safe_after = safe_after;
		batch->stable = stable;
		batch->inferred = false;
	}
	batch->trigger = IOSPAN_TRIGGER_DIRECT;
	batch->triggered_by = write->data.actor;
	note_sync(batch, write);
	join(batch, write, bytes);
	iospan_size_cleaned(file, batch->end);
	/* What a call that syncs does once its I/O is done, is to sync. */
	iospan_batch_settle(batch, write->sync && io ? io->line.at[AT_DONE] : now);

	if (io && !write->nr_waiters && !write->sync) {
		batch->joining = JOINING_OPEN;
		hlist_add_head(&batch->on_file, &file->flying);
	}
	iospan_durability_submit(batch);
}

/* A write that passed the cache by.  Those that nobody retains share a batch. */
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
	if (!io || write->nr_waiters || write->sync ||
	    !join_open(file, write->offset, &write->data, io, safe_after, stable))
		add_direct(file, write, io, safe_after, stable);
	spin_unlock_irqrestore(&file->lock, flags);
}

/* The same for a write in one I/O that nobody retains or syncs.  False if it cannot share. */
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

static bool adopt(struct iospan_file *file, u64 index, u64 start, u64 end, actor_t actor)
{
	struct iospan_window *window;
	unsigned long flags;

	spin_lock_irqsave(&file->lock, flags);
	window = iospan_window_open(file, index);
	if (window) {
		window->data.flags |= DATA_MOVES;
		iospan_window_mark(file, window, iospan_window_mask(file, index, start, end),
				   actor);
		iospan_size_skipped(file, start);
	}
	spin_unlock_irqrestore(&file->lock, flags);
	return window;
}

/*
 * Takes what was dirty before the file was first seen to be its present
 * writer's.  It counts for who is filling memory, and as nobody's data.
 */
void iospan_dirty_adopt(struct iospan_file *file)
{
	struct xarray *pages = &file->mapping->i_pages;
	unsigned int budget = ADOPT_MAX;
	struct folio *folio;
	u64 start, end, index;
	actor_t actor;

	XA_STATE(xas, pages, 0);

	if (!READ_ONCE(iospan_tracking) || file->volume->raw ||
	    !xa_marked(pages, PAGECACHE_TAG_DIRTY))
		return;

	actor = iospan_actor_user(current);
	rcu_read_lock();
	xas_for_each_marked(&xas, folio, ULONG_MAX, PAGECACHE_TAG_DIRTY) {
		if (xas_retry(&xas, folio) || xa_is_value(folio))
			continue;
		/* With no reference the size is a guess; writeback ends any excess. */
		start = (u64)xas.xa_index << PAGE_SHIFT;
		end = start + (PAGE_SIZE << min_t(int, xa_get_order(pages, xas.xa_index), 10));
		for (; start < end; start = iospan_window_start(file, index + 1)) {
			index = iospan_window_index(file, start);
			if (!budget-- || !adopt(file, index, start, end, actor))
				goto out;
		}
	}
out:
	rcu_read_unlock();
}

/* The inode is going, or nothing will watch it any more: what is dirty is lost to us. */
void iospan_dirty_abandon(struct iospan_file *file, bool destroyed)
{
	struct iospan_window *window, *next;
	unsigned long flags;

	spin_lock_irqsave(&file->lock, flags);
	iospan_batches_end(file, 0, U64_MAX, iospan_now());
	iospan_for_each_window(window, next, file, 0, U64_MAX)
		iospan_window_take(file, window, U64_MAX, NULL);
	if (destroyed)
		WRITE_ONCE(file->mapping, NULL);
	spin_unlock_irqrestore(&file->lock, flags);
}

/* Lets interrupts in now and then, since a file may have a great many windows. */
static struct iospan_window *next_window(struct iospan_file *file, struct iospan_window *window,
					 unsigned int *seen)
{
	u64 index = window->index;

	if (++*seen % WALK_STEP)
		return iospan_window_next(window);
	spin_unlock_irq(&file->lock);
	cond_resched();
	spin_lock_irq(&file->lock);
	return iospan_window_from(file, index + 1);
}

#define walk_windows(window, file, seen)                   \
	for (window = iospan_window_from(file, 0); window; \
	     window = next_window(file, window, &(seen)))

/* Those sessions have ended, and others will take their numbers. */
void iospan_dirty_disown(struct iospan_file *file, u16 sessions)
{
	struct iospan_window *window;
	struct iospan_batch *batch;
	unsigned int seen = 0;

	spin_lock_irq(&file->lock);
	walk_windows(window, file, seen)
		window->data.sessions &= ~sessions;
	hlist_for_each_entry(batch, &file->flying, on_file)
		batch->data.sessions &= ~sessions;
	spin_unlock_irq(&file->lock);
}

/* Shows @visit, with interrupts off, all of the file's data that is not written yet. */
void iospan_dirty_survey(struct iospan_file *file,
			 void (*visit)(const struct iospan_data *data, u64 held, void *arg),
			 void *arg)
{
	struct iospan_window *window;
	struct iospan_batch *batch;
	unsigned int seen = 0;

	spin_lock_irq(&file->lock);
	walk_windows(window, file, seen)
		visit(&window->data,
		      min(window->data.bytes, iospan_blocks_bytes(file, window->blocks)), arg);
	hlist_for_each_entry(batch, &file->flying, on_file)
		visit(&batch->data, batch->held, arg);
	spin_unlock_irq(&file->lock);
}
