// SPDX-License-Identifier: GPL-2.0
/*
 * An extent from the page cache to the worker: it flies with its I/O, is ending
 * while the filesystem records the result, and has settled once its last folio
 * is out of writeback.  Only then is it known which commit it needs.
 */
#include "internal.h"
#include "size.h"

#define SEARCH_MAX	1024	/* ending extents to pass over in search of a folio's */

/*
 * Under the file's lock: looks for a new error on the file, and returns it.  The
 * caller may have seen an @error for itself.
 *
 * A filesystem may drop a long run of blocks for one bad block, and a second sync then
 * succeeds.  So an error puts all of the file's data that is not yet reachable in
 * doubt: what has settled by an event, and the rest as it settles.
 */
int iospan_extents_check(struct iospan_file *file, int error, u64 now)
{
	errseq_t errors = file->mapping ? errseq_peek(&file->mapping->wb_err) : file->errors;

	if (likely(errors == file->errors && !error))
		return 0;
	file->errors = errors;
	file->failed = true;
	iospan_file_suspect(file);
	WRITE_ONCE(file->volume->failed_at, now);
	if (!file->volume->raw)
		iospan_durability_doubted(file, now);
	return error ?: errors & MAX_ERRNO;
}

static noinline void weigh_errors(struct iospan_writeback_extent *extent, int error)
{
	struct iospan_file *file = extent->file;
	bool doubted = file->failed && extent->data.first <= READ_ONCE(file->volume->failed_at);

	if (extent->outcome != EVIDENCE_WRITTEN)
		return;
	if (extent->inferred) {
		extent->error = extent->error ?: error;
		/* The same error again leaves no trace until the first has been reported. */
		doubted |= file->mapping && errseq_unreported(&file->mapping->wb_err);
	} else if (file->volume->raw) {
		return;
	}
	extent->behind_gap = file->suspect && file->sizing == SIZED_WITHOUT_GAPS;
	if (file->suspect && file->volume->filesystem->errors_linger &&
	    extent->trigger != IOSPAN_TRIGGER_DIRECT)
		doubted |= round_down(extent->start, PAGE_SIZE) <
			   READ_ONCE(file->volume->suspect_size);
	if (doubted)
		extent->outcome = EVIDENCE_FILE_ERROR;
}

/* Under the file's lock: nothing more will be done for the extent but commits and flushes. */
void iospan_extent_settle(struct iospan_writeback_extent *extent, u64 now)
{
	bool in_place = !(extent->data.flags & DATA_MOVES) && !extent->inferred;
	struct iospan_file *file = extent->file;
	int error = iospan_extents_check(file, 0, now);

	if (unlikely(file->failed || file->suspect))
		weigh_errors(extent, error);
	extent->settled = now;
	extent->born = extent->data.first + elapsed(extent->data.first, extent->data.latest) / 2;
	extent->size_reach = iospan_size_reach(file);
	if (extent->origin != ORIGIN_LOG)
		extent->seq = iospan_journal_needed(file->volume, file->mapping, in_place, now);
}

static __always_inline void land(struct iospan_writeback_extent *extent, u64 now)
{
	iospan_process_dirtied(extent->debtor, -(s64)(extent->end - extent->start));
	hlist_del_init(&extent->on_file);
	iospan_extent_settle(extent, now);
	iospan_durability_submit(extent);
}

/* Interrupts are off. */
static void complete_extents(struct iospan_io *io)
{
	u64 done = io->line.at[AT_DONE];
	struct iospan_writeback_extent *extent, *next;
	struct iospan_file *file;

	for (extent = io->extents; extent; extent = next) {
		next = extent->next_in_io;
		file = iospan_file_get(extent->file);
		spin_lock(&file->lock);
		extent->line = io->line;
		extent->safe_after = done;
		extent->error = io->error;
		extent->stable = io->fua || !io->top_disk->cached;
		if (unlikely(!done))
			extent->outcome = EVIDENCE_LOST;
		else if (unlikely(io->error))
			iospan_extents_check(file, io->error, done);

		if (!done || extent->origin == ORIGIN_LOG || !file->mapping) {
			land(extent, done);
		} else {
			extent->next_ending = file->ending ? file->ending->next_ending : extent;
			if (file->ending)
				file->ending->next_ending = extent;
			file->ending = extent;
		}
		spin_unlock(&file->lock);
		iospan_file_put(file);
	}
	io->extents = NULL;
}

/*
 * Under the file's lock: writeback of [@start, @end) is over.  Folios end in
 * much the order that their I/Os did, so the search is short.
 */
void iospan_extents_end(struct iospan_file *file, u64 start, u64 end, u64 now)
{
	struct iospan_writeback_extent *previous = file->ending, *extent;
	unsigned int budget = end == U64_MAX ? UINT_MAX : SEARCH_MAX;
	bool last = !previous, whole;

	while (!last && budget) {
		extent = previous->next_ending;
		last = extent == file->ending;
		whole = extent->start <= start && end <= extent->end;
		if (start < extent->end && extent->end <= end) {
			previous->next_ending = extent->next_ending;
			if (last)
				file->ending = extent == previous ? NULL : previous;
			land(extent, now);
		} else {
			previous = extent;
			budget--;
		}
		/* A mirror's second copy comes right behind the first. */
		if (whole)
			budget = min(budget, 2U);
	}
}

static void apply_flush(struct iospan_event *event)
{
	struct iospan_io *io = container_of(event, struct iospan_io, event);

	iospan_durability_flushed(io->top_disk, io->line.at[AT_CREATED], io->line.at[AT_DONE],
				  io->error);
	iospan_io_put(io);
}

/**
 * iospan_durability_io_ended() - move on what an I/O carried or flushed
 * @io: from block/, whose reference this takes
 */
void iospan_durability_io_ended(struct iospan_io *io)
{
	unsigned long flags;

	local_irq_save(flags);
	complete_extents(io);
	if (io->preflush && io->line.at[AT_DONE])
		iospan_post(&io->event, apply_flush);
	else
		iospan_io_put(io);
	local_irq_restore(flags);
}
