// SPDX-License-Identifier: GPL-2.0
/*
 * The ways out of the page cache: in a bio, which links exactly; at the end of
 * a writeback whose bio was not seen (compression, encryption, the network);
 * behind a sync; or by truncation.
 */
#include <linux/pagemap.h>

#include "clock.h"
#include "durability.h"
#include "size.h"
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
	iospan_size_cleaned(file, batch && batch->outcome == EVIDENCE_WRITTEN ? end : 0);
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
		batch->origin = carrier->logged ? ORIGIN_LOG : ORIGIN_WRITEBACK;
		batch->ticket = carrier->committing->journal.committing;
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
		batch = iospan_batch_new(file, start, end, now);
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
		if (flying->joining != JOINING_NEVER) {
			/* It is ahead in the worker's queue; later writes must not slip in. */
			WRITE_ONCE(flying->joining, JOINING_ENDED);
		} else if (batch && iospan_batch_overlaps(flying, cover->start, cover->end)) {
			iospan_pieces_cover(&flying->pieces, cover, &batch->pieces);
		}
	}
}

/* Takes the whole blocks within [@start, @end). */
static void take_within(struct iospan_file *file, u64 start, u64 end, struct iospan_batch *batch)
{
	start = round_up(start, 1ULL << file->shift);
	end = round_down(end, 1ULL << file->shift);
	if (start < end)
		take(file, start, end, batch);
}

/* The file's contents in [@start, @end) are being done away with. */
void iospan_writeback_removed(struct iospan_file *file, u64 start, u64 end)
{
	struct iospan_cover cover = { start, end, U64_MAX };
	struct iospan_window *window, *next;
	struct iospan_batch *batch = NULL;
	u64 now = iospan_now();
	unsigned long flags;

	spin_lock_irqsave(&file->lock, flags);
	file->changes++;
	if (!start && end == U64_MAX)
		file->suspect = false;
	if (file->windows.rb_node || file->flying.first)
		batch = iospan_batch_new(file, start, end, now);
	if (batch) {
		batch->outcome = EVIDENCE_REMOVED;
		iospan_for_each_window(window, next, file, start, end)
			iospan_pieces_cover(&window->pieces, &cover, &batch->pieces);
	}
	take_flying(file, &cover, batch);
	take_within(file, start, end, batch);
	submit(batch, now);
	spin_unlock_irqrestore(&file->lock, flags);
	iospan_durability_truncated(file, start, end);
}

/* [@start, @end) only leaves the cache.  What is dirty there still is lost to us. */
void iospan_writeback_dropped(struct iospan_file *file, u64 start, u64 end)
{
	unsigned long flags;

	spin_lock_irqsave(&file->lock, flags);
	file->changes++;
	take_flying(file, &(struct iospan_cover){}, NULL);
	take_within(file, start, end, NULL);
	spin_unlock_irqrestore(&file->lock, flags);
}

/* The filesystem has recorded some of the file's I/O, or has given it up. */
void iospan_writeback_recorded(const struct address_space *mapping)
{
	struct iospan_file *file = iospan_file_find(mapping);
	unsigned long flags;

	if (!file)
		return;
	spin_lock_irqsave(&file->lock, flags);
	iospan_batches_check(file, 0, iospan_now());
	spin_unlock_irqrestore(&file->lock, flags);
	iospan_file_put(file);
}

/*
 * What a sync covered is nearly always with the worker by the time it returns.
 * Anything still here was written unseen or dirtied again at once, or, if the
 * sync failed, has been dropped.
 */
static void take_synced(struct iospan_file *file, const struct iospan_cover *cover,
			const struct iospan_commit *sync, int error)
{
	struct iospan_window *window, *next;
	struct iospan_batch *batch = NULL;

	/* These were too far out of order to be found as their folios ended. */
	if (unlikely(file->ending) && !mapping_tagged(file->mapping, PAGECACHE_TAG_WRITEBACK))
		iospan_batches_end(file, 0, U64_MAX, sync->end);
	if (has_dirty(file, cover->start, cover->end) || file->flying.first)
		batch = iospan_batch_new(file, cover->start, cover->end, sync->end);
	take_flying(file, cover, error ? NULL : batch);
	if (!batch)
		return;

	iospan_for_each_window(window, next, file, cover->start, cover->end) {
		iospan_pieces_cover(&window->pieces, cover, &batch->pieces);
		if (window->data.bytes && window->data.last <= cover->before && !cover->start &&
		    cover->end == U64_MAX)
			iospan_window_take(file, window, U64_MAX, batch);
	}
	if (!batch->pieces && !batch->data.bytes)
		return iospan_batch_put(batch);

	/* The writes of its pieces began at any time before the sync. */
	if (!batch->data.bytes)
		batch->data.first = file->failed ? 0 : sync->start;
	batch->error = error;
	batch->synced = !error;
	batch->commit = *sync;
	submit(batch, sync->end);
}

/* @sync, of [@start, @end), has returned.  @error is a positive errno. */
void iospan_writeback_synced(struct iospan_file *file, u64 start, u64 end,
			     const struct iospan_commit *sync, int error)
{
	struct iospan_cover cover = { start, end, sync->start };
	unsigned long flags;

	if (error && READ_ONCE(file->volume->broken))
		iospan_durability_refused(file, &cover, error);
	spin_lock_irqsave(&file->lock, flags);
	if (file->mapping && !(error && mapping_tagged(file->mapping, PAGECACHE_TAG_DIRTY)))
		take_synced(file, &cover, sync, error);
	iospan_batches_check(file, error, sync->end);
	spin_unlock_irqrestore(&file->lock, flags);
	if (!error)
		iospan_durability_synced(file->volume, file, &cover, sync);
}
