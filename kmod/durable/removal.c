// SPDX-License-Identifier: GPL-2.0
/*
 * Which data is gone when some of a file leaves the cache.
 *
 * Filesystems drop more than they remove: they round outwards, they empty the
 * cache behind a range that they shift, and they drop what a dedupe leaves as it
 * was.  So data is only discarded where the size or the thread's own call says
 * so, and the call only counts once the filesystem is seen to act on it.
 */
#include "internal.h"

static void carry_out(struct iospan_removal *removal, struct iospan_file *file, u64 start, u64 end)
{
	bool over = !removal->shifts || end >= i_size_read(file->mapping->host);

	start = max(start, removal->start);
	end = min(end, removal->end);
	if (start < end)
		iospan_writeback_removed(file, start, end);
	if (over && removal->shifts)
		iospan_durability_displaced(file, removal->start);
	if (over)
		removal->mapping = NULL;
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
			carry_out(expected, file, start, end);
		iospan_writeback_dropped(file, start, end);
	}
	iospan_file_put(file);
}
