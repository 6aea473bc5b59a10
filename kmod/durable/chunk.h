/* SPDX-License-Identifier: GPL-2.0 */
/* A file's tree of chunks.  All of this runs under the file's lock. */
#ifndef IOSPAN_CHUNK_H
#define IOSPAN_CHUNK_H

#include "tracked.h"

#define CHUNK_SHIFT	6	/* log2 of its blocks: the bits of a u64 */

/*
 * The dirty blocks in one aligned stretch of a file.  An overwrite changes only
 * the middle third, which never shares a cache line with another chunk.
 */
struct iospan_dirty_chunk {
	struct rb_node node;
	u64 index;
	u64 blocks;
	struct iospan_data data;
	struct iospan_piece *pieces;
} __aligned(32);

static inline u64 iospan_chunk_index(const struct iospan_file *file, u64 offset)
{
	return offset >> (file->shift + CHUNK_SHIFT);
}

static inline u64 iospan_chunk_start(const struct iospan_file *file, u64 index)
{
	return index << (file->shift + CHUNK_SHIFT);
}

/* The blocks of chunk @index that [@start, @end) touches, which must be some. */
static inline u64 iospan_chunk_mask(const struct iospan_file *file, u64 index, u64 start, u64 end)
{
	u64 base = index << CHUNK_SHIFT;
	u64 first = max(start >> file->shift, base) - base;
	u64 last = min((end - 1) >> file->shift, base + 63) - base;

	return (U64_MAX << first) & (U64_MAX >> (63 - last));
}

static __always_inline u64 iospan_blocks_bytes(const struct iospan_file *file, u64 blocks)
{
	return (u64)hweight64(blocks) << file->shift;
}

struct iospan_dirty_chunk *iospan_chunk_from(struct iospan_file *file, u64 index);
struct iospan_dirty_chunk *iospan_chunk_open(struct iospan_file *file, u64 index);
void iospan_chunk_mark(struct iospan_file *file, struct iospan_dirty_chunk *chunk, u64 blocks,
		       process_t process);
void iospan_chunk_take(struct iospan_file *file, struct iospan_dirty_chunk *chunk, u64 blocks,
		       struct iospan_writeback_extent *extent);

/* @bytes of @data have dirtied @blocks. */
static __always_inline void iospan_chunk_write(struct iospan_file *file,
					       struct iospan_dirty_chunk *chunk, u64 blocks,
					       const struct iospan_data *data, u64 bytes)
{
	if (unlikely(!iospan_same_slot(chunk->data.latest, data->first))) {
		if (chunk->data.bytes)
			iospan_data_resume(&chunk->data, data->first);
		else
			chunk->data.first = data->first;
	}
	chunk->data.bytes += bytes;
	chunk->data.latest = data->first;
	chunk->data.last = max(chunk->data.last, data->last);
	chunk->data.sessions |= data->sessions;
	chunk->data.flags |= data->flags;
	if ((blocks & ~chunk->blocks) || chunk->data.process != data->process)
		iospan_chunk_mark(file, chunk, blocks, data->process);
}

static inline struct iospan_dirty_chunk *iospan_chunk_next(struct iospan_dirty_chunk *chunk)
{
	return rb_entry_safe(rb_next(&chunk->node), struct iospan_dirty_chunk, node);
}

/* Over the chunks that [@start, @end) touches.  The body may take all of one. */
#define iospan_for_each_chunk(chunk, next, file, start, end)				\
	for (chunk = iospan_chunk_from(file, iospan_chunk_index(file, start));	\
	     chunk && chunk->index <= iospan_chunk_index(file, (end) - 1) &&		\
	     (next = iospan_chunk_next(chunk), true);					\
	     chunk = next)

extern const struct iospan_part iospan_chunks_part;

#endif /* IOSPAN_CHUNK_H */
