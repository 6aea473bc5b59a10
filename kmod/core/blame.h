/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_BLAME_H
#define IOSPAN_BLAME_H

#include "actor.h"
#include "model.h"

#define BLAME_LEAST_NS	NSEC_PER_MSEC	/* no shorter wait is looked into */
#define BLAMES		4

struct iospan_request;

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
	actor_t actor;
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
struct iospan_witness {
	actor_t holder;		/* of the lock, when the wait began */
	actor_t waker;
	actor_t hog;		/* who had the CPU */
	bool locked_out;	/* by a transaction that was closing */
	bool ongoing;		/* the wait has not ended */
};

void iospan_blame(struct iospan_request *req, enum iospan_stage stage, u64 from, u64 until,
		  const struct iospan_witness *witness);
void iospan_blame_conclude(struct iospan_request *req);
void iospan_blame_suspend(bool suspend, u64 now);
void iospan_blame_forget(void);

#endif /* IOSPAN_BLAME_H */
