/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_TRACKED_H
#define IOSPAN_TRACKED_H

#include "account.h"

/* A retained write's part in one chunk or extent, whose guard is also its own. */
struct iospan_piece {
	struct iospan_piece *next;
	struct iospan_tracked_write *tracked;
	union {
		u64 blocks;			/* in a chunk */
		struct iospan_writeback_extent *extent;	/* once the worker has it */
	};
	struct iospan_piece *sibling;		/* the worker's list of the tracked write's */
};

/* A retained write whose fate is not yet recorded.  Constant, but as noted. */
struct iospan_tracked_write {
	union {
		struct iospan_event event;
		struct list_head on_account;	/* the worker's */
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
	const struct iospan_writeback_extent *last;	/* NULL while some part is dirty */
};

/* From hooks. */
struct iospan_tracked_write *iospan_tracked_new(unsigned int session, u64 id, u64 start,
						u64 returned, u64 offset, u32 bytes);
void iospan_tracked_submit(struct iospan_tracked_write *tracked);
void iospan_piece_add(struct iospan_piece **list, struct iospan_tracked_write *tracked, u64 blocks);
void iospan_pieces_take(struct iospan_piece **from, u64 blocks, struct iospan_piece **to);
void iospan_pieces_cover(struct iospan_piece **from, const struct iospan_cover *cover,
			 struct iospan_piece **to);
void iospan_pieces_lose(struct iospan_piece *pieces);

/* Under the worker's lock. */
void iospan_pieces_adopt(struct iospan_writeback_extent *extent);
void iospan_pieces_rehome(struct iospan_writeback_extent *extent);
void iospan_pieces_finish(struct iospan_writeback_extent *extent);
void iospan_tracked_fate(const struct iospan_tracked_write *tracked, struct iospan_fate *fate);
struct iospan_tracked_write *iospan_tracked_next(struct iospan_account *account, bool all);
void iospan_tracked_release(struct iospan_account *account, struct iospan_tracked_write *tracked);
void iospan_tracked_tidy(void);

extern const struct iospan_part iospan_tracked_part;

#endif /* IOSPAN_TRACKED_H */
