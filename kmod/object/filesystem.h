/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_FILESYSTEM_H
#define IOSPAN_FILESYSTEM_H

#include <linux/backing-dev.h>
#include <linux/fs.h>

/* Whether a sync or commit leaves its metadata past the device's cache. */
enum iospan_barriers {
	BARRIERS_UNKNOWN,	/* a flush must be seen to follow its writes */
	BARRIERS_ON,
	BARRIERS_OFF,		/* some later flush of the data's disk must do it */
	BARRIERS_REMOTE,	/* there is no disk, and a sync has the server's word */
	BARRIERS_UNPROVED,	/* no flush that can be seen would show it */
};

/* When a file's size on disk comes to cover some data. */
enum iospan_sizing {
	SIZED_WITH_DATA,	/* as that data is written */
	SIZED_BY_ALLOCATION,	/* in an old block, only once a new one beyond is */
	SIZED_WITHOUT_GAPS,	/* only once all that was appended before it is too */
};

struct iospan_volume;

/**
 * struct iospan_filesystem - what is particular to one kind of filesystem
 * @types: its names in /proc/filesystems, up to a NULL
 * @magics: or, for one with no device of its own, its magic numbers
 * @hooked: it has hooks on its write and fsync methods
 * @in_memory: its files are never written anywhere
 * @timed_commits: its hooks call iospan_durability_timed_commit()
 * @copies_on_write: nothing is overwritten in place
 * @errors_linger: see iospan_file_suspect()
 * @barriers: a new volume's
 * @sizing: likewise
 * @private_size: of volume->private, which starts as zero
 * @priority_write: a task that syncs or commits a volume submits a write with REQ_PRIO
 * @forget: called at load, and whenever its hooks for data have been detached
 * @node: among all filesystems
 * @watched: all of its hooks for data are attached
 *
 * Any of it may be left out.  A filesystem with no table at all gets one of zeros,
 * which assumes the least.
 */
struct iospan_filesystem {
	const char *const *types;
	unsigned long magics[2];
	bool hooked;
	bool in_memory;
	bool timed_commits;
	bool copies_on_write;
	bool errors_linger;
	enum iospan_barriers barriers;
	enum iospan_sizing sizing;
	size_t private_size;
	void (*priority_write)(struct iospan_volume *volume, struct bio *bio, u64 now);
	void (*forget)(void);

	struct list_head node;
	bool watched;
};

void iospan_filesystem_add(struct iospan_filesystem *filesystem);
const struct iospan_filesystem *iospan_filesystem_by_magic(unsigned long magic);
const struct iospan_filesystem *iospan_filesystem_of(const struct super_block *sb);
void iospan_filesystems_forget(void);

/**
 * iospan_stores_data() - tell a real filesystem from /proc, sysfs and their like
 * @sb: its superblock
 *
 * Return: whether calls on its files are requests.
 */
static inline bool iospan_stores_data(const struct super_block *sb)
{
	return sb->s_bdi != &noop_backing_dev_info || iospan_filesystem_by_magic(sb->s_magic);
}

#endif /* IOSPAN_FILESYSTEM_H */
