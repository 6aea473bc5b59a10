// SPDX-License-Identifier: GPL-2.0
/* Readers pull, from cursors of their own: a slow one misses records, and slows nobody. */
#include <linux/minmax.h>
#include <linux/string.h>

#include "memory.h"
#include "record.h"
#include "ring.h"

#define BYTES_PER_SLOT	128	/* few records are smaller */

static u32 start_of(const struct iospan_ring *ring, u64 number)
{
	return number == ring->head ? ring->end : ring->starts[number & (ring->slots - 1)];
}

/* The caller holds the lock. */
void iospan_ring_write(struct iospan_ring *ring, const struct nlattr *attr)
{
	const void *record = attr;
	u32 len = attr->nla_len;
	u32 offset = ring->end & (ring->size - 1), first = min(len, ring->size - offset);

	while (ring->head - ring->tail == ring->slots ||
	       ring->end + len - start_of(ring, ring->tail) > ring->size)
		ring->tail++;
	ring->starts[ring->head++ & (ring->slots - 1)] = ring->end;
	WRITE_ONCE(ring->end, ring->end + len);
	if (unlikely(attr->nla_type & RECORD_HAS_FRAMES))
		ring->plain_from = ring->head;
	if (unlikely(first < len))
		memcpy(ring->data, record + first, len - first);
	memcpy(ring->data + offset, record, first);
}

/*
 * Copies the whole records from @cursor on that fit in @room, and returns their
 * size.  If @only_plain, it copies nothing unless none has raw frames.
 */
size_t iospan_ring_read(struct iospan_ring *ring, u64 *cursor, u64 *missed, void *to, size_t room,
			bool only_plain)
{
	u32 start, len, offset, first;
	u64 from, until, step;

	spin_lock_irq(&ring->lock);
	from = clamp(*cursor, ring->tail, ring->head);
	if (from > *cursor)
		*missed += from - *cursor;
	start = start_of(ring, from);
	until = from;
	for (step = only_plain && from < ring->plain_from ? 0 : ring->slots; step; step /= 2)
		if (until + step <= ring->head && start_of(ring, until + step) - start <= room)
			until += step;

	len = start_of(ring, until) - start;
	offset = start & (ring->size - 1);
	first = min(len, ring->size - offset);
	memcpy(to, ring->data + offset, first);
	memcpy(to + first, ring->data, len - first);
	*cursor = until;
	spin_unlock_irq(&ring->lock);
	return len;
}

/* A reader has had all before @cursor. */
void iospan_ring_consume(struct iospan_ring *ring, u64 cursor)
{
	spin_lock_irq(&ring->lock);
	WRITE_ONCE(ring->read, start_of(ring, clamp(cursor, ring->tail, ring->head)));
	spin_unlock_irq(&ring->lock);
}

/* The newest records that fit in @most bytes, and their size. */
size_t iospan_ring_newest(struct iospan_ring *ring, size_t most, u64 *from, u64 *until)
{
	size_t len;

	spin_lock_irq(&ring->lock);
	*until = ring->head;
	for (*from = ring->tail; (len = ring->end - start_of(ring, *from)) > most;)
		*from += DIV_ROUND_UP(*until - *from, 16);
	spin_unlock_irq(&ring->lock);
	return len;
}

int iospan_ring_init(struct iospan_ring *ring, u32 size)
{
	spin_lock_init(&ring->lock);
	ring->size = roundup_pow_of_two(size);
	ring->slots = ring->size / BYTES_PER_SLOT;
	ring->data = iospan_table_alloc(ring->size);
	ring->starts = iospan_table_alloc(ring->slots * sizeof(u32));
	return ring->data && ring->starts ? 0 : -ENOMEM;
}

void iospan_ring_destroy(struct iospan_ring *ring)
{
	iospan_table_free(ring->data, ring->size);
	iospan_table_free(ring->starts, ring->slots * sizeof(u32));
}
