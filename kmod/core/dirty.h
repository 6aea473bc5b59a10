/* SPDX-License-Identifier: GPL-2.0 */
/* Data entering the page cache, or passing it by. */
#ifndef IOSPAN_DIRTY_H
#define IOSPAN_DIRTY_H

#include "window.h"

/* A write that has returned. */
struct iospan_write {
	u64 offset;
	struct iospan_data data;
	u16 changes;			/* the file's, before any data was copied */
	bool watched;			/* and that was seen */
	bool leaves_hole;		/* behind a last block that was not full */
	const struct iospan_commit *sync;	/* if the call synced it */
	unsigned int nr_waiters;
	struct iospan_waiter **waiters;
};

/* Whether data is followed past the call. */
extern bool iospan_tracking;

/*
 * What iospan_dirty_write() does for a write that lies in one window, with no
 * writeback since @changes.  Returns false for others.  Under the file's lock.
 */
static __always_inline bool iospan_dirty_write_simply(struct iospan_file *file, u64 offset,
						      const struct iospan_data *data, u16 changes,
						      struct iospan_waiter *waiter)
{
	u64 first = offset >> file->shift, last = (offset + data->bytes - 1) >> file->shift;
	u64 blocks = (2ULL << last % 64) - (1ULL << first % 64);
	struct iospan_window *window = file->hot;

	if (unlikely(file->changes != changes || (first ^ last) >> WINDOW_SHIFT))
		return false;
	if (unlikely(!window || window->index != first >> WINDOW_SHIFT)) {
		if (!READ_ONCE(iospan_tracking) || !file->mapping || file->volume->in_memory)
			return false;
		window = iospan_window_open(file, first >> WINDOW_SHIFT);
		if (unlikely(!window))
			return false;
	}
	iospan_window_write(file, window, blocks, data, data->bytes);
	if (waiter)
		iospan_piece_add(&window->pieces, waiter, blocks);
	return true;
}

void iospan_dirty_write(struct iospan_file *file, struct iospan_write *write);
void iospan_dirty_direct(struct iospan_file *file, struct iospan_write *write,
			 struct iospan_io *const *ios, unsigned int nr_ios, bool all_seen);
bool iospan_dirty_direct_again(struct iospan_file *file, u64 offset,
			       const struct iospan_data *data, const struct iospan_io *io);
void iospan_dirty_adopt(struct iospan_file *file);
void iospan_dirty_abandon(struct iospan_file *file, bool destroyed);
void iospan_dirty_disown(struct iospan_file *file, u16 sessions);
void iospan_dirty_survey(struct iospan_file *file,
			 void (*visit)(const struct iospan_data *data, u64 held, void *arg),
			 void *arg);

#endif /* IOSPAN_DIRTY_H */
