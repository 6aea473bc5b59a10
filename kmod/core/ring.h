/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_RING_H
#define IOSPAN_RING_H

#include <linux/spinlock.h>

struct nlattr;

/* Numbered records; the newest overwrite the oldest.  The lock is taken with interrupts off. */
struct iospan_ring {
	spinlock_t lock;
	u32 size;		/* powers of two */
	u32 slots;
	u64 head;		/* the number of the next record */
	u64 tail;		/* and of the oldest */
	u64 plain_from;		/* from this one on, none has raw frames */
	u32 end;		/* bytes ever written, modulo 2^32 */
	u32 read;		/* the same, as far as anyone has read */
	u32 *starts;		/* by record number */
	char *data;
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
int iospan_ring_init(struct iospan_ring *ring, u32 size);
void iospan_ring_destroy(struct iospan_ring *ring);

#endif /* IOSPAN_RING_H */
