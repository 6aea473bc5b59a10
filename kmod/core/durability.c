// SPDX-License-Identifier: GPL-2.0
/*
 * From written to durable.  This runs in the worker.
 *
 * progress.h says what each piece of evidence does to a batch; this file finds
 * the evidence.  A batch that needs a size or metadata waits on its volume, for
 * the commit that its ticket names or for a sync that began after its writes had
 * returned.  Then it waits on its disk, for a flush that was queued after it
 * completed and that succeeded.
 */
#include <linux/hash.h>

#include "clock.h"
#include "settled.h"
#include "task.h"
#include "totals.h"
#include "waiter.h"

#define LOT_BITS	7

LIST_HEAD(iospan_waiting_volumes);

/*
 * A write that is still in its call may yet ask which I/O carried its data, so
 * finished batches are parked until no such write is older than they are.
 */
static LIST_HEAD(parked);
static struct hlist_head lots[1 << LOT_BITS];	/* the same batches, by file */
static u64 horizons[1 << LOT_BITS];

static struct hlist_head *lot_of(const struct iospan_file *file)
{
	return &lots[hash_ptr(file, LOT_BITS)];
}

static u64 *horizon_of(const struct iospan_file *file)
{
	return &horizons[hash_ptr(file, LOT_BITS)];
}

static __always_inline void unqueue(struct iospan_batch *batch)
{
	struct iospan_volume *volume = batch->file->volume;

	list_del_init(&batch->queue);
	if (list_empty(&volume->waiting))
		list_del_init(&volume->on_worker);
}

static void retire(struct iospan_batch *batch)
{
	hlist_del_init(&batch->on_file);
	if (!batch->io || iospan_batch_of_calls(batch) || batch->scope != SCOPE_OWN)
		return iospan_batch_put(batch);
	hlist_add_head(&batch->on_file, lot_of(batch->file));
	list_add_tail(&batch->queue, &parked);
}

static void finish(struct iospan_batch *batch)
{
	unqueue(batch);
	iospan_totals_settle(batch);
	iospan_pieces_finish(batch);
	retire(batch);
}

/* Returns whether the batch still waits.  If not, it may have been freed. */
static __always_inline bool learn(struct iospan_batch *batch, enum iospan_evidence evidence)
{
	batch->progress = iospan_progress_next(batch->progress, evidence);
	if (!iospan_progress_is_final(batch->progress))
		return true;
	finish(batch);
	return false;
}

/* For evidence that can only end a wait. */
void iospan_settled_learn(struct iospan_batch *batch, enum iospan_evidence evidence)
{
	learn(batch, evidence);
}

void iospan_settled_fail(struct iospan_batch *batch, int error)
{
	batch->error = error;
	learn(batch, EVIDENCE_ERROR);
}

bool iospan_settled_wait_alike(const struct iospan_batch *a, const struct iospan_batch *b)
{
	return !a->pieces && !b->pieces && a->progress == b->progress && a->disk == b->disk &&
	       a->inferred == b->inferred && a->data.sessions == b->data.sessions &&
	       iospan_tickets_alike(&a->file->volume->journal, a->ticket, b->ticket);
}

/* Keeps the number of batches that wait from growing with the number of I/Os. */
static bool merge(struct iospan_batch *batch)
{
	struct iospan_batch *older = hlist_entry_safe(batch->on_file.next, typeof(*older), on_file);

	/* A ranged sync may be about to ask for exactly the batch that it wrote. */
	if (!older || !iospan_settled_wait_alike(batch, older) || older->scope > SCOPE_MERGED ||
	    batch->scope > SCOPE_MERGED || batch->trigger == IOSPAN_TRIGGER_SYNC ||
	    older->trigger == IOSPAN_TRIGGER_SYNC || older->settled + NSEC_PER_SEC < batch->settled ||
	    (older->scope == SCOPE_OWN && older->line.at[AT_CREATED] >= *horizon_of(older->file)))
		return false;
	iospan_batch_absorb(older, batch);
	unqueue(batch);
	retire(batch);
	return true;
}

/* Its metadata is safe, or will be with the next flush. */
static void await_flush(struct iospan_batch *batch)
{
	struct iospan_disk *disk = batch->disk;

	if (batch->stable)
		return iospan_settled_learn(batch, EVIDENCE_FLUSHED);
	if (unlikely(!disk || batch->settled < READ_ONCE(disk->cache_lost)))
		return iospan_settled_learn(batch, EVIDENCE_LOST);
	if (disk->cached) {
		if (disk->flush_queued < batch->safe_after) {
			if (merge(batch))
				return;
			unqueue(batch);
			return list_add_tail(&batch->queue, &disk->unflushed);
		}
		batch->flush_queued = disk->flush_queued;
		batch->flush_done = disk->flush_done;
	}
	iospan_settled_learn(batch, EVIDENCE_FLUSHED);
}

static void need_flush_after(struct iospan_batch *batch, u64 time)
{
	batch->safe_after = max(batch->safe_after, time);
	batch->stable = false;
}

/*
 * Takes @commit, or a sync, as @evidence for the batch's metadata.  A sync of a
 * @whole filesystem writes out the device's own pages after any flush it sends.
 */
static void reach(struct iospan_batch *batch, enum iospan_evidence evidence,
		  const struct iospan_commit *commit, bool whole)
{
	struct iospan_volume *volume = batch->file->volume;
	enum iospan_barriers barriers = iospan_volume_barriers(volume, batch->data.first);
	bool synced = evidence == EVIDENCE_SYNCED;

	if (unlikely(batch->data.first < READ_ONCE(volume->doubted_at)))
		return iospan_settled_learn(batch, EVIDENCE_LOST);
	if (barriers == BARRIERS_UNPROVED)
		return;

	learn(batch, evidence);
	batch->synced = synced;
	if (synced || commit->end > batch->settled)
		batch->commit = *commit;
	batch->disk = batch->disk ?: READ_ONCE(volume->disk);
	/* When it was written is not known, but the sync's own flush came later. */
	if (synced && batch->inferred)
		batch->safe_after = batch->data.first;
	else if (synced && batch->origin == ORIGIN_LATE)
		batch->safe_after = min(batch->safe_after, batch->line.at[AT_DONE]);

	if (barriers == BARRIERS_REMOTE)
		batch->stable = true;
	else if (barriers == BARRIERS_UNKNOWN && synced && !whole && batch->disk &&
		 batch->disk->flush_queued >= commit->written)
		need_flush_after(batch, commit->written);
	else if (barriers != BARRIERS_ON)
		need_flush_after(batch, commit->end);
	await_flush(batch);
}

/* If the commit that it needs has succeeded.  The batch may be freed. */
void iospan_settled_try_commit(struct iospan_batch *batch)
{
	const struct iospan_journal *journal = &batch->file->volume->journal;

	if (batch->progress == PROGRESS_NEEDS_METADATA && iospan_ticket_served(journal, batch->ticket))
		reach(batch, EVIDENCE_COMMITTED, &journal->committed, false);
}

/* @sync has covered it.  The batch may be freed. */
void iospan_settled_sync(struct iospan_batch *batch, const struct iospan_commit *sync, bool whole)
{
	reach(batch, EVIDENCE_SYNCED, sync, whole);
}

/* On its file, and until it needs only a flush on its volume. */
void iospan_settled_enlist(struct iospan_batch *batch)
{
	struct iospan_volume *volume = batch->file->volume;

	hlist_add_head(&batch->on_file, &batch->file->settled);
	list_add_tail(&batch->queue, &volume->waiting);
	if (list_empty(&volume->on_worker))
		list_add_tail(&volume->on_worker, &iospan_waiting_volumes);
}

/* With @sizer's commit, the size on disk will reach some of what it did not. */
static noinline void release_sized(const struct iospan_batch *sizer)
{
	struct iospan_file *file = sizer->file;
	struct iospan_batch *batch;
	struct hlist_node *next;

	file->needs_size = false;
	hlist_for_each_entry_safe(batch, next, &file->settled, on_file) {
		if (batch->progress != PROGRESS_NEEDS_SIZE || batch->scope == SCOPE_POOLED)
			continue;
		if (batch->end > sizer->size_reach) {
			file->needs_size = true;
			continue;
		}
		batch->ticket = max(batch->ticket, sizer->ticket);
		learn(batch, EVIDENCE_SIZED);
		iospan_settled_try_commit(batch);
	}
}

static void admit(struct iospan_batch *batch)
{
	struct iospan_file *file = batch->file;
	struct iospan_volume *volume = file->volume;

	if (unlikely(file->needs_size) && batch->size_reach)
		release_sized(batch);
	iospan_settled_enlist(batch);
	if (batch->pieces)
		iospan_pieces_adopt(batch);

	if (!learn(batch, batch->error ? EVIDENCE_ERROR : batch->outcome))
		return;
	if (!batch->pieces && !batch->data.bytes) {
		unqueue(batch);
		return retire(batch);
	}
	if (likely(batch->start < batch->size_reach))
		learn(batch, EVIDENCE_SIZED);
	else
		file->needs_size = true;

	if (batch->synced)
		return iospan_settled_sync(batch, &batch->commit, false);
	if (unlikely(volume->aborted))
		return iospan_settled_fail(batch, EIO);
	if (iospan_ticket_served(&volume->journal, batch->ticket))
		return iospan_settled_try_commit(batch);
	merge(batch);
}

/* A copy that is on no list, and has @bytes of the batch's. */
struct iospan_batch *iospan_settled_split(struct iospan_batch *batch, u64 bytes)
{
	struct iospan_batch *part = iospan_batch_keep(batch);

	if (!part)
		return NULL;
	INIT_LIST_HEAD(&part->queue);
	INIT_HLIST_NODE(&part->on_file);
	part->pieces = NULL;
	part->origin = ORIGIN_LATE;
	part->data.bytes = bytes;
	part->held = min(bytes, batch->held);
	iospan_data_remove(&batch->data, bytes);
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

	part = iospan_settled_split(late, min(end - start, late->data.bytes));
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
		if (batch->file == late->file && batch->line.at[AT_CREATED] >= late->data.first &&
		    batch->io && batch->origin != ORIGIN_LATE && batch->scope == SCOPE_OWN &&
		    iospan_batch_overlaps(batch, late->start, late->end))
			claim(late, batch, parts);
	}
}

static void link_late(struct iospan_batch *late)
{
	struct iospan_batch *part, *next;
	LIST_HEAD(parts);

	search(late, lot_of(late->file), &parts);
	search(late, &late->file->settled, &parts);
	list_for_each_entry_safe(part, next, &parts, queue)
		admit(part);
	/* With every byte claimed, what is left must count for nothing. */
	if (!late->data.bytes) {
		late->outcome = EVIDENCE_REMOVED;
		late->error = 0;
	}
}

static void apply_batch(struct iospan_event *event)
{
	struct iospan_batch *batch = container_of(event, struct iospan_batch, event);

	if (READ_ONCE(batch->joining) != JOINING_NEVER) {
		spin_lock_irq(&batch->file->lock);
		iospan_batch_close(batch);
		spin_unlock_irq(&batch->file->lock);
	}
	if (batch->origin == ORIGIN_LATE)
		link_late(batch);
	admit(batch);
}

void iospan_durability_submit(struct iospan_batch *batch)
{
	iospan_post(&batch->event, apply_batch);
}

/* A cache that cannot be flushed may have dropped what it held, whatever the next flush says. */
void iospan_durability_flushed(struct iospan_disk *disk, u64 queued, u64 done, bool failed)
{
	struct iospan_batch *batch, *next;

	if (unlikely(failed)) {
		WRITE_ONCE(disk->cache_lost, done);
	} else if (queued >= disk->flush_queued) {
		disk->flush_queued = queued;
		disk->flush_done = done;
	}
	list_for_each_entry_safe(batch, next, &disk->unflushed, queue)
		if (batch->safe_after <= queued || failed)
			await_flush(batch);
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

/* Returns whether any are left. */
bool iospan_settled_unpark(bool all)
{
	struct iospan_batch *batch, *next;

	list_for_each_entry_safe(batch, next, &parked, queue) {
		if (!all && batch->line.at[AT_CREATED] >= *horizon_of(batch->file))
			continue;
		list_del(&batch->queue);
		hlist_del(&batch->on_file);
		iospan_batch_put(batch);
	}
	return !list_empty(&parked);
}

void iospan_durability_disown(struct iospan_file *file, u16 sessions)
{
	struct iospan_batch *batch;

	hlist_for_each_entry(batch, &file->settled, on_file)
		batch->data.sessions &= ~sessions;
}
