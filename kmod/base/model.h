/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_MODEL_H
#define IOSPAN_MODEL_H

#include <linux/iospan.h>

/* In the order that a write meets them.  Those that only group others are never charged. */
enum iospan_stage {
	STAGE_UNATTRIBUTED,
	STAGE_VFS_CPU,
	STAGE_VFS_LOCK,
	STAGE_VFS_FREEZE,
	STAGE_CACHE_CPU,
	STAGE_CACHE_LOCK,
	STAGE_CACHE_READ,
	STAGE_CACHE_THROTTLE,
	STAGE_CACHE_STABLE,
	STAGE_FS_CPU,
	STAGE_FS_LOCK,
	STAGE_FS_METADATA,
	STAGE_FS_COMPLETION,
	STAGE_JOURNAL_START,
	STAGE_COMMIT,
	STAGE_COMMIT_DATA,
	STAGE_COMMIT_LOG,
	STAGE_COMMIT_FLUSH,
	STAGE_BLOCK,
	STAGE_BLOCK_THROTTLE,
	STAGE_BLOCK_QUEUE,
	STAGE_BLOCK_STACK,
	STAGE_DEVICE_WRITE,
	STAGE_DEVICE_FLUSH,
	STAGE_DEVICE_DISCARD,
	STAGE_RUNQUEUE,
	STAGE_CPU_THROTTLE,
	STAGE_WORKER,
	STAGE_RECLAIM,
	STAGE_MEMORY_THROTTLE,
	STAGE_FAULT,
	NR_CALL_STAGES,

	STAGE_CALL = NR_CALL_STAGES,
	STAGE_CACHE_DIRTY,
	STAGE_JOURNAL_PENDING,
	STAGE_DEVICE_CACHE,
	NR_TIMED_STAGES,

	STAGE_VFS = NR_TIMED_STAGES,
	STAGE_CACHE,
	STAGE_FS,
	STAGE_JOURNAL,
	STAGE_DEVICE,
	STAGE_SCHED,
	STAGE_MEMORY,
	NR_STAGES,

	STAGE_NONE = NR_STAGES,
};

struct iospan_stage_info {
	const char *name;
	enum iospan_stage parent;
	u32 clocks;
	const char *summary;
	const char *meaning;
	const char *events;
	const char *advice;
	u32 flags;
};

extern const struct iospan_stage_info iospan_model[NR_STAGES];

/**
 * segment_make() - pack a stretch of time in one stage into a word
 * @stage: the stage
 * @ns: its length
 *
 * Return: the segment, with the stage as its low byte.
 */
static inline u64 segment_make(unsigned int stage, u64 ns)
{
	return ns << 8 | stage;
}

/**
 * segment_stage() - unpack a segment
 * @segment: the segment
 *
 * Return: its stage.
 */
static inline unsigned int segment_stage(u64 segment)
{
	return segment & 0xff;
}

/**
 * segment_ns() - unpack a segment
 * @segment: the segment
 *
 * Return: its length.
 */
static inline u64 segment_ns(u64 segment)
{
	return segment >> 8;
}

#endif /* IOSPAN_MODEL_H */
