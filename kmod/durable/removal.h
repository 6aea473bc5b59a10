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

void iospan_removal_seen(struct iospan_removal *expected, struct address_space *mapping, u64 start,
			 u64 end);
void iospan_removal_zeroes(struct iospan_removal *expected, const struct address_space *mapping,
			   u64 offset);

#endif /* IOSPAN_REMOVAL_H */
