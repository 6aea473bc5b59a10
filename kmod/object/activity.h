/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_ACTIVITY_H
#define IOSPAN_ACTIVITY_H

#include "process.h"

/* What some work is, if it is not a request's: those have DOING_OP() of their op. */
enum iospan_doing {
	DOING_UNKNOWN,
	DOING_READ,
	DOING_WRITEBACK,
	DOING_DISCARD,		/* freeing blocks, which the filesystem then discards */
	DOING_TRIM,		/* asking for discards */
	DOING_FIRST_OP,
};

#define DOING_OP(op)	(DOING_FIRST_OP + (op))

/* Who is doing what.  It holds no reference, so it can be kept and copied anywhere. */
struct iospan_activity {
	const struct address_space *mapping;	/* of its file, if known; only ever compared */
	process_t process;			/* 0 for nobody, and then the rest is void */
	u32 tid : 24;				/* 0 if no one thread does it */
	u32 doing : 8;				/* enum iospan_doing */
};

#endif /* IOSPAN_ACTIVITY_H */
