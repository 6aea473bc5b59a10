/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_SERVICE_H
#define IOSPAN_SERVICE_H

#include "object/object.h"

#define SHARES		8
#define SHARING_WHOLE	1024

/* Over which part of an I/O's life other I/Os may delay it. */
enum iospan_sharing {
	SHARING_IN_DEVICE,
	SHARING_OVERALL,	/* the kernel's queue too */
};

/* Who had a disk during some stretch of time. */
struct iospan_shares {
	u64 span;			/* the part of that stretch that is remembered */
	unsigned int count;
	struct iospan_share {
		struct iospan_activity activity;
		u64 ns;
		u64 ended_ns;		/* of that, for I/Os that ended within the stretch */
		u64 sectors;
	} of[SHARES];
};

/**
 * iospan_disk_bottom() - follow a stack down
 * @whole: a whole disk
 *
 * Return: the disk where its I/Os have lately been queued, which may be a loop device.
 */
static inline struct iospan_disk *iospan_disk_bottom(const struct iospan_disk *whole)
{
	unsigned int depth = 8;

	while (depth-- && whole->stacked && READ_ONCE(whole->beneath))
		whole = READ_ONCE(whole->beneath);
	return whole->whole;
}

/**
 * iospan_disk_is_only_for() - the cheap test before iospan_disk_shares()
 * @whole: a whole disk
 * @user: a thread
 * @since: a time
 *
 * Return: whether all turns since then have been that thread's, or nobody's.
 */
static inline bool iospan_disk_is_only_for(const struct iospan_disk *whole,
					   const struct iospan_activity *user, u64 since)
{
	return whole->user.process == user->process && whole->user.tid == user->tid &&
	       READ_ONCE(whole->user_since) <= since;
}

/**
 * iospan_disk_knows() - the cheap test before iospan_disk_timed()
 * @whole: a whole disk
 * @served_before: its count as an I/O, which it has just served, reached it
 * @ns: how long that took
 *
 * Return: true for most of the quick I/Os that had the disk to themselves.  They are all alike.
 */
static inline bool iospan_disk_knows(const struct iospan_disk *whole, u32 served_before, u64 ns)
{
	return READ_ONCE(whole->served) - served_before == 1 && ns < 250 * NSEC_PER_USEC &&
	       served_before % 8;
}

bool iospan_disk_served(struct iospan_disk *whole, const struct iospan_activity *activity,
			u32 bytes, u64 since, u64 now);
void iospan_disk_timed(struct iospan_disk *whole, enum iospan_sharing sharing, u32 bytes,
		       u32 served_before, u64 ns);
void iospan_disk_shares(const struct iospan_disk *whole, u64 from, u64 until,
			struct iospan_shares *shares);
unsigned int iospan_disk_contention(const struct iospan_disk *whole, enum iospan_sharing sharing);
bool iospan_disk_heeds_priority(const struct iospan_disk *whole);
void iospan_disk_freed(struct iospan_disk *whole, process_t process, u64 bytes, bool trims,
		       u64 now);
struct iospan_activity iospan_disk_discarded(struct iospan_disk *whole, u32 bytes, u64 now);

void iospan_cache_filled(const struct iospan_disk *disk, process_t process, u64 weight, u64 now);
process_t iospan_cache_filler(const struct iospan_disk *disk, u64 least, u64 since, u64 now);

extern const struct iospan_part iospan_service_part, iospan_cache_part;

#endif /* IOSPAN_SERVICE_H */
