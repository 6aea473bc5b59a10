/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_IO_H
#define IOSPAN_IO_H

#include <linux/blk-mq.h>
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
 * dm, md and loop make of it are its "legs", and live as long as it does.  So are
 * the parts of a split, which are made as they end.  The lock of its bucket guards
 * it while it is in flight, in any context.  Others read the timeline without it.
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
		u32 carried;			/* bytes that a loop worker has passed on, */
		u8 adopted;			/* and I/Os that it has made legs for this */
		u16 sequenced;			/* requests still in the flush machinery */
		u16 parts;			/* it was split into so many, if watched */
		u8 op;				/* enum iospan_io_op */
		u8 error;			/* a positive errno */
		bool preflush;
		bool fua;
		bool direct;			/* from a caller's own buffer */
		bool has_legs;
		bool is_part;
		bool inferred;			/* that this leg belongs to its top */
		bool opaque;			/* its legs' times and data are not its own */
		bool watched;			/* a request will show it */
		bool journal;
		struct iospan_timeline line;
	);
	union {
		struct list_head on_disk;
		struct iospan_event event;
	};
};

/* What a record says of an I/O, as it was at the bottom device.  It holds no reference. */
struct iospan_bottom_io {
	u64 id;
	u64 top_id;			/* of the I/O that was submitted, if it was followed */
	const struct iospan_disk *top_disk;
	const struct iospan_disk *disk;
	sector_t sector;
	u64 queued;			/* 0 if it was not followed */
	u64 issued;
	u64 completed;
	u32 bytes;
	process_t submitter;
	u8 op;
	u8 error;
	bool fua;
};

/**
 * iospan_io_at_bottom() - describe an I/O
 * @io: a top or a leg
 *
 * Return: the description.
 */
static inline struct iospan_bottom_io iospan_io_at_bottom(const struct iospan_io *io)
{
	const struct iospan_io *top = io->top;

	return (struct iospan_bottom_io){
		.id = io->id,
		.top_id = top->id,
		.top_disk = top->top_disk,
		.disk = io->disk->whole,
		.sector = io->sector,
		.queued = top->line.at[AT_CREATED],
		.issued = READ_ONCE(io->line.at[AT_ISSUED]),
		.completed = READ_ONCE(io->line.at[AT_COMPLETED]),
		.bytes = io->bytes,
		.submitter = top->submitter,
		.op = io->op,
		.error = io->error ?: top->error,
		.fua = io->fua,
	};
}

/* For iospan_io_complete(): the bio itself has ended, not a request with part of it. */
#define WHOLE_BIO	U32_MAX

/* Of one bio; the rest are counted. */
#define IO_PARTS_MAX	32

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

extern u64 iospan_issue_times[1024];

/**
 * iospan_issue_time() - when a request was issued, unless all its bios know that themselves
 * @rq: the request, whose tag is distinct within its queue
 *
 * Return: where that is kept.
 */
static inline u64 *iospan_issue_time(const struct request *rq)
{
	return &iospan_issue_times[(hash_ptr(rq->mq_hctx, 10) + rq->tag) %
				   ARRAY_SIZE(iospan_issue_times)];
}

/**
 * iospan_in_loop_worker() - recognise the current task
 *
 * Return: whether it is carrying out requests of a loop device.
 */
static inline bool iospan_in_loop_worker(void)
{
	return (current->flags & PF_LOCAL_THROTTLE) && (current->flags & PF_WQ_WORKER);
}

u64 iospan_io_new_id(void);
struct iospan_io *iospan_io_submit(const struct bio *bio, bool throttled, u64 now);
void iospan_io_remap(const struct bio *bio, dev_t from, sector_t sector, u64 now);
bool iospan_io_issue(const struct bio *bio, u64 now);
struct iospan_io *iospan_io_complete(const struct bio *bio, const struct request *rq, u32 bytes,
				     u8 error, u64 now);
struct iospan_io *iospan_io_abandon(const struct bio *bio);
void iospan_io_trace_link(u64 id, const struct iospan_io *io);
bool iospan_io_recent(const void *key, struct iospan_timeline *line);
void iospan_loop_submitted(struct iospan_io *io);

struct iospan_io *iospan_ios_abandon_next(unsigned int *position);
extern const struct iospan_part iospan_ios_part;

/* Within this folder. */
struct iospan_io *iospan_io_pass_on(struct iospan_io *parent);
void iospan_io_add_leg(struct iospan_io *top, struct iospan_io *leg);

#endif /* IOSPAN_IO_H */
