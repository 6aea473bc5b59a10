/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_RING_H
#define IOSPAN_RING_H

#include <linux/sizes.h>
#include <linux/spinlock.h>

#define RING_MAX	SZ_1G

struct nlattr;
struct task_struct;

/*
 * Whole records fill @data from its start.  From its end, downwards, it has the
 * position of its first record, and then that at which each record ends.
 */
struct iospan_segment {
	char *data;
	u64 first;		/* the number of its first record */
};

/*
 * Numbered records; the newest overwrite the oldest, a segment at a time.  A
 * position counts the bytes ever written, modulo 2^32.  The lock is taken with
 * interrupts off.
 */
struct iospan_ring {
	spinlock_t lock;
	u32 size;		/* with no backlog; a power of two */
	u32 end;		/* the position of the next record */
	u32 read;		/* and of the first that is unread */
	u64 head;		/* the number of the next record */
	u64 tail;		/* and of the oldest */
	u64 plain_from;		/* from this one on, none has raw frames */
	char *at;		/* the newest segment is free from here */
	u32 *mark;		/* to here */

	u32 segment_size;
	u32 least, most;	/* how many segments it may have; powers of two */
	u32 total;		/* those in use, and the spares */
	u32 oldest, reading, next;	/* they are in use from oldest to before next */
	struct iospan_segment *segments;
	void *spares;		/* each points to the next */
	struct task_struct *grower;
};

static inline u32 iospan_ring_unread(const struct iospan_ring *ring)
{
	return READ_ONCE(ring->end) - READ_ONCE(ring->read);
}

void iospan_ring_write(struct iospan_ring *ring, const struct nlattr *record);
size_t iospan_ring_read(struct iospan_ring *ring, u64 *cursor, u64 *missed, void *to, size_t room,
			bool only_plain);
void iospan_ring_consume(struct iospan_ring *ring, u64 cursor);
size_t iospan_ring_newest(struct iospan_ring *ring, size_t most, u64 *from, u64 *until);
int iospan_ring_init(struct iospan_ring *ring, u32 size, bool grows);
void iospan_ring_destroy(struct iospan_ring *ring);

#endif /* IOSPAN_RING_H */
