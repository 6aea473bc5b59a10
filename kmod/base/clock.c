// SPDX-License-Identifier: GPL-2.0
/*
 * A cached write reads the clock four times, and the timekeeper's cheapest
 * call is some fifty instructions, or a microsecond with a slow clocksource.
 * So each CPU asks it once in a while and runs on its own cycle counter in
 * between.  Counters need not agree between CPUs, and over so short a lease
 * the most that NTP may slew (500 ppm) comes to 50 ns.
 */
#include <linux/math.h>
#include <linux/ktime.h>
#ifdef CONFIG_ARM64
#include <asm/arch_timer.h>
#endif

#include "clock.h"

/* No reading is within a lease of this. */
DEFINE_PER_CPU(struct iospan_anchor, iospan_anchor) = { .ticks = BIT_ULL(63) };
u64 iospan_clock_mult __read_mostly;	/* 0 if the counter is unusable */

u64 iospan_clock_renew(void)
{
	struct iospan_anchor *anchor = this_cpu_ptr(&iospan_anchor);
	u64 before = iospan_ticks();
	u64 now = ktime_get_mono_fast_ns();
	u64 after = iospan_ticks();

	/* If an interrupt or the hypervisor came between, the pair is no good. */
	if (iospan_clock_mult && after - before < CLOCK_LEASE_NS / 16) {
		WRITE_ONCE(anchor->offset, now - after);
		WRITE_ONCE(anchor->ticks, after);
	}
	return now;
}

static u32 counter_khz(void)
{
#ifdef CONFIG_ARM64
	return arch_timer_get_cntfrq() / 1000;
#else
	if (boot_cpu_has(X86_FEATURE_NONSTOP_TSC) || boot_cpu_has(X86_FEATURE_HYPERVISOR))
		return tsc_khz;
	return 0;
#endif
}

/**
 * iospan_clock_init() - learn the rate of the cycle counter
 */
void iospan_clock_init(void)
{
	u32 khz = counter_khz();

	if (khz)
		iospan_clock_mult = DIV_ROUND_CLOSEST_ULL((u64)NSEC_PER_MSEC << CLOCK_SHIFT, khz);
}
