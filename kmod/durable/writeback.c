// SPDX-License-Identifier: GPL-2.0
/*
 * The ways out of the page cache: in a bio, which links exactly; at the end of
 * a writeback whose bio was not seen (compression, encryption, the network);
 * behind a sync; or by truncation.
 */
#include <linux/pagemap.h>

#include "internal.h"
#include "size.h"

/* Gathers a bio's folios into runs.  It holds a file's lock from one call to the next. */
struct bio_walk {
	struct iospan_io *io;
	struct iospan_volume *committing;	/* if a commit submitted it */
	bool syncing;				/* if a sync did */
	const struct address_space *mapping;
	struct iospan_file *file;
	u64 start;
	u64 end;
	bool logged;
	bool clean;
	unsigned long irq_flags;
};

/* Returns whether any of it was known to be dirty. */
static bool take(struct iospan_file *file, u64 start, u64 end,
		 struct iospan_writeback_extent *extent)
{
	struct iospan_dirty_chunk *chunk, *next;
	u64 blocks, found = 0;

	iospan_for_each_chunk(chunk, next, file, start, end) {
		blocks = iospan_chunk_mask(file, chunk->index, start, end) & chunk->blocks;
		found += iospan_blocks_bytes(file, blocks);
		iospan_chunk_take(file, chunk, blocks, extent);
	}
	/* The rest is of a write that has not returned, or of mmap: anything goes. */
	if (extent && found < end - start)
		extent->data.flags |= DATA_MOVES;
	iospan_size_cleaned(file, extent && extent->outcome == EVIDENCE_WRITTEN ? end : 0);
	return found;
}

/* Writeback is the work of whoever dirtied the data.  A call of theirs may have asked for it. */
static void own(struct iospan_io *io, const struct iospan_file *file, process_t writer)
{
	if (io->owner.process != writer || !io->owner.doing)
		io->owner = (struct iospan_activity){ .process = writer, .doing = DOING_WRITEBACK };
	io->owner.mapping = file->mapping;
}

/*
 * Of data that is not known to be dirty.  A write that syncs itself has not reported its
 * own yet, and where nobody was seen to write, whoever syncs the file probably did.
 */
static process_t likely_writer(const struct iospan_io *io, const struct iospan_file *file)
{
	if (io->owner.mapping == file->mapping &&
	    (io->owner.doing == DOING_OP(IOSPAN_OP_WRITE) || !file->writer))
		return io->owner.process;
	return file->writer;
}

static void end_run(struct bio_walk *walk)
{
	struct iospan_file *file = walk->file;
	struct iospan_io *io = walk->io;
	struct iospan_writeback_extent *extent;
	process_t writer;

	if (walk->start == walk->end)
		return;
	writer = likely_writer(io, file);
	file->changes++;
	io->file = file;
	own(io, file, writer);
	if (!READ_ONCE(file->volume->disk))
		iospan_volume_saw_disk(file->volume, io->top_disk);
	if (!walk->clean)
		return;

	extent = iospan_extent_new(file, walk->start, walk->end, io->line.at[AT_CREATED]);
	/* A driver may send the same pages on to another disk, and by then they are not dirty. */
	if (take(file, walk->start, walk->end, extent))
		iospan_volume_saw_disk(file->volume, io->top_disk);
	if (unlikely(!extent))
		return;

	own(io, file, extent->data.process ?: writer);
	extent->io = iospan_io_get(io);
	extent->inferred = false;
	if (walk->committing) {
		extent->trigger = IOSPAN_TRIGGER_JOURNAL;
		extent->triggered_by = io->submitter;
		extent->origin = walk->logged ? ORIGIN_LOG : ORIGIN_WRITEBACK;
		extent->seq = walk->committing->journal.committing;
	} else if (current->flags & PF_MEMALLOC) {
		extent->trigger = IOSPAN_TRIGGER_RECLAIM;
		extent->triggered_by = io->submitter;
	} else if (!(current->flags & PF_KTHREAD)) {
		extent->trigger = walk->syncing ? IOSPAN_TRIGGER_SYNC : IOSPAN_TRIGGER_OTHER_CALL;
		extent->triggered_by = io->submitter;
	}
	extent->debtor = io->owner.process;
	iospan_process_dirtied(extent->debtor, extent->end - extent->start);
	extent->next_in_io = io->extents;
	io->extents = extent;
	hlist_add_head(&extent->on_file, &file->flying);
}

static void leave_file(struct bio_walk *walk)
{
	struct iospan_file *file = walk->file;

	if (!file)
		return;
	end_run(walk);
	__acquire(&file->lock);		/* the walk has held it */
	spin_unlock_irqrestore(&file->lock, walk->irq_flags);
	iospan_file_put(file);
	walk->file = NULL;
}

static void add_folio(struct bio_walk *walk, struct folio *folio, size_t offset,
		      size_t bytes)
{
	/* With data=journal, a commit writes a file's own folios to the log. */
	bool logged = !folio_test_writeback(folio), clean;
	u64 start;

	if (logged && !walk->committing)
		return;
	if (folio->mapping != walk->mapping) {
		leave_file(walk);
		walk->mapping = folio->mapping;
		walk->file = iospan_file_find(walk->mapping);
		if (walk->file) {
			spin_lock_irqsave(&walk->file->lock, walk->irq_flags);
			__release(&walk->file->lock);	/* to the walk */
		}
		walk->start = 0;
		walk->end = 0;
	}
	if (!walk->file || (logged && walk->file->volume != walk->committing))
		return;

	/*
	 * A folio that is dirty again was written to after the filesystem sized
	 * this I/O.  Its writes wait for the next, which is late but never early.
	 */
	clean = logged || !folio_test_dirty(folio);
	start = folio_pos(folio) + offset;
	if (start != walk->end || clean != walk->clean || logged != walk->logged) {
		end_run(walk);
		walk->start = start;
		walk->clean = clean;
		walk->logged = logged;
	}
	walk->end = start + bytes;
}

/* A bvec may span folios, and a folio bvecs. */
static void add_bvec(struct bio_walk *walk, struct bio_vec bvec)
{
	struct folio *folio;
	size_t offset, bytes;
	unsigned long pfn;

	for (; bvec.bv_len; bvec.bv_len -= bytes, bvec.bv_offset += bytes) {
		pfn = page_to_pfn(bvec.bv_page) + (bvec.bv_offset >> PAGE_SHIFT);
		folio = page_folio(pfn_to_page(pfn));
		offset = ((pfn - folio_pfn(folio)) << PAGE_SHIFT) + offset_in_page(bvec.bv_offset);
		bytes = folio_size(folio);
		/* A folio that is not under writeback can be split as we look. */
		if (unlikely(offset >= bytes))
			break;
		bytes = min_t(size_t, bvec.bv_len, bytes - offset);
		add_folio(walk, folio, offset, bytes);
	}
}

/**
 * iospan_writeback_submitted() - link an I/O to the dirty data in its bio
 * @io: the I/O
 * @bio: the bio
 * @committing: the volume whose commit submitted it, or NULL
 * @syncing: whether a sync did
 */
void iospan_writeback_submitted(struct iospan_io *io, struct bio *bio,
				struct iospan_volume *committing, bool syncing)
{
	struct bio_walk walk = { .io = io, .committing = committing, .syncing = syncing };
	struct bvec_iter iter;
	struct bio_vec bvec;

	bio_for_each_bvec(bvec, bio, iter)
		add_bvec(&walk, bvec);
	leave_file(&walk);
}

/**
 * iospan_writeback_trigger() - say why a file's next I/Os will be submitted, if a kernel
 *	thread does that
 * @file: the file
 * @trigger: the reason
 * @by: who gave it, or 0
 */
void iospan_writeback_trigger(struct iospan_file *file, enum iospan_trigger trigger, process_t by)
{
	WRITE_ONCE(file->trigger, trigger);
	WRITE_ONCE(file->triggered_by, by);
}

static void submit(struct iospan_writeback_extent *extent, u64 now)
{
	if (!extent)
		return;
	iospan_extent_settle(extent, now);
	iospan_durability_submit(extent);
}

static __always_inline bool has_dirty(struct iospan_file *file, u64 start, u64 end)
{
	struct iospan_dirty_chunk *chunk, *next;

	iospan_for_each_chunk(chunk, next, file, start, end)
		if (chunk->blocks & iospan_chunk_mask(file, chunk->index, start, end))
			return true;
	return false;
}

/**
 * iospan_writeback_ended() - a folio's writeback ends
 * @folio: the folio, still under writeback
 */
void iospan_writeback_ended(struct folio *folio)
{
	struct iospan_file *file = iospan_file_find(folio->mapping);
	struct iospan_writeback_extent *extent;
	u64 start, end, now;
	unsigned long flags;

	if (!file)
		return;
	start = folio_pos(folio);
	end = start + folio_size(folio);
	now = iospan_now();

	spin_lock_irqsave(&file->lock, flags);
	file->changes++;
	iospan_extents_end(file, start, end, now);
	if (!folio_test_dirty(folio) && unlikely(has_dirty(file, start, end))) {
		extent = iospan_extent_new(file, start, end, now);
		take(file, start, end, extent);
		submit(extent, now);
	}
	spin_unlock_irqrestore(&file->lock, flags);
	iospan_file_put(file);
}

/* Moves to @extent what the I/Os in flight hold of the writes that @cover selects. */
static void take_flying(struct iospan_file *file, const struct iospan_cover *cover,
			struct iospan_writeback_extent *extent)
{
	struct iospan_writeback_extent *flying;

	hlist_for_each_entry(flying, &file->flying, on_file) {
		if (flying->joining != JOINING_NEVER) {
			/* It is ahead in the worker's queue; later writes must not slip in. */
			WRITE_ONCE(flying->joining, JOINING_ENDED);
		} else if (extent && iospan_extent_overlaps(flying, cover->start, cover->end)) {
			iospan_pieces_cover(&flying->pieces, cover, &extent->pieces);
		}
	}
}

/* Takes the whole blocks within [@start, @end). */
static void take_within(struct iospan_file *file, u64 start, u64 end,
			struct iospan_writeback_extent *extent)
{
	start = round_up(start, 1ULL << file->shift);
	end = round_down(end, 1ULL << file->shift);
	if (start < end)
		take(file, start, end, extent);
}

/* The file's contents in [@start, @end) are being done away with. */
void iospan_writeback_removed(struct iospan_file *file, u64 start, u64 end)
{
	struct iospan_cover cover = { start, end, U64_MAX };
	struct iospan_dirty_chunk *chunk, *next;
	struct iospan_writeback_extent *extent = NULL;
	u64 now = iospan_now();
	unsigned long flags;

	spin_lock_irqsave(&file->lock, flags);
	file->changes++;
	if (!start && end == U64_MAX)
		file->suspect = false;
	if (file->chunks.rb_node || file->flying.first)
		extent = iospan_extent_new(file, start, end, now);
	if (extent) {
		extent->outcome = EVIDENCE_REMOVED;
		iospan_for_each_chunk(chunk, next, file, start, end)
			iospan_pieces_cover(&chunk->pieces, &cover, &extent->pieces);
	}
	take_flying(file, &cover, extent);
	take_within(file, start, end, extent);
	submit(extent, now);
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

/**
 * iospan_writeback_recorded() - the filesystem has recorded some of a file's I/O, or has given
 *	it up
 * @mapping: the file's page cache, only compared
 */
void iospan_writeback_recorded(const struct address_space *mapping)
{
	struct iospan_file *file = iospan_file_find(mapping);
	unsigned long flags;

	if (!file)
		return;
	spin_lock_irqsave(&file->lock, flags);
	iospan_extents_check(file, 0, iospan_now());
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
	struct iospan_dirty_chunk *chunk, *next;
	struct iospan_writeback_extent *extent = NULL;

	/* These were too far out of order to be found as their folios ended. */
	if (unlikely(file->ending) && !mapping_tagged(file->mapping, PAGECACHE_TAG_WRITEBACK))
		iospan_extents_end(file, 0, U64_MAX, sync->end);
	if (has_dirty(file, cover->start, cover->end) || file->flying.first)
		extent = iospan_extent_new(file, cover->start, cover->end, sync->end);
	take_flying(file, cover, error ? NULL : extent);
	if (!extent)
		return;

	iospan_for_each_chunk(chunk, next, file, cover->start, cover->end) {
		iospan_pieces_cover(&chunk->pieces, cover, &extent->pieces);
		if (chunk->data.bytes && chunk->data.last <= cover->before && !cover->start &&
		    cover->end == U64_MAX)
			iospan_chunk_take(file, chunk, U64_MAX, extent);
	}
	if (!extent->pieces && !extent->data.bytes)
		return iospan_extent_put(extent);

	/* The writes of its pieces began at any time before the sync. */
	if (!extent->data.bytes)
		extent->data.first = file->failed ? 0 : sync->start;
	extent->error = error;
	extent->synced = !error;
	extent->commit = *sync;
	submit(extent, sync->end);
}

/**
 * iospan_writeback_synced() - a sync of a file has returned
 * @file: the file
 * @start: the first byte
 * @end: one past the last
 * @sync: when it ran
 * @error: 0 or a positive errno
 */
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
	iospan_extents_check(file, error, sync->end);
	spin_unlock_irqrestore(&file->lock, flags);
	if (!error)
		iospan_durability_synced(file->volume, file, &cover, sync);
}
