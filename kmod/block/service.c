// SPDX-License-Identifier: GPL-2.0
/*
 * Who had each disk.
 *
 * While a disk has work, the time up to each completion belongs to the request that
 * completes.  That is exact for a disk that serves one at a time, and fair for one
 * that serves several.  Unlike bytes, it also weighs seeks, flushes and discards.
 * Each CPU keeps a ring of such turns, and a wait sums those that it spans.
 *
 * Nothing here takes a lock, so every answer is inferred.
 */
#include "block.h"

#define TURNS		1024
#define TURN_SHIFT	21	/* a process's turns within 2 ms are kept as one */
#define TURN_LOOK_BACK	4
#define NS_SHIFT	6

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
	if (activity->process && !iospan_disk_is_only_for(whole, activity, U64_MAX)) {
		whole->user = *activity;
		WRITE_ONCE(whole->user_since, now);
	}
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
