// SPDX-License-Identifier: GPL-2.0
/*
 * Which data is gone when some of a file leaves the cache.
 *
 * Filesystems drop more than they remove: they round outwards, they empty the
 * cache behind a range that they shift, and they drop what a dedupe leaves as it
 * was.  So data is only discarded where the size or the thread's own call says
 * so, and the call only counts once the filesystem is seen to act on it.
 */
#include "durability.h"
#include "loss.h"
#include "removal.h"
#include "task.h"
#include "writeback.h"

/* The current thread's call begins.  One that removes nothing has an empty range. */
void iospan_removal_expect(const struct iospan_removal *removal)
{
	struct iospan_file *file = iospan_file_find(removal->mapping);
	bool matters = file && (removal->start < removal->end || removal->shifts);
	struct iospan_task *task = matters ? iospan_task_enter() : iospan_task_current();

	if (task)
		task->removal = matters ? *removal : (struct iospan_removal){};
	else if (matters)
		iospan_lose(LOSS_PROOFS, 1);
	iospan_file_put(file);
}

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

/* [@start, @end) is being dropped from the cache. */
void iospan_removal_seen(struct address_space *mapping, u64 start, u64 end)
{
	struct iospan_file *file = iospan_file_find(mapping);
	struct iospan_task *task = iospan_task_current();
	const struct inode *inode = mapping->host;
	bool deleted;

	if (!file)
		return;
	deleted = !inode->i_nlink && !atomic_read(&inode->i_count);
	if (!file->volume->raw && end == U64_MAX && (deleted || start >= i_size_read(inode))) {
		iospan_writeback_removed(file, start, end);
	} else {
		if (task && task->removal.mapping == mapping && end > task->removal.start)
			carry_out(&task->removal, file, start, end);
		iospan_writeback_dropped(file, start, end);
	}
	iospan_file_put(file);
}
