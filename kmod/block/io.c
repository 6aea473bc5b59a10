// SPDX-License-Identifier: GPL-2.0
/*
 * Follows each bio from submission to completion.
 *
 * No tracepoint names a split's or a clone's parent, but they share its
 * bi_io_vec.  So that is the key, and the disk and sector tell its users apart.
 * An I/O is complete when all its bytes are, in whatever pieces and order.
 * Nothing here changes a bio, or looks at one outside the hook that passed it.
 */
#include <linux/hash.h>

#include "base/events.h"
#include "block.h"

#define BUCKET_BITS	12
#define RECENT_BITS	8
#define SEARCH_MAX	4096		/* I/Os to search for a clone with pages of its own */

struct bucket {
	spinlock_t lock;
	struct hlist_head ios;
};

/* The last I/O to complete for a file or a disk, for those who slept on it. */
struct recent {
	raw_spinlock_t lock;
	const void *key;
	struct iospan_timeline line;
};

struct tables {
	struct bucket buckets[1 << BUCKET_BITS];
	struct recent recents[1 << RECENT_BITS];
};

static struct tables *tables;
static DEFINE_PER_CPU(u64, next_id);
u64 iospan_issue_times[1024];

/* Type-safe for iospan inflight, which looks at other tasks' I/Os. */
static struct iospan_pool pool = {
	.name = "iospan_io",
	.size = sizeof(struct iospan_io),
	.reserve = 1024,
	.flags = SLAB_TYPESAFE_BY_RCU,
};

static const void *key_of(const struct bio *bio)
{
	return bio->bi_io_vec ?: (const void *)bio;
}

static struct bucket *bucket_of(const void *key)
{
	return &tables->buckets[hash_ptr(key, BUCKET_BITS)];
}

static void remember(const void *key, const struct iospan_timeline *line)
{
	struct recent *recent = &tables->recents[hash_ptr(key, RECENT_BITS)];

	raw_spin_lock(&recent->lock);
	recent->key = key;
	recent->line = *line;
	raw_spin_unlock(&recent->lock);
}

/**
 * iospan_io_recent() - the last I/O to complete, with interrupts off or in the scheduler
 * @key: for this file or disk, or ANY_FILE
 * @line: gets its timeline
 *
 * Return: false if none is remembered.
 */
bool iospan_io_recent(const void *key, struct iospan_timeline *line)
{
	struct recent *recent = &tables->recents[hash_ptr(key, RECENT_BITS)];
	bool found;

	raw_spin_lock(&recent->lock);
	found = key && recent->key == key;
	if (found)
		*line = recent->line;
	raw_spin_unlock(&recent->lock);
	return found;
}

void iospan_io_free(struct iospan_io *io)
{
	struct iospan_io *next;

	for (; io; io = next) {
		next = io->next_leg;
		iospan_pool_put(&pool, io);
	}
}

/**
 * iospan_io_new_id() - number an I/O that is not followed, with interrupts off
 *
 * Return: an id that no other has.
 */
u64 iospan_io_new_id(void)
{
	return iospan_next_id(&next_id);
}

static __always_inline struct iospan_io *create(const struct bio *bio, u64 now)
{
	struct iospan_disk *disk = iospan_disk_of(bio->bi_bdev);
	struct iospan_io *io = disk ? iospan_pool_take(&pool) : NULL;

	if (unlikely(!io)) {
		iospan_lose(LOSS_IOS, 1);
		return NULL;
	}
	memset(&io->fresh, 0, sizeof(io->fresh));
	io->key = key_of(bio);
	io->bio = bio;
	io->gendisk = bio->bi_bdev->bd_disk;
	io->top = io;
	io->disk = disk;
	io->top_disk = disk;
	io->sector = bio->bi_iter.bi_sector;
	io->bytes = bio->bi_iter.bi_size;
	io->remaining = io->bytes;
	refcount_set(&io->refs, 1);
	io->id = iospan_next_id(&next_id);
	io->line.at[AT_CREATED] = now;
	if (bio_op(bio) == REQ_OP_READ)
		io->op = IOSPAN_IO_READ;
	if (unlikely(bio->bi_opf & (REQ_PREFLUSH | REQ_FUA))) {
		io->preflush = bio->bi_opf & REQ_PREFLUSH;
		io->fua = bio->bi_opf & REQ_FUA;
	}
	if (unlikely(!io->bytes))
		io->op = IOSPAN_IO_FLUSH;
	io->direct = (bio->bi_opf & (REQ_IDLE | REQ_PREFLUSH | REQ_META)) == REQ_IDLE;
	return io;
}

/* The I/O has entered its disk, which is the bottom one until it is remapped. */
static __always_inline void arrive(struct iospan_io *io, const struct bio *bio, u64 now)
{
	struct iospan_timeline *line = &io->line;
	struct iospan_disk *whole = io->disk->whole;

	io->sector = bio->bi_iter.bi_sector;
	if (!line->at[AT_QUEUED])
		line->at[AT_QUEUED] = now;
	line->at[AT_REACHED] = now;
	io->served_before[SHARING_OVERALL] = READ_ONCE(whole->served);
	/* A flush is a request of its own, shared, with no bio to know it by. */
	line->at[AT_ISSUED] = whole->stacked || !io->bytes ? now : 0;
	line->wait = io->preflush ? STAGE_DEVICE_FLUSH : STAGE_BLOCK_QUEUE;
	line->service = !io->bytes ? STAGE_DEVICE_FLUSH :
			whole->virtual ? STAGE_BLOCK_STACK :
			io->op == IOSPAN_IO_READ ? STAGE_FS_METADATA : STAGE_DEVICE_WRITE;

	if ((whole->stacked || whole->loop) && !io->listed_on) {
		spin_lock(&whole->lock);
		list_add_tail(&io->on_disk, &whole->ios);
		io->listed_on = whole;
		spin_unlock(&whole->lock);
	}
}

static noinline void arrive_late(struct iospan_io *io, const struct bio *bio, u64 now)
{
	arrive(io, bio, now);
}

static void unlist(struct iospan_io *io)
{
	struct iospan_disk *whole = io->listed_on;

	if (!whole)
		return;
	spin_lock(&whole->lock);
	list_del(&io->on_disk);
	io->listed_on = NULL;
	spin_unlock(&whole->lock);
}

/* The top shows what its latest leg at the bottom is doing. */
static void show_leg(const struct iospan_io *leg)
{
	struct iospan_timeline *line = &leg->top->line;
	enum iospan_moment moment;

	if (leg == leg->top || leg->has_legs || READ_ONCE(leg->top->opaque))
		return;
	for (moment = AT_REACHED; moment <= AT_COMPLETED; moment++)
		WRITE_ONCE(line->at[moment], leg->line.at[moment]);
	WRITE_ONCE(line->wait, leg->line.wait);
	WRITE_ONCE(line->service, leg->line.service);
}

static __always_inline void count(const struct iospan_io *io, u64 now)
{
	struct iospan_disk *whole = io->disk->whole;

	iospan_disk_count(whole, io->bytes, io->error, io->line.at[AT_QUEUED],
			  io->line.at[io->has_legs ? AT_QUEUED : AT_ISSUED], now);
	if (io->disk->cached && io->op == IOSPAN_IO_WRITE && !io->fua)
		iospan_cache_filled(whole, io->top->owner.process, io->bytes, now);
}

static noinline void note_journal(const struct iospan_io *io)
{
	iospan_log_io_ended(iospan_io_at_bottom(io));
}

static bool unhash(struct iospan_io *io)
{
	struct bucket *bucket = bucket_of(io->key);
	bool hashed;

	spin_lock(&bucket->lock);
	hashed = !hlist_unhashed(&io->node);
	hlist_del_init(&io->node);
	spin_unlock(&bucket->lock);
	return hashed;
}

/*
 * The I/O has left the table.  Returns it, with the table's reference, if it carried
 * data of the cache or flushed the disk.  @now is 0 if its end was missed.
 */
static __always_inline struct iospan_io *retire(struct iospan_io *io, u64 now)
{
	struct iospan_timeline *line = &io->line;
	struct iospan_io *top = io->top, *leg;
	enum iospan_moment moment;

	unlist(io);
	if (likely(now)) {
#pragma GCC unroll 8
		for (moment = AT_COMPLETED; moment >= AT_MOVED; moment--)
			if (!line->at[moment])
				WRITE_ONCE(line->at[moment], now);
		/* It failed on its way down. */
		if (unlikely(!line->at[AT_ISSUED]))
			for (moment = AT_ISSUED; moment > AT_CREATED; moment--)
				WRITE_ONCE(line->at[moment],
					   line->at[moment] ?: line->at[moment + 1]);
		WRITE_ONCE(line->at[AT_DONE], now);
		show_leg(io);
		count(io, now);
		if (top->journal && !io->has_legs && (io->bytes || io->disk->cached))
			note_journal(io);
	}
	if (unlikely(io->error) && io->op != IOSPAN_IO_READ)
		iospan_disk_write_failed(io->top_disk->whole, now ?: iospan_now());
	if (io != top)
		goto out;

	/* Legs that were refused before any tracepoint, or that are written behind. */
	for (leg = top->next_leg; leg; leg = leg->next_leg) {
		if (unhash(leg)) {
			unlist(leg);
			refcount_dec(&top->refs);
		}
	}

	if (io->file) {
		remember(io->file, line);
		remember(ANY_FILE, line);
	} else if (io->op != IOSPAN_IO_READ && !io->direct) {
		remember(io->top_disk, line);
	}
	if (io->extents || io->preflush)
		return io;
out:
	iospan_io_put(top);
	return NULL;
}

/* For one whose end was missed. */
static noinline struct iospan_io *abandon(struct iospan_io *io)
{
	unsigned long flags;

	local_irq_save(flags);
	io = retire(io, 0);
	local_irq_restore(flags);
	return io;
}

static bool covers(const struct iospan_io *io, sector_t sector)
{
	return sector - io->sector < io->bytes >> SECTOR_SHIFT;
}

/* @bio, or the one that it was split from. */
static __always_inline struct iospan_io *find(struct bucket *bucket, const struct bio *bio,
					      bool whole)
{
	struct iospan_io *io;

	hlist_for_each_entry(io, &bucket->ios, node) {
		if (io->bio == bio)
			return io;
		/* The flush machinery completes a bio a second time, with nothing left in it. */
		if (!whole && io->key == key_of(bio) && bio->bi_bdev &&
		    io->gendisk == bio->bi_bdev->bd_disk &&
		    covers(io, bio->bi_iter.bi_sector - !bio->bi_iter.bi_size))
			return io;
	}
	return NULL;
}

/**
 * iospan_io_submit() - a bio is queued, or parked by its cgroup's throttle
 * @bio: the bio
 * @throttled: whether a cgroup's limit may park it first
 * @now: the time
 *
 * Return: a new top I/O, for the caller to describe before it goes on; -EEXIST for one that is
 * known already; -ESTALE if iospan_io_abandon() must come first; NULL if it is lost.
 */
struct iospan_io *iospan_io_submit(const struct bio *bio, bool throttled, u64 now)
{
	struct bucket *bucket = bucket_of(key_of(bio));
	struct iospan_io *io;
	unsigned long flags;

	spin_lock_irqsave(&bucket->lock, flags);
	io = find(bucket, bio, true);
	if (likely(!io)) {
		io = create(bio, now);
		if (io && !throttled)
			arrive(io, bio, now);
		if (io)
			hlist_add_head(&io->node, &bucket->ios);
	} else if (io->line.at[AT_QUEUED] && !throttled) {
		io = ERR_PTR(-ESTALE);
	} else {
		if (!throttled) {
			arrive_late(io, bio, now);
			show_leg(io);
		}
		io = ERR_PTR(-EEXIST);
	}
	spin_unlock_irqrestore(&bucket->lock, flags);
	return io;
}

/**
 * iospan_io_abandon() - give up on the last use of a bio, whose end was missed
 * @bio: the bio
 *
 * Return: as iospan_io_complete(), but never an error.
 */
struct iospan_io *iospan_io_abandon(const struct bio *bio)
{
	struct bucket *bucket = bucket_of(key_of(bio));
	struct iospan_io *io;
	unsigned long flags;

	spin_lock_irqsave(&bucket->lock, flags);
	io = find(bucket, bio, true);
	if (io)
		hlist_del_init(&io->node);
	spin_unlock_irqrestore(&bucket->lock, flags);
	iospan_lose(LOSS_IOS, 1);
	return io ? abandon(io) : NULL;
}

/* Marks @parent as passed on, and returns its top with a reference. */
struct iospan_io *iospan_io_pass_on(struct iospan_io *parent)
{
	WRITE_ONCE(parent->has_legs, true);
	return iospan_io_get(parent->top);
}

void iospan_io_add_leg(struct iospan_io *top, struct iospan_io *leg)
{
	leg->top = top;
	leg->next_leg = READ_ONCE(top->next_leg);
	while (!try_cmpxchg(&top->next_leg, &leg->next_leg, leg))
		;
}

/* dm-crypt writes from pages of its own, and a flush has none. */
static struct iospan_io *parent_by_place(struct iospan_disk *from, const struct bio *bio,
					 sector_t sector)
{
	struct iospan_io *io, *found = NULL;
	unsigned int budget = SEARCH_MAX;

	spin_lock(&from->lock);
	list_for_each_entry(io, &from->ios, on_disk) {
		if (!budget--)
			break;
		if (bio->bi_iter.bi_size ? !covers(io, sector) : !io->preflush)
			continue;
		if ((io->op == IOSPAN_IO_READ) != (bio_op(bio) == REQ_OP_READ))
			continue;
		found = io;
		if (!io->has_legs)
			break;
	}
	if (found)
		found = iospan_io_pass_on(found);
	spin_unlock(&from->lock);
	return found;
}

/**
 * iospan_io_remap() - a stacked device sends a bio on
 * @bio: the bio
 * @dev: that device
 * @sector: where it had the bio
 * @now: the time
 */
void iospan_io_remap(const struct bio *bio, dev_t dev, sector_t sector, u64 now)
{
	struct iospan_disk *from = iospan_disk_find(dev), *to;
	struct bucket *bucket = bucket_of(key_of(bio));
	struct iospan_io *io, *top = NULL;
	unsigned long flags;

	if (!from || !from->stacked)
		return;

	spin_lock_irqsave(&bucket->lock, flags);
	hlist_for_each_entry(io, &bucket->ios, node) {
		if (io->key != key_of(bio) || io->disk->whole != from)
			continue;
		if (io->bio == bio) {
			/* The same bio goes on, and will not be seen to be queued again. */
			to = iospan_disk_of(bio->bi_bdev);
			if (to) {
				unlist(io);
				WRITE_ONCE(from->beneath, to->whole);
				io->disk = to;
				io->gendisk = bio->bi_bdev->bd_disk;
				arrive_late(io, bio, now);
				io->sector += get_start_sect(bio->bi_bdev);
				show_leg(io);
			}
			goto out;
		}
		if (covers(io, sector)) {
			top = iospan_io_pass_on(io);
			break;
		}
	}
	top = top ?: parent_by_place(from, bio, sector);
	io = top ? create(bio, now) : NULL;
	if (!io) {
		iospan_io_put(top);
		goto out;
	}

	WRITE_ONCE(from->beneath, io->disk->whole);
	io->top = top;
	io->sector += get_start_sect(bio->bi_bdev);
	hlist_add_head(&io->node, &bucket->ios);
	iospan_io_add_leg(top, io);
out:
	spin_unlock_irqrestore(&bucket->lock, flags);
}

static __always_inline void mark_issued(struct iospan_io *io, u64 now)
{
	io->served_before[SHARING_IN_DEVICE] = READ_ONCE(io->disk->whole->served);
	WRITE_ONCE(io->line.at[AT_ISSUED], now);
}

static noinline bool issue(struct bucket *bucket, const struct bio *bio, u64 now)
{
	struct iospan_io *io;
	unsigned long flags;
	bool whole;

	spin_lock_irqsave(&bucket->lock, flags);
	io = find(bucket, bio, false);
	whole = io && io->bytes == bio->bi_iter.bi_size;
	if (io && !io->line.at[AT_ISSUED]) {
		if (unlikely(!io->line.at[AT_REACHED]))
			arrive_late(io, bio, now);
		mark_issued(io, now);
		show_leg(io);
	}
	spin_unlock_irqrestore(&bucket->lock, flags);
	return whole;
}

/**
 * iospan_io_issue() - a bio is handed to its device
 * @bio: the bio
 * @now: the time
 *
 * Return: whether it is being followed, and is no part of a split.
 */
bool iospan_io_issue(const struct bio *bio, u64 now)
{
	struct bucket *bucket = bucket_of(key_of(bio));
	struct iospan_io *io = hlist_entry_safe(READ_ONCE(bucket->ios.first), typeof(*io), node);

	if (!io)
		return false;
	/* Its memory is type-safe, and if it is this bio's it cannot end before the bio does. */
	if (READ_ONCE(io->bio) != bio || io->top != io || !io->line.at[AT_REACHED] ||
	    io->line.at[AT_ISSUED])
		return issue(bucket, bio, now);
	mark_issued(io, now);
	return io->bytes == bio->bi_iter.bi_size;
}

/* The disk has spent time on @bytes of the I/O, which may have been split. */
static __always_inline void serve(const struct iospan_io *io, const struct request *rq, u32 bytes,
				  u64 now)
{
	struct iospan_disk *whole = io->disk->whole;
	const struct iospan_io *owned = unlikely(io->top->opaque) ? io : io->top;
	const struct iospan_timeline *line = &io->line;

	WRITE_ONCE(whole->scheduled, rq && rq->q->elevator);
	bytes = min(bytes, io->remaining);
	if (!iospan_disk_served(whole, &owned->owner, bytes, line->at[AT_REACHED] ?: now, now) ||
	    iospan_disk_knows(whole, io->served_before[SHARING_OVERALL],
			      now - line->at[AT_REACHED]) ||
	    bytes < io->bytes || io->preflush || !line->at[AT_ISSUED])
		return;
	iospan_disk_timed(whole, SHARING_OVERALL, bytes, io->served_before[SHARING_OVERALL],
			  now - line->at[AT_REACHED]);
	if (!whole->stacked)
		iospan_disk_timed(whole, SHARING_IN_DEVICE, bytes,
				  io->served_before[SHARING_IN_DEVICE], now - line->at[AT_ISSUED]);
}

/* @bytes of the I/O have ended in a request of their own. */
static noinline void add_part(struct iospan_io *io, const struct bio *bio, const struct request *rq,
			      u32 bytes, u8 error, u64 now)
{
	struct iospan_io *part = io->parts < IO_PARTS_MAX ? create(bio, now) : NULL;

	io->parts += io->parts < U16_MAX;
	if (!part)
		return;
	INIT_HLIST_NODE(&part->node);
	part->is_part = true;
	part->inferred = io->inferred;
	part->bytes = bytes;
	part->error = error;
	part->line.at[AT_ISSUED] = clamp(READ_ONCE(*iospan_issue_time(rq)), io->line.at[AT_ISSUED],
					 now);
	part->line.at[AT_COMPLETED] = now;
	iospan_io_add_leg(io->top, part);
}

/* Returns whether that was the last of it. */
static __always_inline bool progress(struct iospan_io *io, const struct bio *bio, u32 bytes,
				     bool sequenced, u64 now)
{
	io->remaining -= min(io->remaining, bytes);
	if (unlikely(sequenced)) {
		io->sequenced += bytes && bytes == bio->bi_iter.bi_size;
		WRITE_ONCE(io->line.at[AT_MOVED], now);
		return false;
	}
	if (unlikely(io->sequenced))
		io->sequenced = bytes == WHOLE_BIO ? 0 : io->sequenced - !bytes;
	return !io->remaining && !io->sequenced;
}

/**
 * iospan_io_complete() - some of a bio has ended
 * @bio: the bio
 * @rq: its request, or NULL for WHOLE_BIO
 * @bytes: how much, or WHOLE_BIO
 * @error: 0 or a positive errno
 * @now: the time
 *
 * Return: -ENOENT if it is not followed.  A reference to the I/O, if that was the last of it
 * and it carried data of the cache or a flush.  Otherwise NULL.
 */
struct iospan_io *iospan_io_complete(const struct bio *bio, const struct request *rq, u32 bytes,
				     u8 error, u64 now)
{
	bool sequenced = rq && (rq->rq_flags & RQF_FLUSH_SEQ);
	struct bucket *bucket = bucket_of(key_of(bio));
	struct iospan_io *io;
	unsigned long flags;

	if (hlist_empty(&bucket->ios))
		return ERR_PTR(-ENOENT);
	spin_lock_irqsave(&bucket->lock, flags);
	io = find(bucket, bio, bytes == WHOLE_BIO);
	if (io)
		serve(io, rq, bytes, now);
	if (unlikely(io && bytes < io->bytes) && bytes && bio->bi_bdev &&
	    READ_ONCE(io->top->watched) && !READ_ONCE(io->has_legs))
		add_part(io, bio, rq, bytes, error, now);
	if (unlikely(io && error))
		io->error = io->error ?: error;
	if (!io || !progress(io, bio, bytes, sequenced, now)) {
		spin_unlock_irqrestore(&bucket->lock, flags);
		return io ? NULL : ERR_PTR(-ENOENT);
	}
	hlist_del_init(&io->node);
	spin_unlock(&bucket->lock);
	io = retire(io, now);
	local_irq_restore(flags);
	return io;
}

/**
 * iospan_ios_abandon_next() - give up on I/Os in flight, once the hooks are detached
 * @position: how far this has come; starts as 0
 *
 * Return: the next to pass on, as from iospan_io_complete(), or NULL when all are gone.
 */
struct iospan_io *iospan_ios_abandon_next(unsigned int *position)
{
	struct hlist_head *ios;
	struct iospan_io *io;

	for (; *position < ARRAY_SIZE(tables->buckets); ++*position) {
		ios = &tables->buckets[*position].ios;
		while (ios->first) {
			io = hlist_entry(ios->first, struct iospan_io, node);
			hlist_del_init(&io->node);
			io = abandon(io);
			if (io)
				return io;
		}
	}
	return NULL;
}

/**
 * iospan_io_trace_link() - fire the tracepoint that links a request to an I/O
 * @id: the request's
 * @io: the I/O
 */
void iospan_io_trace_link(u64 id, const struct iospan_io *io)
{
	trace_iospan_request_link(id, io->id, io->op, io->disk->whole->dev, io->sector, io->bytes);
}

static int start_ios(void)
{
	int i;

	memset(iospan_issue_times, 0, sizeof(iospan_issue_times));
	tables = iospan_table_alloc(sizeof(*tables));
	if (!tables)
		return -ENOMEM;
	for (i = 0; i < ARRAY_SIZE(tables->buckets); i++)
		spin_lock_init(&tables->buckets[i].lock);
	for (i = 0; i < ARRAY_SIZE(tables->recents); i++)
		raw_spin_lock_init(&tables->recents[i].lock);
	return iospan_pool_start(&pool);
}

static void stop_ios(void)
{
	iospan_table_free(tables, sizeof(*tables));
}

const struct iospan_part iospan_ios_part = { .start = start_ios, .stop = stop_ios };
