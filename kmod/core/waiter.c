// SPDX-License-Identifier: GPL-2.0
/*
 * Retained writes, from their return to their fate.
 *
 * A waiter is passive.  Its pieces ride in windows and then in batches, which
 * do all the waiting, so a commit costs the same however many writes it covers.
 * When its last piece is finished it queues on its session, and becomes a record
 * as soon as the ring has room: a million at once must not overrun the reader.
 */
#include "memory.h"
#include "record.h"
#include "session.h"
#include "trace.h"
#include "waiter.h"

static struct iospan_pool waiters = {
	.name = "iospan_waiter",
	.size = sizeof(struct iospan_waiter),
	.reserve = 2048,
};

static struct iospan_pool pieces = {
	.name = "iospan_piece",
	.size = sizeof(struct iospan_piece),
	.reserve = 1024,
};

static DEFINE_SPINLOCK(lost_lock);
static struct iospan_piece *lost_pieces;

struct iospan_waiter *iospan_waiter_new(unsigned int session, u64 id, u64 start, u64 returned,
					u64 offset, u32 bytes)
{
	struct iospan_waiter *waiter = iospan_pool_get(&waiters);

	if (unlikely(!waiter))
		return NULL;
	waiter->id = id;
	waiter->start = start;
	waiter->returned = returned;
	waiter->offset = offset;
	waiter->bytes = bytes;
	atomic_set(&waiter->unseen, 1);		/* until it is submitted */
	waiter->unfinished = 0;
	waiter->session = session;
	waiter->lost = false;
	waiter->pieces = NULL;
	waiter->first.waiter = NULL;
	return waiter;
}

void iospan_piece_add(struct iospan_piece **list, struct iospan_waiter *waiter, u64 blocks)
{
	struct iospan_piece *piece;

	piece = waiter->first.waiter ? iospan_pool_get(&pieces) : &waiter->first;
	if (unlikely(!piece)) {
		WRITE_ONCE(waiter->lost, true);
		return;
	}
	atomic_inc(&waiter->unseen);
	piece->waiter = waiter;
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

/* Of a window's pieces, moves what lies in @blocks. */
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
			iospan_piece_add(to, piece->waiter, 0);
		}
		from = &piece->next;
	}
}

void iospan_pieces_cover(struct iospan_piece **from, const struct iospan_cover *cover,
			 struct iospan_piece **to)
{
	const struct iospan_waiter *waiter;

	while (*from) {
		waiter = (*from)->waiter;
		if (waiter->returned <= cover->before && waiter->offset >= cover->start &&
		    waiter->offset + waiter->bytes <= cover->end)
			move(from, to);
		else
			from = &(*from)->next;
	}
}

/* For want of a batch.  This allocates nothing. */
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
	if (piece != &piece->waiter->first)
		iospan_pool_put(&pieces, piece);
}

static void waiter_free(struct iospan_waiter *waiter)
{
	struct iospan_piece *piece, *next;

	for (piece = waiter->pieces; piece; piece = next) {
		next = piece->sibling;
		iospan_batch_put(piece->batch);
		piece_free(piece);
	}
	iospan_pool_put(&waiters, waiter);
}

static bool is_finished(const struct iospan_waiter *waiter)
{
	return !waiter->unfinished && !atomic_read(&waiter->unseen);
}

/* Which of two parts says more about the whole write. */
static bool outranks(const struct iospan_batch *a, const struct iospan_batch *b)
{
	static const u8 rank[__IOSPAN_STATE_MAX] = {
		[IOSPAN_STATE_DISCARDED] = 0,
		[IOSPAN_STATE_DURABLE] = 1,
		[IOSPAN_STATE_WRITTEN] = 2,
		[IOSPAN_STATE_UNKNOWN] = 3,
		[IOSPAN_STATE_FAILED] = 4,
	};

	if (iospan_batch_state(a) != iospan_batch_state(b))
		return rank[iospan_batch_state(a)] > rank[iospan_batch_state(b)];
	if (iospan_batch_durable_at(a) != iospan_batch_durable_at(b))
		return iospan_batch_durable_at(a) > iospan_batch_durable_at(b);
	return a->line.at[AT_DONE] > b->line.at[AT_DONE];
}

void iospan_waiter_fate(const struct iospan_waiter *waiter, struct iospan_fate *fate)
{
	const struct iospan_batch *batch, *last = NULL;
	const struct iospan_piece *piece;

	*fate = (struct iospan_fate){};
	for (piece = waiter->pieces; piece; piece = piece->sibling) {
		batch = piece->batch;
		if (!last || outranks(batch, last))
			last = batch;
		if (batch->io || batch->progress != PROGRESS_DISCARDED) {
			fate->written = max(fate->written, batch->line.at[AT_DONE]);
			fate->inferred |= batch->inferred;
		}
	}

	if (last && last->progress == PROGRESS_FAILED) {
		fate->state = IOSPAN_STATE_FAILED;
		fate->error = last->error;
		fate->last = last;
	} else if (READ_ONCE(waiter->lost)) {
		fate->state = IOSPAN_STATE_UNKNOWN;
	} else if (atomic_read(&waiter->unseen)) {
		fate->state = IOSPAN_STATE_DIRTY;
	} else if (last) {
		fate->state = iospan_batch_state(last);
		fate->last = last;
		return;
	}
	fate->written = 0;
}

static void check(struct iospan_waiter *waiter)
{
	struct iospan_session *session;

	if (!is_finished(waiter))
		return;
	if (waiter->session == TRACE_SESSION)
		iospan_trace_durable(waiter);
	session = iospan_session_of_worker(waiter->session);
	if (session)
		list_move_tail(&waiter->on_session, &session->finished);
	else
		waiter_free(waiter);
}

static void apply_waiter(struct iospan_event *event)
{
	struct iospan_waiter *waiter = container_of(event, struct iospan_waiter, event);
	struct iospan_session *session = iospan_session_of_worker(waiter->session);

	if (session)
		list_add_tail(&waiter->on_session, &session->waiting);
	atomic_dec(&waiter->unseen);
	check(waiter);
}

/* All its pieces have been placed. */
void iospan_waiter_submit(struct iospan_waiter *waiter)
{
	iospan_post(&waiter->event, apply_waiter);
}

/* The batch has reached the worker. */
void iospan_pieces_adopt(struct iospan_batch *batch)
{
	struct iospan_waiter *waiter;
	struct iospan_piece *piece;

	for (piece = batch->pieces; piece; piece = piece->next) {
		waiter = piece->waiter;
		piece->batch = batch;
		piece->sibling = waiter->pieces;
		waiter->pieces = piece;
		waiter->unfinished++;
		atomic_dec(&waiter->unseen);
		batch->refs++;
		if (waiter->session == TRACE_SESSION && batch->io && !batch->io->direct)
			iospan_trace_link(waiter->id, batch->io);
	}
}

/* Its pieces came from another batch, which the caller holds. */
void iospan_pieces_rehome(struct iospan_batch *batch)
{
	struct iospan_piece *piece;

	for (piece = batch->pieces; piece; piece = piece->next) {
		iospan_batch_put(piece->batch);
		piece->batch = batch;
		batch->refs++;
	}
}

void iospan_pieces_finish(struct iospan_batch *batch)
{
	struct iospan_piece *piece;

	while ((piece = batch->pieces)) {
		batch->pieces = piece->next;
		piece->waiter->unfinished--;
		check(piece->waiter);
	}
}

/* The session is done with the waiter, whose pieces may not be. */
static void release(struct iospan_session *session, struct iospan_waiter *waiter)
{
	list_del(&waiter->on_session);
	atomic_long_dec(&session->nr_waiters);
	waiter->session = NO_SESSION;
	if (is_finished(waiter))
		waiter_free(waiter);
}

static struct iospan_waiter *next_to_emit(struct iospan_session *session, bool *evicted)
{
	struct list_head *list = &session->finished;

	*evicted = false;
	if (list_empty(list)) {
		*evicted = !session->finishing;
		if (*evicted &&
		    atomic_long_read(&session->nr_waiters) <= session->max_waiters / 8 * 7)
			return NULL;
		list = &session->waiting;
	}
	return list_first_entry_or_null(list, struct iospan_waiter, on_session);
}

/* Records what has finished, as far as the session's reader has left room. */
void iospan_waiters_emit(struct iospan_session *session)
{
	u64 now = ktime_get_mono_fast_ns();
	struct iospan_waiter *waiter;
	bool evicted;

	while (iospan_session_has_room(session) && (waiter = next_to_emit(session, &evicted))) {
		if (evicted)
			WRITE_ONCE(waiter->lost, true);
		iospan_session_keep_fate(session, waiter, now);
		release(session, waiter);
		if (need_resched())
			cond_resched();
	}
}

void iospan_waiters_release(struct iospan_session *session)
{
	struct iospan_waiter *waiter, *next;

	list_splice_init(&session->finished, &session->waiting);
	list_for_each_entry_safe(waiter, next, &session->waiting, on_session) {
		release(session, waiter);
		cond_resched();
	}
}

void iospan_waiters_tidy(void)
{
	struct iospan_piece *piece, *next;
	struct iospan_waiter *waiter;

	spin_lock_irq(&lost_lock);
	piece = lost_pieces;
	lost_pieces = NULL;
	spin_unlock_irq(&lost_lock);

	for (; piece; piece = next) {
		next = piece->next;
		waiter = piece->waiter;
		piece_free(piece);
		WRITE_ONCE(waiter->lost, true);
		atomic_dec(&waiter->unseen);
		check(waiter);
	}
}

int iospan_waiters_start(void)
{
	return iospan_pool_start(&waiters) ?: iospan_pool_start(&pieces);
}
