// SPDX-License-Identifier: GPL-2.0
#include "internal.h"
#include "size.h"

/* The start of the first dirty block that ends after @offset, or U64_MAX. */
static u64 first_dirty(struct iospan_file *file, u64 offset)
{
	struct iospan_dirty_chunk *chunk, *next;
	u64 blocks;

	iospan_for_each_chunk(chunk, next, file, offset, U64_MAX) {
		blocks = chunk->blocks & iospan_chunk_mask(file, chunk->index, offset, U64_MAX);
		if (blocks)
			return iospan_chunk_start(file, chunk->index) +
			       ((u64)__ffs64(blocks) << file->shift);
	}
	return U64_MAX;
}

void iospan_size_review(struct iospan_file *file, u64 written_end)
{
	if (file->sizing == SIZED_WITHOUT_GAPS)
		file->growth = first_dirty(file, file->growth);
	else if (written_end > file->growth)
		file->growth = U64_MAX;
}
