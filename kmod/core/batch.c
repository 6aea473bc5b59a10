// SPDX-License-Identifier: GPL-2.0
/*
 * A batch from the page cache to the worker: it flies with its I/O, is ending
 * while the filesystem records the result, and has settled once its last folio
 * is out of writeback.  Only then is it known which commit it needs.
 */
#include "batch.h"
#include "clock.h"
#include "compat.h"
#include "durability.h"
#include "memory.h"
#include "size.h"

#define SEARCH_MAX	1024	/* ending batches to pass over in search of a folio's */

static struct iospan_pool pool = {
	.name = "iospan_batch",
	.size = sizeof(struct iospan_batch),
	.reserve = 1024,
};

/* As made, it has no I/O, and is inferred to have been written by @now. */
struct iospan_batch *iospan_batch_new(struct iospan_file *file, u64 start, u64 end, u64 now)
{
	struct iospan_batch *batch = iospan_pool_get(&pool);

	if (unlikely(!batch))
		return NULL;
	memset(batch, 0, sizeof(*batch));
	batch->file = iospan_file_get(file);
	batch->start = start;
	batch->end = end;
	batch->disk = READ_ONCE(file->volume->disk);
	batch->line.at[AT_CREATED] = now;
	batch->line.at[AT_DONE] = now;
	batch->safe_after = now;
	batch->trigger = file->trigger;
	batch->triggered_by = file->triggered_by;
	batch->inferred = true;
	batch->refs = 1;
	batch->outcome = EVIDENCE_WRITTEN;
	return batch;
}

/* A copy that holds references of its own. */
struct iospan_batch *iospan_batch_keep(const struct iospan_batch *batch)
{
	struct iospan_batch *copy = iospan_pool_get(&pool);

	if (unlikely(!copy))
		return NULL;
	*copy = *batch;
	iospan_file_get(copy->file);
	iospan_io_get(copy->io);
	copy->data.runs = NULL;
	copy->refs = 1;
	return copy;
}

void iospan_batch_put(struct iospan_batch *batch)
{
	if (--batch->refs)
		return;
	iospan_data_release(&batch->data);
	iospan_io_put(batch->io);
	iospan_file_put(batch->file);
	iospan_pool_put(&pool, batch);
}

/* @weight is the second's share, of 65536. */
static u64 blend(u64 a, u64 b, u32 weight)
{
	return a + ((s64)(b - a) * weight >> 16);
}

/*
 * Takes in @other's bytes.  Times become means, which is all that totals need;
 * what decides durability becomes the later of the two.
 */
void iospan_batch_absorb(struct iospan_batch *batch, const struct iospan_batch *other)
{
	u32 weight = mul_u64_u64_div_u64(other->data.bytes, 1 << 16,
					 batch->data.bytes + other->data.bytes ?: 1);
	enum iospan_moment moment;

	for (moment = 0; moment < NR_MOMENTS; moment++)
		batch->line.at[moment] =
			blend(batch->line.at[moment], other->line.at[moment], weight);
	batch->settled = blend(batch->settled, other->settled, weight);
	batch->born = blend(batch->born, other->born, weight);
	batch->safe_after = max(batch->safe_after, other->safe_after);
	batch->ticket = max(batch->ticket, other->ticket);
	batch->stable &= other->stable;
	batch->start = min(batch->start, other->start);
	batch->end = max(batch->end, other->end);
	batch->held = min(batch->held + other->held, batch->end - batch->start);
	batch->scope = max_t(u8, batch->scope, SCOPE_MERGED);
	iospan_data_add(&batch->data, &other->data, other->data.bytes);
}

static noinline void weigh(struct iospan_batch *batch)
{
	enum iospan_moment moment;

	batch->weight = DIV_ROUND_UP(batch->data.bytes, SECTOR_SIZE);
	for (moment = 0; moment < NR_MOMENTS; moment++)
		batch->line.at[moment] *= batch->weight;
	batch->born *= batch->weight;
	batch->settled *= batch->weight;
}

/* The sum may have wrapped, but its distance from the first write has not. */
static void unweigh(const struct iospan_batch *batch, u64 *time)
{
	*time = batch->data.first +
		div64_s64(*time - batch->data.first * batch->weight, batch->weight);
}

/*
 * The same for a direct write and an open batch, where a division each time would
 * be dear.  Until the batch is closed its times are sums,
 * weighted by sectors.
 */
void iospan_batch_join(struct iospan_batch *batch, u64 offset, const struct iospan_data *data,
		       const struct iospan_timeline *line, u64 safe_after)
{
	u64 weight = DIV_ROUND_UP(data->bytes, SECTOR_SIZE);
	enum iospan_moment moment;

	if (unlikely(!batch->weight))
		weigh(batch);
	batch->weight += weight;
#pragma GCC unroll 8
	for (moment = 0; moment < NR_MOMENTS; moment++)
		batch->line.at[moment] += line->at[moment] * weight;
	batch->born += data->first * weight;
	batch->settled += data->last * weight;

	batch->safe_after = max(batch->safe_after, safe_after);
	batch->start = min(batch->start, offset);
	batch->end = max(batch->end, offset + data->bytes);
	batch->held = min(batch->held + data->bytes, batch->end - batch->start);
	batch->data.bytes += data->bytes;
	batch->data.last = max(batch->data.last, data->last);
	batch->data.latest = data->first;
}

/* Under the file's lock: no more will join. */
void iospan_batch_close(struct iospan_batch *batch)
{
	enum iospan_moment moment;

	hlist_del_init(&batch->on_file);
	if (!batch->weight)
		return;
	for (moment = 0; moment < NR_MOMENTS; moment++)
		unweigh(batch, &batch->line.at[moment]);
	unweigh(batch, &batch->born);
	unweigh(batch, &batch->settled);
	batch->scope = SCOPE_MERGED;
}

/*
 * Under the file's lock: looks for a new error on the file, and returns it.  The
 * caller may have seen an @error for itself.
 *
 * A filesystem may drop a whole extent for one bad block, and a second sync then
 * succeeds.  So an error puts all of the file's data that is not yet reachable in
 * doubt: what has settled by a notice, and the rest as it settles.
 */
int iospan_batches_check(struct iospan_file *file, int error, u64 now)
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

static noinline void weigh_errors(struct iospan_batch *batch, int error)
{
	struct iospan_file *file = batch->file;
	bool doubted = file->failed && batch->data.first <= READ_ONCE(file->volume->failed_at);

	if (batch->outcome != EVIDENCE_WRITTEN)
		return;
	if (batch->inferred) {
		batch->error = batch->error ?: error;
		/* The same error again leaves no trace until the first has been reported. */
		doubted |= file->mapping && errseq_unreported(&file->mapping->wb_err);
	} else if (file->volume->raw) {
		return;
	}
	if (file->suspect && batch->trigger != IOSPAN_TRIGGER_DIRECT)
		doubted |= round_down(batch->start, PAGE_SIZE) < READ_ONCE(file->volume->suspect_size);
	if (doubted)
		batch->outcome = EVIDENCE_FILE_ERROR;
}

/* Under the file's lock: nothing more will be done for the batch but commits and flushes. */
void iospan_batch_settle(struct iospan_batch *batch, u64 now)
{
	bool in_place = !(batch->data.flags & DATA_MOVES) && !batch->inferred;
	struct iospan_file *file = batch->file;
	int error = iospan_batches_check(file, 0, now);

	if (unlikely(file->failed || file->suspect))
		weigh_errors(batch, error);
	batch->settled = now;
	batch->born = batch->data.first + elapsed(batch->data.first, batch->data.latest) / 2;
	batch->size_reach = iospan_size_reach(file);
	if (batch->origin != ORIGIN_LOG)
		batch->ticket = iospan_journal_ticket(file->volume, file->mapping, in_place, now);
}

static __always_inline void land(struct iospan_batch *batch, u64 now)
{
	iospan_actor_dirtied(batch->debtor, -(s64)(batch->end - batch->start));
	hlist_del_init(&batch->on_file);
	iospan_batch_settle(batch, now);
	iospan_durability_submit(batch);
}

/* @io is complete, or its end was missed.  Interrupts are off. */
void iospan_batches_complete(struct iospan_io *io)
{
	u64 done = io->line.at[AT_DONE];
	struct iospan_batch *batch, *next;
	struct iospan_file *file;

	for (batch = io->batches; batch; batch = next) {
		next = batch->next_in_io;
		file = iospan_file_get(batch->file);
		spin_lock(&file->lock);
		batch->line = io->line;
		batch->safe_after = done;
		batch->error = io->error;
		batch->stable = io->fua || !io->top_disk->cached;
		if (unlikely(!done))
			batch->outcome = EVIDENCE_LOST;
		else if (unlikely(io->error))
			iospan_batches_check(file, io->error, done);

		if (!done || batch->origin == ORIGIN_LOG || !file->mapping) {
			land(batch, done);
		} else {
			batch->next_ending = file->ending ? file->ending->next_ending : batch;
			if (file->ending)
				file->ending->next_ending = batch;
			file->ending = batch;
		}
		spin_unlock(&file->lock);
		iospan_file_put(file);
	}
	io->batches = NULL;
}

/*
 * Under the file's lock: writeback of [@start, @end) is over.  Folios end in
 * much the order that their I/Os did, so the search is short.
 */
void iospan_batches_end(struct iospan_file *file, u64 start, u64 end, u64 now)
{
	struct iospan_batch *previous = file->ending, *batch;
	unsigned int budget = end == U64_MAX ? UINT_MAX : SEARCH_MAX;
	bool last = !previous, whole;

	while (!last && budget) {
		batch = previous->next_ending;
		last = batch == file->ending;
		whole = batch->start <= start && end <= batch->end;
		if (start < batch->end && batch->end <= end) {
			previous->next_ending = batch->next_ending;
			if (last)
				file->ending = batch == previous ? NULL : previous;
			land(batch, now);
		} else {
			previous = batch;
			budget--;
		}
		/* A mirror's second copy comes right behind the first. */
		if (whole)
			budget = min(budget, 2U);
	}
}

u64 iospan_batch_durable_at(const struct iospan_batch *batch)
{
	return max3(batch->settled, batch->commit.end, batch->flush_done);
}

struct walk {
	u64 at;
	u64 *next;
	enum iospan_stage stage;	/* of the segment before it */
};

static __always_inline void step(struct walk *walk, enum iospan_stage stage, u64 until)
{
	if (until <= walk->at)
		return;
	if (walk->stage == stage)
		walk->next[-1] += segment_make(0, until - walk->at);
	else
		*walk->next++ = segment_make(stage, until - walk->at);
	walk->stage = stage;
	walk->at = until;
}

/* What data that is written waits for until someone syncs or commits. */
static enum iospan_stage idle_stage(const struct iospan_batch *batch)
{
	const struct iospan_volume *volume = batch->file->volume;

	if (!volume->journal.numbered && !volume->filesystem->copies_on_write && !batch->stable &&
	    batch->disk && !batch->inferred && !(batch->data.flags & DATA_MOVES))
		return STAGE_DEVICE_CACHE;
	return batch->disk ? STAGE_JOURNAL_PENDING : STAGE_UNATTRIBUTED;
}

/*
 * The durability clock of a write in the batch that ran from @start to
 * @returned.  It ends where the batch became durable, or at @now if it is
 * still waiting.  A NULL batch is data that is still dirty.
 */
unsigned int iospan_batch_segments(const struct iospan_batch *batch, u64 start, u64 returned,
				   u64 now, u64 *segments)
{
	struct walk walk = { start, segments, STAGE_NONE };
	const struct iospan_commit *commit;
	enum iospan_moment moment;
	enum iospan_stage syncing;
	u64 created;

	created = batch ? batch->line.at[AT_CREATED] : now;
	step(&walk, STAGE_CALL, min(returned, created));
	step(&walk, STAGE_CACHE_DIRTY, created);
	if (!batch)
		return walk.next - segments;

	if (!batch->inferred) {
#pragma GCC unroll 8
		for (moment = AT_QUEUED; moment < NR_MOMENTS; moment++)
			step(&walk, iospan_stage_until(&batch->line, moment),
			     batch->line.at[moment]);
	}

	commit = &batch->commit;
	syncing = !batch->disk ? STAGE_UNATTRIBUTED :
		  batch->file->volume->raw ? STAGE_FS_COMPLETION : STAGE_COMMIT;
	step(&walk, STAGE_FS_COMPLETION, batch->settled);
	if (commit->end) {
		step(&walk, idle_stage(batch), commit->start);
		if (batch->synced && batch->flush_done && batch->flush_done <= commit->end) {
			step(&walk, syncing, batch->flush_queued);
			step(&walk, STAGE_DEVICE_FLUSH, batch->flush_done);
		}
		step(&walk, syncing, commit->end);
	}
	step(&walk, STAGE_DEVICE_CACHE, batch->flush_queued);
	step(&walk, STAGE_DEVICE_FLUSH, batch->flush_done);
	if (batch->progress == PROGRESS_NEEDS_FLUSH)
		step(&walk, STAGE_DEVICE_CACHE, now);
	else if (!iospan_progress_is_final(batch->progress))
		step(&walk, idle_stage(batch), now);
	return walk.next - segments;
}

int iospan_batches_start(void)
{
	return iospan_pool_start(&pool);
}
