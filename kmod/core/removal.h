/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_REMOVAL_H
#define IOSPAN_REMOVAL_H

#include <linux/types.h>

struct address_space;

/* What a thread has asked a filesystem to do away with, until the cache shows that it does. */
struct iospan_removal {
	const struct address_space *mapping;	/* only ever compared; NULL if nothing */
	u64 start;
	u64 end;
	bool shifts;				/* all that follows gets other offsets */
};

/* Task context, preemption off. */
void iospan_removal_expect(const struct iospan_removal *removal);
void iospan_removal_seen(struct address_space *mapping, u64 start, u64 end);

#endif /* IOSPAN_REMOVAL_H */
