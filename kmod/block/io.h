/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_IO_H
#define IOSPAN_IO_H

#include <linux/refcount.h>

#include "object/object.h"

enum iospan_moment {
	AT_CREATED,	/* submitted */
	AT_QUEUED,	/* past the cgroup's throttle */
	AT_REACHED,	/* queued at the bottom device */
	AT_ISSUED,
	AT_MOVED,	/* the data is across; an emulated FUA flushes after this */
	AT_COMPLETED,
	AT_DONE,	/* complete at the top */
	NR_MOMENTS,
};

/* A moment that has not come yet is 0. */
struct iospan_timeline {
	u64 at[NR_MOMENTS];
	u8 wait;	/* the stage from AT_REACHED to AT_ISSUED */
	u8 service;	/* the stage from AT_ISSUED to AT_MOVED */
};

/**
 * iospan_stage_until() - name a step of an I/O
 * @line: an I/O's timeline
 * @moment: where it ends
 *
 * Return: its stage.
 */
static inline enum iospan_stage iospan_stage_until(const struct iospan_timeline *line,
						   enum iospan_moment moment)
{
	switch (moment) {
	case AT_QUEUED:
		return STAGE_BLOCK_THROTTLE;
	case AT_ISSUED:
		return line->wait;
	case AT_MOVED:
		return line->service;
	case AT_COMPLETED:
		return STAGE_DEVICE_FLUSH;
	default:
		return STAGE_BLOCK_STACK;
	}
}

/*
 * One bio.  The one that a filesystem submitted is the "top"; the clones that
 * dm and md make of it are its "legs", and live as long as it does.  The lock
 * of its bucket guards it while it is in flight, in any context.  Others read
 * the timeline without it.
 */
struct iospan_io {
	struct hlist_node node;
	const void *key;		/* bi_io_vec, which splits and clones share */
	const struct bio *bio;		/* these two are only ever compared */
	const struct gendisk *gendisk;
	struct iospan_io *top;
	struct iospan_disk *disk;
	struct iospan_disk *top_disk;
	sector_t sector;
	u64 id;
	u32 bytes;
	u32 remaining;
	refcount_t refs;		/* of the top */
	u32 served_before[2];		/* its disk's count, by enum iospan_sharing */

	struct_group(fresh,		/* starts as zero */
		struct iospan_io *next_leg;	/* only ever prepended to, at the top */
		struct iospan_disk *listed_on;
		const void *file;		/* whose sleepers it may wake; only ever compared */
		struct iospan_writeback_extent *extents;
		struct iospan_activity owner;		/* who caused it */
		process_t submitter;
		u16 sequenced;			/* requests still in the flush machinery */
		u8 op;				/* enum iospan_io_op */
		u8 error;			/* a positive errno */
		bool preflush;
		bool fua;
		bool direct;			/* from a caller's own buffer */
		bool has_legs;
		struct iospan_timeline line;
	);
	union {
		struct list_head on_disk;
		struct iospan_event event;
	};
};

/* For iospan_io_complete(): the bio itself has ended, not a request with part of it. */
#define WHOLE_BIO	U32_MAX

/* The key of iospan_io_recent() for data of any file. */
#define ANY_FILE	((const void *)1)

/**
 * iospan_io_get() - take a reference
 * @io: a top I/O, or NULL
 *
 * Return: @io.
 */
static inline struct iospan_io *iospan_io_get(struct iospan_io *io)
{
	if (io)
		refcount_inc(&io->refs);
	return io;
}

void iospan_io_free(struct iospan_io *io);

/**
 * iospan_io_put() - drop a reference
 * @io: a top I/O, or NULL
 */
static inline void iospan_io_put(struct iospan_io *io)
{
	if (io && refcount_dec_and_test(&io->refs))
		iospan_io_free(io);
}

struct iospan_io *iospan_io_submit(const struct bio *bio, bool throttled, u64 now);
void iospan_io_remap(const struct bio *bio, dev_t from, sector_t sector, u64 now);
bool iospan_io_issue(const struct bio *bio, u64 now);
struct iospan_io *iospan_io_complete(const struct bio *bio, u32 bytes, u8 error, bool sequenced,
				     u64 now);
struct iospan_io *iospan_io_abandon(const struct bio *bio);
void iospan_io_trace_link(u64 id, const struct iospan_io *io);
bool iospan_io_recent(const void *key, struct iospan_timeline *line);

struct iospan_io *iospan_ios_abandon_next(unsigned int *position);
extern const struct iospan_part iospan_ios_part;

#endif /* IOSPAN_IO_H */
