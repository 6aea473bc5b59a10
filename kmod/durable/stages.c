// SPDX-License-Identifier: GPL-2.0
/* The durability clock: how the time since a write divides into stages. */
#include "internal.h"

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
static enum iospan_stage idle_stage(const struct iospan_writeback_extent *extent)
{
	const struct iospan_volume *volume = extent->file->volume;

	if (!volume->journal.numbered && !volume->filesystem->copies_on_write && !extent->stable &&
	    extent->disk && !extent->inferred && !(extent->data.flags & DATA_MOVES))
		return STAGE_DEVICE_CACHE;
	return extent->disk ? STAGE_JOURNAL_PENDING : STAGE_UNATTRIBUTED;
}

/**
 * iospan_extent_segments() - the durability clock of one write
 * @extent: what holds its data, or NULL if that is still dirty
 * @start: when the call began
 * @returned: and returned
 * @now: where the clock ends if the data still waits
 * @segments: room for EXTENT_SEGMENTS
 *
 * Return: how many there are.
 */
unsigned int iospan_extent_segments(const struct iospan_writeback_extent *extent, u64 start,
				    u64 returned, u64 now, u64 *segments)
{
	struct walk walk = { start, segments, STAGE_NONE };
	const struct iospan_commit *commit;
	enum iospan_moment moment;
	enum iospan_stage syncing;
	u64 created;

	created = extent ? extent->line.at[AT_CREATED] : now;
	step(&walk, STAGE_CALL, min(returned, created));
	step(&walk, STAGE_CACHE_DIRTY, created);
	if (!extent)
		return walk.next - segments;

	if (!extent->inferred) {
#pragma GCC unroll 8
		for (moment = AT_QUEUED; moment < NR_MOMENTS; moment++)
			step(&walk, iospan_stage_until(&extent->line, moment),
			     extent->line.at[moment]);
	}

	commit = &extent->commit;
	syncing = !extent->disk ? STAGE_UNATTRIBUTED :
		  extent->file->volume->raw ? STAGE_FS_COMPLETION : STAGE_COMMIT;
	step(&walk, STAGE_FS_COMPLETION, extent->settled);
	if (commit->end) {
		step(&walk, idle_stage(extent), commit->start);
		if (extent->synced && extent->flush_done && extent->flush_done <= commit->end) {
			step(&walk, syncing, extent->flush_queued);
			step(&walk, STAGE_DEVICE_FLUSH, extent->flush_done);
		}
		step(&walk, syncing, commit->end);
	}
	step(&walk, STAGE_DEVICE_CACHE, extent->flush_queued);
	step(&walk, STAGE_DEVICE_FLUSH, extent->flush_done);
	if (extent->progress == PROGRESS_NEEDS_FLUSH)
		step(&walk, STAGE_DEVICE_CACHE, now);
	else if (!iospan_progress_is_final(extent->progress))
		step(&walk, idle_stage(extent), now);
	return walk.next - segments;
}
