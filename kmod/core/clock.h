/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_CLOCK_H
#define IOSPAN_CLOCK_H

#include <linux/math64.h>
#include <linux/percpu.h>
#include <linux/timex.h>

#define CLOCK_SHIFT	24

/* Each field is good on its own, so an interrupt may renew them under a reader. */
struct iospan_anchor {
	u64 cycles;	/* when it was set */
	u64 offset;	/* CLOCK_MONOTONIC, less the scaled cycle counter */
};

DECLARE_PER_CPU(struct iospan_anchor, iospan_anchor);
extern u64 iospan_clock_lease;
extern u32 iospan_clock_mult;

u64 iospan_clock_renew(void);
void iospan_clock_init(void);

/* CLOCK_MONOTONIC, to some tens of nanoseconds.  Preemption must be off. */
static __always_inline u64 iospan_now(void)
{
	u64 cycles = get_cycles();

	if (unlikely(cycles - __this_cpu_read(iospan_anchor.cycles) >= iospan_clock_lease))
		return iospan_clock_renew();
	return __this_cpu_read(iospan_anchor.offset) +
	       mul_u64_u32_shr(cycles, iospan_clock_mult, CLOCK_SHIFT);
}

/* Clocks read on different CPUs can be a little out of order. */
static inline u64 elapsed(u64 from, u64 to)
{
	return to > from ? to - from : 0;
}

#endif /* IOSPAN_CLOCK_H */
