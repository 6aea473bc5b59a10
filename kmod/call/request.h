/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_REQUEST_H
#define IOSPAN_REQUEST_H

#include "blame/blame.h"
#include "span.h"
#include "stack.h"
#include "target.h"

#define REQUEST_SEGMENTS	32
#define REQUEST_WAKERS		8
#define REQUEST_IOS		16

struct iospan_task;

enum iospan_request_state {
	RQ_PLACED	= BIT(0),	/* the offset is known */
	RQ_SIZED	= BIT(1),	/* and the bytes asked for */
	RQ_COPIED	= BIT(2),	/* it wrote to the page cache */
	RQ_DIRECT	= BIT(3),
	RQ_MOVES	= BIT(4),	/* it reaches past the end of the file */
	RQ_HOLE		= BIT(5),	/* and skips the rest of a partial block */
	RQ_DSYNC	= BIT(6),
	RQ_FS_SYNCED	= BIT(7),	/* the filesystem itself was asked to sync */
	RQ_SPLICE	= BIT(8),	/* its length is only a limit */
	RQ_IO_URING	= BIT(9),
	RQ_AIO		= BIT(10),
	RQ_LINGERING	= BIT(11),	/* past sys_exit, with a penalty to serve */
	RQ_PREPARING	= BIT(12),	/* about to copy, and its offset is not final */
	/* These call for more than the common ending. */
	RQ_RICH		= BIT(16),	/* it has used the fields that say so */
	RQ_COUNTING	= BIT(17),
	RQ_SPANNED	= BIT(18),
	RQ_NO_CPU	= BIT(19),	/* the markers that divide CPU time are off */
	RQ_TRACED	= BIT(20),

	RQ_WRITING	= RQ_COPIED | RQ_DIRECT,
	RQ_ASYNC	= RQ_IO_URING | RQ_AIO,
	RQ_UNUSUAL	= 0xffff0000,
};

struct iospan_waker {
	u32 segment;
	u32 pid;
	char comm[TASK_COMM_LEN];
};

/*
 * One call and its clock.  It belongs to the task that it is bound to: that
 * task's hooks change it with preemption off, and so does the scheduler as it
 * switches that task.  No interrupt touches it.  iospan inflight copies it
 * without a lock, and checks its id afterwards.
 */
struct iospan_request {
	u64 id;
	u64 start;
	u64 cursor;			/* all before this has been charged */
	u64 offset;
	u64 bytes;
	s64 result;
	u32 state;
	u16 sessions;
	u16 changes;			/* the file's, before the first copy */
	u8 stage;			/* of CPU time from the cursor on */
	u8 op;
	u8 nr_segments;
	u32 pid;
	u32 tid;
	int fd;				/* as the caller gave it; negative if none */
	struct iospan_target target;
	/* In order up to REQUEST_SEGMENTS; beyond, one sum for each stage. */
	u64 segments[REQUEST_SEGMENTS + NR_CALL_STAGES];

	/* Zero unless RQ_RICH. */
	struct_group(rich,
		u32 segments_omitted;
		u32 ios_omitted;
		u64 last_omitted;
		u64 issued;			/* of a sync that had to wait its turn */
		u64 submit_ns;			/* that its submitter slept, if RQ_ASYNC */
		u8 nr_wakers;
		u8 nr_ios;
		u8 nr_frames;
		u8 outer_stage;			/* to go back to */
		bool frames_unattributed;
		bool spun;			/* for the inode lock */
		struct iospan_blame_counts blamed;
		u64 frames_ns;
		struct iospan_volume *synced_volume;	/* a reference */
	);
	struct iospan_blames blames;
	struct iospan_activity spun_on;
	struct iospan_waker wakers[REQUEST_WAKERS];
	struct iospan_io *ios[REQUEST_IOS];	/* references; the last is the latest */
	unsigned long frames[STACK_SHOWN];
	struct iospan_counts counts;		/* if RQ_COUNTING */
	struct iospan_tag tag;			/* if RQ_SPANNED */
};

void iospan_charge_beyond(struct iospan_request *req, unsigned int stage, u64 ns);

/**
 * iospan_charge() - give a stage the time from the cursor on
 * @req: the request
 * @stage: the stage
 * @until: up to this time
 */
static __always_inline void iospan_charge(struct iospan_request *req, unsigned int stage, u64 until)
{
	s64 ns = until - req->cursor;

	if (unlikely(ns <= 0))
		return;
	req->cursor = until;
	if (likely(req->nr_segments < REQUEST_SEGMENTS))
		req->segments[req->nr_segments++] = segment_make(stage, ns);
	else
		iospan_charge_beyond(req, stage, ns);
}

/**
 * iospan_turn() - give CPU time from now on to a stage
 * @req: the request
 * @stage: the stage
 */
static __always_inline void iospan_turn(struct iospan_request *req, enum iospan_stage stage)
{
	iospan_charge(req, req->stage, iospan_now());
	req->stage = stage;
}

/**
 * iospan_mark() - iospan_turn(), where the request may well be in that stage already
 * @req: the request
 * @stage: the stage
 */
static __always_inline void iospan_mark(struct iospan_request *req, enum iospan_stage stage)
{
	if (req->stage != stage)
		iospan_turn(req, stage);
}

/**
 * iospan_request_latest() - where a request is
 * @req: the request
 *
 * Return: its last segment.
 */
static inline u64 iospan_request_latest(const struct iospan_request *req)
{
	if (req->segments_omitted)
		return req->last_omitted;
	return req->nr_segments ? req->segments[req->nr_segments - 1] : segment_make(req->stage, 0);
}

/**
 * iospan_request_volume() - where a request's data lies, as far as it knows
 * @req: the request
 *
 * Return: the volume, or NULL.
 */
static inline struct iospan_volume *iospan_request_volume(const struct iospan_request *req)
{
	return req->synced_volume ?: req->target.volume;
}

/**
 * iospan_request_activity() - what a request is doing, as others would see it
 * @req: the request, which may be another thread's
 *
 * Return: its process, thread, op and file.
 */
static __always_inline struct iospan_activity
iospan_request_activity(const struct iospan_request *req)
{
	const struct iospan_file *file = READ_ONCE(req->target.file);

	return (struct iospan_activity){ file ? READ_ONCE(file->mapping) : NULL, req->target.process,
					 req->tid, DOING_OP(req->op) };
}

struct iospan_case iospan_request_case(struct iospan_request *req);
void iospan_request_open_unusual(struct iospan_request *req, struct iospan_task *task);
void iospan_request_nest(struct iospan_request *req, enum iospan_stage stage);
void iospan_request_unnest(struct iospan_request *req, enum iospan_stage stage);
void iospan_request_add_io(struct iospan_request *req, struct iospan_io *io);
void iospan_request_sync_volume(struct iospan_request *req, struct iospan_volume *volume);
void iospan_request_find_culprit(struct iospan_request *req);
void iospan_request_close_unusual(struct iospan_request *req);
void iospan_request_drop(struct iospan_request *req);

bool iospan_lock_is_inodes(const struct iospan_request *req, const void *lock);
void iospan_lock_contended(struct iospan_task *task, const void *lock, struct task_struct *holder);
void iospan_lock_released(struct iospan_task *task, u64 now);
void iospan_lock_acquired(struct iospan_task *task, const void *lock);
void iospan_lock_spins(struct iospan_request *req, struct task_struct *holder);

#endif /* IOSPAN_REQUEST_H */
