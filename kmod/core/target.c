// SPDX-License-Identifier: GPL-2.0
/*
 * The file, path, process and sessions of a request.  All is settled as the call
 * begins, so a hung call can be named from outside and a call can end anywhere.
 * Task context, with preemption off.
 */
#include <linux/fs_struct.h>

#include "loss.h"
#include "session.h"
#include "target.h"

atomic_t iospan_epoch __read_mostly;

/* The inode that holds the data.  A file open for writing has been copied up. */
static struct inode *data_inode(struct file *filp)
{
	if (unlikely(filp->f_path.dentry->d_flags & DCACHE_OP_REAL) && (filp->f_mode & FMODE_WRITE))
		return d_real_inode(filp->f_path.dentry);
	return file_inode(filp);
}

static struct iospan_file *file_for(struct file *filp, struct inode *inode)
{
	/* A device node's data is that of the inode behind it. */
	return iospan_file_of(S_ISBLK(inode->i_mode) ? filp->f_mapping->host : inode);
}

static u32 name_key(const struct file *filp)
{
	const struct path *root = &current->fs->root;

	return hash_64(iospan_path_key(filp) + (unsigned long)READ_ONCE(root->dentry) * 3 +
		       (unsigned long)READ_ONCE(root->mnt) * 5, 32);
}

static void set_file(struct iospan_target *target, struct iospan_file *file)
{
	target->file = file;
	target->volume = file ? file->volume : NULL;
	target->row_key = (target->actor + ((u64)(file ? file->volume->dev : 0) << 32)) *
			  GOLDEN_RATIO_64 | 1;
	target->file_key = (target->name ? target->name->identity : 0) | 1;
}

/* @lock keeps iospan inflight from taking a reference to a name as it goes. */
static void replace(struct iospan_target *target, spinlock_t *lock, struct iospan_target *new)
{
	struct iospan_file *file = target->file;
	struct iospan_name *name = target->name;
	unsigned long flags;

	memcpy(new->row_places, target->row_places, sizeof(new->row_places));
	spin_lock_irqsave(lock, flags);
	*target = *new;
	spin_unlock_irqrestore(lock, flags);
	iospan_file_put(file);
	iospan_name_put(name);
}

/* The caller holds @filp, if there is one.  False if the request cannot be followed. */
bool iospan_target_set(struct iospan_target *target, spinlock_t *lock, struct file *filp)
{
	struct iospan_target new = { .filp = filp };
	struct iospan_file *file = NULL;
	struct inode *inode;

	if (filp) {
		new.key = iospan_target_key(filp);
		smp_rmb();	/* what the key covers is read after it */
		inode = data_inode(filp);
		file = file_for(filp, inode);
		if (unlikely(!file))
			return false;
		new.name = current->fs ? iospan_file_name(file, filp, name_key(filp)) : NULL;
		new.inodes[0] = file_inode(filp);
		new.inodes[1] = file->mapping->host;
		if (!new.name)
			new.key = 0;
	}
	new.actor = iospan_actor(current);
	set_file(&new, file);
	new.sessions = iospan_sessions_match(&new, filp);
	replace(target, lock, &new);
	return true;
}

/* An overlay has passed a sync on to @real.  The path stays the caller's. */
void iospan_target_redirect(struct iospan_request *req, spinlock_t *lock, struct file *real)
{
	struct iospan_target new = req->target;
	struct iospan_file *file = file_for(real, file_inode(real));

	if (!file)
		return;
	new.key = 0;
	new.inodes[1] = file_inode(real);
	iospan_name_get(new.name);
	set_file(&new, file);
	replace(&req->target, lock, &new);
}

/* Once nobody else can see it. */
void iospan_target_clear(struct iospan_target *target)
{
	iospan_file_put(target->file);
	iospan_name_put(target->name);
}
