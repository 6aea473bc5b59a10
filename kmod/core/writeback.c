// SPDX-License-Identifier: GPL-2.0
/*
 * The ways out of the page cache: in a bio, which links exactly; at the end of
 * a writeback whose bio was not seen (compression, encryption, the network);
 * behind a sync; or by truncation.
 */
#include <linux/pagemap.h>

#include "clock.h"
#include "durability.h"
#include "waiter.h"
#include "window.h"
#include "writeback.h"

static void take(struct iospan_file *file, u64 start, u64 end, struct iospan_batch *batch)
{
	struct iospan_window *window, *next;
	u64 blocks, found = 0;

	iospan_for_each_window(window, next, file, start, end) {
		blocks = iospan_window_mask(file, window->index, start, end) & window->blocks;
		found += iospan_blocks_bytes(file, blocks);
		iospan_window_take(file, window, blocks, batch);
	}
	/* The rest is of a write that has not returned, or of mmap: anything goes. */
	if (batch && found < end - start)
		batch->data.flags |= DATA_MOVES;
}

static void end_run(struct iospan_carrier *carrier)
{
	struct iospan_file *file = carrier->file;
	struct iospan_io *io = carrier->io;
	struct iospan_batch *batch;

	if (carrier->start == carrier->end)
		return;
	file->changes++;
	io->file = file;
	io->owner = file->writer;
	if (unlikely(file->volume->disk != io->top_disk))
		WRITE_ONCE(file->volume->disk, io->top_disk);
	if (!carrier->clean)
		return;

	batch = iospan_batch_new(file, carrier->start, carrier->end, io->line.at[AT_CREATED]);
	take(file, carrier->start, carrier->end, batch);
	if (unlikely(!batch))
		return;

	io->owner = batch->data.actor ?: file->writer;
	batch->io = iospan_io_get(io);
	batch->inferred = false;
	if (carrier->committing) {
		batch->trigger = IOSPAN_TRIGGER_JOURNAL;
		batch->triggered_by = io->submitter;
		batch->logged = carrier->logged;
		batch->commit.tid = carrier->committing->journal.committing;
	} else if (current->flags & PF_MEMALLOC) {
		batch->trigger = IOSPAN_TRIGGER_RECLAIM;
		batch->triggered_by = io->submitter;
	} else if (!(current->flags & PF_KTHREAD)) {
		batch->trigger = carrier->syncing ? IOSPAN_TRIGGER_SYNC : IOSPAN_TRIGGER_OTHER_CALL;
		batch->triggered_by = io->submitter;
	}
	batch->debtor = io->owner;
	iospan_actor_dirtied(batch->debtor, batch->end - batch->start);
	batch->next_in_io = io->batches;
	io->batches = batch;
	hlist_add_head(&batch->on_file, &file->flying);
}

void iospan_carrier_finish(struct iospan_carrier *carrier)
{
	struct iospan_file *file = carrier->file;

	if (!file)
		return;
	end_run(carrier);
	__acquire(&file->lock);		/* the carrier has held it */
	spin_unlock_irqrestore(&file->lock, carrier->irq_flags);
	iospan_file_put(file);
	carrier->file = NULL;
}

void iospan_carrier_add(struct iospan_carrier *carrier, struct folio *folio, size_t offset,
			size_t bytes)
{
	/* With data=journal, a commit writes a file's own folios to the log. */
	bool logged = !folio_test_writeback(folio), clean;
	u64 start;

	if (logged && !carrier->committing)
		return;
	if (folio->mapping != carrier->mapping) {
		iospan_carrier_finish(carrier);
		carrier->mapping = folio->mapping;
		carrier->file = iospan_file_find(carrier->mapping);
		if (carrier->file) {
			spin_lock_irqsave(&carrier->file->lock, carrier->irq_flags);
			__release(&carrier->file->lock);	/* to the carrier */
		}
		carrier->start = 0;
		carrier->end = 0;
	}
	if (!carrier->file || (logged && carrier->file->volume != carrier->committing))
		return;

	/*
	 * A folio that is dirty again was written to after the filesystem sized
	 * this I/O.  Its writes wait for the next, which is late but never early.
	 */
	clean = logged || !folio_test_dirty(folio);
	start = folio_pos(folio) + offset;
	if (start != carrier->end || clean != carrier->clean || logged != carrier->logged) {
		end_run(carrier);
		carrier->start = start;
		carrier->clean = clean;
		carrier->logged = logged;
	}
	carrier->end = start + bytes;
}

/* Why the file's next I/Os will be submitted, if a kernel thread submits them. */
void iospan_writeback_trigger(struct iospan_file *file, enum iospan_trigger trigger, actor_t by)
{
	WRITE_ONCE(file->trigger, trigger);
	WRITE_ONCE(file->triggered_by, by);
}

static void submit(struct iospan_batch *batch, u64 now)
{
	if (!batch)
		return;
	iospan_batch_settle(batch, now);
	iospan_durability_submit(batch);
}

static __always_inline bool has_dirty(struct iospan_file *file, u64 start, u64 end)
{
	struct iospan_window *window, *next;

	iospan_for_each_window(window, next, file, start, end)
		if (window->blocks & iospan_window_mask(file, window->index, start, end))
			return true;
	return false;
}

/* For data whose I/O was not seen, so that any error on the file may be its own. */
static struct iospan_batch *inferred_batch(struct iospan_file *file, u64 start, u64 end, u64 now)
{
	struct iospan_batch *batch = iospan_batch_new(file, start, end, now);

	if (batch)
		batch->error = -errseq_check(&file->mapping->wb_err, file->errors);
	return batch;
}

void iospan_writeback_ended(struct folio *folio)
{
	struct iospan_file *file = iospan_file_find(folio->mapping);
	struct iospan_batch *batch;
	u64 start, end, now;
	unsigned long flags;

	if (!file)
		return;
	start = folio_pos(folio);
	end = start + folio_size(folio);
	now = iospan_now();

	spin_lock_irqsave(&file->lock, flags);
	file->changes++;
	iospan_batches_end(file, start, end, now);
	if (!folio_test_dirty(folio) && unlikely(has_dirty(file, start, end))) {
		batch = inferred_batch(file, start, end, now);
		take(file, start, end, batch);
		submit(batch, now);
	}
	spin_unlock_irqrestore(&file->lock, flags);
	iospan_file_put(file);
}

/* Moves to @batch what the I/Os in flight hold of the writes that @cover selects. */
static void take_flying(struct iospan_file *file, const struct iospan_cover *cover,
			struct iospan_batch *batch)
{
	struct iospan_batch *flying;

	hlist_for_each_entry(flying, &file->flying, on_file) {
		if (flying->open) {
			/* It is ahead in the worker's queue; later writes must not slip in. */
			flying->sealed = true;
		} else if (batch && iospan_batch_overlaps(flying, cover->start, cover->end)) {
			iospan_pieces_cover(&flying->pieces, cover, &batch->pieces);
		}
	}
}

/* [@start, @end) is being dropped from the cache. */
void iospan_writeback_truncated(struct address_space *mapping, u64 start, u64 end)
{
	struct iospan_file *file = iospan_file_find(mapping);
	struct iospan_cover cover = { start, end, U64_MAX };
	const struct inode *inode = mapping->host;
	struct iospan_window *window, *next;
	u64 first, last, now = iospan_now();
	struct iospan_batch *batch = NULL;
	unsigned long flags;
	bool gone;

	if (!file)
		return;
	/* Otherwise the cache is only being emptied, as when an inode is evicted. */
	gone = !file->volume->raw &&
	       (end != U64_MAX || start >= i_size_read(inode) || !inode->i_nlink);
	first = round_up(start, 1ULL << file->shift);
	last = round_down(end, 1ULL << file->shift);

	spin_lock_irqsave(&file->lock, flags);
	file->changes++;
	if (gone && (file->windows.rb_node || file->flying.first))
		batch = iospan_batch_new(file, start, end, now);
	if (batch) {
		batch->state = IOSPAN_STATE_DISCARDED;
		iospan_for_each_window(window, next, file, start, end)
			iospan_pieces_cover(&window->pieces, &cover, &batch->pieces);
	}
	take_flying(file, &cover, batch);
	if (first < last)
		take(file, first, last, batch);
	submit(batch, now);
	spin_unlock_irqrestore(&file->lock, flags);

	if (gone)
		iospan_durability_truncated(file, start, end);
	iospan_file_put(file);
}

/*
 * A sync of [@start, @end) that @began then has returned.  What it covered is
 * nearly always with the worker by now.  Anything still here was written unseen
 * or dirtied again at once, or, if the sync failed, has been dropped.
 */
void iospan_writeback_synced(struct iospan_file *file, u64 start, u64 end, u64 began, int error,
			     u64 now)
{
	struct iospan_cover cover = { start, end, began };
	struct iospan_window *window, *next;
	struct iospan_batch *batch = NULL;
	unsigned long flags;

	spin_lock_irqsave(&file->lock, flags);
	if (!file->mapping || (error && mapping_tagged(file->mapping, PAGECACHE_TAG_DIRTY)))
		goto out;
	/* These were too far out of order to be found as their folios ended. */
	if (unlikely(file->ending) && !mapping_tagged(file->mapping, PAGECACHE_TAG_WRITEBACK))
		iospan_batches_end(file, 0, U64_MAX, now);
	if (has_dirty(file, start, end) || file->flying.first)
		batch = inferred_batch(file, start, end, now);
	take_flying(file, &cover, error ? NULL : batch);
	if (!batch)
		goto out;

	iospan_for_each_window(window, next, file, start, end) {
		iospan_pieces_cover(&window->pieces, &cover, &batch->pieces);
		if (window->data.bytes && window->data.last <= began && !start && end == U64_MAX)
			iospan_window_take(file, window, U64_MAX, batch);
	}
	if (!batch->pieces && !batch->data.bytes) {
		iospan_batch_put(batch);
		goto out;
	}
	if (!batch->data.bytes)
		batch->data.first = began;
	batch->error = -error ?: batch->error;
	batch->synced = !batch->error;
	batch->commit.start = began;
	submit(batch, now);
out:
	spin_unlock_irqrestore(&file->lock, flags);
	if (!error)
		iospan_durability_synced(file->volume, file, &cover, now);
	else if (READ_ONCE(file->volume->broken))
		iospan_durability_refused(file, &cover, -error);
}
