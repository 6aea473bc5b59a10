// SPDX-License-Identifier: GPL-2.0
/*
 * Who is behind a disk's discards.  The filesystem sends them later, from a worker, so
 * they are put down to whoever has lately freed more than all others.  Racy.
 */
#include "block.h"

#define FREED_HALF_LIFE_SHIFT	33

static u64 lately_freed(const struct iospan_disk *whole, u64 now)
{
	u64 halvings = elapsed(READ_ONCE(whole->freed_at), now) >> FREED_HALF_LIFE_SHIFT;

	return halvings < 64 ? READ_ONCE(whole->freed_bytes) >> halvings : 0;
}

/**
 * iospan_disk_freed() - a process frees blocks, or discards them itself
 * @whole: a whole disk
 * @process: who
 * @bytes: how much
 * @trims: whether it discards them itself
 * @now: the time
 */
void iospan_disk_freed(struct iospan_disk *whole, process_t process, u64 bytes, bool trims,
		       u64 now)
{
	/* What has been discarded already explains nothing more. */
	u64 lead = elapsed(xchg(&whole->discarded, 0), lately_freed(whole, now));

	if (process == READ_ONCE(whole->freer)) {
		lead += bytes;
	} else if (trims || bytes > lead) {
		WRITE_ONCE(whole->freer, process);
		lead = trims ? bytes : bytes - lead;
	} else {
		lead -= bytes;
	}
	if (process == READ_ONCE(whole->freer))
		WRITE_ONCE(whole->freer_trims, trims);
	WRITE_ONCE(whole->freed_bytes, lead);
	WRITE_ONCE(whole->freed_at, now);
}

/**
 * iospan_disk_discarded() - a disk has completed a discard
 * @whole: a whole disk
 * @bytes: how much
 * @now: the time
 *
 * Return: the process that has lately freed more than all others, if one has.
 */
struct iospan_activity iospan_disk_discarded(struct iospan_disk *whole, u32 bytes, u64 now)
{
	bool trims = READ_ONCE(whole->freer_trims);
	u64 least = trims ? SZ_4K : SZ_1M;

	WRITE_ONCE(whole->discarded, whole->discarded + bytes);
	return (struct iospan_activity){
		.process = lately_freed(whole, now) >= least ? READ_ONCE(whole->freer) : 0,
		.doing = trims ? DOING_TRIM : DOING_DISCARD,
	};
}
