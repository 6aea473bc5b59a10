// SPDX-License-Identifier: GPL-2.0
/*
 * Readers pull, from cursors of their own, and slow nobody.  A ring that may grow
 * takes on segments while its reader is behind, and gives them back as it catches
 * up.  Otherwise, and at the limit, the reader misses records.
 */
#include <linux/kthread.h>
#include <linux/minmax.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "session.h"

#define SEGMENT_MIN	SZ_16K
#define SEGMENT_MAX	SZ_256K
#define SEGMENT_SHARE	32	/* of the ring: what it forgets at one time */

static_assert(RECORD_MAX + 2 * sizeof(u32) <= SEGMENT_MIN);

static atomic_long_t grown_bytes;	/* by all rings together */

static struct iospan_segment *segment_at(const struct iospan_ring *ring, u32 index)
{
	return &ring->segments[index & (ring->most - 1)];
}

/* Which has this record; for the head, the newest. */
static u32 segment_of(const struct iospan_ring *ring, u64 number)
{
	u32 index = ring->oldest, step;

	for (step = ring->most / 2; step; step /= 2)
		if (step < ring->next - index && segment_at(ring, index + step)->first <= number)
			index += step;
	return index;
}

/* Of a record in @segment, or of the one after its last. */
static u32 position_in(const struct iospan_ring *ring, const struct iospan_segment *segment,
		       u64 number)
{
	const u32 *marks = (u32 *)(segment->data + ring->segment_size) - 1;

	return *(marks - (number - segment->first));
}

static u32 position_of(const struct iospan_ring *ring, u64 number)
{
	if (number == ring->head)
		return ring->end;
	return position_in(ring, segment_at(ring, segment_of(ring, number)), number);
}

/* The backlog, and room for what may come while the grower waits for memory. */
static u32 segments_wanted(const struct iospan_ring *ring)
{
	u32 unread = ring->next - ring->reading;

	return min(unread + unread / 4 + ring->least / 2, ring->most);
}

static void *take_spare(struct iospan_ring *ring)
{
	void **spare = ring->spares;

	ring->spares = *spare;
	return spare;
}

/* It is never the only one in use. */
static void *take_oldest(struct iospan_ring *ring)
{
	const struct iospan_segment *heir = segment_at(ring, ring->oldest + 1);

	ring->tail = heir->first;
	if (ring->reading == ring->oldest) {
		ring->reading++;
		WRITE_ONCE(ring->read, position_in(ring, heir, heir->first));
	}
	return segment_at(ring, ring->oldest++)->data;
}

/* What has been read still stays for queries, as far as the ring's own size holds it. */
static bool oldest_is_needed(const struct iospan_ring *ring)
{
	return ring->next - ring->oldest < ring->least || ring->reading == ring->oldest;
}

static noinline void open_segment(struct iospan_ring *ring)
{
	ring->at = ring->spares && oldest_is_needed(ring) ? take_spare(ring) : take_oldest(ring);
	ring->mark = (u32 *)(ring->at + ring->segment_size) - 1;
	*ring->mark = ring->end;
	*segment_at(ring, ring->next++) = (struct iospan_segment){ ring->at, ring->head };
	if (ring->total < segments_wanted(ring))
		wake_up_process(ring->grower);
}

/* The caller holds the lock. */
void iospan_ring_write(struct iospan_ring *ring, const struct nlattr *attr)
{
	const void *record = attr;
	u32 len = attr->nla_len;
	char *to;

	if (unlikely(len + sizeof(u32) > (char *)ring->mark - ring->at))
		open_segment(ring);
	to = ring->at;
	ring->at += len;
	ring->head++;
	WRITE_ONCE(ring->end, ring->end + len);
	*--ring->mark = ring->end;
	if (unlikely(attr->nla_type & RECORD_HAS_FRAMES))
		ring->plain_from = ring->head;
	memcpy(to, record, len);
}

/* As iospan_ring_read(), but only to the end of one segment. */
static size_t read_segment(const struct iospan_ring *ring, u64 *cursor, void *to, size_t room)
{
	u32 index = segment_of(ring, *cursor), step, start, len;
	const struct iospan_segment *segment = segment_at(ring, index);
	u64 end = index + 1 == ring->next ? ring->head : segment_at(ring, index + 1)->first;

	start = position_in(ring, segment, *cursor);
	for (step = rounddown_pow_of_two(end - *cursor); step; step /= 2)
		if (*cursor + step <= end &&
		    position_in(ring, segment, *cursor + step) - start <= room)
			*cursor += step;
	len = position_in(ring, segment, *cursor) - start;
	memcpy(to, segment->data + (start - position_in(ring, segment, segment->first)), len);
	return len;
}

/**
 * iospan_ring_read() - copy whole records out
 * @ring: the ring
 * @cursor: the first to copy, and then the next
 * @missed: counts those that were overwritten
 * @to: where to
 * @room: its size
 * @only_plain: copy nothing if some record has raw frames
 *
 * Return: their size.
 */
size_t iospan_ring_read(struct iospan_ring *ring, u64 *cursor, u64 *missed, void *to, size_t room,
			bool only_plain)
{
	size_t len = 0, more;
	u64 from;

	spin_lock_irq(&ring->lock);
	from = clamp(*cursor, ring->tail, ring->head);
	if (from > *cursor)
		*missed += from - *cursor;
	if (!only_plain || from >= ring->plain_from)
		while (from < ring->head &&
		       (more = read_segment(ring, &from, to + len, room - len)))
			len += more;
	*cursor = from;
	spin_unlock_irq(&ring->lock);
	return len;
}

/* No byte is read before it is written, so it is not cleared. */
static bool add_spare(struct iospan_ring *ring)
{
	void **spare = kvmalloc(ring->segment_size, GFP_KERNEL | __GFP_NOWARN);

	if (!spare)
		return false;
	iospan_memory_note(ring->segment_size);
	spin_lock_irq(&ring->lock);
	*spare = ring->spares;
	ring->spares = spare;
	if (ring->total++ >= ring->least)
		atomic_long_add(ring->segment_size, &grown_bytes);
	spin_unlock_irq(&ring->lock);
	return true;
}

/* Takes a segment that nobody needs off the ring, if there is one. */
static void *take_surplus(struct iospan_ring *ring)
{
	void *data = NULL;

	spin_lock_irq(&ring->lock);
	if (ring->total > ring->least && ring->total > segments_wanted(ring) + ring->least / 4) {
		data = oldest_is_needed(ring) ? take_spare(ring) : take_oldest(ring);
		ring->total--;
		atomic_long_sub(ring->segment_size, &grown_bytes);
	}
	spin_unlock_irq(&ring->lock);
	return data;
}

/**
 * iospan_ring_consume() - the owner has read some records
 * @ring: the ring
 * @cursor: it has had all before this
 *
 * Context: May sleep.
 */
void iospan_ring_consume(struct iospan_ring *ring, u64 cursor)
{
	void *surplus;

	spin_lock_irq(&ring->lock);
	cursor = clamp(cursor, ring->tail, ring->head);
	ring->reading = segment_of(ring, cursor);
	WRITE_ONCE(ring->read, position_of(ring, cursor));
	spin_unlock_irq(&ring->lock);

	while (READ_ONCE(ring->total) > ring->least && (surplus = take_surplus(ring)))
		iospan_table_free(surplus, ring->segment_size);
}

/**
 * iospan_ring_newest() - find the newest records that fit in some room
 * @ring: the ring
 * @most: that room, in bytes
 * @from: gets the number of the first
 * @until: and one past the last
 *
 * Return: their size.
 */
size_t iospan_ring_newest(struct iospan_ring *ring, size_t most, u64 *from, u64 *until)
{
	size_t len;

	spin_lock_irq(&ring->lock);
	*until = ring->head;
	for (*from = ring->tail; (len = ring->end - position_of(ring, *from)) > most;)
		*from += DIV_ROUND_UP(*until - *from, 16);
	spin_unlock_irq(&ring->lock);
	return len;
}

static bool should_grow(struct iospan_ring *ring)
{
	bool is_short;

	spin_lock_irq(&ring->lock);
	is_short = ring->total < segments_wanted(ring);
	spin_unlock_irq(&ring->lock);
	return is_short && iospan_memory_affords(atomic_long_read(&grown_bytes));
}

/* If it gets no memory, it tries again when the next segment is opened. */
static int grow(void *ring)
{
	for (;;) {
		while (should_grow(ring) && add_spare(ring))
			cond_resched();
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		schedule();
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

/*
 * The grower is needed just when writers have every CPU, so it is a real-time
 * thread.  Its work is in proportion to theirs, and a small part of it.
 */
static int start_grower(struct iospan_ring *ring)
{
	struct task_struct *grower = kthread_run(grow, ring, "iospan-ring");

	if (IS_ERR(grower))
		return PTR_ERR(grower);
	sched_set_fifo(grower);
	ring->grower = grower;
	return 0;
}

/* Of a zeroed @ring.  iospan_ring_destroy() undoes this, also where it fails. */
int iospan_ring_init(struct iospan_ring *ring, u32 size, bool grows)
{
	spin_lock_init(&ring->lock);
	ring->size = roundup_pow_of_two(size);
	ring->segment_size = clamp_t(u32, ring->size / SEGMENT_SHARE, SEGMENT_MIN, SEGMENT_MAX);
	ring->least = ring->size / ring->segment_size;
	ring->most = grows ? RING_MAX / ring->segment_size : ring->least;
	ring->segments = iospan_table_alloc(ring->most * sizeof(*ring->segments));
	if (!ring->segments || !iospan_memory_affords(ring->size))
		return -ENOMEM;
	while (ring->total < ring->least)
		if (!add_spare(ring))
			return -ENOMEM;
	return grows ? start_grower(ring) : 0;
}

void iospan_ring_destroy(struct iospan_ring *ring)
{
	if (ring->grower)
		kthread_stop(ring->grower);
	if (ring->total > ring->least)
		atomic_long_sub((ring->total - ring->least) * ring->segment_size, &grown_bytes);
	while (ring->total--) {
		iospan_table_free(ring->spares ? take_spare(ring) :
						 segment_at(ring, ring->oldest++)->data,
				  ring->segment_size);
		cond_resched();
	}
	iospan_table_free(ring->segments, ring->most * sizeof(*ring->segments));
}
