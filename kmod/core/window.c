// SPDX-License-Identifier: GPL-2.0
/*
 * Dirty data, as a bitmap of blocks with sums of the writes that made it.
 * Memory grows with the stretches of a file that are dirty, never with the
 * number of writes, and nothing ever has to be split or merged.
 */
#include "memory.h"
#include "size.h"
#include "totals.h"
#include "waiter.h"
#include "window.h"

static struct iospan_pool pool = {
	.name = "iospan_window",
	.size = sizeof(struct iospan_window),
	.align = __alignof__(struct iospan_window),
	.reserve = 4096,
};

/* The first window at or after @index. */
struct iospan_window *iospan_window_from(struct iospan_file *file, u64 index)
{
	struct iospan_window *window, *found = NULL;
	struct rb_node *node = file->windows.rb_node;

	while (node) {
		window = rb_entry(node, struct iospan_window, node);
		if (window->index == index)
			return window;
		if (window->index > index)
			found = window;
		node = window->index > index ? node->rb_left : node->rb_right;
	}
	return found;
}

static noinline struct iospan_window *insert(struct iospan_file *file, u64 index,
					     struct rb_node *parent, struct rb_node **link)
{
	struct iospan_window *window = iospan_pool_get(&pool);

	if (unlikely(!window))
		return NULL;
	if (!parent)
		iospan_file_get(file);
	*window = (struct iospan_window){ .index = index };
	rb_link_node(&window->node, parent, link);
	rb_insert_color(&window->node, &file->windows);
	file->hot = window;
	return window;
}

/* Finds or makes window @index.  The caller must mark some blocks in it. */
struct iospan_window *iospan_window_open(struct iospan_file *file, u64 index)
{
	struct rb_node **link = &file->windows.rb_node, *parent = NULL;
	struct iospan_window *window;

	while (*link) {
		parent = *link;
		window = rb_entry(parent, struct iospan_window, node);
		if (window->index == index) {
			file->hot = window;
			return window;
		}
		link = window->index > index ? &parent->rb_left : &parent->rb_right;
	}
	return insert(file, index, parent, link);
}

/* A window's dirty memory is all charged to its last writer. */
void iospan_window_mark(struct iospan_file *file, struct iospan_window *window, u64 blocks,
			actor_t actor)
{
	u64 charge = blocks & ~window->blocks;

	if (window->data.actor != actor) {
		iospan_actor_dirtied(window->data.actor,
				     -iospan_blocks_bytes(file, window->blocks));
		charge = blocks | window->blocks;
		window->data.actor = actor;
	}
	iospan_actor_dirtied(actor, iospan_blocks_bytes(file, charge));
	if (window->data.flags & DATA_MOVES)
		iospan_size_grown(file, iospan_window_start(file, window->index));
	window->blocks |= blocks;
	file->writer = actor;
}

/*
 * Moves @blocks, with their share of the window's bytes and the retained writes
 * in them, to @batch; or with none gives them up as lost.  The caller holds a
 * reference to the file.
 */
void iospan_window_take(struct iospan_file *file, struct iospan_window *window, u64 blocks,
			struct iospan_batch *batch)
{
	struct iospan_piece *pieces = NULL;
	u64 size, bytes = window->data.bytes;

	blocks &= window->blocks;
	if (!blocks)
		return;
	size = iospan_blocks_bytes(file, blocks);
	if (blocks != window->blocks)
		bytes = div_u64(bytes * (size >> file->shift), hweight64(window->blocks));

	if (unlikely(window->pieces))
		iospan_pieces_take(&window->pieces, blocks, batch ? &batch->pieces : &pieces);
	if (batch) {
		iospan_data_add(&batch->data, &window->data, bytes);
		batch->held += min(bytes, size);
	} else {
		iospan_totals_lose(window->data.sessions, bytes);
		iospan_pieces_lose(pieces);
	}
	iospan_actor_dirtied(window->data.actor, -size);
	iospan_data_remove(&window->data, bytes);
	window->blocks &= ~blocks;
	if (window->blocks)
		return;

	if (file->hot == window)
		file->hot = NULL;
	rb_erase(&window->node, &file->windows);
	iospan_data_release(&window->data);
	iospan_pool_put(&pool, window);
	if (RB_EMPTY_ROOT(&file->windows)) {
		file->growth = U64_MAX;
		refcount_dec(&file->refs);
	}
}

int iospan_windows_start(void)
{
	return iospan_pool_start(&pool);
}
