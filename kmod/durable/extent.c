// SPDX-License-Identifier: GPL-2.0
/* Making, sharing and adding up writeback extents. */
#include "internal.h"

static struct iospan_pool pool = {
	.name = "iospan_extent",
	.size = sizeof(struct iospan_writeback_extent),
	.reserve = 1024,
};

/* As made, it has no I/O, and is inferred to have been written by @now. */
struct iospan_writeback_extent *iospan_extent_new(struct iospan_file *file, u64 start, u64 end,
						  u64 now)
{
	struct iospan_writeback_extent *extent = iospan_pool_get(&pool);

	if (unlikely(!extent))
		return NULL;
	memset(extent, 0, sizeof(*extent));
	extent->file = iospan_file_get(file);
	extent->start = start;
	extent->end = end;
	extent->disk = READ_ONCE(file->volume->disk);
	extent->line.at[AT_CREATED] = now;
	extent->line.at[AT_DONE] = now;
	extent->safe_after = now;
	extent->trigger = file->trigger;
	extent->triggered_by = file->triggered_by;
	extent->inferred = true;
	extent->refs = 1;
	extent->outcome = EVIDENCE_WRITTEN;
	return extent;
}

/* A copy that holds references of its own. */
struct iospan_writeback_extent *iospan_extent_keep(const struct iospan_writeback_extent *extent)
{
	struct iospan_writeback_extent *copy = iospan_pool_get(&pool);

	if (unlikely(!copy))
		return NULL;
	*copy = *extent;
	iospan_file_get(copy->file);
	iospan_io_get(copy->io);
	copy->data.runs = NULL;
	copy->refs = 1;
	return copy;
}

/* A copy that is on no list, and has @bytes of the extent's. */
struct iospan_writeback_extent *iospan_extent_split(struct iospan_writeback_extent *extent,
						    u64 bytes)
{
	struct iospan_writeback_extent *part = iospan_extent_keep(extent);

	if (!part)
		return NULL;
	INIT_LIST_HEAD(&part->queue);
	INIT_HLIST_NODE(&part->on_file);
	part->pieces = NULL;
	part->origin = ORIGIN_LATE;
	part->data.bytes = bytes;
	part->held = min(bytes, extent->held);
	iospan_data_remove(&extent->data, bytes);
	extent->held -= part->held;
	return part;
}

void iospan_extent_put(struct iospan_writeback_extent *extent)
{
	if (--extent->refs)
		return;
	iospan_data_release(&extent->data);
	iospan_io_put(extent->io);
	iospan_file_put(extent->file);
	iospan_pool_put(&pool, extent);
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
void iospan_extent_absorb(struct iospan_writeback_extent *extent,
			  const struct iospan_writeback_extent *other)
{
	u32 weight = mul_u64_u64_div_u64(other->data.bytes, 1 << 16,
					 extent->data.bytes + other->data.bytes ?: 1);
	enum iospan_moment moment;

	for (moment = 0; moment < NR_MOMENTS; moment++)
		extent->line.at[moment] =
			blend(extent->line.at[moment], other->line.at[moment], weight);
	extent->settled = blend(extent->settled, other->settled, weight);
	extent->born = blend(extent->born, other->born, weight);
	extent->safe_after = max(extent->safe_after, other->safe_after);
	extent->seq = max(extent->seq, other->seq);
	extent->stable &= other->stable;
	extent->start = min(extent->start, other->start);
	extent->end = max(extent->end, other->end);
	extent->held = min(extent->held + other->held, extent->end - extent->start);
	extent->scope = max_t(u8, extent->scope, SCOPE_MERGED);
	iospan_data_add(&extent->data, &other->data, other->data.bytes);
}

static noinline void weigh(struct iospan_writeback_extent *extent)
{
	enum iospan_moment moment;

	extent->weight = DIV_ROUND_UP(extent->data.bytes, SECTOR_SIZE);
	for (moment = 0; moment < NR_MOMENTS; moment++)
		extent->line.at[moment] *= extent->weight;
	extent->born *= extent->weight;
	extent->settled *= extent->weight;
}

/* The sum may have wrapped, but its distance from the first write has not. */
static void unweigh(const struct iospan_writeback_extent *extent, u64 *time)
{
	*time = extent->data.first +
		div64_s64(*time - extent->data.first * extent->weight, extent->weight);
}

/*
 * The same for a direct write and an open extent, where a division each time would
 * be dear.  Until the extent is closed its times are sums,
 * weighted by sectors.
 */
void iospan_extent_join(struct iospan_writeback_extent *extent, u64 offset,
			const struct iospan_data *data, const struct iospan_timeline *line,
			u64 safe_after)
{
	u64 weight = DIV_ROUND_UP(data->bytes, SECTOR_SIZE);
	enum iospan_moment moment;

	if (unlikely(!extent->weight))
		weigh(extent);
	extent->weight += weight;
#pragma GCC unroll 8
	for (moment = 0; moment < NR_MOMENTS; moment++)
		extent->line.at[moment] += line->at[moment] * weight;
	extent->born += data->first * weight;
	extent->settled += data->last * weight;

	extent->safe_after = max(extent->safe_after, safe_after);
	extent->start = min(extent->start, offset);
	extent->end = max(extent->end, offset + data->bytes);
	extent->held = min(extent->held + data->bytes, extent->end - extent->start);
	extent->data.bytes += data->bytes;
	extent->data.last = max(extent->data.last, data->last);
	extent->data.latest = data->first;
}

/* Under the file's lock: no more will join. */
void iospan_extent_close(struct iospan_writeback_extent *extent)
{
	enum iospan_moment moment;

	hlist_del_init(&extent->on_file);
	if (!extent->weight)
		return;
	for (moment = 0; moment < NR_MOMENTS; moment++)
		unweigh(extent, &extent->line.at[moment]);
	unweigh(extent, &extent->born);
	unweigh(extent, &extent->settled);
	extent->scope = SCOPE_MERGED;
}

/**
 * iospan_extent_durable_at() - when an extent had all its proofs
 * @extent: the extent
 *
 * Return: the time of the last.
 */
u64 iospan_extent_durable_at(const struct iospan_writeback_extent *extent)
{
	return max3(extent->settled, extent->commit.end, extent->flush_done);
}

static int start_extents(void)
{
	return iospan_pool_start(&pool);
}

const struct iospan_part iospan_extents_part = { .start = start_extents };
