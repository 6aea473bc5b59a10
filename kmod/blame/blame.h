/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: blame: who made a wait long
 *
 * The test of a culprit is that the call gets faster without it, by about as much
 * as was said.  So a wait is divided among those who had its resource meanwhile,
 * and one that is itself behind the disk is followed there.  Where there is no
 * evidence nobody is named, and a caller's own limit names no process.
 *
 * As a wait ends, the scheduler only notes its facts (note.c).  As the call ends,
 * its waits are divided among suspects (divide.c), of which one may be its
 * culprit (conclude.c).  Totals count all the suspects, however small their share.
 *
 * Locks
 *   None.  It reads block/ and object/ racily, which is why most answers are
 *   labelled as inferred.  Waits and suspects belong to the caller.
 * Contexts
 *   Preemption is off.  Only iospan_blame_note() may run in the scheduler.
 */
#ifndef IOSPAN_BLAME_H
#define IOSPAN_BLAME_H

#include "block/block.h"

#define BLAME_LEAST_NS	(250 * NSEC_PER_USEC)	/* no shorter wait is looked into */
#define BLAME_WAITS	6
#define BLAME_SUSPECTS	6

/* Beside enum iospan_cause: the limits that a caller may meet. */
enum iospan_limit {
	LIMIT_CPU_MAX = __IOSPAN_CAUSE_MAX,
	LIMIT_IO_MAX,
	LIMIT_IO_COST,
	LIMIT_IO_LATENCY,
	LIMIT_MEMORY_HIGH,
	LIMIT_MEMORY_MAX,
	LIMIT_WBT,		/* the disk's, and no cgroup's */
	NR_CAUSES,
};

extern const char *const iospan_cause_words[NR_CAUSES];

/* A wait for a lock, by any thread. */
struct iospan_lock_wait {
	struct iospan_activity holder;
	u64 from;
	u64 until;
	bool exact;		/* it held the lock throughout */
	bool holder_waited;	/* for I/O, as it did so */
};

/* The evidence that only the sleeper and its waker had. */
struct iospan_wait_facts {
	struct iospan_lock_wait lock;	/* the sleeper's own, or else what its waker did */
	struct iospan_lock_wait wakers;	/* the waker's last, if that may be the true cause */
	process_t hog;			/* who had the CPU */
	u8 limit;			/* that it met, if that is known; or 0 */
	u8 cgroup_level;		/* of that limit; U8_MAX if not known */
	bool locked_out;		/* by a transaction that was closing */
	bool queued;			/* to submit an I/O, as opposed to parked by io.max */
	bool draining;			/* direct I/O, with no lock to wait for */
	bool ongoing;			/* the wait has not ended */
};

/* A call's waits in one stage and behind one party, summed. */
struct iospan_long_wait {
	struct iospan_activity other;	/* who is known to have been in the way */
	u64 from;
	u64 until;
	u64 ns;
	process_t via;			/* who stood between the caller and @other */
	u8 stage;
	u8 cause;			/* of @other */
	u8 limit;
	u8 cgroup_level;
	bool exact : 1;
	bool other_waited : 1;
};

/* The part of a call's time in one stage that is somebody's doing. */
struct iospan_suspect {
	struct iospan_activity activity;
	u64 ns;
	const struct iospan_disk *disk;	/* if that is where it was in the way */
	u32 kib_per_second;		/* that it moved there */
	process_t via;			/* a link between the caller and it */
	u8 via_cause;
	u8 cause;			/* enum iospan_cause or enum iospan_limit */
	u8 stage;
	u8 cgroup_level;		/* of a limit */
	bool exact;
	bool self;
	u8 traits;			/* enum iospan_traits */
};

/* How many of each array of struct iospan_blames are in use.  Starts as zero. */
struct iospan_blame_counts {
	u8 waits;
	u8 suspects;
	bool has_culprit;		/* it is the first suspect */
};

struct iospan_blames {
	struct iospan_long_wait waits[BLAME_WAITS];
	struct iospan_suspect suspects[BLAME_SUSPECTS];
};

/* The call whose waits are in question. */
struct iospan_case {
	struct iospan_blames *blames;
	struct iospan_blame_counts *counts;
	const struct iospan_volume *volume;	/* NULL if it has none */
	struct iospan_activity caller;
	u32 pid;
	bool grows_file;
};

void iospan_blame_note(const struct iospan_case *call, enum iospan_stage stage, u64 from, u64 until,
		       const struct iospan_wait_facts *facts);
void iospan_blame_spinning(const struct iospan_case *call, const struct iospan_activity *holder,
			   u64 ns);
void iospan_blame_conclude(const struct iospan_case *call, u64 latency);
void iospan_blame_suspend(bool suspend, u64 now);
void iospan_blame_forget(void);

/* Within this folder. */
void iospan_blame_divide(const struct iospan_case *call, const struct iospan_long_wait *wait);

#endif /* IOSPAN_BLAME_H */
