/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: blame: who made a wait long
 *
 * Given the facts of one long wait, this finds a suspect from the evidence that
 * suits its stage, and at the end of a call picks the culprit among them.  Where
 * there is no evidence it names nobody.  It knows nothing else of requests.
 *
 * Locks
 *   None.  It reads block/ and object/ racily, which is why most answers are
 *   labelled as inferred.  The suspects belong to the caller.
 * Contexts
 *   Any with preemption off, the scheduler's included.
 */
#ifndef IOSPAN_BLAME_H
#define IOSPAN_BLAME_H

#include "object/object.h"

#define BLAME_LEAST_NS	NSEC_PER_MSEC	/* no shorter wait is looked into */
#define BLAMES		4

enum iospan_how {
	HOW_LOCK,
	HOW_FOLIO,
	HOW_FREEZE,
	HOW_DIRTY,
	HOW_HANDLE,
	HOW_ORDERED,
	HOW_TRANSACTION,
	HOW_QUEUE,
	HOW_CACHE,
	HOW_SUSPEND,
	HOW_CPU,
	NR_HOWS,
};

extern const char *const iospan_how_words[NR_HOWS];

struct iospan_blame {
	u64 ns;
	process_t process;
	u8 how;
	u8 stage;
	bool exact;
	bool self;
};

/* Suspects.  After iospan_blame_conclude(), the first is the culprit if its ns is not 0. */
struct iospan_blames {
	struct iospan_blame of[BLAMES];
};

/* The evidence that only the sleeper had. */
struct iospan_wait_facts {
	process_t holder;		/* of the lock, when the wait began */
	process_t waker;
	process_t hog;		/* who had the CPU */
	bool locked_out;	/* by a transaction that was closing */
	bool ongoing;		/* the wait has not ended */
};

/* A wait of at least BLAME_LEAST_NS, in one stage. */
struct iospan_long_wait {
	const struct iospan_volume *volume;	/* NULL if the call has none */
	const struct iospan_wait_facts *facts;
	process_t process;			/* who waited */
	enum iospan_stage stage;
	u64 from;
	u64 until;
};

void iospan_blame_wait(struct iospan_blames *blames, const struct iospan_long_wait *wait);
void iospan_blame_spinning(struct iospan_blames *blames, process_t holder, u64 ns);
void iospan_blame_conclude(struct iospan_blames *blames, u32 caller, u64 latency);
void iospan_blame_suspend(bool suspend, u64 now);
void iospan_blame_forget(void);

#endif /* IOSPAN_BLAME_H */
