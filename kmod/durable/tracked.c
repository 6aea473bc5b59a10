// SPDX-License-Identifier: GPL-2.0
/*
 * Retained writes, from their return to their fate.
 *
 * A tracked write is passive.  Its pieces ride in chunks and then in extents, which
 * do all the waiting, so a commit costs the same however many writes it covers.
 * When its last piece is finished it queues on its session's account, and becomes a record
 * as soon as the ring has room: a million at once must not overrun the reader.
 */
#include "base/events.h"
#include "internal.h"

static struct iospan_pool writes = {
	.name = "iospan_tracked_write",
	.size = sizeof(struct iospan_tracked_write),
	.reserve = 2048,
};

static struct iospan_pool pieces = {
	.name = "iospan_piece",
	.size = sizeof(struct iospan_piece),
	.reserve = 1024,
};

static DEFINE_SPINLOCK(lost_lock);
static struct iospan_piece *lost_pieces;

/**
 * iospan_tracked_new() - start to track a write
 * @session: its session's number
 * @id: its request's id
 * @start: when the call began
 * @returned: and returned
 * @offset: in the file
 * @bytes: how many
 *
 * Return: NULL if there is no room.
 */
struct iospan_tracked_write *iospan_tracked_new(unsigned int session, u64 id, u64 start,
						u64 returned, u64 offset, u32 bytes)
{
	struct iospan_tracked_write *tracked = iospan_pool_get(&writes);

	if (unlikely(!tracked))
		return NULL;
	tracked->id = id;
	tracked->start = start;
	tracked->returned = returned;
	tracked->offset = offset;
	tracked->bytes = bytes;
	atomic_set(&tracked->unseen, 1);		/* until it is submitted */
	tracked->unfinished = 0;
	tracked->session = session;
	tracked->lost = false;
	tracked->pieces = NULL;
	tracked->first.tracked = NULL;
	return tracked;
}

void iospan_piece_add(struct iospan_piece **list, struct iospan_tracked_write *tracked, u64 blocks)
{
	struct iospan_piece *piece;

	piece = tracked->first.tracked ? iospan_pool_get(&pieces) : &tracked->first;
	if (unlikely(!piece)) {
		WRITE_ONCE(tracked->lost, true);
		return;
	}
	atomic_inc(&tracked->unseen);
	piece->tracked = tracked;
	piece->blocks = blocks;
	piece->next = *list;
	*list = piece;
}

static void move(struct iospan_piece **from, struct iospan_piece **to)
{
	struct iospan_piece *piece = *from;

	*from = piece->next;
	piece->next = *to;
	*to = piece;
}

/* Of a chunk's pieces, moves what lies in @blocks. */
void iospan_pieces_take(struct iospan_piece **from, u64 blocks, struct iospan_piece **to)
{
	struct iospan_piece *piece;

	while ((piece = *from)) {
		if (!(piece->blocks & ~blocks)) {
			move(from, to);
			continue;
		}
		if (piece->blocks & blocks) {
			piece->blocks &= ~blocks;
			iospan_piece_add(to, piece->tracked, 0);
		}
		from = &piece->next;
	}
}

void iospan_pieces_cover(struct iospan_piece **from, const struct iospan_cover *cover,
			 struct iospan_piece **to)
{
	const struct iospan_tracked_write *tracked;

	while (*from) {
		tracked = (*from)->tracked;
		if (tracked->returned <= cover->before && tracked->offset >= cover->start &&
		    tracked->offset + tracked->bytes <= cover->end)
			move(from, to);
		else
			from = &(*from)->next;
	}
}

/* For want of an extent.  This allocates nothing. */
void iospan_pieces_lose(struct iospan_piece *list)
{
	unsigned long flags;

	if (!list)
		return;
	spin_lock_irqsave(&lost_lock, flags);
	while (list)
		move(&list, &lost_pieces);
	spin_unlock_irqrestore(&lost_lock, flags);
	iospan_worker_wake(false);
}

static void piece_free(struct iospan_piece *piece)
{
	if (piece != &piece->tracked->first)
		iospan_pool_put(&pieces, piece);
}

static void tracked_free(struct iospan_tracked_write *tracked)
{
	struct iospan_piece *piece, *next;

	for (piece = tracked->pieces; piece; piece = next) {
		next = piece->sibling;
		iospan_extent_put(piece->extent);
		piece_free(piece);
	}
	iospan_pool_put(&writes, tracked);
}

static bool is_finished(const struct iospan_tracked_write *tracked)
{
	return !tracked->unfinished && !atomic_read(&tracked->unseen);
}

/* Which of two parts says more about the whole write. */
static bool outranks(const struct iospan_writeback_extent *a,
		     const struct iospan_writeback_extent *b)
{
	static const u8 rank[__IOSPAN_STATE_MAX] = {
		[IOSPAN_STATE_DISCARDED] = 0,
		[IOSPAN_STATE_DURABLE] = 1,
		[IOSPAN_STATE_WRITTEN] = 2,
		[IOSPAN_STATE_UNKNOWN] = 3,
		[IOSPAN_STATE_FAILED] = 4,
	};

	if (iospan_extent_state(a) != iospan_extent_state(b))
		return rank[iospan_extent_state(a)] > rank[iospan_extent_state(b)];
	if (iospan_extent_durable_at(a) != iospan_extent_durable_at(b))
		return iospan_extent_durable_at(a) > iospan_extent_durable_at(b);
	return a->line.at[AT_DONE] > b->line.at[AT_DONE];
}

/**
 * iospan_tracked_fate() - say how far a write has come, under the worker's lock
 * @tracked: the tracked write
 * @fate: gets the answer
 */
void iospan_tracked_fate(const struct iospan_tracked_write *tracked, struct iospan_fate *fate)
{
	const struct iospan_writeback_extent *extent, *last = NULL;
	const struct iospan_piece *piece;

	*fate = (struct iospan_fate){};
	for (piece = tracked->pieces; piece; piece = piece->sibling) {
		extent = piece->extent;
		if (!last || outranks(extent, last))
			last = extent;
		if (extent->io || extent->progress != PROGRESS_DISCARDED) {
			fate->written = max(fate->written, extent->line.at[AT_DONE]);
			fate->inferred |= extent->inferred;
		}
	}

	if (last && last->progress == PROGRESS_FAILED) {
		fate->state = IOSPAN_STATE_FAILED;
		fate->error = last->error;
		fate->last = last;
	} else if (READ_ONCE(tracked->lost)) {
		fate->state = IOSPAN_STATE_UNKNOWN;
	} else if (atomic_read(&tracked->unseen)) {
		fate->state = IOSPAN_STATE_DIRTY;
	} else if (last) {
		fate->state = iospan_extent_state(last);
		fate->last = last;
		return;
	}
	fate->written = 0;
}

static void trace_fate(const struct iospan_tracked_write *tracked)
{
	struct iospan_fate fate;
	u64 durable = 0;

	iospan_tracked_fate(tracked, &fate);
	if (fate.state == IOSPAN_STATE_DURABLE)
		durable = iospan_extent_durable_at(fate.last);
	trace_iospan_request_durable(tracked->id, fate.state, elapsed(tracked->start, fate.written),
				     elapsed(tracked->start, durable));
}

static void check(struct iospan_tracked_write *tracked)
{
	struct iospan_account *account;

	if (!is_finished(tracked))
		return;
	if (tracked->session == TRACE_SESSION)
		trace_fate(tracked);
	account = iospan_account_of(tracked->session);
	if (account)
		list_move_tail(&tracked->on_account, &account->finished);
	else
		tracked_free(tracked);
}

static void apply_tracked(struct iospan_event *event)
{
	struct iospan_tracked_write *tracked =
		container_of(event, struct iospan_tracked_write, event);
	struct iospan_account *account = iospan_account_of(tracked->session);

	if (account)
		list_add_tail(&tracked->on_account, &account->waiting);
	atomic_dec(&tracked->unseen);
	check(tracked);
}

/**
 * iospan_tracked_submit() - hand a write to the worker, once all its pieces have been placed
 * @tracked: the tracked write
 */
void iospan_tracked_submit(struct iospan_tracked_write *tracked)
{
	iospan_post(&tracked->event, apply_tracked);
}

/* The extent has reached the worker. */
void iospan_pieces_adopt(struct iospan_writeback_extent *extent)
{
	struct iospan_tracked_write *tracked;
	struct iospan_piece *piece;

	for (piece = extent->pieces; piece; piece = piece->next) {
		tracked = piece->tracked;
		piece->extent = extent;
		piece->sibling = tracked->pieces;
		tracked->pieces = piece;
		tracked->unfinished++;
		atomic_dec(&tracked->unseen);
		extent->refs++;
		if (tracked->session == TRACE_SESSION && extent->io && !extent->io->direct)
			iospan_io_trace_link(tracked->id, extent->io);
	}
}

/* Its pieces came from another extent, which the caller holds. */
void iospan_pieces_rehome(struct iospan_writeback_extent *extent)
{
	struct iospan_piece *piece;

	for (piece = extent->pieces; piece; piece = piece->next) {
		iospan_extent_put(piece->extent);
		piece->extent = extent;
		extent->refs++;
	}
}

void iospan_pieces_finish(struct iospan_writeback_extent *extent)
{
	struct iospan_piece *piece;

	while ((piece = extent->pieces)) {
		extent->pieces = piece->next;
		piece->tracked->unfinished--;
		check(piece->tracked);
	}
}

/**
 * iospan_tracked_next() - the next write whose fate can be recorded, under the worker's lock
 * @account: the account
 * @all: also those that still wait
 *
 * When the account is nearly full, its oldest write is given up and returned too.
 *
 * Return: NULL if there is none.
 */
struct iospan_tracked_write *iospan_tracked_next(struct iospan_account *account, bool all)
{
	struct list_head *list = list_empty(&account->finished) ? &account->waiting :
								  &account->finished;
	struct iospan_tracked_write *tracked =
		list_first_entry_or_null(list, typeof(*tracked), on_account);

	if (!tracked || list == &account->finished || all)
		return tracked;
	if (atomic_long_read(&account->nr_tracked) <= account->max_tracked / 8 * 7)
		return NULL;
	WRITE_ONCE(tracked->lost, true);
	return tracked;
}

/**
 * iospan_tracked_release() - take a write off its account, under the worker's lock
 * @account: the account
 * @tracked: the tracked write
 *
 * It is freed once its pieces have finished.
 */
void iospan_tracked_release(struct iospan_account *account, struct iospan_tracked_write *tracked)
{
	list_del(&tracked->on_account);
	atomic_long_dec(&account->nr_tracked);
	tracked->session = NO_SESSION;
	if (is_finished(tracked))
		tracked_free(tracked);
}

/**
 * iospan_tracked_tidy() - finish the pieces that were lost for want of memory, under the
 *	worker's lock
 */
void iospan_tracked_tidy(void)
{
	struct iospan_piece *piece, *next;
	struct iospan_tracked_write *tracked;

	spin_lock_irq(&lost_lock);
	piece = lost_pieces;
	lost_pieces = NULL;
	spin_unlock_irq(&lost_lock);

	for (; piece; piece = next) {
		next = piece->next;
		tracked = piece->tracked;
		piece_free(piece);
		WRITE_ONCE(tracked->lost, true);
		atomic_dec(&tracked->unseen);
		check(tracked);
	}
}

static int start_tracked(void)
{
	return iospan_pool_start(&writes) ?: iospan_pool_start(&pieces);
}

const struct iospan_part iospan_tracked_part = { .start = start_tracked };
