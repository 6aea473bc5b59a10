// SPDX-License-Identifier: GPL-2.0
/*
 * Commits, syncs, truncates and unmounts.  A hook posts each, and the worker
 * finds the settled batches that it bears on.
 */
#include "loss.h"
#include "memory.h"
#include "settled.h"
#include "waiter.h"

struct notice {
	struct iospan_event event;
	struct iospan_volume *volume;	/* NULL for all */
	struct iospan_file *file;	/* NULL for all */
	struct iospan_cover cover;
	struct iospan_commit commit;
	bool aborted;
	int error;
};

static struct iospan_pool notices = {
	.name = "iospan_notice",
	.size = sizeof(struct notice),
	.reserve = 1024,
};

static bool post(const struct notice *from, void (*apply)(struct iospan_event *event))
{
	struct notice *notice = iospan_pool_get(&notices);

	if (!notice || (from->volume && !refcount_inc_not_zero(&from->volume->refs))) {
		if (notice)
			iospan_pool_put(&notices, notice);
		iospan_lose(LOSS_PROOFS, 1);
		return false;
	}
	*notice = *from;
	iospan_file_get(notice->file);
	iospan_post(&notice->event, apply);
	return true;
}

static void notice_free(struct notice *notice)
{
	iospan_file_put(notice->file);
	iospan_volume_put(notice->volume);
	iospan_pool_put(&notices, notice);
}

static void apply_commit(struct iospan_event *event)
{
	struct notice *notice = container_of(event, struct notice, event);
	struct iospan_volume *volume = notice->volume;
	struct iospan_batch *batch, *next;

	if (notice->aborted)
		volume->aborted = true;
	else if (notice->commit.ticket >= volume->journal.committed.ticket)
		volume->journal.committed = notice->commit;
	list_for_each_entry_safe(batch, next, &volume->waiting, queue) {
		if (notice->aborted)
			iospan_settled_fail(batch, EIO);
		else
			iospan_settled_try_commit(batch);
	}
	notice_free(notice);
}

void iospan_durability_committed(struct iospan_volume *volume, const struct iospan_commit *commit,
				 bool aborted)
{
	post(&(struct notice){ .volume = volume, .commit = *commit, .aborted = aborted },
	     apply_commit);
}

/* The writes in @batch that @cover selects: all of it, a part split off, or NULL. */
static struct iospan_batch *covered(struct iospan_batch *batch, const struct iospan_cover *cover)
{
	struct iospan_batch *part;

	if (batch->scope >= SCOPE_DISPLACED && (cover->start || cover->end != U64_MAX))
		return NULL;
	if (batch->data.last <= cover->before && batch->data.bytes &&
	    batch->start >= cover->start && batch->end <= cover->end)
		return batch;
	if (!batch->pieces || !iospan_batch_overlaps(batch, cover->start, cover->end))
		return NULL;

	part = iospan_settled_split(batch, 0);
	if (!part)
		return NULL;
	iospan_pieces_cover(&batch->pieces, cover, &part->pieces);
	if (!part->pieces) {
		iospan_batch_put(part);
		return NULL;
	}
	iospan_pieces_rehome(part);
	if (!batch->pieces && !batch->data.bytes)
		iospan_settled_learn(batch, EVIDENCE_REMOVED);
	return part;
}

static void sync_batch(struct iospan_batch *batch, const struct notice *notice)
{
	if (batch->progress == PROGRESS_NEEDS_FLUSH ||
	    iospan_volume_barriers(batch->file->volume, batch->data.first) == BARRIERS_UNPROVED)
		return;
	batch = covered(batch, &notice->cover);
	if (!batch)
		return;
	if (hlist_unhashed(&batch->on_file))
		iospan_settled_enlist(batch);
	iospan_settled_sync(batch, &notice->commit, !notice->file);
}

/*
 * sync(2) and umount report no errors, and reach no further than the kernel:
 * they prove something only where all has been seen to go well.
 */
static void sync_volume(struct iospan_volume *volume, const struct notice *notice, bool reported)
{
	struct iospan_batch *batch, *next;
	const struct iospan_disk *disk;

	if (READ_ONCE(volume->broken) || (volume->hooked && !READ_ONCE(volume->filesystem->watched)))
		return;
	list_for_each_entry_safe(batch, next, &volume->waiting, queue) {
		disk = batch->disk ?: READ_ONCE(volume->disk);
		if (disk && (reported || READ_ONCE(disk->whole->failed_at) < batch->data.first))
			sync_batch(batch, notice);
	}
}

static void apply_sync(struct iospan_event *event)
{
	struct notice *notice = container_of(event, struct notice, event);
	struct iospan_volume *volume, *next_volume;
	struct iospan_batch *batch;
	struct hlist_node *next;

	if (notice->file) {
		hlist_for_each_entry_safe(batch, next, &notice->file->settled, on_file)
			if (batch->scope != SCOPE_POOLED)
				sync_batch(batch, notice);
	} else if (notice->volume) {
		sync_volume(notice->volume, notice, true);
	} else {
		list_for_each_entry_safe(volume, next_volume, &iospan_waiting_volumes, on_worker) {
			iospan_volume_get(volume);
			sync_volume(volume, notice, false);
			iospan_volume_put(volume);
		}
	}
	notice_free(notice);
}

/* @file is NULL for a whole volume, and @volume too for all. */
void iospan_durability_synced(struct iospan_volume *volume, struct iospan_file *file,
			      const struct iospan_cover *cover, const struct iospan_commit *sync)
{
	post(&(struct notice){ .volume = volume, .file = file, .cover = *cover, .commit = *sync },
	     apply_sync);
}

static void apply_doubt(struct iospan_event *event)
{
	struct notice *notice = container_of(event, struct notice, event);
	struct iospan_batch *batch, *next;

	list_for_each_entry_safe(batch, next, &notice->file->volume->waiting, queue)
		if (batch->file == notice->file || batch->scope == SCOPE_POOLED)
			iospan_settled_learn(batch, EVIDENCE_FILE_ERROR);
	notice_free(notice);
}

/* The file has had an error.  Unlike a proof, that is not safe to lose. */
void iospan_durability_doubted(struct iospan_file *file, u64 now)
{
	if (!post(&(struct notice){ .file = file }, apply_doubt))
		iospan_volume_doubt(file->volume, now);
}

static void apply_refusal(struct iospan_event *event)
{
	struct notice *notice = container_of(event, struct notice, event);
	struct iospan_batch *batch, *part;
	struct hlist_node *next;

	hlist_for_each_entry_safe(batch, next, &notice->file->settled, on_file) {
		if (batch->scope == SCOPE_POOLED || batch->progress == PROGRESS_NEEDS_FLUSH)
			continue;
		part = covered(batch, &notice->cover);
		if (part)
			iospan_settled_fail(part, notice->error);
	}
	notice_free(notice);
}

/* A sync has failed, on a filesystem that has given up and so will never do better. */
void iospan_durability_refused(struct iospan_file *file, const struct iospan_cover *cover,
			       int error)
{
	post(&(struct notice){ .file = file, .cover = *cover, .error = error }, apply_refusal);
}

static void apply_truncate(struct iospan_event *event)
{
	struct notice *notice = container_of(event, struct notice, event);
	struct iospan_batch *batch, *part;
	struct hlist_node *next;

	hlist_for_each_entry_safe(batch, next, &notice->file->settled, on_file) {
		part = batch->scope == SCOPE_POOLED ? NULL : covered(batch, &notice->cover);
		if (part)
			iospan_settled_learn(part, EVIDENCE_REMOVED);
	}
	notice_free(notice);
}

void iospan_durability_truncated(struct iospan_file *file, u64 start, u64 end)
{
	post(&(struct notice){ .file = file, .cover = { start, end, U64_MAX } }, apply_truncate);
}

static void apply_displacement(struct iospan_event *event)
{
	struct notice *notice = container_of(event, struct notice, event);
	struct iospan_batch *batch;

	hlist_for_each_entry(batch, &notice->file->settled, on_file)
		if (batch->end > notice->cover.start)
			batch->scope = max_t(u8, batch->scope, SCOPE_DISPLACED);
	notice_free(notice);
}

/* What lay from @start on has other offsets now. */
void iospan_durability_displaced(struct iospan_file *file, u64 start)
{
	post(&(struct notice){ .file = file, .cover.start = start }, apply_displacement);
}

static void give_up(struct list_head *batches)
{
	struct iospan_batch *batch, *next;

	list_for_each_entry_safe(batch, next, batches, queue)
		iospan_settled_learn(batch, EVIDENCE_LOST);
}

static void apply_unmount(struct iospan_event *event)
{
	struct notice *notice = container_of(event, struct notice, event);

	sync_volume(notice->volume, notice, false);
	give_up(&notice->volume->waiting);
	notice_free(notice);
}

void iospan_durability_unmounted(struct iospan_volume *volume, u64 now)
{
	post(&(struct notice){ .volume = volume, .cover = { 0, U64_MAX, now },
			       .commit = { .start = volume->unmounted, .end = now } }, apply_unmount);
}

int iospan_durability_start(void)
{
	return iospan_pool_start(&notices);
}
