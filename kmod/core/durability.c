// SPDX-License-Identifier: GPL-2.0
/*
 * From written to durable.  This runs in the worker.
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
#include "settled.h"
#include "task.h"
#include "totals.h"
#include "waiter.h"

#define HORIZON_BITS	7

LIST_HEAD(iospan_waiting_volumes);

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
	if (!batch->io || batch->io->direct || batch->late || batch->merged)
		return iospan_batch_put(batch);
	hlist_add_head(&batch->on_file, &batch->file->finished);
	list_add_tail(&batch->queue, &parked);
}

void iospan_settled_finish(struct iospan_batch *batch, enum iospan_state state)
{
	unqueue(batch);
	batch->state = state;
	iospan_totals_settle(batch);
	iospan_pieces_finish(batch);
	retire(batch);
}

void iospan_settled_fail(struct iospan_batch *batch, int error)
{
	batch->error = error;
	iospan_settled_finish(batch, IOSPAN_STATE_FAILED);
}

bool iospan_settled_wait_alike(const struct iospan_batch *a, const struct iospan_batch *b)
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
	if (!older || !iospan_settled_wait_alike(batch, older) || older->pooled || batch->pooled ||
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
	if (disk && !batch->stable && unlikely(batch->settled < READ_ONCE(disk->cache_lost)))
		return iospan_settled_finish(batch, IOSPAN_STATE_UNKNOWN);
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
	iospan_settled_finish(batch, IOSPAN_STATE_DURABLE);
}

static void need_flush_after(struct iospan_batch *batch, u64 time)
{
	batch->safe_after = max(batch->safe_after, time);
	batch->stable = false;
}

void iospan_settled_commit(struct iospan_batch *batch)
{
	struct iospan_volume *volume = batch->file->volume;
	const struct iospan_commit *committed = &volume->journal.committed;

	if (committed->end > batch->settled)
		batch->commit = *committed;
	if (READ_ONCE(volume->barriers) != BARRIERS_ON)
		need_flush_after(batch, committed->end);
	await_flush(batch);
}

static enum iospan_barriers barriers_of(const struct iospan_batch *batch)
{
	const struct iospan_volume *volume = batch->file->volume;
	enum iospan_barriers barriers = READ_ONCE(volume->barriers);

	if (volume->raw || !batch->disk)
		return BARRIERS_ON;
	if (barriers != BARRIERS_WITH_FUA)
		return barriers;
	return READ_ONCE(batch->disk->fua_at) >= batch->data.first ? BARRIERS_ON : BARRIERS_OFF;
}

/*
 * A sync from @began to @ended has covered it.  One of a @whole filesystem writes
 * out the device's own pages last, after any flush that the filesystem sends.
 */
void iospan_settled_prove(struct iospan_batch *batch, u64 began, u64 ended, bool whole)
{
	enum iospan_barriers barriers = barriers_of(batch);

	batch->synced = true;
	batch->commit = (struct iospan_commit){ began, ended };
	/* When it was written is not known, but any flush at all shows that they are on. */
	if (batch->inferred)
		batch->safe_after = batch->data.first;
	else if (batch->late)
		batch->safe_after = min(batch->safe_after, batch->line.at[AT_DONE]);
	if (barriers == BARRIERS_UNKNOWN && !whole && batch->disk->flush_queued >= began)
		need_flush_after(batch, began);
	else if (barriers != BARRIERS_ON)
		need_flush_after(batch, ended);
	await_flush(batch);
}

bool iospan_settled_is_committed(const struct iospan_batch *batch)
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
	if (batch->pieces)
		iospan_pieces_adopt(batch);

	if (batch->error)
		return iospan_settled_fail(batch, batch->error);
	if (batch->state != IOSPAN_STATE_WRITTEN)
		return iospan_settled_finish(batch, batch->state);
	if (!batch->pieces && !batch->data.bytes)
		return retire(batch);
	if (batch->synced)
		return iospan_settled_prove(batch, batch->commit.start ?: batch->data.first,
					    batch->returned, false);
	if (batch->need == NEED_NOTHING)
		return await_flush(batch);
	if (volume->aborted)
		return iospan_settled_fail(batch, EIO);
	if (iospan_settled_is_committed(batch))
		return iospan_settled_commit(batch);
	if (merge(batch))
		return;
	list_add_tail(&batch->queue, &volume->waiting);
	if (list_empty(&volume->on_worker))
		list_add_tail(&volume->on_worker, &iospan_waiting_volumes);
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
