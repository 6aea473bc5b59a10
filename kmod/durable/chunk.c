// SPDX-License-Identifier: GPL-2.0
/*
 * Dirty data, as a bitmap of blocks with sums of the writes that made it.
 * Memory grows with the stretches of a file that are dirty, never with the
 * number of writes, and nothing ever has to be split or merged.
 */
#include "internal.h"
#include "size.h"

static struct iospan_pool pool = {
	.name = "iospan_dirty_chunk",
	.size = sizeof(struct iospan_dirty_chunk),
	.align = __alignof__(struct iospan_dirty_chunk),
	.reserve = 4096,
};

/* The first chunk at or after @index. */
struct iospan_dirty_chunk *iospan_chunk_from(struct iospan_file *file, u64 index)
{
	struct iospan_dirty_chunk *chunk, *found = NULL;
	struct rb_node *node = file->chunks.rb_node;

	while (node) {
		chunk = rb_entry(node, struct iospan_dirty_chunk, node);
		if (chunk->index == index)
			return chunk;
		if (chunk->index > index)
			found = chunk;
		node = chunk->index > index ? node->rb_left : node->rb_right;
	}
	return found;
}

static noinline struct iospan_dirty_chunk *insert(struct iospan_file *file, u64 index,
						  struct rb_node *parent, struct rb_node **link)
{
	struct iospan_dirty_chunk *chunk = iospan_pool_get(&pool);

	if (unlikely(!chunk))
		return NULL;
	if (!parent)
		iospan_file_get(file);
	*chunk = (struct iospan_dirty_chunk){ .index = index };
	rb_link_node(&chunk->node, parent, link);
	rb_insert_color(&chunk->node, &file->chunks);
	file->hot = chunk;
	return chunk;
}

/* Finds or makes chunk @index.  The caller must mark some blocks in it. */
struct iospan_dirty_chunk *iospan_chunk_open(struct iospan_file *file, u64 index)
{
	struct rb_node **link = &file->chunks.rb_node, *parent = NULL;
	struct iospan_dirty_chunk *chunk;

	while (*link) {
		parent = *link;
		chunk = rb_entry(parent, struct iospan_dirty_chunk, node);
		if (chunk->index == index) {
			file->hot = chunk;
			return chunk;
		}
		link = chunk->index > index ? &parent->rb_left : &parent->rb_right;
	}
	return insert(file, index, parent, link);
}

/* A chunk's dirty memory is all charged to its last writer. */
void iospan_chunk_mark(struct iospan_file *file, struct iospan_dirty_chunk *chunk, u64 blocks,
		       process_t process)
{
	u64 charge = blocks & ~chunk->blocks;

	if (chunk->data.process != process) {
		iospan_process_dirtied(chunk->data.process,
				       -iospan_blocks_bytes(file, chunk->blocks));
		charge = blocks | chunk->blocks;
		chunk->data.process = process;
	}
	iospan_process_dirtied(process, iospan_blocks_bytes(file, charge));
	if (chunk->data.flags & DATA_MOVES)
		iospan_size_grown(file, iospan_chunk_start(file, chunk->index));
	chunk->blocks |= blocks;
	file->writer = process;
}

/*
 * Moves @blocks, with their share of the chunk's bytes and the retained writes
 * in them, to @extent; or with none gives them up as lost.  The caller holds a
 * reference to the file.
 */
void iospan_chunk_take(struct iospan_file *file, struct iospan_dirty_chunk *chunk, u64 blocks,
		       struct iospan_writeback_extent *extent)
{
	struct iospan_piece *pieces = NULL;
	u64 size, bytes = chunk->data.bytes;

	blocks &= chunk->blocks;
	if (!blocks)
		return;
	size = iospan_blocks_bytes(file, blocks);
	if (blocks != chunk->blocks)
		bytes = div_u64(bytes * (size >> file->shift), hweight64(chunk->blocks));

	if (unlikely(chunk->pieces))
		iospan_pieces_take(&chunk->pieces, blocks, extent ? &extent->pieces : &pieces);
	if (extent) {
		iospan_data_add(&extent->data, &chunk->data, bytes);
		extent->held += min(bytes, size);
	} else {
		iospan_accounts_lose(chunk->data.sessions, bytes);
		iospan_pieces_lose(pieces);
	}
	iospan_process_dirtied(chunk->data.process, -size);
	iospan_data_remove(&chunk->data, bytes);
	chunk->blocks &= ~blocks;
	if (chunk->blocks)
		return;

	if (file->hot == chunk)
		file->hot = NULL;
	rb_erase(&chunk->node, &file->chunks);
	iospan_data_release(&chunk->data);
	iospan_pool_put(&pool, chunk);
	if (RB_EMPTY_ROOT(&file->chunks)) {
		file->growth = U64_MAX;
		refcount_dec(&file->refs);
	}
}

static int start_chunks(void)
{
	return iospan_pool_start(&pool);
}

const struct iospan_part iospan_chunks_part = { .start = start_chunks };
