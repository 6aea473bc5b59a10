/* SPDX-License-Identifier: GPL-2.0 */
/* Tracks for slices that overlap, since a trace viewer drops those that do not nest. */
#ifndef CTL_EXPORT_LANES_H
#define CTL_EXPORT_LANES_H

#include <stdint.h>

#define LANES_MAX	4096

/* A zeroed one has no lanes.  Each lane knows only its last slice, and the gap before that. */
struct lanes {
	uint32_t count;
	struct lane {
		uint64_t gap_from_ns, gap_to_ns;
		uint64_t end_ns;
	} lanes[LANES_MAX];
};

/* The first lane that is free for so long, which may be a new one; LANES_MAX if none is. */
uint32_t lanes_take(struct lanes *lanes, uint64_t from_ns, uint64_t to_ns);

#endif /* CTL_EXPORT_LANES_H */
