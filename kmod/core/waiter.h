/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_WAITER_H
#define IOSPAN_WAITER_H

#include "batch.h"

struct iospan_session;

/* A retained write's part in one window or batch, whose guard is also its own. */
struct iospan_piece {
	struct iospan_piece *next;
	struct iospan_waiter *waiter;
	union {
		u64 blocks;			/* in a window */
		struct iospan_batch *batch;	/* once the worker has it */
	};
	struct iospan_piece *sibling;		/* the worker's list of the waiter's */
};

/* A retained write whose fate is not yet recorded.  Constant, but as noted. */
struct iospan_waiter {
	union {
		struct iospan_event event;
		struct list_head on_session;	/* the worker's */
	};
	u64 id;
	u64 start;
	u64 returned;
	u64 offset;
	u32 bytes;
	atomic_t unseen;		/* pieces that the worker does not have yet */
	u32 unfinished;			/* the worker's: those that it has, and that wait */
	u8 session;			/* the worker's: its number, or NO_SESSION */
	bool lost;			/* some part could not be followed */
	struct iospan_piece *pieces;	/* the worker's */
	struct iospan_piece first;
};

/* Selects the writes that lie within a range and had returned by a time. */
struct iospan_cover {
	u64 start;
	u64 end;
	u64 before;
};

/* How far a write has come. */
struct iospan_fate {
	enum iospan_state state;
	int error;
	bool inferred;
	u64 written;				/* 0 if some part is not */
	const struct iospan_batch *last;	/* NULL while some part is dirty */
};

/* From hooks. */
struct iospan_waiter *iospan_waiter_new(unsigned int session, u64 id, u64 start, u64 returned,
					u64 offset, u32 bytes);
void iospan_waiter_submit(struct iospan_waiter *waiter);
void iospan_piece_add(struct iospan_piece **list, struct iospan_waiter *waiter, u64 blocks);
void iospan_pieces_take(struct iospan_piece **from, u64 blocks, struct iospan_piece **to);
void iospan_pieces_cover(struct iospan_piece **from, const struct iospan_cover *cover,
			 struct iospan_piece **to);
void iospan_pieces_lose(struct iospan_piece *pieces);

/* Under the worker's lock. */
void iospan_pieces_adopt(struct iospan_batch *batch);
void iospan_pieces_rehome(struct iospan_batch *batch);
void iospan_pieces_finish(struct iospan_batch *batch);
void iospan_waiter_fate(const struct iospan_waiter *waiter, struct iospan_fate *fate);
void iospan_waiters_emit(struct iospan_session *session);
void iospan_waiters_release(struct iospan_session *session);
void iospan_waiters_tidy(void);

int iospan_waiters_start(void);

#endif /* IOSPAN_WAITER_H */
