// SPDX-License-Identifier: GPL-2.0
/*
 * Dividing a wait among suspects.
 *
 * Nearly every wait for storage ends at a disk, so the first question is who else had
 * that disk meanwhile.  Their part is scaled by how far its I/Os delay one another.
 * What is left would have been there without them, and goes to whoever made the work:
 * the lock's holder, or the filler of the transaction, of memory or of the cache.
 */
#include <linux/sizes.h>

#include "blame.h"

/* Less than this is background noise, not a neighbour. */
#define LEAST_CACHE_BYTES	SZ_1M
#define LEAST_JOURNAL_SECTORS	256
/* How long before a flush the cache may have been filled. */
#define LOOK_BACK_NS		(2 * NSEC_PER_SEC)

/* How a wait in each stage depends on the disk. */
enum dependence {
	DISK_NONE,
	DISK_QUEUE,	/* it lasts until the disk has served those ahead */
	DISK_DEVICE,	/* the caller's I/O is in the device */
	DISK_BEHIND,	/* it lasts until some I/O has been through both */
	DISK_STACK,	/* the same, above the disks at the bottom */
	DISK_WRITEBACK,	/* it lasts until others' data has been written */
};

static const u8 dependences[NR_CALL_STAGES] = {
	[STAGE_CACHE_READ]	= DISK_BEHIND,
	[STAGE_CACHE_THROTTLE]	= DISK_BEHIND,
	[STAGE_CACHE_STABLE]	= DISK_BEHIND,
	[STAGE_FS_METADATA]	= DISK_BEHIND,
	[STAGE_FS_COMPLETION]	= DISK_BEHIND,
	[STAGE_JOURNAL_START]	= DISK_BEHIND,
	[STAGE_COMMIT]		= DISK_BEHIND,
	[STAGE_COMMIT_DATA]	= DISK_WRITEBACK,
	[STAGE_COMMIT_LOG]	= DISK_BEHIND,
	[STAGE_COMMIT_FLUSH]	= DISK_BEHIND,
	[STAGE_BLOCK]		= DISK_BEHIND,
	[STAGE_BLOCK_THROTTLE]	= DISK_QUEUE,
	[STAGE_BLOCK_QUEUE]	= DISK_QUEUE,
	[STAGE_BLOCK_STACK]	= DISK_STACK,
	[STAGE_DEVICE_WRITE]	= DISK_DEVICE,
	[STAGE_DEVICE_FLUSH]	= DISK_BEHIND,
	[STAGE_DEVICE_DISCARD]	= DISK_BEHIND,
};

static void add_suspect(const struct iospan_case *call, const struct iospan_suspect *new)
{
	struct iospan_suspect *suspects = call->blames->suspects, *suspect, *least = suspects;
	u64 ns;

	if (!new->activity.process || !new->ns)
		return;
	for (suspect = suspects; suspect < suspects + call->counts->suspects; suspect++) {
		if (suspect->activity.process == new->activity.process &&
		    suspect->cause == new->cause && suspect->stage == new->stage &&
		    suspect->exact == new->exact) {
			ns = suspect->ns + new->ns;
			if (new->ns > suspect->ns)
				*suspect = *new;
			suspect->ns = ns;
			return;
		}
		if (suspect->ns < least->ns)
			least = suspect;
	}
	if (call->counts->suspects < BLAME_SUSPECTS)
		suspects[call->counts->suspects++] = *new;
	else if (least->ns < new->ns)
		*least = *new;
}

static enum dependence dependence_of(const struct iospan_long_wait *wait)
{
	if (!wait->other.process && dependences[wait->stage])
		return dependences[wait->stage];
	/* A lock's holder may be a kernel thread, which has no name here. */
	return wait->other_waited ? DISK_BEHIND : DISK_NONE;
}

/* How much of a share was in the way.  The work that the wait was for never is. */
static u64 in_the_way(const struct iospan_case *call, const struct iospan_long_wait *wait,
		      const struct iospan_share *share, enum dependence dependence)
{
	if (share->activity.process == wait->other.process)
		return 0;
	if (share->activity.process != call->caller.process)
		return share->ns;
	if (wait->limit)
		return 0;
	/* Other threads may bear the caller's name, and its earlier I/O may fill the queue. */
	if (dependence == DISK_QUEUE ||
	    (share->activity.tid && share->activity.tid != call->caller.tid))
		return share->ended_ns;
	return 0;
}

static enum iospan_cause cause_at_disk(const struct iospan_activity *activity)
{
	if (activity->doing == DOING_DISCARD || activity->doing == DOING_TRIM)
		return IOSPAN_CAUSE_DISCARD;
	return IOSPAN_CAUSE_QUEUE;
}

/* The link through which the disk reached the caller. */
static void find_via(struct iospan_suspect *suspect, const struct iospan_case *call,
		     const struct iospan_long_wait *wait)
{
	if (wait->other.process) {
		suspect->via = wait->other.process;
		suspect->via_cause = wait->cause;
	} else if (wait->stage >= STAGE_JOURNAL_START && wait->stage <= STAGE_COMMIT_FLUSH) {
		suspect->via = READ_ONCE(call->volume->journal.thread);
	}
}

/* Returns how much of @whole, which is some of the wait, has gone to the disk's other users. */
static noinline u64 divide_by_disk(const struct iospan_case *call,
				   const struct iospan_long_wait *wait, u64 whole,
				   const struct iospan_disk *disk, enum dependence dependence)
{
	const struct iospan_share *share;
	struct iospan_suspect suspect;
	struct iospan_shares shares;
	unsigned int contention;
	u64 given = 0, ns;
	bool carried;

	contention = dependence == DISK_QUEUE ? SHARING_WHOLE :
		     iospan_disk_contention(disk, dependence == DISK_DEVICE ? SHARING_IN_DEVICE :
									      SHARING_OVERALL);
	iospan_disk_shares(disk, wait->from, wait->until, &shares);
	for (share = shares.of; share < shares.of + shares.count; share++) {
		carried = dependence == DISK_WRITEBACK && share->activity.doing == DOING_WRITEBACK;
		ns = min(in_the_way(call, wait, share, dependence), shares.span);
		ns = mul_u64_u64_div_u64(whole, ns, shares.span);
		suspect = (struct iospan_suspect){
			.activity = share->activity,
			.ns = min(carried ? ns : ns * contention / SHARING_WHOLE, whole - given),
			.disk = disk,
			.kib_per_second = mul_u64_u64_div_u64(share->sectors, NSEC_PER_SEC / 2,
							      shares.span),
			.cause = carried ? IOSPAN_CAUSE_ORDERED : cause_at_disk(&share->activity),
			.stage = wait->stage,
		};
		find_via(&suspect, call, wait);
		add_suspect(call, &suspect);
		given += suspect.ns;
	}
	return given;
}

/* Returns how much of the wait is left. */
static u64 divide_by_disks(const struct iospan_case *call, const struct iospan_long_wait *wait,
			   struct iospan_disk *top, enum dependence dependence)
{
	bool above = dependence == DISK_STACK || dependence == DISK_WRITEBACK;
	const struct iospan_disk *bottom = iospan_disk_bottom(top), *disk = above ? top : bottom;
	const struct iospan_disk *backing = bottom->loop ? READ_ONCE(bottom->beneath) : NULL;
	u64 left = wait->ns;

	if (dependence == DISK_QUEUE || !iospan_disk_is_only_for(disk, &call->caller, wait->from))
		left -= divide_by_disk(call, wait, left, disk, dependence);
	/* A loop device has a queue of its own, and its worker then joins that of the disk. */
	if (backing)
		left -= divide_by_disk(call, wait, left, iospan_disk_bottom(backing),
				       above ? DISK_BEHIND : dependence);
	return left;
}

/* What an earlier flush has dealt with is no cause. */
static process_t cache_filler(const struct iospan_disk *disk, const struct iospan_long_wait *wait)
{
	u64 since = elapsed(LOOK_BACK_NS, wait->from);

	if (READ_ONCE(disk->flush_done) < wait->from)
		since = max(since, READ_ONCE(disk->flush_queued));
	return iospan_cache_filler(disk->whole, LEAST_CACHE_BYTES, since, wait->until);
}

/* Who made the work that the wait was for. */
static struct iospan_suspect find_maker(const struct iospan_case *call,
					const struct iospan_long_wait *wait,
					const struct iospan_disk *disk)
{
	struct iospan_suspect maker = {
		.activity = wait->other, .via = wait->via, .via_cause = IOSPAN_CAUSE_LOCK,
		.cause = wait->cause, .stage = wait->stage, .exact = wait->exact,
	};

	if (maker.activity.process)
		return maker;
	maker.exact = false;
	switch (wait->stage) {
	case STAGE_VFS_LOCK:
	case STAGE_FS_LOCK:
		if (wait->cause == IOSPAN_CAUSE_GROWTH && call->grows_file)
			maker.activity = call->caller;
		break;
	case STAGE_CACHE_THROTTLE:
		maker.activity.process = iospan_process_dirtiest(wait->until);
		maker.activity.doing = DOING_OP(IOSPAN_OP_WRITE);
		maker.cause = IOSPAN_CAUSE_DIRTY;
		break;
	case STAGE_JOURNAL_START:
	case STAGE_COMMIT:
	case STAGE_COMMIT_LOG:
		if (call->volume)
			maker.activity.process = iospan_journal_filler(&call->volume->journal,
								       wait->from,
								       LEAST_JOURNAL_SECTORS);
		maker.cause = IOSPAN_CAUSE_TRANSACTION;
		break;
	case STAGE_COMMIT_FLUSH:
	case STAGE_DEVICE_FLUSH:
		maker.activity.process = disk ? cache_filler(disk, wait) : 0;
		maker.cause = IOSPAN_CAUSE_CACHE;
		break;
	}
	return maker;
}

/* A limit has the whole of its wait.  Some bind only because others use the disk, too. */
static void divide_at_limit(const struct iospan_case *call, const struct iospan_long_wait *wait,
			    struct iospan_disk *disk)
{
	add_suspect(call, &(struct iospan_suspect){
		.activity = call->caller, .ns = wait->ns, .disk = disk ? disk->whole : NULL,
		.cause = wait->limit, .stage = wait->stage, .cgroup_level = wait->cgroup_level,
	});
	if (disk && (wait->limit == LIMIT_IO_COST || wait->limit == LIMIT_IO_LATENCY ||
		     wait->limit == LIMIT_WBT))
		divide_by_disks(call, wait, disk->whole, DISK_QUEUE);
}

void iospan_blame_divide(const struct iospan_case *call, const struct iospan_long_wait *wait)
{
	struct iospan_disk *disk = call->volume ? READ_ONCE(call->volume->disk) : NULL;
	enum dependence dependence = dependence_of(wait);
	struct iospan_suspect maker;

	if (wait->limit)
		return divide_at_limit(call, wait, disk);
	maker = find_maker(call, wait, disk);
	maker.ns = wait->ns;
	/* Without a neighbour's dirty memory the caller would not wait, whatever the disk. */
	if (maker.cause == IOSPAN_CAUSE_DIRTY && maker.activity.process != call->caller.process)
		dependence = maker.activity.process ? DISK_NONE : DISK_QUEUE;
	if (disk && dependence != DISK_NONE)
		maker.ns = divide_by_disks(call, wait, disk->whole, dependence);
	add_suspect(call, &maker);
}
