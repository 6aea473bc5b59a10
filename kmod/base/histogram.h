/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_HISTOGRAM_H
#define IOSPAN_HISTOGRAM_H

#include <linux/bitops.h>
#include <linux/limits.h>

/* Sixteen buckets to a power of two, up to 18 minutes.  A band is one power of two. */
#define FINE_SHIFT	4
#define LATENCY_BITS	40
#define NR_BANDS	(LATENCY_BITS - FINE_SHIFT + 1)
#define NR_FINE		(NR_BANDS << FINE_SHIFT)

/**
 * iospan_bucket_of() - place a time in a histogram
 * @ns: the time
 *
 * Return: its bucket, below NR_FINE.
 */
static __always_inline unsigned int iospan_bucket_of(u64 ns)
{
	unsigned int shift;

	if (unlikely(ns >> LATENCY_BITS))
		return NR_FINE - 1;
	shift = __fls(ns | BIT(FINE_SHIFT)) - FINE_SHIFT;
	return (shift << FINE_SHIFT) + (ns >> shift);
}

/**
 * iospan_bucket_low() - the reverse
 * @bucket: up to NR_FINE
 *
 * Return: the least time in it.
 */
static inline u64 iospan_bucket_low(unsigned int bucket)
{
	unsigned int band = bucket >> FINE_SHIFT;

	if (bucket >= NR_FINE)
		return U64_MAX;
	return band ? (u64)(bucket - ((band - 1) << FINE_SHIFT)) << (band - 1) : bucket;
}

#endif /* IOSPAN_HISTOGRAM_H */
