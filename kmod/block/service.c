// SPDX-License-Identifier: GPL-2.0
/*
 * Who had each disk, and whether that delayed anyone else.
 *
 * While a disk has work, the time up to each completion belongs to the request that
 * completes.  That is exact for a disk that serves one at a time, and fair for one
 * that serves several.  Unlike bytes, it also weighs seeks, flushes and discards.
 * Each CPU keeps a ring of such turns, and a wait sums those that it spans.
 *
 * A disk with capacity to spare serves a neighbour at no cost to the caller.  So a
 * line is fitted through each I/O's latency against the number of others that ended
 * meanwhile.  It is flat if they are independent, and meets zero if they take turns.
 *
 * Nothing here takes a lock, so every answer is inferred.
 */
#include "block.h"

#define TURNS		1024
#define TURN_SHIFT	21	/* a process's turns within 2 ms are kept as one */
#define TURN_LOOK_BACK	4
#define NS_SHIFT	6

#define FIT_LEAST	4	/* I/Os, to say anything */
#define FIT_MOST	1024	/* after which older ones count for half */
#define FIT_DEEP	4	/* others at once, that are taken for a queue if nothing varies */
#define FREED_HALF_LIFE_SHIFT	33

struct turn {
	u64 ended;
	struct iospan_activity activity;
	const struct iospan_disk *disk;
	u32 length;		/* in units of 2^NS_SHIFT ns */
	u32 sectors;
};

/* Written by its CPU, with interrupts off. */
struct history {
	unsigned int newest;
	struct turn turns[TURNS];
};

static DEFINE_PER_CPU(struct history *, histories);

static __always_inline struct turn *turn_at(struct history *history, unsigned int back)
{
	return &history->turns[(READ_ONCE(history->newest) - back) % TURNS];
}

/**
 * iospan_disk_served() - a disk has completed a request, or one bio of it
 * @whole: a whole disk
 * @activity: whose work it was
 * @bytes: how much it moved
 * @since: when it reached the disk's queue
 * @now: the time
 *
 * Context: interrupts off.
 * Return: false for a request's later bios, which took no more time.
 */
bool iospan_disk_served(struct iospan_disk *whole, const struct iospan_activity *activity,
			u32 bytes, u64 since, u64 now)
{
	struct history *history = __this_cpu_read(histories);
	u64 ns = elapsed(max(since, READ_ONCE(whole->served_at)), now);
	unsigned int back;
	struct turn *turn;

	WRITE_ONCE(whole->served_at, now);
	WRITE_ONCE(whole->served, whole->served + !!ns);
	for (back = 0; back < TURN_LOOK_BACK; back++) {
		turn = turn_at(history, back);
		if ((turn->ended ^ now) >> TURN_SHIFT)
			break;
		if (turn->disk == whole && turn->activity.process == activity->process &&
		    turn->activity.doing == activity->doing) {
			turn->ended = now;
			turn->length += ns >> NS_SHIFT;
			turn->sectors += bytes >> SECTOR_SHIFT;
			return ns;
		}
	}
	*turn_at(history, -1) = (struct turn){
		now, *activity, whole, min_t(u64, ns >> NS_SHIFT, S32_MAX), bytes >> SECTOR_SHIFT
	};
	WRITE_ONCE(history->newest, history->newest + 1);
	return ns;
}

static noinline void halve(struct iospan_fit *fit)
{
	*fit = (struct iospan_fit){ fit->count / 2, fit->others / 2, fit->others_squared / 2,
				    fit->latency / 2, fit->product / 2 };
}

/**
 * iospan_disk_timed() - note the latency of an I/O that has just been served
 * @whole: a whole disk
 * @sharing: of which part of its life
 * @served_before: the disk's count as that part began
 * @ns: how long it took
 */
void iospan_disk_timed(struct iospan_disk *whole, enum iospan_sharing sharing, u32 served_before,
		       u64 ns)
{
	u64 others = (READ_ONCE(whole->served) - served_before - 1) % 4096;
	struct iospan_fit *fit = &whole->fits[sharing];
	u64 latency = ns >> 10 & (BIT(26) - 1);

	fit->others += others;
	fit->others_squared += others * others;
	fit->latency += latency;
	fit->product += others * latency;
	if (unlikely(++fit->count >= FIT_MOST))
		halve(fit);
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
	struct iospan_fit fit = whole->fits[sharing];
	s64 spread = fit.count * fit.others_squared - fit.others * fit.others;
	s64 rise = fit.count * fit.product - fit.others * fit.latency;
	bool deep = fit.count && fit.others >= FIT_DEEP * fit.count;
	u64 slope;

	/* The spread is the variance times the count squared. */
	if (fit.count < FIT_LEAST || spread <= 0 || (deep && spread < fit.count * fit.count / 16))
		return deep ? SHARING_WHOLE : 0;
	if (rise <= 0 || !fit.latency)
		return 0;
	/* What each other I/O adds, against what it would add if they took turns. */
	slope = mul_u64_u64_div_u64(rise, SHARING_WHOLE, spread);
	return min_t(u64, mul_u64_u64_div_u64(slope, fit.others + fit.count, fit.latency),
		     SHARING_WHOLE);
}

static void add_share(struct iospan_shares *shares, const struct turn *turn, u64 ns, bool ended)
{
	struct iospan_share *share, *least = shares->of;

	for (share = shares->of; share < shares->of + shares->count; share++) {
		if (share->activity.process == turn->activity.process &&
		    share->activity.doing == turn->activity.doing)
			goto add;
		if (share->ns < least->ns)
			least = share;
	}
	if (shares->count < SHARES)
		shares->count++;
	else if (least->ns < ns)
		share = least;
	else
		return;
	*share = (struct iospan_share){ turn->activity };
add:
	share->ns += ns;
	share->ended_ns += ended ? ns : 0;
	share->sectors += turn->sectors;
}

/**
 * iospan_disk_shares() - who had a disk during some stretch of time
 * @whole: a whole disk
 * @from: its start
 * @until: and its end
 * @shares: gets the largest users.  Nobody's work is left out.
 *
 * Context: any but the scheduler's, since it looks at every CPU.
 */
void iospan_disk_shares(const struct iospan_disk *whole, u64 from, u64 until,
			struct iospan_shares *shares)
{
	unsigned int back;
	struct turn turn;
	u64 began;
	int cpu;

	/* On a busy machine, the end of a long wait stands for all of it. */
	for_each_possible_cpu(cpu)
		from = max(from, READ_ONCE(turn_at(per_cpu(histories, cpu), -1)->ended));
	shares->span = elapsed(from, until);
	shares->count = 0;

	for_each_possible_cpu(cpu) {
		for (back = 0; back < TURNS; back++) {
			turn = *turn_at(per_cpu(histories, cpu), back);
			if (turn.ended >> TURN_SHIFT < from >> TURN_SHIFT || !turn.ended)
				break;
			began = max(turn.ended - ((u64)turn.length << NS_SHIFT), from);
			if (turn.disk == whole && turn.activity.process &&
			    began < min(turn.ended, until))
				add_share(shares, &turn, min(turn.ended, until) - began,
					  turn.ended < until);
		}
	}
}

static u64 lately_freed(const struct iospan_disk *whole, u64 now)
{
	u64 halvings = elapsed(READ_ONCE(whole->freed_at), now) >> FREED_HALF_LIFE_SHIFT;

	return halvings < 64 ? READ_ONCE(whole->freed_bytes) >> halvings : 0;
}

/**
 * iospan_disk_freed() - a process frees blocks, or discards them itself
 * @whole: a whole disk
 * @process: who
 * @bytes: how much
 * @now: the time
 */
void iospan_disk_freed(struct iospan_disk *whole, process_t process, u64 bytes, u64 now)
{
	u64 lead = lately_freed(whole, now);

	if (process == READ_ONCE(whole->freer)) {
		lead += bytes;
	} else if (bytes > lead) {
		WRITE_ONCE(whole->freer, process);
		lead = bytes - lead;
	} else {
		lead -= bytes;
	}
	WRITE_ONCE(whole->freed_bytes, lead);
	WRITE_ONCE(whole->freed_at, now);
}

/**
 * iospan_disk_freer() - who is behind a disk's discards
 * @whole: a whole disk
 * @now: the time
 *
 * Return: the process that has lately freed more than all others, or 0.
 */
process_t iospan_disk_freer(const struct iospan_disk *whole, u64 now)
{
	return lately_freed(whole, now) >= SZ_1M ? READ_ONCE(whole->freer) : 0;
}

static int start_service(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		per_cpu(histories, cpu) = iospan_table_alloc(sizeof(struct history));
		if (!per_cpu(histories, cpu))
			return -ENOMEM;
	}
	return 0;
}

static void stop_service(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		iospan_table_free(per_cpu(histories, cpu), sizeof(struct history));
		per_cpu(histories, cpu) = NULL;
	}
}

const struct iospan_part iospan_service_part = { .start = start_service, .stop = stop_service };
