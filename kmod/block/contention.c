// SPDX-License-Identifier: GPL-2.0
/*
 * Whether a disk's I/Os delay one another.
 *
 * A disk with capacity to spare serves a neighbour at no cost to the caller.  So a
 * line is fitted through each I/O's latency against the number of others that ended
 * meanwhile.  It is flat if they are independent, and meets zero if they take turns.
 * A large I/O takes longer by itself, so each size has its own line.  Only some
 * sizes may have met the queue, so the steepest counts.
 *
 * Nothing here takes a lock, so every answer is inferred.
 */
#include "block.h"

#define FIT_LEAST	4	/* I/Os, to say anything */
#define FIT_SURE	16	/* to overrule smaller ones */
#define FIT_MOST	1024	/* after which older ones count for half */
#define FIT_DEEP	4	/* others at once, that are taken for a queue if nothing varies */

static noinline void halve(struct iospan_fit *fit)
{
	*fit = (struct iospan_fit){ fit->count / 2, fit->others / 2, fit->others_squared / 2,
				    fit->latency / 2, fit->product / 2 };
}

/**
 * iospan_disk_timed() - note the latency of an I/O that has just been served
 * @whole: a whole disk
 * @sharing: of which part of its life
 * @bytes: its size
 * @served_before: the disk's count as that part began
 * @ns: how long it took
 */
void iospan_disk_timed(struct iospan_disk *whole, enum iospan_sharing sharing, u32 bytes,
		       u32 served_before, u64 ns)
{
	struct iospan_fit *fit = &whole->fits[sharing][(bytes > SZ_16K) + (bytes > SZ_128K)];
	u64 others = (READ_ONCE(whole->served) - served_before - 1) % 4096;
	u64 latency = ns >> 10 & (BIT(26) - 1);

	fit->others += others;
	fit->others_squared += others * others;
	fit->latency += latency;
	fit->product += others * latency;
	if (unlikely(++fit->count >= FIT_MOST))
		halve(fit);
}

static bool is_deep(const struct iospan_fit *fit)
{
	return fit->count && fit->others >= FIT_DEEP * fit->count;
}

/* Negative if these I/Os do not tell. */
static int contention_of(struct iospan_fit fit)
{
	s64 spread = fit.count * fit.others_squared - fit.others * fit.others;
	s64 rise = fit.count * fit.product - fit.others * fit.latency;
	u64 slope, part;

	/* The spread is the variance times the count squared. */
	if (fit.count < FIT_LEAST || spread <= 0 ||
	    (is_deep(&fit) && spread < fit.count * fit.count / 16))
		return -1;
	if (rise <= 0 || !fit.latency)
		return 0;
	/* What each other I/O adds, against what it would add if they took turns. */
	slope = mul_u64_u64_div_u64(rise, SHARING_WHOLE, spread);
	part = mul_u64_u64_div_u64(slope, fit.others + fit.count, fit.latency);
	/* Others of unequal size flatten the line, so two thirds already means taking turns. */
	return min_t(u64, part + 2 * elapsed(SHARING_WHOLE / 2, part), SHARING_WHOLE);
}

static bool any_is_deep(const struct iospan_disk *whole, enum iospan_sharing sharing)
{
	unsigned int size;

	for (size = 0; size < FIT_SIZES; size++)
		if (is_deep(&whole->fits[sharing][size]))
			return true;
	return false;
}

/**
 * iospan_disk_contention() - how far a disk's I/Os delay one another
 * @whole: a whole disk
 * @sharing: in which part of their lives
 *
 * Return: from 0, if not at all or not known, to SHARING_WHOLE if they take turns.
 */
unsigned int iospan_disk_contention(const struct iospan_disk *whole, enum iospan_sharing sharing)
{
	unsigned int size;
	int most = -1;

	for (size = 0; size < FIT_SIZES; size++)
		if (most < 0 || whole->fits[sharing][size].count >= FIT_SURE)
			most = max(most, contention_of(whole->fits[sharing][size]));
	if (most >= 0)
		return most;
	return any_is_deep(whole, sharing) ? SHARING_WHOLE : 0;
}

/**
 * iospan_disk_heeds_priority() - whether ionice(1) can change who waits for a disk
 * @whole: a whole disk
 *
 * Return: true if it has a scheduler, and no long queue inside itself.
 */
bool iospan_disk_heeds_priority(const struct iospan_disk *whole)
{
	return READ_ONCE(whole->scheduled) && !any_is_deep(whole, SHARING_IN_DEVICE);
}
