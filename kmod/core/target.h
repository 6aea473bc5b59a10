/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_TARGET_H
#define IOSPAN_TARGET_H

#include <asm/rwonce.h>
#include <linux/dcache.h>

#include "request.h"

/* Whether writing or syncing @filp is a request.  The caller holds it. */
static __always_inline bool iospan_eligible(const struct file *filp, enum iospan_op op)
{
	const struct inode *inode = file_inode(filp);
	umode_t type = inode->i_mode & S_IFMT;

	if (type == S_IFREG || (type == S_IFDIR && op != IOSPAN_OP_WRITE))
		return iospan_stores_data(inode->i_sb) && !(filp->f_mode & FMODE_PATH);
	/* Only opening a node, which O_PATH does not, puts the device behind it. */
	return type == S_IFBLK && filp->f_mapping->host->i_sb->s_magic == BDEVFS_MAGIC;
}

/* A rename anywhere changes this, as do the system calls that advance the epoch. */
static __always_inline u32 iospan_era(void)
{
	return atomic_read(&iospan_epoch) + READ_ONCE(rename_lock.seqcount.seqcount.sequence);
}

/*
 * What the current task's part of a target depends on, mixed into one word.  It
 * changes every second or so in any case, which keeps the actor in its table.
 */
static __always_inline u64 iospan_task_key(void)
{
	const struct task_struct *task = current;
	const u64 *comm = (const u64 *)task->comm;

	return ((u64)(iospan_era() + iospan_coarse_time(0)) << 37) +
	       rol64((unsigned long)rcu_access_pointer(task->cgroups), 43) +
	       comm[0] * GOLDEN_RATIO_64 + comm[1] * 2;
}

static __always_inline u64 iospan_path_key(const struct file *filp)
{
	return (unsigned long)filp->f_path.dentry + rol64((unsigned long)filp->f_path.mnt, 21);
}

/* A target's key is this and the task's.  Only @filp's own memory is read. */
static __always_inline u64 iospan_file_key(const struct file *filp)
{
	/* After an unlink, the next file of that name gets the same dentry. */
	return iospan_path_key(filp) +
	       rol64((unsigned long)filp + (unsigned long)filp->f_inode, 11) +
	       (__force u32)filp->f_mode;
}

static __always_inline bool iospan_target_is(const struct iospan_target *target,
					     const struct file *filp)
{
	/* Odd, so that nothing matches a stale target, which may have no file. */
	return ((iospan_task_key() + iospan_file_key(filp)) | 1) == target->key &&
	       READ_ONCE(target->file->mapping);
}

bool iospan_target_set(struct iospan_target *target, spinlock_t *lock, struct file *filp);
void iospan_target_redirect(struct iospan_request *req, spinlock_t *lock, struct file *real);
void iospan_target_copy(struct iospan_target *target, spinlock_t *lock,
			const struct iospan_target *from);
void iospan_target_clear(struct iospan_target *target);

#endif /* IOSPAN_TARGET_H */
