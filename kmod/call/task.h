/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_TASK_H
#define IOSPAN_TASK_H

#include <linux/hash.h>

#include "durable/durable.h"
#include "request.h"
#include "wait.h"

#define TASK_HASH_BITS	12

/* A commit that a thread has begun, on a filesystem that has no thread for them. */
struct iospan_own_commit {
	const void *fs_info;	/* only ever compared */
	u64 start;
	u64 seq;
};

/*
 * A thread that has made a request, opened a span or run a commit.  Only that
 * thread changes it, or the scheduler on its behalf.  Freed by RCU as it exits.
 */
struct iospan_task {
	struct hlist_node node;
	const struct task_struct *thread;	/* only ever compared */
	struct iospan_request *request;		/* what it is bound to */
	unsigned long stack_base;
	struct iospan_span *span;		/* the innermost */
	struct iospan_volume *committing;	/* a reference */
	struct iospan_own_commit commit;
	struct iospan_removal removal;
	bool awaits_data;
	spinlock_t lock;			/* own.target's references */
	struct iospan_request own;
	struct iospan_wait wait;
	struct list_head all;
	struct rcu_head rcu;
};

/* Those of the thread that is running; sched_switch keeps them. */
DECLARE_PER_CPU(struct iospan_task *, iospan_cpu_task);
DECLARE_PER_CPU(struct iospan_request *, iospan_cpu_request);

extern struct hlist_head *iospan_tasks;
/* Whether all hooks are in place, so that threads may be taken on. */
extern bool iospan_live;

/**
 * iospan_task_current() - the running thread's task
 *
 * Return: NULL if it has none.
 */
static __always_inline struct iospan_task *iospan_task_current(void)
{
	return this_cpu_read(iospan_cpu_task);
}

/**
 * iospan_request_current() - what the running thread is bound to
 *
 * Return: the request or NULL.  In an interrupt, that of whoever was interrupted.
 */
static __always_inline struct iospan_request *iospan_request_current(void)
{
	return this_cpu_read(iospan_cpu_request);
}

/**
 * iospan_task_find() - look another thread's task up
 * @thread: the thread
 *
 * Return: the task, good while preemption is off, or NULL.
 */
static __always_inline struct iospan_task *iospan_task_find(const struct task_struct *thread)
{
	struct hlist_head *head = &iospan_tasks[hash_ptr(thread, TASK_HASH_BITS)];
	struct iospan_task *task;

	hlist_for_each_entry_rcu_notrace(task, head, node)
		if (task->thread == thread)
			return task;
	return NULL;
}

/**
 * iospan_removal_current() - what the running thread's call has asked to remove
 *
 * Return: NULL if it has no task.
 */
static inline struct iospan_removal *iospan_removal_current(void)
{
	struct iospan_task *task = iospan_task_current();

	return task ? &task->removal : NULL;
}

struct iospan_task *iospan_task_create(void);

/**
 * iospan_task_enter() - find or make the running thread's task, in task context
 *
 * Return: NULL if there is no room.
 */
static __always_inline struct iospan_task *iospan_task_enter(void)
{
	return iospan_task_current() ?: iospan_task_create();
}

/**
 * iospan_task_bind() - say what the running thread works on
 * @task: the thread's task
 * @req: the request, or NULL
 */
static __always_inline void iospan_task_bind(struct iospan_task *task, struct iospan_request *req)
{
	if (req)
		task->stack_base = current_stack_pointer;
	smp_store_release(&task->request, req);		/* pairs with iospan_tasks_walk()'s users */
	__this_cpu_write(iospan_cpu_request, req);
}

void iospan_lose_request(void);
void iospan_task_remove(struct iospan_task *task);
void iospan_tasks_purge(void (*discard)(struct iospan_task *task));
void iospan_tasks_copying(void (*visit)(const struct iospan_file *file, u64 start));
void iospan_tasks_walk(void (*visit)(struct iospan_task *task, void *arg), void *arg);
unsigned int iospan_tasks_count(void);

extern const struct iospan_part iospan_tasks_part;

#endif /* IOSPAN_TASK_H */
