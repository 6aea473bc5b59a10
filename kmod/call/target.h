/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_TARGET_H
#define IOSPAN_TARGET_H

#include <asm/rwonce.h>
#include <linux/dcache.h>

#include "object/object.h"

/* What a request works on and who makes it.  A task keeps its last, for the next call. */
struct iospan_target {
	u64 key;			/* all that the rest was derived from; 0 if stale */
	u64 task_key;			/* the part of that which is not the file */
	struct iospan_file *file;	/* a reference; NULL for sync(2) */
	struct iospan_name *name;	/* a reference */
	struct iospan_volume *volume;	/* the file's */
	u64 row_key;			/* for totals, with where their rows were */
	u64 file_key;
	u32 row_places[2];		/* of writes, and of syncs */
	u32 file_place;
	process_t process;
	u32 sessions;			/* those whose filters it passes */
	/* To know them and their locks by.  Only inodes[1] is read, while file has a mapping. */
	const struct file *filp;
	const struct inode *inodes[2];	/* as opened, and beneath an overlay */
};

/* Advances when a remembered target may be wrong. */
extern atomic_t iospan_epoch;

/**
 * iospan_targets_invalidate() - make every thread work its target out afresh
 */
static inline void iospan_targets_invalidate(void)
{
	atomic_inc(&iospan_epoch);
}

/**
 * iospan_eligible() - tell whether a call on a file is a request
 * @filp: the file, which the caller holds
 * @op: its op
 *
 * Return: true for stored files, their directories and block devices.
 */
static __always_inline bool iospan_eligible(const struct file *filp, enum iospan_op op)
{
	const struct inode *inode = file_inode(filp);
	umode_t type = inode->i_mode & S_IFMT;

	if (type == S_IFREG || (type == S_IFDIR && !iospan_op_writes(op)))
		return iospan_stores_data(inode->i_sb) && !(filp->f_mode & FMODE_PATH);
	/* Only opening a node, which O_PATH does not, puts the device behind it. */
	return type == S_IFBLK && filp->f_mapping->host->i_sb->s_magic == BDEVFS_MAGIC;
}

/**
 * iospan_era() - a number that changes whenever a path may have
 *
 * Return: a sum of renames and of iospan_targets_invalidate().
 */
static __always_inline u32 iospan_era(void)
{
	return atomic_read(&iospan_epoch) + READ_ONCE(rename_lock.seqcount.seqcount.sequence);
}

/**
 * iospan_task_key() - what the current task's part of a target depends on
 *
 * It changes every second or so in any case, which keeps the process in its table.
 *
 * Return: all of that, mixed into one word.
 */
static __always_inline u64 iospan_task_key(void)
{
	const struct task_struct *task = current;
	const u64 *comm = (const u64 *)task->comm;

	return ((u64)(iospan_era() + iospan_coarse_time(0)) << 37) +
	       rol64((unsigned long)rcu_access_pointer(task->cgroups), 43) +
	       comm[0] * GOLDEN_RATIO_64 + comm[1] * 2;
}

/**
 * iospan_path_key() - what a file's path depends on
 * @filp: the file, which the caller holds
 *
 * Return: its dentry and mount, mixed into one word.
 */
static __always_inline u64 iospan_path_key(const struct file *filp)
{
	return (unsigned long)filp->f_path.dentry + rol64((unsigned long)filp->f_path.mnt, 21);
}

/**
 * iospan_file_key() - what a file's part of a target depends on
 * @filp: the file, of which only its own memory is read
 *
 * Return: a word that, added to the task's, is the target's key.
 */
static __always_inline u64 iospan_file_key(const struct file *filp)
{
	/* After an unlink, the next file of that name gets the same dentry. */
	return iospan_path_key(filp) +
	       rol64((unsigned long)filp + (unsigned long)filp->f_inode, 11) +
	       (__force u32)filp->f_mode;
}

/**
 * iospan_target_is() - check a remembered target
 * @target: the target
 * @filp: a peek at a descriptor
 *
 * Return: whether it still stands for the current task and that file.
 */
static __always_inline bool iospan_target_is(const struct iospan_target *target,
					     const struct file *filp)
{
	/* Odd, so that nothing matches a stale target, which may have no file. */
	return ((iospan_task_key() + iospan_file_key(filp)) | 1) == target->key &&
	       READ_ONCE(target->file->mapping);
}

void iospan_target_copy(struct iospan_target *target, spinlock_t *lock,
			const struct iospan_target *from);
void iospan_target_clear(struct iospan_target *target);

#endif /* IOSPAN_TARGET_H */
