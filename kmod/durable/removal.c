// SPDX-License-Identifier: GPL-2.0
/*
 * Which data is gone when some of a file leaves the cache.
 *
 * What filesystems drop is not what they remove: they round it, they empty the
 * cache behind a range that they shift, and they drop what a dedupe leaves as it
 * was.  So data is only discarded where the size or the thread's own call says
 * so, and the call only counts once the filesystem is seen to act on it.
 */
#include "internal.h"

/* The filesystem drops the cache as far as @end, and so has accepted the call. */
static void carry_out(struct iospan_removal *removal, struct iospan_file *file, u64 end)
{
	bool over = !removal->shifts || end >= i_size_read(file->mapping->host);

	if (removal->start < removal->end)
		iospan_writeback_removed(file, removal->start, removal->end);
	if (over && removal->shifts)
		iospan_durability_displaced(file, removal->start);
	if (over)
		removal->mapping = NULL;
}

/**
 * iospan_removal_zeroes() - a filesystem zeroes part of a block in the cache
 * @expected: what the current thread's call removes, or NULL
 * @mapping: the file's page cache, only compared
 * @offset: where
 *
 * For a hole within one block, nothing else shows that the call was accepted.
 */
void iospan_removal_zeroes(struct iospan_removal *expected, const struct address_space *mapping,
			   u64 offset)
{
	struct iospan_file *file;

	if (!expected || expected->mapping != mapping || expected->shifts ||
	    offset < expected->start || offset > expected->end)
		return;
	file = iospan_file_find(mapping);
	if (file)
		carry_out(expected, file, U64_MAX);
	iospan_file_put(file);
}

/**
 * iospan_removal_seen() - part of a file is being dropped from the cache
 * @expected: what the current thread's call removes, or NULL
 * @mapping: the file's page cache
 * @start: the first byte
 * @end: one past the last
 */
void iospan_removal_seen(struct iospan_removal *expected, struct address_space *mapping, u64 start,
			 u64 end)
{
	struct iospan_file *file = iospan_file_find(mapping);
	const struct inode *inode = mapping->host;
	bool deleted;

	if (!file)
		return;
	deleted = !inode->i_nlink && !atomic_read(&inode->i_count);
	if (!file->volume->raw && end == U64_MAX && (deleted || start >= i_size_read(inode))) {
		iospan_writeback_removed(file, start, end);
	} else {
		if (expected && expected->mapping == mapping && end > expected->start)
			carry_out(expected, file, end);
		iospan_writeback_dropped(file, start, end);
	}
	iospan_file_put(file);
}
