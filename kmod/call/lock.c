// SPDX-License-Identifier: GPL-2.0
/* Which lock a request contends for, and who holds it.  Task context, preemption off. */
#include "call.h"

/**
 * iospan_lock_is_inodes() - recognise a lock
 * @req: the request
 * @lock: the lock, only compared
 *
 * Return: whether it is that of the request's inode.
 */
bool iospan_lock_is_inodes(const struct iospan_request *req, const void *lock)
{
	const struct iospan_target *target = &req->target;

	return target->file &&
	       (lock == &target->inodes[0]->i_rwsem || lock == &target->inodes[1]->i_rwsem);
}

static enum iospan_stage lock_stage(const struct iospan_request *req, const void *lock)
{
	const struct iospan_target *target = &req->target;
	const struct super_block *sb;

	if (!target->file)
		return STAGE_FS_LOCK;
	if (iospan_lock_is_inodes(req, lock) || lock == &target->filp->f_pos_lock)
		return STAGE_VFS_LOCK;
	sb = target->volume->key;
	if (!target->volume->raw && lock >= (void *)&sb->s_writers &&
	    lock < (void *)(&sb->s_writers + 1))
		return STAGE_VFS_FREEZE;
	return STAGE_FS_LOCK;
}

/**
 * iospan_lock_contended() - a task with a request must wait for a lock
 * @task: the thread's task
 * @lock: the lock, only compared
 * @holder: who holds it, or 0
 */
void iospan_lock_contended(struct iospan_task *task, const void *lock, process_t holder)
{
	task->wait.lock_stage = lock_stage(task->request, lock);
	task->wait.facts.holder = holder;
	task->wait.lock = lock;
}

/**
 * iospan_lock_acquired() - a task's wait for a lock is over
 * @task: the thread's task
 * @lock: the lock, only compared
 */
void iospan_lock_acquired(struct iospan_task *task, const void *lock)
{
	if (task->wait.lock != lock)
		return;
	task->wait.lock = NULL;
	task->wait.lock_stage = 0;
	if (task->request)
		iospan_request_unnest(task->request, STAGE_VFS_LOCK);
}

/**
 * iospan_lock_spins() - a request may spin for its inode's lock
 * @req: the request
 * @holder: who holds it, or 0
 */
void iospan_lock_spins(struct iospan_request *req, process_t holder)
{
	iospan_request_nest(req, STAGE_VFS_LOCK);
	req->spun_on = holder;
}
