// SPDX-License-Identifier: GPL-2.0
/*
 * From written to durable.  All but the posting functions run in the worker.
 *
 * A written batch needs two things.  First the metadata that reaches it: proved
 * by the commit that it named when it settled, or by a successful sync that
 * began after its writes had returned.  It waits for that on its volume.  Then,
 * unless it was FUA or the device has no cache, a flush that was queued after it
 * completed and that succeeded.  It waits for that on its disk.  Every doubt is
 * settled by waiting longer, or by "unknown".
 */
#include <linux/hash.h>

#include "clock.h"
#include "durability.h"
#include "loss.h"
#include "memory.h"
#include "task.h"
#include "totals.h"
#include "waiter.h"

#define HORIZON_BITS	7
#define SETTLED_FEW	1024
#define EVICT_BATCH	256

/* A commit, sync, truncate or unmount. */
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

/* Volumes where something waits. */
static LIST_HEAD(volumes);

/*
 * A write that is still in its call may yet ask which I/O carried its data, so
 * finished batches are parked until no such write is older than they are.
 */
static LIST_HEAD(parked);
static u64 horizons[1 << HORIZON_BITS];

static u64 *horizon_of(const struct iospan_file *file)
{
	return &horizons[hash_ptr(file, HORIZON_BITS)];
}

static void unqueue(struct iospan_batch *batch)
{
	struct iospan_volume *volume = batch->file->volume;

	list_del_init(&batch->queue);
	if (list_empty(&volume->waiting))
		list_del_init(&volume->on_worker);
}

static void retire(struct iospan_batch *batch)
{
	hlist_del_init(&batch->on_file);
	if (!batch->io || batch->io->direct || batch->late || batch->merged)
		return iospan_batch_put(batch);
	hlist_add_head(&batch->on_file, &batch->file->finished);
	list_add_tail(&batch->queue, &parked);
}

static void finish(struct iospan_batch *batch, enum iospan_state state)
{
	unqueue(batch);
	batch->state = state;
	iospan_totals_settle(batch);
	iospan_pieces_finish(batch);
	retire(batch);
}

static void fail(struct iospan_batch *batch, int error)
{
	batch->error = error;
	finish(batch, IOSPAN_STATE_FAILED);
}

static bool wait_alike(const struct iospan_batch *a, const struct iospan_batch *b)
{
	return !a->pieces && !b->pieces && a->proved == b->proved && a->need == b->need &&
	       a->commit.tid == b->commit.tid && a->disk == b->disk && a->inferred == b->inferred &&
	       a->data.sessions == b->data.sessions;
}

/* Keeps the number of batches that wait from growing with the number of I/Os. */
static bool merge(struct iospan_batch *batch)
{
	struct iospan_batch *older = hlist_entry_safe(batch->on_file.next, typeof(*older), on_file);

	/* A ranged sync may be about to ask for exactly the batch that it wrote. */
	if (!older || !wait_alike(batch, older) || older->pooled || batch->pooled ||
	    batch->trigger == IOSPAN_TRIGGER_SYNC || older->trigger == IOSPAN_TRIGGER_SYNC ||
	    older->settled + NSEC_PER_SEC < batch->settled ||
	    (!older->merged && older->line.at[AT_CREATED] >= *horizon_of(older->file)))
		return false;
	iospan_batch_absorb(older, batch);
	retire(batch);
	return true;
}

/* Its metadata is safe. */
static void await_flush(struct iospan_batch *batch)
{
	struct iospan_disk *disk = batch->disk;

	batch->proved = true;
	if (disk && disk->cached && !batch->stable) {
		if (disk->flush_queued < batch->safe_after) {
			unqueue(batch);
			if (!merge(batch))
				list_add_tail(&batch->queue, &disk->unflushed);
			return;
		}
		batch->flush_queued = disk->flush_queued;
		batch->flush_done = disk->flush_done;
	}
	finish(batch, IOSPAN_STATE_DURABLE);
}

static void need_flush_after(struct iospan_batch *batch, u64 time)
{
	batch->safe_after = max(batch->safe_after, time);
	batch->stable = false;
}

static void commit(struct iospan_batch *batch)
{
	struct iospan_volume *volume = batch->file->volume;
	const struct iospan_commit *committed = &volume->journal.committed;

	if (committed->end > batch->settled)
		batch->commit = *committed;
	if (READ_ONCE(volume->barriers) != BARRIERS_ON)
		need_flush_after(batch, committed->end);
	await_flush(batch);
}

/* A sync from @began to @ended has covered it. */
static void prove(struct iospan_batch *batch, u64 began, u64 ended)
{
	struct iospan_volume *volume = batch->file->volume;
	enum iospan_barriers barriers = READ_ONCE(volume->barriers);

	batch->synced = true;
	batch->commit = (struct iospan_commit){ began, ended };
	/* When it was written is not known, but any flush at all shows that they are on. */
	if (batch->inferred)
		batch->safe_after = batch->data.first;
	else if (batch->late)
		batch->safe_after = min(batch->safe_after, batch->line.at[AT_DONE]);
	if (!volume->raw && barriers != BARRIERS_ON && batch->disk) {
		if (barriers == BARRIERS_UNKNOWN && batch->disk->flush_queued >= began)
			need_flush_after(batch, began);
		else
			need_flush_after(batch, ended);
	}
	await_flush(batch);
}

static bool is_committed(const struct iospan_batch *batch)
{
	const struct iospan_journal *journal = &batch->file->volume->journal;

	if (batch->need != NEED_COMMIT)
		return false;
	if (journal->committed.end)
		return !tid_after(batch->commit.tid, journal->committed.tid);
	return READ_ONCE(journal->known) && !tid_after(batch->commit.tid, journal->baseline);
}

static void admit(struct iospan_batch *batch)
{
	struct iospan_volume *volume = batch->file->volume;

	INIT_LIST_HEAD(&batch->queue);
	hlist_add_head(&batch->on_file, &batch->file->settled);
	iospan_pieces_adopt(batch);

	if (batch->error)
		return fail(batch, batch->error);
	if (batch->state != IOSPAN_STATE_WRITTEN)
		return finish(batch, batch->state);
	if (!batch->pieces && !batch->data.bytes)
		return retire(batch);
	if (batch->synced)
		return prove(batch, batch->commit.start ?: batch->data.first, batch->returned);
	if (batch->need == NEED_NOTHING)
		return await_flush(batch);
	if (volume->aborted)
		return fail(batch, EIO);
	if (is_committed(batch))
		return commit(batch);
	if (merge(batch))
		return;
	list_add_tail(&batch->queue, &volume->waiting);
	if (list_empty(&volume->on_worker))
		list_add_tail(&volume->on_worker, &volumes);
}

/* A copy that is on no list, and has @bytes of the batch's. */
static struct iospan_batch *split(struct iospan_batch *batch, u64 bytes)
{
	struct iospan_batch *part = iospan_batch_keep(batch);

	if (!part)
		return NULL;
	INIT_LIST_HEAD(&part->queue);
	INIT_HLIST_NODE(&part->on_file);
	part->pieces = NULL;
	part->late = true;
	part->data.bytes = bytes;
	part->held = min(bytes, batch->held);
	batch->data.bytes -= bytes;
	batch->held -= part->held;
	return part;
}

/* Gives the part of a late batch that @carrier took to a batch of its own, in @parts. */
static void claim(struct iospan_batch *late, const struct iospan_batch *carrier,
		  struct list_head *parts)
{
	u64 start = max(late->start, carrier->start), end = min(late->end, carrier->end);
	const struct iospan_piece *piece;
	struct iospan_batch *part;

	part = split(late, min(end - start, late->data.bytes));
	if (!part)
		return;
	part->start = start;
	part->end = end;
	part->carriage = carrier->carriage;
	iospan_io_get(part->io);
	/* That I/O may have left before the call had copied, so the flush must follow the call. */
	if (!late->synced) {
		part->safe_after = late->safe_after;
		part->stable = false;
	}
	for (piece = late->pieces; piece; piece = piece->next)
		iospan_piece_add(&part->pieces, piece->waiter, 0);
	list_add(&part->queue, parts);
}

static void search(struct iospan_batch *late, struct hlist_head *list, struct list_head *parts)
{
	const struct iospan_batch *batch;

	hlist_for_each_entry(batch, list, on_file) {
		if (!late->data.bytes)
			break;
		if (batch->line.at[AT_CREATED] >= late->data.first && batch->io && !batch->late &&
		    !batch->merged && iospan_batch_overlaps(batch, late->start, late->end))
			claim(late, batch, parts);
	}
}

static void link_late(struct iospan_batch *late)
{
	struct iospan_batch *part, *next;
	LIST_HEAD(parts);

	search(late, &late->file->finished, &parts);
	search(late, &late->file->settled, &parts);
	list_for_each_entry_safe(part, next, &parts, queue)
		admit(part);
	/* With every byte claimed, what is left must count for nothing. */
	if (!late->data.bytes) {
		late->state = IOSPAN_STATE_DISCARDED;
		late->error = 0;
	}
}

static void apply_batch(struct iospan_event *event)
{
	struct iospan_batch *batch = container_of(event, struct iospan_batch, event);

	if (batch->open) {
		spin_lock_irq(&batch->file->lock);
		iospan_batch_close(batch);
		spin_unlock_irq(&batch->file->lock);
	}
	if (batch->late)
		link_late(batch);
	admit(batch);
}

void iospan_durability_submit(struct iospan_batch *batch)
{
	iospan_post(&batch->event, apply_batch);
}

void iospan_durability_flushed(struct iospan_disk *disk, u64 queued, u64 done)
{
	struct iospan_batch *batch, *next;

	if (queued < disk->flush_queued)
		return;
	disk->flush_queued = queued;
	disk->flush_done = done;
	list_for_each_entry_safe(batch, next, &disk->unflushed, queue)
		if (batch->safe_after <= queued)
			await_flush(batch);
}

static void post(const struct notice *from, void (*apply)(struct iospan_event *event))
{
	struct notice *notice = iospan_pool_get(&notices);

	if (!notice || (from->volume && !refcount_inc_not_zero(&from->volume->refs))) {
		if (notice)
			iospan_pool_put(&notices, notice);
		return iospan_lose(LOSS_PROOFS, 1);
	}
	*notice = *from;
	iospan_file_get(notice->file);
	iospan_post(&notice->event, apply);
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
	else
		volume->journal.committed = notice->commit;
	list_for_each_entry_safe(batch, next, &volume->waiting, queue) {
		if (notice->aborted)
			fail(batch, EIO);
		else if (is_committed(batch))
			commit(batch);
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

	if (batch->data.last <= cover->before && batch->data.bytes &&
	    batch->start >= cover->start && batch->end <= cover->end)
		return batch;
	if (!batch->pieces || !iospan_batch_overlaps(batch, cover->start, cover->end))
		return NULL;

	part = split(batch, 0);
	if (!part)
		return NULL;
	iospan_pieces_cover(&batch->pieces, cover, &part->pieces);
	if (!part->pieces) {
		iospan_batch_put(part);
		return NULL;
	}
	iospan_pieces_rehome(part);
	if (!batch->pieces && !batch->data.bytes)
		finish(batch, IOSPAN_STATE_DISCARDED);
	return part;
}

static void sync_batch(struct iospan_batch *batch, const struct notice *notice)
{
	batch = batch->proved ? NULL : covered(batch, &notice->cover);
	if (!batch)
		return;
	if (hlist_unhashed(&batch->on_file))
		hlist_add_head(&batch->on_file, &batch->file->settled);
	prove(batch, notice->commit.start, notice->commit.end);
}

/*
 * sync(2) and umount report no errors, and reach no further than the kernel:
 * they prove something only where all has been seen to go well.
 */
static void sync_volume(struct iospan_volume *volume, const struct notice *notice, bool reported)
{
	struct iospan_batch *batch, *next;

	if (READ_ONCE(volume->broken) || (!volume->hooked && !volume->disk))
		return;
	list_for_each_entry_safe(batch, next, &volume->waiting, queue)
		if (reported || !batch->disk ||
		    READ_ONCE(batch->disk->whole->failed_at) < batch->data.first)
			sync_batch(batch, notice);
}

static void apply_sync(struct iospan_event *event)
{
	struct notice *notice = container_of(event, struct notice, event);
	struct iospan_volume *volume, *next_volume;
	struct iospan_batch *batch;
	struct hlist_node *next;

	if (notice->file) {
		hlist_for_each_entry_safe(batch, next, &notice->file->settled, on_file)
			if (!batch->pooled)
				sync_batch(batch, notice);
	} else if (notice->volume) {
		sync_volume(notice->volume, notice, true);
	} else {
		list_for_each_entry_safe(volume, next_volume, &volumes, on_worker) {
			iospan_volume_get(volume);
			sync_volume(volume, notice, false);
			iospan_volume_put(volume);
		}
	}
	notice_free(notice);
}

/* @file is NULL for a whole volume, and @volume too for all. */
void iospan_durability_synced(struct iospan_volume *volume, struct iospan_file *file,
			      const struct iospan_cover *cover, u64 now)
{
	post(&(struct notice){ .volume = volume, .file = file, .cover = *cover,
			       .commit = { cover->before, now } }, apply_sync);
}

static void apply_refusal(struct iospan_event *event)
{
	struct notice *notice = container_of(event, struct notice, event);
	struct iospan_batch *batch, *part;
	struct hlist_node *next;

	hlist_for_each_entry_safe(batch, next, &notice->file->settled, on_file) {
		part = batch->pooled || batch->proved ? NULL : covered(batch, &notice->cover);
		if (part)
			fail(part, notice->error);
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
		part = batch->pooled ? NULL : covered(batch, &notice->cover);
		if (part)
			finish(part, IOSPAN_STATE_DISCARDED);
	}
	notice_free(notice);
}

void iospan_durability_truncated(struct iospan_file *file, u64 start, u64 end)
{
	post(&(struct notice){ .file = file, .cover = { start, end, U64_MAX } }, apply_truncate);
}

static void give_up(struct list_head *batches)
{
	struct iospan_batch *batch, *next;

	list_for_each_entry_safe(batch, next, batches, queue)
		finish(batch, IOSPAN_STATE_UNKNOWN);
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
			       .commit = { volume->unmounted, now } }, apply_unmount);
}

static void lower_horizon(const struct iospan_file *file, u64 start)
{
	*horizon_of(file) = min(*horizon_of(file), start);
}

/* Before the worker takes its events, so that any write missed here has posted its own. */
void iospan_durability_prepare(void)
{
	memset64(horizons, ktime_get_mono_fast_ns(), ARRAY_SIZE(horizons));
	iospan_tasks_copying(lower_horizon);
}

static void unpark(bool all)
{
	struct iospan_batch *batch, *next;

	list_for_each_entry_safe(batch, next, &parked, queue) {
		if (!all && batch->line.at[AT_CREATED] >= *horizon_of(batch->file))
			continue;
		list_del(&batch->queue);
		hlist_del(&batch->on_file);
		iospan_batch_put(batch);
	}
}

/* The head of the queue that has waited longest. */
static struct iospan_batch *oldest(void)
{
	struct iospan_batch *batch, *found = NULL;
	struct iospan_volume *volume;
	struct iospan_disk *disk;
	unsigned int i;

	list_for_each_entry(volume, &volumes, on_worker) {
		batch = list_first_entry(&volume->waiting, struct iospan_batch, queue);
		if (!found || batch->settled < found->settled)
			found = batch;
	}
	for (i = 0; i < DISKS; i++) {
		disk = iospan_disk_at(i);
		batch = disk ? list_first_entry_or_null(&disk->unflushed, typeof(*batch), queue) :
			       NULL;
		if (batch && (!found || batch->settled < found->settled))
			found = batch;
	}
	return found;
}

/* Gives up on the oldest of what waits, up to a few hundred from one queue. */
static bool evict(void)
{
	struct iospan_batch *batch = oldest(), *next;
	struct list_head *queue;
	int budget = EVICT_BATCH;

	if (!batch)
		return false;
	queue = batch->queue.prev;
	for (; budget-- && !list_entry_is_head(batch, queue, queue); batch = next) {
		next = list_next_entry(batch, queue);
		/* The queue goes with its volume, which its last batch may be holding. */
		budget = list_is_last(&batch->queue, queue) ? 0 : budget;
		finish(batch, IOSPAN_STATE_UNKNOWN);
	}
	return true;
}

/* Frees files by keeping their written data by volume.  A sync of one no longer proves it. */
static long pool(struct list_head *queue)
{
	struct iospan_batch *batch, *next, *into = NULL;
	long left = 0;

	list_for_each_entry_safe(batch, next, queue, queue) {
		if (!into || into->file->volume != batch->file->volume ||
		    !wait_alike(into, batch)) {
			into = batch;
			left++;
			continue;
		}
		into->pooled = true;
		into->start = 0;
		into->end = U64_MAX;
		iospan_batch_absorb(into, batch);
		list_del(&batch->queue);
		hlist_del(&batch->on_file);
		iospan_batch_put(batch);
	}
	return left;
}

/* Returns how many batches still wait. */
static long pool_all(void)
{
	struct iospan_volume *volume;
	unsigned int i;
	long left = 0;

	list_for_each_entry(volume, &volumes, on_worker)
		left += pool(&volume->waiting);
	for (i = 0; i < DISKS; i++)
		if (iospan_disk_at(i))
			left += pool(&iospan_disk_at(i)->unflushed);
	return left;
}

/* After the worker's events.  Returns whether it should come back. */
bool iospan_durability_tidy(void)
{
	long waiting = 0;

	unpark(false);
	if (iospan_budget_tight()) {
		unpark(true);
		waiting = pool_all();
	}
	/* What is left is worth giving up only if there is much of it. */
	for (; waiting > SETTLED_FEW && iospan_budget_tight() && evict(); waiting -= EVICT_BATCH)
		cond_resched();
	return !list_empty(&parked);
}

void iospan_durability_disown(struct iospan_file *file, u16 sessions)
{
	struct iospan_batch *batch;

	hlist_for_each_entry(batch, &file->settled, on_file)
		batch->data.sessions &= ~sessions;
}

/* Nothing will be seen any more. */
void iospan_durability_purge(void)
{
	while (evict())
		cond_resched();
	unpark(true);
}

int iospan_durability_start(void)
{
	return iospan_pool_start(&notices);
}
