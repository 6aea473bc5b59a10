/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whether a file's size on disk reaches some data that has been written.  Where
 * the size follows other data, which is still dirty, it may not.  file->growth
 * marks that data; all of this runs under the file's lock.
 */
#ifndef IOSPAN_SIZE_H
#define IOSPAN_SIZE_H

#include "object/object.h"

/* A write at @offset has made the file longer. */
static inline void iospan_size_grown(struct iospan_file *file, u64 offset)
{
	if (unlikely(file->sizing == SIZED_WITHOUT_GAPS))
		file->growth = min(file->growth, offset);
}

/* And has skipped the rest of its old last block. */
static inline void iospan_size_skipped(struct iospan_file *file, u64 offset)
{
	if (file->sizing == SIZED_BY_ALLOCATION)
		file->growth = file->growth == U64_MAX ? offset : max(file->growth, offset);
}

/* Written data that starts below this will be within the size that is next committed. */
static inline u64 iospan_size_reach(const struct iospan_file *file)
{
	return likely(file->growth == U64_MAX) || file->sizing == SIZED_WITHOUT_GAPS ?
	       file->growth : 0;
}

void iospan_size_review(struct iospan_file *file, u64 written_end);

/* Dirty data has left the cache: for the disk and up to @written_end, or with 0 for nowhere. */
static inline void iospan_size_cleaned(struct iospan_file *file, u64 written_end)
{
	if (unlikely(file->growth != U64_MAX))
		iospan_size_review(file, written_end);
}

#endif /* IOSPAN_SIZE_H */
