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

/* A kernel thread does nothing of its own. */
static struct iospan_activity activity_of(struct task_struct *thread)
{
	process_t process = thread ? iospan_user_process_of(thread) : 0;
	const struct iospan_task *task = process ? iospan_task_find(thread) : NULL;
	const struct iospan_request *req = task ? READ_ONCE(task->request) : NULL;
	struct iospan_activity activity = {};

	if (req)
		activity = iospan_request_activity(req);
	activity.process = process;
	activity.tid = process ? thread->pid : 0;
	return activity;
}

/**
 * iospan_lock_contended() - a task must wait for a lock
 * @task: the thread's task
 * @lock: the lock, only compared
 * @holder: who holds it, under RCU; or NULL
 */
void iospan_lock_contended(struct iospan_task *task, const void *lock, struct task_struct *holder)
{
	task->wait.lock_stage = task->request ? lock_stage(task->request, lock) : STAGE_FS_LOCK;
	task->wait.lock = lock;
	task->wait.contention = (struct iospan_lock_wait){
		.holder = activity_of(holder),
		.from = iospan_now(),
		.exact = holder,
		.holder_waited = holder && holder->in_iowait,
	};
}

/* Whether the current thread has been waiting for storage, for half of the time since @from. */
static bool has_waited(u64 from, u64 now)
{
	const struct iospan_request *req = iospan_request_current();
	const struct iospan_long_wait *wait;
	u64 ns = 0;

	if (!req || !(req->state & RQ_RICH))
		return false;
	for (wait = req->blames.waits; wait < req->blames.waits + req->blamed.waits; wait++)
		if (wait->other_waited ||
		    (iospan_model[wait->stage].flags & IOSPAN_STAGE_AT_DEVICE))
			ns += min(wait->ns, elapsed(from, wait->until));
	return ns * 2 > now - from;
}

/**
 * iospan_lock_released() - the current thread wakes a task, perhaps from a wait for a lock
 * @task: the sleeper's task
 * @now: the time
 *
 * Readers leave no trace in a lock, but the last of them does the waking.
 *
 * Context: the scheduler's.
 */
void iospan_lock_released(struct iospan_task *task, u64 now)
{
	const struct iospan_task *waker = iospan_task_current();
	struct iospan_wait *wait = &task->wait;
	struct iospan_lock_wait *own = &wait->contention;
	struct iospan_activity releaser = activity_of(current);

	if (!wait->lock_stage) {
		wait->facts.lock = (struct iospan_lock_wait){ .holder = releaser };
	} else {
		own->exact &= own->holder.tid == current->pid;
		if (own->exact || !own->holder.process) {
			own->holder = releaser;
			own->holder_waited |= has_waited(own->from, now);
		}
		wait->facts.lock = *own;
	}

	/* It was only ahead in the same queue, or a worker that a lock has kept. */
	if (waker && (wait->lock_stage ? waker->wait.lock == wait->lock :
					 current->flags & PF_WQ_WORKER))
		wait->facts.wakers = waker->wait.contention;
	/* The next in the queue is then behind the same holder. */
	if (wait->lock_stage && !own->exact && wait->facts.wakers.until > own->from &&
	    (wait->facts.wakers.until - own->from) * 2 > now - own->from)
		own->holder = wait->facts.wakers.holder;
}

/**
 * iospan_lock_acquired() - a task's wait for a lock is over
 * @task: the thread's task
 * @lock: the lock, only compared
 */
void iospan_lock_acquired(struct iospan_task *task, const void *lock)
{
	if (task->wait.lock != lock || !task->wait.lock_stage)
		return;
	task->wait.contention.until = iospan_now();
	task->wait.lock_stage = 0;
	if (task->request)
		iospan_request_unnest(task->request, STAGE_VFS_LOCK);
}

/**
 * iospan_lock_spins() - a request may spin for its inode's lock
 * @req: the request
 * @holder: who holds it, under RCU; or NULL
 */
void iospan_lock_spins(struct iospan_request *req, struct task_struct *holder)
{
	iospan_request_nest(req, STAGE_VFS_LOCK);
	req->spun_on = activity_of(holder);
	req->spun = req->spun_on.process;
}
