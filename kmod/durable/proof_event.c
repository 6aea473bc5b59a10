// SPDX-License-Identifier: GPL-2.0
/*
 * Commits, syncs, truncates and unmounts.  A hook posts each, and the worker
 * finds the settled extents that it bears on.
 */
#include "internal.h"

struct proof_event {
	struct iospan_event event;
	struct iospan_volume *volume;	/* NULL for all */
	struct iospan_file *file;	/* NULL for all */
	struct iospan_cover cover;
	struct iospan_commit commit;
	bool aborted;
	int error;
};

static struct iospan_pool pool = {
	.name = "iospan_proof_event",
	.size = sizeof(struct proof_event),
	.reserve = 1024,
};

static bool post(const struct proof_event *from, void (*apply)(struct iospan_event *event))
{
	struct proof_event *proof = iospan_pool_get(&pool);

	if (!proof || (from->volume && !refcount_inc_not_zero(&from->volume->refs))) {
		if (proof)
			iospan_pool_put(&pool, proof);
		iospan_lose(LOSS_PROOFS, 1);
		return false;
	}
	*proof = *from;
	iospan_file_get(proof->file);
	iospan_post(&proof->event, apply);
	return true;
}

static void proof_free(struct proof_event *proof)
{
	iospan_file_put(proof->file);
	iospan_volume_put(proof->volume);
	iospan_pool_put(&pool, proof);
}

static void apply_commit(struct iospan_event *event)
{
	struct proof_event *proof = container_of(event, struct proof_event, event);
	struct iospan_volume *volume = proof->volume;
	struct iospan_writeback_extent *extent, *next;

	if (proof->aborted)
		volume->aborted = true;
	else if (proof->commit.seq >= volume->journal.committed.seq)
		volume->journal.committed = proof->commit;
	list_for_each_entry_safe(extent, next, &volume->waiting, queue) {
		if (proof->aborted)
			iospan_proof_fail(extent, EIO);
		else
			iospan_proof_try_commit(extent);
	}
	proof_free(proof);
}

/**
 * iospan_durability_committed() - a commit has ended
 * @volume: the volume
 * @commit: which, and when
 * @aborted: whether it failed
 */
void iospan_durability_committed(struct iospan_volume *volume, const struct iospan_commit *commit,
				 bool aborted)
{
	post(&(struct proof_event){ .volume = volume, .commit = *commit, .aborted = aborted },
	     apply_commit);
}

/**
 * iospan_durability_timed_commit() - a commit with no number has just succeeded
 * @volume: the volume
 * @seq: it holds all that was recorded by then
 * @start: when it began
 * @thread: who made it
 */
void iospan_durability_timed_commit(struct iospan_volume *volume, u64 seq, u64 start,
				    process_t thread)
{
	struct iospan_commit commit = {
		.start = start,
		.end = iospan_now(),
		.seq = seq,
		.thread = thread,
	};

	if (READ_ONCE(volume->filesystem->watched) && !READ_ONCE(volume->broken))
		iospan_durability_committed(volume, &commit, false);
}

/* The writes in @extent that @cover selects: all of it, a part split off, or NULL. */
static struct iospan_writeback_extent *covered(struct iospan_writeback_extent *extent,
					       const struct iospan_cover *cover)
{
	struct iospan_writeback_extent *part;

	if (extent->scope >= SCOPE_DISPLACED && (cover->start || cover->end != U64_MAX))
		return NULL;
	if (extent->data.last <= cover->before && extent->data.bytes &&
	    extent->start >= cover->start && extent->end <= cover->end)
		return extent;
	if (!extent->pieces || !iospan_extent_overlaps(extent, cover->start, cover->end))
		return NULL;

	part = iospan_extent_split(extent, 0);
	if (!part)
		return NULL;
	iospan_pieces_cover(&extent->pieces, cover, &part->pieces);
	if (!part->pieces) {
		iospan_extent_put(part);
		return NULL;
	}
	iospan_pieces_rehome(part);
	if (!extent->pieces && !extent->data.bytes)
		iospan_proof_learn(extent, EVIDENCE_REMOVED);
	return part;
}

static void sync_extent(struct iospan_writeback_extent *extent, const struct proof_event *proof)
{
	if (extent->progress == PROGRESS_NEEDS_FLUSH ||
	    iospan_volume_barriers(extent->file->volume, extent->data.first) == BARRIERS_UNPROVED)
		return;
	extent = covered(extent, &proof->cover);
	if (!extent)
		return;
	if (hlist_unhashed(&extent->on_file))
		iospan_proof_enlist(extent);
	iospan_proof_sync(extent, &proof->commit, !proof->file);
}

/*
 * sync(2) and umount report no errors, and reach no further than the kernel:
 * they prove something only where all has been seen to go well.
 */
static void sync_volume(struct iospan_volume *volume, const struct proof_event *proof,
			bool reported)
{
	struct iospan_writeback_extent *extent, *next;
	const struct iospan_disk *disk;

	if (READ_ONCE(volume->broken) ||
	    (volume->hooked && !READ_ONCE(volume->filesystem->watched)))
		return;
	list_for_each_entry_safe(extent, next, &volume->waiting, queue) {
		disk = extent->disk ?: READ_ONCE(volume->disk);
		if (disk && (reported || READ_ONCE(disk->whole->failed_at) < extent->data.first))
			sync_extent(extent, proof);
	}
}

static void apply_sync(struct iospan_event *event)
{
	struct proof_event *proof = container_of(event, struct proof_event, event);
	struct iospan_volume *volume, *next_volume;
	struct iospan_writeback_extent *extent;
	struct hlist_node *next;

	if (proof->file) {
		hlist_for_each_entry_safe(extent, next, &proof->file->settled, on_file)
			if (extent->scope != SCOPE_POOLED)
				sync_extent(extent, proof);
	} else if (proof->volume) {
		sync_volume(proof->volume, proof, true);
	} else {
		list_for_each_entry_safe(volume, next_volume, &iospan_waiting_volumes, on_worker) {
			iospan_volume_get(volume);
			sync_volume(volume, proof, false);
			iospan_volume_put(volume);
		}
	}
	proof_free(proof);
}

/**
 * iospan_durability_synced() - a sync has succeeded
 * @volume: its volume, or NULL for all
 * @file: its file, or NULL for the whole volume
 * @cover: which writes it bears on
 * @sync: when it ran
 */
void iospan_durability_synced(struct iospan_volume *volume, struct iospan_file *file,
			      const struct iospan_cover *cover, const struct iospan_commit *sync)
{
	post(&(struct proof_event){ .volume = volume,
				    .file = file,
				    .cover = *cover,
				    .commit = *sync },
	     apply_sync);
}

static void apply_doubt(struct iospan_event *event)
{
	struct proof_event *proof = container_of(event, struct proof_event, event);
	struct iospan_writeback_extent *extent, *next;

	list_for_each_entry_safe(extent, next, &proof->file->volume->waiting, queue)
		if (extent->file == proof->file || extent->scope == SCOPE_POOLED)
			iospan_proof_learn(extent, EVIDENCE_FILE_ERROR);
	proof_free(proof);
}

/* The file has had an error.  Unlike a proof, that is not safe to lose. */
void iospan_durability_doubted(struct iospan_file *file, u64 now)
{
	struct proof_event doubt = { .file = file };

	if (!post(&doubt, apply_doubt))
		iospan_volume_doubt(file->volume, now);
}

static void apply_refusal(struct iospan_event *event)
{
	struct proof_event *proof = container_of(event, struct proof_event, event);
	struct iospan_writeback_extent *extent, *part;
	struct hlist_node *next;

	hlist_for_each_entry_safe(extent, next, &proof->file->settled, on_file) {
		if (extent->scope == SCOPE_POOLED || extent->progress == PROGRESS_NEEDS_FLUSH)
			continue;
		part = covered(extent, &proof->cover);
		if (part)
			iospan_proof_fail(part, proof->error);
	}
	proof_free(proof);
}

/* A sync has failed, on a filesystem that has given up and so will never do better. */
void iospan_durability_refused(struct iospan_file *file, const struct iospan_cover *cover,
			       int error)
{
	post(&(struct proof_event){ .file = file, .cover = *cover, .error = error }, apply_refusal);
}

static void apply_truncate(struct iospan_event *event)
{
	struct proof_event *proof = container_of(event, struct proof_event, event);
	struct iospan_writeback_extent *extent, *part;
	struct hlist_node *next;

	hlist_for_each_entry_safe(extent, next, &proof->file->settled, on_file) {
		part = extent->scope == SCOPE_POOLED ? NULL : covered(extent, &proof->cover);
		if (part)
			iospan_proof_learn(part, EVIDENCE_REMOVED);
	}
	proof_free(proof);
}

void iospan_durability_truncated(struct iospan_file *file, u64 start, u64 end)
{
	post(&(struct proof_event){ .file = file, .cover = { start, end, U64_MAX } },
	     apply_truncate);
}

static void apply_displacement(struct iospan_event *event)
{
	struct proof_event *proof = container_of(event, struct proof_event, event);
	struct iospan_writeback_extent *extent;

	hlist_for_each_entry(extent, &proof->file->settled, on_file)
		if (extent->end > proof->cover.start)
			extent->scope = max_t(u8, extent->scope, SCOPE_DISPLACED);
	proof_free(proof);
}

/* What lay from @start on has other offsets now. */
void iospan_durability_displaced(struct iospan_file *file, u64 start)
{
	post(&(struct proof_event){ .file = file, .cover.start = start }, apply_displacement);
}

static void give_up(struct list_head *extents)
{
	struct iospan_writeback_extent *extent, *next;

	list_for_each_entry_safe(extent, next, extents, queue)
		iospan_proof_learn(extent, EVIDENCE_LOST);
}

static void apply_unmount(struct iospan_event *event)
{
	struct proof_event *proof = container_of(event, struct proof_event, event);

	sync_volume(proof->volume, proof, false);
	give_up(&proof->volume->waiting);
	proof_free(proof);
}

/**
 * iospan_durability_unmounted() - a volume has written all that it ever will
 * @volume: the volume, whose reference this takes
 * @now: the time
 */
void iospan_durability_unmounted(struct iospan_volume *volume, u64 now)
{
	post(&(struct proof_event){ .volume = volume,
				    .cover = { 0, U64_MAX, now },
				    .commit = { .start = volume->unmounted, .end = now } },
	     apply_unmount);
	iospan_volume_put(volume);
}

static int start_durability(void)
{
	return iospan_pool_start(&pool);
}

const struct iospan_part iospan_durability_part = { .start = start_durability };
