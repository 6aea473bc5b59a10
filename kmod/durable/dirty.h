/* SPDX-License-Identifier: GPL-2.0 */
/* Data entering the page cache, or passing it by. */
#ifndef IOSPAN_DIRTY_H
#define IOSPAN_DIRTY_H

#include "chunk.h"

/* A write that has returned. */
struct iospan_write {
	u64 offset;
	struct iospan_data data;
	u16 changes;			/* the file's, before any data was copied */
	bool watched;			/* and that was seen */
	bool leaves_hole;		/* behind a last block that was not full */
	const struct iospan_commit *sync;	/* if the call synced it */
	unsigned int nr_tracked;
	struct iospan_tracked_write **tracked;
};

/* Whether data is followed past the call. */
extern bool iospan_tracking;

/**
 * iospan_dirty_write_simply() - the short way through iospan_dirty_write(), under the file's
 *	lock
 * @file: the file
 * @offset: in the file
 * @data: the writes, summed
 * @changes: the file's, before any data was copied
 * @tracked: its tracked write, or NULL
 *
 * Return: false unless the write lies in one chunk and there was no writeback meanwhile.
 */
static __always_inline bool iospan_dirty_write_simply(struct iospan_file *file, u64 offset,
						      const struct iospan_data *data, u16 changes,
						      struct iospan_tracked_write *tracked)
{
	u64 first = offset >> file->shift, last = (offset + data->bytes - 1) >> file->shift;
	u64 blocks = (2ULL << last % 64) - (1ULL << first % 64);
	struct iospan_dirty_chunk *chunk = file->hot;

	if (unlikely(file->changes != changes || (first ^ last) >> CHUNK_SHIFT))
		return false;
	if (unlikely(!chunk || chunk->index != first >> CHUNK_SHIFT)) {
		if (!READ_ONCE(iospan_tracking) || !file->mapping || file->volume->in_memory)
			return false;
		chunk = iospan_chunk_open(file, first >> CHUNK_SHIFT);
		if (unlikely(!chunk))
			return false;
	}
	iospan_chunk_write(file, chunk, blocks, data, data->bytes);
	if (tracked)
		iospan_piece_add(&chunk->pieces, tracked, blocks);
	return true;
}

void iospan_dirty_write(struct iospan_file *file, struct iospan_write *write);
void iospan_dirty_direct(struct iospan_file *file, struct iospan_write *write,
			 struct iospan_io *const *ios, unsigned int nr_ios, bool all_seen);
bool iospan_dirty_direct_again(struct iospan_file *file, u64 offset,
			       const struct iospan_data *data, const struct iospan_io *io);
struct iospan_file *iospan_dirty_file_of(struct inode *inode);
void iospan_dirty_destroyed(const struct address_space *mapping);
void iospan_dirty_abandon(struct iospan_file *file, bool destroyed);
void iospan_dirty_disown(struct iospan_file *file, u16 sessions);
void iospan_dirty_survey(struct iospan_file *file,
			 void (*visit)(const struct iospan_data *data, u64 held, void *arg),
			 void *arg);

#endif /* IOSPAN_DIRTY_H */
