// SPDX-License-Identifier: GPL-2.0
/*
 * The file, path, process and sessions of a request.  All is settled as the call
 * begins, so a hung call can be named from outside and a call can end anywhere.
 * Task context, with preemption off.
 */
#include <linux/fs_struct.h>

#include "internal.h"

DEFINE_PER_CPU(u64, iospan_next_request);
u32 iospan_initial_state __read_mostly;

/* The inode that holds the data.  A file open for writing has been copied up. */
static struct inode *data_inode(struct file *filp)
{
	if (unlikely(filp->f_path.dentry->d_flags & DCACHE_OP_REAL) && (filp->f_mode & FMODE_WRITE))
		return d_real_inode(filp->f_path.dentry);
	return file_inode(filp);
}

static __always_inline struct iospan_file *file_for(struct file *filp, struct inode *inode)
{
	/* A device node's data is that of the inode behind it. */
	if (unlikely(S_ISBLK(inode->i_mode)))
		inode = filp->f_mapping->host;
	return iospan_file_find(inode->i_mapping) ?: iospan_dirty_file_of(inode);
}

/* A minute's passing heals what the era misses. */
static u32 name_key(const struct file *filp)
{
	const struct path *root = &current->fs->root;

	return hash_64(iospan_path_key(filp) + ((u64)(iospan_era() + iospan_coarse_time(6)) << 37) +
		       (unsigned long)READ_ONCE(root->dentry) * 3 +
		       (unsigned long)READ_ONCE(root->mnt) * 5, 32);
}

/*
 * Takes over the references.  @lock keeps iospan inflight from taking one of
 * its own to a name as it goes.
 */
static __always_inline void set_file(struct iospan_target *target, spinlock_t *lock,
				     struct iospan_file *file, struct iospan_name *name)
{
	struct iospan_file *old_file = target->file;
	struct iospan_name *old_name = target->name;
	unsigned long flags;

	spin_lock_irqsave(lock, flags);
	target->file = file;
	target->name = name;
	target->volume = file ? file->volume : NULL;
	spin_unlock_irqrestore(lock, flags);
	iospan_file_put(old_file);
	iospan_name_put(old_name);

	target->row_key = (target->process + ((u64)(file ? file->volume->dev : 0) << 32)) *
			  GOLDEN_RATIO_64 | 1;
	target->file_key = (name ? name->identity : 0) | 1;
	target->file_place = iospan_row_home(TABLE_FILE, target->file_key);
}

/* The caller holds @filp, if there is one.  False if the request cannot be followed. */
bool iospan_target_set(struct iospan_target *target, spinlock_t *lock, struct file *filp)
{
	u64 task_key = iospan_task_key();
	bool same_task = task_key == target->task_key;
	struct iospan_name *name = NULL;
	struct iospan_file *file = NULL;

	smp_rmb();	/* what the key covers is read after it */
	/* Filters are about to ask for its process, which a crowd of others may have pushed out. */
	if (READ_ONCE(iospan_filtering_files) && !iospan_process_peek(target->process))
		same_task = false;
	if (likely(filp)) {
		file = file_for(filp, data_inode(filp));
		if (unlikely(!file))
			return false;
		if (likely(current->fs))
			name = iospan_file_name(file, filp, name_key(filp));
		target->inodes[0] = file_inode(filp);
		target->inodes[1] = file->mapping->host;
	}
	/* A match must show that any call is a request, and a write to a directory is none. */
	target->key = name && !S_ISDIR(file_inode(filp)->i_mode) ?
		      (task_key + iospan_file_key(filp)) | 1 : 0;
	target->task_key = task_key;
	target->filp = filp;
	if (!same_task)
		target->process = iospan_process_of(current);
	set_file(target, lock, file, name);
	if (!same_task || READ_ONCE(iospan_filtering_files))
		target->sessions = iospan_sessions_match(target, filp);
	if (!same_task)
		target->row_places[0] = iospan_row_home(TABLE_WHO, target->row_key);
	return true;
}

/* An overlay has passed a sync on to @real.  The path stays the caller's. */
void iospan_target_redirect(struct iospan_request *req, spinlock_t *lock, struct file *real)
{
	struct iospan_file *file = file_for(real, file_inode(real));
	struct iospan_target *target = &req->target;

	if (!file)
		return;
	target->key = 0;
	target->inodes[1] = file_inode(real);
	set_file(target, lock, file, iospan_name_get(target->name));
}

/* The task's own request has found its file, which the caller holds. */
void iospan_call_aim(struct iospan_task *task, struct file *filp)
{
	if (iospan_target_set(&task->own.target, &task->lock, filp))
		iospan_request_set_op(&task->own, task->own.op);
	else
		iospan_lose_request();
}
