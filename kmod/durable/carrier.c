// SPDX-License-Identifier: GPL-2.0
/*
 * Which I/O carried a write's data, where that I/O was over before the call was.
 *
 * A write that is still in its call may yet ask, so finished extents are parked
 * until no such write is older than they are.  This runs in the worker.
 */
#include <linux/hash.h>

#include "internal.h"

#define BUCKET_BITS	7

static LIST_HEAD(parked);
static struct hlist_head by_file[1 << BUCKET_BITS];	/* the same extents, by file */
static u64 horizons[1 << BUCKET_BITS];		/* when the oldest such write began */

static struct hlist_head *parked_of(const struct iospan_file *file)
{
	return &by_file[hash_ptr(file, BUCKET_BITS)];
}

static u64 *horizon_of(const struct iospan_file *file)
{
	return &horizons[hash_ptr(file, BUCKET_BITS)];
}

bool iospan_carrier_is_wanted(const struct iospan_writeback_extent *extent)
{
	return extent->line.at[AT_CREATED] >= *horizon_of(extent->file);
}

/* Takes a finished extent off its file, and frees it unless a write may ask for it. */
void iospan_carriers_park(struct iospan_writeback_extent *extent)
{
	hlist_del_init(&extent->on_file);
	if (!extent->io || iospan_extent_of_calls(extent) || extent->scope != SCOPE_OWN)
		return iospan_extent_put(extent);
	hlist_add_head(&extent->on_file, parked_of(extent->file));
	list_add_tail(&extent->queue, &parked);
}

/* Gives the part of a late extent that @carrier took to an extent of its own, in @parts. */
static void claim(struct iospan_writeback_extent *late,
		  const struct iospan_writeback_extent *carrier, struct list_head *parts)
{
	u64 start = max(late->start, carrier->start), end = min(late->end, carrier->end);
	const struct iospan_piece *piece;
	struct iospan_writeback_extent *part;

	part = iospan_extent_split(late, min(end - start, late->data.bytes));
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
		iospan_piece_add(&part->pieces, piece->tracked, 0);
	list_add(&part->queue, parts);
}

static void search(struct iospan_writeback_extent *late, struct hlist_head *list,
		   struct list_head *parts)
{
	const struct iospan_writeback_extent *extent;

	hlist_for_each_entry(extent, list, on_file) {
		if (!late->data.bytes)
			break;
		if (extent->file == late->file && extent->line.at[AT_CREATED] >= late->data.first &&
		    extent->io && extent->origin != ORIGIN_LATE && extent->scope == SCOPE_OWN &&
		    iospan_extent_overlaps(extent, late->start, late->end))
			claim(late, extent, parts);
	}
}

void iospan_carriers_claim(struct iospan_writeback_extent *late, struct list_head *parts)
{
	search(late, parked_of(late->file), parts);
	search(late, &late->file->settled, parts);
}

/**
 * iospan_carriers_review() - forget which writes may yet ask for their I/O, under the worker's
 *	lock
 */
void iospan_carriers_review(void)
{
	memset64(horizons, ktime_get_mono_fast_ns(), ARRAY_SIZE(horizons));
}

/**
 * iospan_carriers_keep() - keep what a write that is in its call may yet ask for
 * @file: its file, only compared
 * @start: when it began
 */
void iospan_carriers_keep(const struct iospan_file *file, u64 start)
{
	*horizon_of(file) = min(*horizon_of(file), start);
}

/* Returns whether any are left. */
bool iospan_carriers_unpark(bool all)
{
	struct iospan_writeback_extent *extent, *next;

	list_for_each_entry_safe(extent, next, &parked, queue) {
		if (!all && iospan_carrier_is_wanted(extent))
			continue;
		list_del(&extent->queue);
		hlist_del(&extent->on_file);
		iospan_extent_put(extent);
	}
	return !list_empty(&parked);
}
