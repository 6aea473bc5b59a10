// SPDX-License-Identifier: GPL-2.0
#include "export/lanes.h"

/* Slices never touch, so that an arrow to the start of one cannot land on another. */
uint32_t lanes_take(struct lanes *lanes, uint64_t from_ns, uint64_t to_ns)
{
	for (uint32_t i = 0; i < LANES_MAX; i++) {
		struct lane *lane = &lanes->lanes[i];

		if (i == lanes->count || from_ns > lane->end_ns) {
			*lane = (struct lane){ lane->end_ns, from_ns, to_ns };
			lanes->count += i == lanes->count;
			return i;
		}
		if (from_ns > lane->gap_from_ns && to_ns < lane->gap_to_ns) {
			lane->gap_from_ns = to_ns;
			return i;
		}
	}
	return LANES_MAX;
}
