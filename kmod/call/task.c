// SPDX-License-Identifier: GPL-2.0
/* A module has no storage in a task, so this is a table by its address. */
#include <linux/rculist.h>

#include "call.h"

#define TASKS_MAX	8192
#define TABLE_BYTES	(sizeof(struct hlist_head) << TASK_HASH_BITS)

DEFINE_PER_CPU(struct iospan_task *, iospan_cpu_task);
DEFINE_PER_CPU(struct iospan_request *, iospan_cpu_request);
struct hlist_head *iospan_tasks __read_mostly;
bool iospan_live __read_mostly;

static DEFINE_SPINLOCK(tasks_lock);	/* the table and the list; task context */
static LIST_HEAD(all_tasks);
static unsigned int nr_tasks;

static struct iospan_pool pool = {
	.name = "iospan_task",
	.size = sizeof(struct iospan_task),
	.align = SMP_CACHE_BYTES,
	.reserve = 128,
};

/**
 * iospan_lose_request() - count a call that could not be followed
 */
void iospan_lose_request(void)
{
	if (!READ_ONCE(iospan_live))
		return;
	iospan_lose(LOSS_REQUESTS, 1);
	iospan_worker_wake(false);
}

struct iospan_task *iospan_task_create(void)
{
	struct iospan_task *task;

	if (!READ_ONCE(iospan_live) || (current->flags & PF_EXITING) ||
	    READ_ONCE(nr_tasks) >= TASKS_MAX)
		return NULL;
	task = iospan_pool_get(&pool);
	if (!task)
		return NULL;
	memset(task, 0, sizeof(*task));
	task->thread = current;
	task->own.pid = current->tgid;
	task->own.tid = current->pid;
	spin_lock_init(&task->lock);

	spin_lock(&tasks_lock);
	hlist_add_head_rcu(&task->node, &iospan_tasks[hash_ptr(current, TASK_HASH_BITS)]);
	list_add_rcu(&task->all, &all_tasks);
	nr_tasks++;
	spin_unlock(&tasks_lock);
	__this_cpu_write(iospan_cpu_task, task);
	return task;
}

static void task_free(struct rcu_head *rcu)
{
	struct iospan_task *task = container_of(rcu, struct iospan_task, rcu);

	iospan_target_clear(&task->own.target);
	iospan_pool_put(&pool, task);
}

/**
 * iospan_task_remove() - take a task out of the table, and free it after a grace period
 * @task: the thread's task
 */
void iospan_task_remove(struct iospan_task *task)
{
	spin_lock(&tasks_lock);
	hlist_del_rcu(&task->node);
	list_del_rcu(&task->all);
	nr_tasks--;
	spin_unlock(&tasks_lock);
	iospan_volume_put(task->committing);
	call_rcu(&task->rcu, task_free);
}

/**
 * iospan_tasks_walk() - visit every task, under RCU
 * @visit: called for each
 * @arg: passed to @visit
 */
void iospan_tasks_walk(void (*visit)(struct iospan_task *task, void *arg), void *arg)
{
	struct iospan_task *task;

	rcu_read_lock();
	list_for_each_entry_rcu(task, &all_tasks, all)
		visit(task, arg);
	rcu_read_unlock();
}

/**
 * iospan_tasks_copying() - visit each write that has begun to copy
 * @visit: gets its file, only to be compared, and its start
 */
void iospan_tasks_copying(void (*visit)(const struct iospan_file *file, u64 start))
{
	const struct iospan_request *req;
	struct iospan_task *task;

	rcu_read_lock();
	list_for_each_entry_rcu(task, &all_tasks, all) {
		req = smp_load_acquire(&task->request);		/* pairs with iospan_task_bind() */
		if (req && (READ_ONCE(req->state) & RQ_COPIED))
			visit(READ_ONCE(req->target.file), READ_ONCE(req->start));
	}
	rcu_read_unlock();
}

/**
 * iospan_tasks_count() - count the tasks
 *
 * Return: their number a moment ago.
 */
unsigned int iospan_tasks_count(void)
{
	return READ_ONCE(nr_tasks);
}

/**
 * iospan_tasks_purge() - free every task, once no hook is attached or running
 * @discard: lets go of what one is bound to
 */
void iospan_tasks_purge(void (*discard)(struct iospan_task *task))
{
	struct iospan_task *task, *next;
	int cpu;

	for_each_possible_cpu(cpu) {
		per_cpu(iospan_cpu_task, cpu) = NULL;
		per_cpu(iospan_cpu_request, cpu) = NULL;
	}
	list_for_each_entry_safe(task, next, &all_tasks, all) {
		discard(task);
		WRITE_ONCE(task->request, NULL);
		iospan_task_remove(task);
	}
	rcu_barrier();
}

static int start_tasks(void)
{
	iospan_tasks = iospan_table_alloc(TABLE_BYTES);
	return iospan_tasks ? iospan_pool_start(&pool) : -ENOMEM;
}

static void stop_tasks(void)
{
	iospan_table_free(iospan_tasks, TABLE_BYTES);
}

const struct iospan_part iospan_tasks_part = { .start = start_tasks, .stop = stop_tasks };
