/* SPDX-License-Identifier: GPL-2.0 */
/* Time is CLOCK_MONOTONIC in nanoseconds, as the module has it. */
#ifndef CTL_CLOCK_H
#define CTL_CLOCK_H

#include <stdint.h>

#define NS_PER_US	UINT64_C(1000)
#define NS_PER_MS	UINT64_C(1000000)
#define NS_PER_S	UINT64_C(1000000000)
#define NEVER		UINT64_MAX

uint64_t now_ns(void);
/* Add it to such a time to get that of the wall clock. */
uint64_t unix_offset_now(void);

#endif /* CTL_CLOCK_H */
