// SPDX-License-Identifier: GPL-2.0
/* Which requests a session takes.  A task asks once, and again when its target changes. */
#include <linux/namei.h>
#include <linux/sched/signal.h>

#include "session.h"

#define FAMILY_BYTES	(PID_MAX_LIMIT / BITS_PER_BYTE)

static bool is_within(const char *path, const char *top)
{
	size_t len = strlen(top);

	return !strncmp(path, top, len) && (top[len - 1] == '/' || !path[len] || path[len] == '/');
}

/* Finds the file under a bind mount, in a container, or after a directory's rename. */
static bool descends(const struct iospan_filter *filter, const struct dentry *dentry)
{
	unsigned int budget = PATH_MAX / 2;
	const struct inode *inode;
	bool found = false;

	if (!filter->inode.number || dentry->d_sb->s_dev != filter->inode.dev)
		return false;
	rcu_read_lock();
	for (; !found && budget--; dentry = READ_ONCE(dentry->d_parent)) {
		inode = d_inode_rcu(dentry);
		found = inode && inode->i_ino == filter->inode.number &&
			inode->i_generation == filter->inode.generation;
		if (IS_ROOT(dentry))
			break;
	}
	rcu_read_unlock();
	return found;
}

static bool passes_path(const struct iospan_filter *filter, const struct iospan_target *target,
			const struct file *filp)
{
	return (target->name && is_within(target->name->text, filter->path)) ||
	       descends(filter, filp->f_path.dentry);
}

static bool passes_device(const struct iospan_filter *filter, const struct iospan_volume *volume,
			  const struct file *filp)
{
	const struct iospan_disk *disk = READ_ONCE(volume->disk);
	const dev_t *dev;

	for (dev = filter->devs; dev < filter->devs + filter->nr_devs; dev++)
		if (*dev == volume->dev ||
		    (!volume->raw && *dev == file_inode(filp)->i_sb->s_dev) ||
		    (disk && (*dev == disk->dev || *dev == disk->whole->dev)))
			return true;
	return false;
}

static bool passes_process(const struct iospan_filter *filter, process_t process)
{
	const struct iospan_process_info *who = iospan_process_peek(process);

	return who && (!filter->comm[0] || !strncmp(who->comm, filter->comm, TASK_COMM_LEN)) &&
	       (!filter->cgroup[0] || is_within(who->cgroup, filter->cgroup));
}

/* All but the op.  @filp is NULL for what has no file. */
bool iospan_filter_passes(const struct iospan_filter *filter, const struct iospan_target *target,
			  const struct file *filp)
{
	if (filter->family && !test_bit(current->tgid, filter->family))
		return false;
	if ((filter->comm[0] || filter->cgroup[0]) && !passes_process(filter, target->process))
		return false;
	if (filter->nr_devs && (!filp || !passes_device(filter, target->volume, filp)))
		return false;
	return !filter->path[0] || (filp && passes_path(filter, target, filp));
}

/* Every new process rewrites its bit, so a reused pid inherits nothing. */
void iospan_filter_fork(const struct iospan_filter *filter, u32 parent, u32 child)
{
	if (filter->family && test_bit(parent, filter->family) != test_bit(child, filter->family))
		change_bit(child, filter->family);
}

/**
 * iospan_filter_gather() - take in the descendants that a filter's processes have now
 * @filter: the filter
 */
void iospan_filter_gather(const struct iospan_filter *filter)
{
	struct task_struct *process;

	if (!filter->family)
		return;
	/* The list is in order of birth, so parents come first. */
	rcu_read_lock();
	for_each_process(process)
		if (test_bit(rcu_dereference(process->real_parent)->tgid, filter->family))
			set_bit(process->tgid, filter->family);
	rcu_read_unlock();
}

/**
 * iospan_filter_prepare() - derive what is missing in a filter from the rest
 * @filter: the filter
 *
 * Context: May sleep.
 * Return: 0 or -ENOMEM.
 */
int iospan_filter_prepare(struct iospan_filter *filter)
{
	const struct inode *inode;
	struct path path;
	unsigned int i;

	if (filter->path[0] && !filter->inode.number && !kern_path(filter->path, 0, &path)) {
		inode = d_inode(path.dentry);
		filter->inode.dev = inode->i_sb->s_dev;
		filter->inode.generation = inode->i_generation;
		filter->inode.number = inode->i_ino;
		path_put(&path);
	}

	if (!filter->nr_pids || filter->family)
		return 0;
	filter->family = iospan_table_alloc(FAMILY_BYTES);
	if (!filter->family)
		return -ENOMEM;
	for (i = 0; i < filter->nr_pids; i++)
		set_bit(filter->pids[i], filter->family);
	iospan_filter_gather(filter);
	return 0;
}

/**
 * iospan_filter_free_family() - free a filter's set of processes
 * @filter: the filter
 */
void iospan_filter_free_family(struct iospan_filter *filter)
{
	iospan_table_free(filter->family, FAMILY_BYTES);
}
