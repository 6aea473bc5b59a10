// SPDX-License-Identifier: GPL-2.0
/*
 * From written to durable.  This runs in the worker.
 *
 * progress.h says what each piece of evidence does to an extent; this file finds
 * the evidence.  An extent that needs a size or metadata waits on its volume, for
 * the commit that its number names or for a sync that began after its writes had
 * returned.  Then it waits on its disk, for a flush that was queued after it
 * completed and that succeeded.
 */
#include "internal.h"

LIST_HEAD(iospan_waiting_volumes);

static __always_inline void unqueue(struct iospan_writeback_extent *extent)
{
	struct iospan_volume *volume = extent->file->volume;

	list_del_init(&extent->queue);
	if (list_empty(&volume->waiting))
		list_del_init(&volume->on_worker);
}

static void finish(struct iospan_writeback_extent *extent)
{
	unqueue(extent);
	iospan_accounts_settle(extent);
	iospan_pieces_finish(extent);
	iospan_carriers_park(extent);
}

/* Returns whether the extent still waits.  If not, it may have been freed. */
static __always_inline bool learn(struct iospan_writeback_extent *extent,
				  enum iospan_evidence evidence)
{
	extent->progress = iospan_progress_next(extent->progress, evidence);
	if (!iospan_progress_is_final(extent->progress))
		return true;
	finish(extent);
	return false;
}

/* For evidence that can only end a wait. */
void iospan_proof_learn(struct iospan_writeback_extent *extent, enum iospan_evidence evidence)
{
	learn(extent, evidence);
}

void iospan_proof_fail(struct iospan_writeback_extent *extent, int error)
{
	extent->error = error;
	learn(extent, EVIDENCE_ERROR);
}

bool iospan_proof_wait_alike(const struct iospan_writeback_extent *a,
			     const struct iospan_writeback_extent *b)
{
	return !a->pieces && !b->pieces && a->progress == b->progress && a->disk == b->disk &&
	       a->inferred == b->inferred && a->behind_gap == b->behind_gap &&
	       a->data.sessions == b->data.sessions &&
	       iospan_same_commit(&a->file->volume->journal, a->seq, b->seq);
}

/* Keeps the number of extents that wait from growing with the number of I/Os. */
static bool merge(struct iospan_writeback_extent *extent)
{
	struct iospan_writeback_extent *older =
		hlist_entry_safe(extent->on_file.next, typeof(*older), on_file);

	/* A ranged sync may be about to ask for exactly the extent that it wrote. */
	if (!older || !iospan_proof_wait_alike(extent, older) || older->scope > SCOPE_MERGED ||
	    extent->scope > SCOPE_MERGED || extent->trigger == IOSPAN_TRIGGER_SYNC ||
	    older->trigger == IOSPAN_TRIGGER_SYNC ||
	    older->settled + NSEC_PER_SEC < extent->settled ||
	    (older->scope == SCOPE_OWN && iospan_carrier_is_wanted(older)))
		return false;
	iospan_extent_absorb(older, extent);
	unqueue(extent);
	iospan_carriers_park(extent);
	return true;
}

/* Its metadata is safe, or will be with the next flush. */
static void await_flush(struct iospan_writeback_extent *extent)
{
	struct iospan_disk *disk = extent->disk;

	if (extent->stable)
		return iospan_proof_learn(extent, EVIDENCE_FLUSHED);
	if (unlikely(!disk || extent->settled < READ_ONCE(disk->cache_lost)))
		return iospan_proof_learn(extent, EVIDENCE_LOST);
	if (disk->cached) {
		if (disk->flush_queued < extent->safe_after) {
			if (merge(extent))
				return;
			unqueue(extent);
			return list_add_tail(&extent->queue, &disk->unflushed);
		}
		extent->flush_queued = disk->flush_queued;
		extent->flush_done = disk->flush_done;
	}
	iospan_proof_learn(extent, EVIDENCE_FLUSHED);
}

static void need_flush_after(struct iospan_writeback_extent *extent, u64 time)
{
	extent->safe_after = max(extent->safe_after, time);
	extent->stable = false;
}

/*
 * Takes @commit, or a sync, as @evidence for the extent's metadata.  A sync of a
 * @whole filesystem writes out the device's own pages after any flush it sends.
 */
static void reach(struct iospan_writeback_extent *extent, enum iospan_evidence evidence,
		  const struct iospan_commit *commit, bool whole)
{
	struct iospan_volume *volume = extent->file->volume;
	enum iospan_barriers barriers = iospan_volume_barriers(volume, extent->data.first);
	bool synced = evidence == EVIDENCE_SYNCED;

	if (unlikely(extent->data.first < READ_ONCE(volume->doubted_at)))
		return iospan_proof_learn(extent, EVIDENCE_LOST);
	if (barriers == BARRIERS_UNPROVED)
		return;
	if (unlikely(extent->behind_gap) && READ_ONCE(volume->sizing) == SIZED_WITHOUT_GAPS)
		return iospan_proof_learn(extent, EVIDENCE_LOST);

	learn(extent, evidence);
	extent->synced = synced;
	if (synced || commit->end > extent->settled)
		extent->commit = *commit;
	extent->disk = extent->disk ?: READ_ONCE(volume->disk);
	/* When it was written is not known, but the sync's own flush came later. */
	if (synced && extent->inferred)
		extent->safe_after = extent->data.first;
	else if (synced && extent->origin == ORIGIN_LATE)
		extent->safe_after = min(extent->safe_after, extent->line.at[AT_DONE]);

	if (barriers == BARRIERS_REMOTE)
		extent->stable = true;
	else if (barriers == BARRIERS_UNKNOWN && synced && !whole && extent->disk &&
		 extent->disk->flush_queued >= commit->written)
		need_flush_after(extent, commit->written);
	else if (barriers != BARRIERS_ON)
		need_flush_after(extent, commit->end);
	await_flush(extent);
}

/* If the commit that it needs has succeeded.  The extent may be freed. */
void iospan_proof_try_commit(struct iospan_writeback_extent *extent)
{
	const struct iospan_volume *volume = extent->file->volume;
	const struct iospan_journal *journal = &volume->journal;

	/* Its file may be older than the knowledge that sizes wait for nothing here. */
	if (READ_ONCE(volume->sizing) == SIZED_WITH_DATA)
		learn(extent, EVIDENCE_SIZED);
	if (extent->progress == PROGRESS_NEEDS_METADATA &&
	    iospan_is_committed(journal, extent->seq))
		reach(extent, EVIDENCE_COMMITTED, &journal->committed, false);
}

/* @sync has covered it.  The extent may be freed. */
void iospan_proof_sync(struct iospan_writeback_extent *extent, const struct iospan_commit *sync,
		       bool whole)
{
	reach(extent, EVIDENCE_SYNCED, sync, whole);
}

/* On its file, and until it needs only a flush on its volume. */
void iospan_proof_enlist(struct iospan_writeback_extent *extent)
{
	struct iospan_volume *volume = extent->file->volume;

	hlist_add_head(&extent->on_file, &extent->file->settled);
	list_add_tail(&extent->queue, &volume->waiting);
	if (list_empty(&volume->on_worker))
		list_add_tail(&volume->on_worker, &iospan_waiting_volumes);
}

/* With @sizer's commit, the size on disk will reach some of what it did not. */
static noinline void release_sized(const struct iospan_writeback_extent *sizer)
{
	struct iospan_file *file = sizer->file;
	struct iospan_writeback_extent *extent;
	struct hlist_node *next;

	file->needs_size = false;
	hlist_for_each_entry_safe(extent, next, &file->settled, on_file) {
		if (extent->progress != PROGRESS_NEEDS_SIZE || extent->scope == SCOPE_POOLED)
			continue;
		if (extent->end > sizer->size_reach) {
			file->needs_size = true;
			continue;
		}
		extent->seq = max(extent->seq, sizer->seq);
		learn(extent, EVIDENCE_SIZED);
		iospan_proof_try_commit(extent);
	}
}

static void admit(struct iospan_writeback_extent *extent)
{
	struct iospan_file *file = extent->file;
	struct iospan_volume *volume = file->volume;

	if (unlikely(file->needs_size) && extent->size_reach)
		release_sized(extent);
	iospan_proof_enlist(extent);
	if (extent->pieces)
		iospan_pieces_adopt(extent);

	if (!learn(extent, extent->error ? EVIDENCE_ERROR : extent->outcome))
		return;
	if (!extent->pieces && !extent->data.bytes) {
		unqueue(extent);
		return iospan_carriers_park(extent);
	}
	if (likely(extent->start < extent->size_reach))
		learn(extent, EVIDENCE_SIZED);
	else
		file->needs_size = true;

	if (extent->synced)
		return iospan_proof_sync(extent, &extent->commit, false);
	if (unlikely(volume->aborted))
		return iospan_proof_fail(extent, EIO);
	if (iospan_is_committed(&volume->journal, extent->seq))
		return iospan_proof_try_commit(extent);
	merge(extent);
}

static void link_late(struct iospan_writeback_extent *late)
{
	struct iospan_writeback_extent *part, *next;
	LIST_HEAD(parts);

	iospan_carriers_claim(late, &parts);
	list_for_each_entry_safe(part, next, &parts, queue)
		admit(part);
	/* With every byte claimed, what is left must count for nothing. */
	if (!late->data.bytes) {
		late->outcome = EVIDENCE_REMOVED;
		late->error = 0;
	}
}

static void apply_extent(struct iospan_event *event)
{
	struct iospan_writeback_extent *extent =
		container_of(event, struct iospan_writeback_extent, event);

	if (READ_ONCE(extent->joining) != JOINING_NEVER) {
		spin_lock_irq(&extent->file->lock);
		iospan_extent_close(extent);
		spin_unlock_irq(&extent->file->lock);
	}
	if (extent->origin == ORIGIN_LATE)
		link_late(extent);
	admit(extent);
}

void iospan_durability_submit(struct iospan_writeback_extent *extent)
{
	iospan_post(&extent->event, apply_extent);
}

/* A cache that cannot be flushed may have dropped what it held, whatever the next flush says. */
void iospan_durability_flushed(struct iospan_disk *disk, u64 queued, u64 done, bool failed)
{
	struct iospan_writeback_extent *extent, *next;

	if (unlikely(failed)) {
		WRITE_ONCE(disk->cache_lost, done);
	} else if (queued >= disk->flush_queued) {
		disk->flush_queued = queued;
		disk->flush_done = done;
	}
	list_for_each_entry_safe(extent, next, &disk->unflushed, queue)
		if (extent->safe_after <= queued || failed)
			await_flush(extent);
}

/**
 * iospan_durability_disown() - strike ended sessions from a file's written data, under the
 *	worker's lock
 * @file: the file
 * @sessions: a bit for each, by number
 */
void iospan_durability_disown(struct iospan_file *file, u16 sessions)
{
	struct iospan_writeback_extent *extent;

	hlist_for_each_entry(extent, &file->settled, on_file)
		extent->data.sessions &= ~sessions;
}
