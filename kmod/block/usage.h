/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_USAGE_H
#define IOSPAN_USAGE_H

#include "object/object.h"

/* What is shared, of one disk or volume. */
enum iospan_resource {
	RESOURCE_QUEUE,		/* a disk's time, in bytes */
	RESOURCE_CACHE,		/* a disk's write cache, in bytes */
	RESOURCE_ORDERED,	/* data that a volume's commits had to write, in bytes */
	RESOURCE_JOURNAL,	/* a volume's transactions, in blocks */
};

void iospan_usage_add(const void *object, enum iospan_resource resource, process_t process,
		      u64 weight, u64 now);
process_t iospan_usage_top(const void *object, enum iospan_resource resource, u64 least,
			   u64 since, u64 now);
bool iospan_usage_others(const void *object, enum iospan_resource resource, process_t process,
			 u64 least, u64 since, u64 now);

extern const struct iospan_part iospan_usage_part;

#endif /* IOSPAN_USAGE_H */
