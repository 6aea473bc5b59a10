/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_CLOCK_H
#define IOSPAN_CLOCK_H

#include <linux/jiffies.h>
#include <linux/log2.h>
#include <linux/percpu.h>
#include <linux/timex.h>

#define CLOCK_SHIFT	18
#define CLOCK_LEASE_NS	100000

/* Each field is good on its own, so an interrupt may renew them under a reader. */
struct iospan_anchor {
	u64 ticks;	/* when it was set */
	u64 offset;	/* CLOCK_MONOTONIC, less the ticks */
};

DECLARE_PER_CPU(struct iospan_anchor, iospan_anchor);
extern u64 iospan_clock_mult;

u64 iospan_clock_renew(void);
void iospan_clock_init(void);

/* The cycle counter in nanoseconds.  It wraps in 19 hours, which only ends a lease. */
static __always_inline u64 iospan_ticks(void)
{
	return get_cycles() * iospan_clock_mult >> CLOCK_SHIFT;
}

/**
 * iospan_now() - read the clock, with preemption off
 *
 * Return: CLOCK_MONOTONIC, to some tens of nanoseconds.
 */
static __always_inline u64 iospan_now(void)
{
	u64 ticks = iospan_ticks();

	if (unlikely(ticks - __this_cpu_read(iospan_anchor.ticks) >= CLOCK_LEASE_NS))
		return iospan_clock_renew();
	return ticks + __this_cpu_read(iospan_anchor.offset);
}

/**
 * iospan_coarse_time() - a clock that costs one load
 * @shift: log2 of its step in seconds
 *
 * Return: a number that advances about that often.
 */
static __always_inline u32 iospan_coarse_time(unsigned int shift)
{
	return READ_ONCE(jiffies) / rounddown_pow_of_two(HZ) >> shift;
}

/**
 * elapsed() - subtract two times, which different CPUs may have read out of order
 * @from: the earlier
 * @to: the later
 *
 * Return: never less than 0.
 */
static inline u64 elapsed(u64 from, u64 to)
{
	return to > from ? to - from : 0;
}

/**
 * iospan_raise() - advance a time or a count that several CPUs write with no lock
 * @value: what to advance
 * @to: at least this far
 */
static inline void iospan_raise(u64 *value, u64 to)
{
	u64 old = READ_ONCE(*value);

	while (to > old && !try_cmpxchg(value, &old, to))
		;
}

#endif /* IOSPAN_CLOCK_H */
