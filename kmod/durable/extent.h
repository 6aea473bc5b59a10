/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_EXTENT_H
#define IOSPAN_EXTENT_H

#include "block/block.h"
#include "data.h"
#include "progress.h"

/* How an extent came to be. */
enum iospan_origin {
	ORIGIN_WRITEBACK,
	ORIGIN_LOG,		/* a commit wrote it to the journal itself */
	ORIGIN_LATE,		/* its I/O was over before its write was */
};

/* What its range still says.  Each says less than the one before. */
enum iospan_scope {
	SCOPE_OWN,		/* it is the range of its own I/O */
	SCOPE_MERGED,		/* it holds several, and its times are their means */
	SCOPE_DISPLACED,	/* its data has moved, to somewhere in the file */
	SCOPE_POOLED,		/* with data of other files, to save memory */
};

/* Direct writes may join an extent that has been posted, and is still on its file. */
enum iospan_joining {
	JOINING_NEVER,
	JOINING_OPEN,
	JOINING_ENDED,
};

/*
 * Data of one file that left the page cache together.  Until it is posted to
 * the worker its file's lock guards it; from then on it is the worker's.
 */
struct iospan_writeback_extent {
	union {
		struct iospan_writeback_extent *next_ending;
		struct iospan_event event;
		struct list_head queue;		/* where it waits, or is parked */
	};
	struct hlist_node on_file;
	struct iospan_writeback_extent *next_in_io;
	struct iospan_file *file;
	struct iospan_piece *pieces;		/* of the retained writes in it */
	u64 start;				/* its range in the file */
	u64 end;
	struct iospan_data data;
	u64 held;				/* distinct bytes, at most */
	u64 born;				/* the mean time of its writes */
	u32 weight;				/* see iospan_extent_join() */
	process_t debtor;				/* charged for it while it flies */

	struct_group(carriage,
		struct iospan_io *io;		/* NULL if none was seen */
		struct iospan_disk *disk;
		struct iospan_timeline line;
		u64 settled;			/* when writeback ended */
		u64 safe_after;			/* a flush from then on covers it */
		process_t triggered_by;
		u8 trigger;
		u8 error;
		bool stable;			/* it needs no flush */
		bool inferred;
	);

	u64 seq;				/* for the commit that it needs */
	u64 size_reach;				/* iospan_size_reach(), as it settled */
	struct iospan_commit commit;		/* or the sync that stood for one */
	u64 flush_queued;
	u64 flush_done;
	u32 refs;				/* the worker's own, and one a piece */
	u8 progress;				/* enum iospan_progress; the worker's */
	u8 outcome;				/* enum iospan_evidence: how its writing ended */
	u8 origin;				/* enum iospan_origin */
	u8 scope;				/* enum iospan_scope */
	u8 joining;				/* enum iospan_joining */
	bool behind_gap;			/* a failed write may hold the size back */
	bool synced;				/* its commit is a sync */
};

/* As users know it, once the worker has it. */
static inline enum iospan_state iospan_extent_state(const struct iospan_writeback_extent *extent)
{
	static const u8 states[NR_PROGRESS] = {
		[PROGRESS_WRITING]		= IOSPAN_STATE_DIRTY,
		[PROGRESS_NEEDS_SIZE]		= IOSPAN_STATE_WRITTEN,
		[PROGRESS_NEEDS_METADATA]	= IOSPAN_STATE_WRITTEN,
		[PROGRESS_NEEDS_FLUSH]		= IOSPAN_STATE_WRITTEN,
		[PROGRESS_DURABLE]		= IOSPAN_STATE_DURABLE,
		[PROGRESS_DISCARDED]		= IOSPAN_STATE_DISCARDED,
		[PROGRESS_FAILED]		= IOSPAN_STATE_FAILED,
		[PROGRESS_UNKNOWN]		= IOSPAN_STATE_UNKNOWN,
	};

	return states[extent->progress];
}

/* Whether it was written by its writers, not after they had returned. */
static inline bool iospan_extent_of_calls(const struct iospan_writeback_extent *extent)
{
	return extent->origin == ORIGIN_LATE || extent->trigger == IOSPAN_TRIGGER_DIRECT;
}

static inline bool iospan_extent_overlaps(const struct iospan_writeback_extent *extent, u64 start,
					  u64 end)
{
	return extent->start < end && start < extent->end;
}

struct iospan_writeback_extent *iospan_extent_new(struct iospan_file *file, u64 start, u64 end,
						  u64 now);
struct iospan_writeback_extent *iospan_extent_keep(const struct iospan_writeback_extent *extent);
struct iospan_writeback_extent *iospan_extent_split(struct iospan_writeback_extent *extent,
						    u64 bytes);
void iospan_extent_put(struct iospan_writeback_extent *extent);
void iospan_extent_absorb(struct iospan_writeback_extent *extent,
			  const struct iospan_writeback_extent *other);
void iospan_extent_join(struct iospan_writeback_extent *extent, u64 offset,
			const struct iospan_data *data, const struct iospan_timeline *line,
			u64 safe_after);
void iospan_extent_close(struct iospan_writeback_extent *extent);

#define EXTENT_SEGMENTS	20

u64 iospan_extent_durable_at(const struct iospan_writeback_extent *extent);
unsigned int iospan_extent_segments(const struct iospan_writeback_extent *extent, u64 start,
				    u64 returned, u64 now, u64 *segments);

extern const struct iospan_part iospan_extents_part;

#endif /* IOSPAN_EXTENT_H */
