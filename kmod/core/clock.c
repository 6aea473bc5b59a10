// SPDX-License-Identifier: GPL-2.0
/*
 * A cached write reads the clock four times, and the timekeeper's cheapest
 * call is some fifty instructions, or a microsecond with a slow clocksource.
 * So each CPU asks it once in a while and runs on its own cycle counter in
 * between.  Counters need not agree between CPUs, and over so short a lease
 * the most that NTP may slew (500 ppm) comes to 50 ns.
 */
#include <linux/clocksource.h>
#include <linux/timekeeping.h>
#ifdef CONFIG_ARM64
#include <asm/arch_timer.h>
#endif

#include "clock.h"

#define LEASE_US	100

DEFINE_PER_CPU(struct iospan_anchor, iospan_anchor);
u64 iospan_clock_lease __read_mostly;	/* in cycles; 0 if the counter is unusable */
u32 iospan_clock_mult __read_mostly;

u64 iospan_clock_renew(void)
{
	struct iospan_anchor *anchor = this_cpu_ptr(&iospan_anchor);
	u64 before = get_cycles();
	u64 now = ktime_get_mono_fast_ns();
	u64 after = get_cycles();

	/* An interrupt or the hypervisor came between: the pair is no good. */
	if (after - before > iospan_clock_lease / 16)
		return now;
	WRITE_ONCE(anchor->offset, now - mul_u64_u32_shr(after, iospan_clock_mult, CLOCK_SHIFT));
	WRITE_ONCE(anchor->cycles, after);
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

void iospan_clock_init(void)
{
	u32 khz = counter_khz();

	/* Slower than this, the multiplier overflows. */
	if (khz < 4000)
		return;
	iospan_clock_mult = clocksource_khz2mult(khz, CLOCK_SHIFT);
	iospan_clock_lease = (u64)khz * LEASE_US / 1000;
}
