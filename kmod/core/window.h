/* SPDX-License-Identifier: GPL-2.0 */
/* A file's tree of windows.  All of this runs under the file's lock. */
#ifndef IOSPAN_WINDOW_H
#define IOSPAN_WINDOW_H

#include "waiter.h"

#define WINDOW_SHIFT	6	/* log2 of its blocks: the bits of a u64 */

/*
 * The dirty blocks in one aligned stretch of a file.  An overwrite changes only
 * the middle third, which never shares a cache line with another window.
 */
struct iospan_window {
	struct rb_node node;
	u64 index;
	u64 blocks;
	struct iospan_data data;
	struct iospan_piece *pieces;
} __aligned(32);

static inline u64 iospan_window_index(const struct iospan_file *file, u64 offset)
{
	return offset >> (file->shift + WINDOW_SHIFT);
}

static inline u64 iospan_window_start(const struct iospan_file *file, u64 index)
{
	return index << (file->shift + WINDOW_SHIFT);
}

/* The blocks of window @index that [@start, @end) touches, which must be some. */
static inline u64 iospan_window_mask(const struct iospan_file *file, u64 index, u64 start, u64 end)
{
	u64 base = index << WINDOW_SHIFT;
	u64 first = max(start >> file->shift, base) - base;
	u64 last = min((end - 1) >> file->shift, base + 63) - base;

	return (U64_MAX << first) & (U64_MAX >> (63 - last));
}

static __always_inline u64 iospan_blocks_bytes(const struct iospan_file *file, u64 blocks)
{
	return (u64)hweight64(blocks) << file->shift;
}

struct iospan_window *iospan_window_from(struct iospan_file *file, u64 index);
struct iospan_window *iospan_window_open(struct iospan_file *file, u64 index);
void iospan_window_mark(struct iospan_file *file, struct iospan_window *window, u64 blocks,
			actor_t actor);
void iospan_window_take(struct iospan_file *file, struct iospan_window *window, u64 blocks,
			struct iospan_batch *batch);

/* @bytes of @data have dirtied @blocks. */
static __always_inline void iospan_window_write(struct iospan_file *file,
						struct iospan_window *window, u64 blocks,
						const struct iospan_data *data, u64 bytes)
{
	if (unlikely(!iospan_same_slot(window->data.latest, data->first))) {
		if (window->data.bytes)
			iospan_data_resume(&window->data, data->first);
		else
			window->data.first = data->first;
	}
	window->data.bytes += bytes;
	window->data.latest = data->first;
	window->data.last = max(window->data.last, data->last);
	window->data.sessions |= data->sessions;
	window->data.flags |= data->flags;
	if ((blocks & ~window->blocks) || window->data.actor != data->actor)
		iospan_window_mark(file, window, blocks, data->actor);
}

static inline struct iospan_window *iospan_window_next(struct iospan_window *window)
{
	return rb_entry_safe(rb_next(&window->node), struct iospan_window, node);
}

/* Over the windows that [@start, @end) touches.  The body may take all of one. */
#define iospan_for_each_window(window, next, file, start, end)				\
	for (window = iospan_window_from(file, iospan_window_index(file, start));	\
	     window && window->index <= iospan_window_index(file, (end) - 1) &&		\
	     (next = iospan_window_next(window), true);					\
	     window = next)

int iospan_windows_start(void);

#endif /* IOSPAN_WINDOW_H */
