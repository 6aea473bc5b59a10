// SPDX-License-Identifier: GPL-2.0
/*
 * Who did it.  An actor is a process under one name in one cgroup, remembered
 * so that it can be blamed after it has exited.  The table is a cache, and
 * handles carry a generation: data may keep one for as long as it likes, at no
 * cost, and a recycled one names nobody rather than somebody else.
 */
#include <linux/cgroup.h>
#include <linux/hash.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/vmstat.h>

#include "actor.h"
#include "clock.h"
#include "compat.h"
#include "memory.h"

#define ACTOR_BITS	11
#define ACTORS		(1U << ACTOR_BITS)
#define WAYS		8
#define DIRTY_SHIFT	9	/* dirty memory is counted in sectors */
#define ELDER_TTL_NS	(2 * NSEC_PER_SEC)
#define DIRTIEST_TTL_NS	(50 * NSEC_PER_MSEC)

/* Written under actors_lock.  A reader checks the handle before and after. */
struct actor {
	actor_t handle;
	u32 generation;
	u32 used;		/* in iospan_coarse_time(0) */
	u32 dirty_base;		/* what earlier tenants left in the counters */
	bool dirtier;
	struct iospan_who who;
};

static DEFINE_RAW_SPINLOCK(actors_lock);
static struct actor *actors;
/* One count for each actor.  A CPU's own may wrap; their sum is right. */
static u32 __percpu *dirty;

/* The likeliest owner of dirty memory that is older than the hooks.  Racy, as a guess may be. */
static struct {
	actor_t actor;
	u64 dirtied;
	u64 seen;
} elder;

/* The last answer of iospan_actor_dirtiest(), which looks at every actor. */
static struct {
	actor_t actor;
	u64 at;
} verdict;

static struct actor *slot_of(actor_t handle)
{
	return &actors[handle % ACTORS];
}

static u32 dirty_sum(unsigned int index)
{
	u32 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(dirty, cpu)[index]);
	return sum;
}

/* cgroup_path() takes locks that the scheduler cannot, and v2 has no rename. */
static void describe_cgroup(struct iospan_who *who, struct cgroup *cgroup)
{
	size_t len = 0;
	int level;

	for (level = 1; level <= cgroup->level; level++)
		len += scnprintf(who->cgroup + len, sizeof(who->cgroup) - len, "/%s",
				 kernfs_name_rcu(cgroup->ancestors[level]->kn));
	if (len == sizeof(who->cgroup) - 1)
		memset(who->cgroup + len - 3, '.', 3);
	if (!len)
		strscpy(who->cgroup, "/", sizeof(who->cgroup));
}

static actor_t admit(struct actor *set, struct task_struct *task, struct cgroup *cgroup,
		     const char *comm)
{
	struct pid *pid = task_tgid(task);
	struct actor *actor = set;
	unsigned long flags;
	actor_t handle;
	int way;

	raw_spin_lock_irqsave(&actors_lock, flags);
	for (way = 1; way < WAYS && actor->handle; way++)
		if (!set[way].handle || (s32)(set[way].used - actor->used) < 0)
			actor = &set[way];

	WRITE_ONCE(actor->handle, 0);
	smp_wmb();	/* pairs with still_is() */
	actor->who.cgroup_id = cgroup_id(cgroup);
	actor->who.pid = task->tgid;
	actor->who.ns_pid = pid ? pid->numbers[pid->level].nr : task->tgid;
	memcpy(actor->who.comm, comm, TASK_COMM_LEN);
	describe_cgroup(&actor->who, cgroup);
	if (actor->dirtier)
		actor->dirty_base = dirty_sum(actor - actors);
	actor->dirtier = false;
	actor->used = iospan_coarse_time(0);
	actor->generation = actor->generation % (U32_MAX >> ACTOR_BITS) + 1;
	handle = actor->generation << ACTOR_BITS | (actor - actors);
	smp_store_release(&actor->handle, handle);	/* pairs with is() */
	raw_spin_unlock_irqrestore(&actors_lock, flags);
	return handle;
}

static bool is(const struct actor *actor, actor_t handle)
{
	return handle && smp_load_acquire(&actor->handle) == handle;	/* pairs with admit() */
}

static bool still_is(const struct actor *actor, actor_t handle)
{
	smp_rmb();	/* pairs with admit() */
	return READ_ONCE(actor->handle) == handle;
}

actor_t iospan_actor(struct task_struct *task)
{
	struct actor *set, *actor;
	struct cgroup *cgroup;
	actor_t handle;
	u64 comm[2];

	rcu_read_lock();
	/* The kernel pads comms with zeros.  io_uring's workers act for their process. */
	memcpy(comm, (task->flags & PF_IO_WORKER) && pid_alive(task) ? task->group_leader->comm :
	       task->comm, sizeof(comm));
	((char *)comm)[TASK_COMM_LEN - 1] = 0;
	cgroup = task_dfl_cgroup(task);
	set = &actors[hash_64(task->tgid + comm[0] + comm[1], ACTOR_BITS) & ~(WAYS - 1)];

	for (actor = set; actor < set + WAYS; actor++) {
		if (actor->who.pid != task->tgid)
			continue;
		handle = READ_ONCE(actor->handle);
		if (is(actor, handle) && actor->who.pid == task->tgid &&
		    actor->who.cgroup_id == cgroup_id(cgroup) &&
		    !memcmp(actor->who.comm, comm, sizeof(comm)) && still_is(actor, handle)) {
			if (actor->used != iospan_coarse_time(0))
				WRITE_ONCE(actor->used, iospan_coarse_time(0));
			goto out;
		}
	}
	handle = admit(set, task, cgroup, (char *)comm);
out:
	rcu_read_unlock();
	return handle;
}

/* Kernel threads carry out work, and are never its cause. */
actor_t iospan_actor_user(struct task_struct *task)
{
	return (task->flags & PF_KTHREAD) || !task->pid ? 0 : iospan_actor(task);
}

/* What is read through the result counts only if iospan_actor_peeked() then agrees. */
const struct iospan_who *iospan_actor_peek(actor_t handle)
{
	return is(slot_of(handle), handle) ? &slot_of(handle)->who : NULL;
}

bool iospan_actor_peeked(actor_t handle)
{
	return still_is(slot_of(handle), handle);
}

bool iospan_actor_read(actor_t handle, struct iospan_who *copy)
{
	const struct iospan_who *who = iospan_actor_peek(handle);

	if (who)
		*copy = *who;
	return who && iospan_actor_peeked(handle);
}

/* The cheap part of iospan_actor_read(). */
bool iospan_actor_name(actor_t handle, u32 *pid, char *comm)
{
	const struct actor *actor = slot_of(handle);

	if (!is(actor, handle))
		return false;
	*pid = actor->who.pid;
	memcpy(comm, actor->who.comm, TASK_COMM_LEN);
	return still_is(actor, handle);
}

/* Memory that awaits or is under writeback because of @handle has changed by @bytes. */
void iospan_actor_dirtied(actor_t handle, s64 bytes)
{
	struct actor *actor = slot_of(handle);

	if (!is(actor, handle))
		return;
	if (unlikely(!actor->dirtier))
		WRITE_ONCE(actor->dirtier, true);
	this_cpu_add(dirty[handle % ACTORS], bytes >> DIRTY_SHIFT);
}

/*
 * The current task is being throttled in a write that began before the hooks
 * were attached.  Of all that was dirty by then, only its own total says anything.
 */
void iospan_actor_throttled_unseen(u64 now)
{
#ifdef CONFIG_TASK_IO_ACCOUNTING
	u64 dirtied = elapsed(current->ioac.cancelled_write_bytes, current->ioac.write_bytes);

	if (dirtied < READ_ONCE(elder.dirtied) && now - READ_ONCE(elder.seen) < ELDER_TTL_NS)
		return;
	WRITE_ONCE(elder.actor, iospan_actor_user(current));
	WRITE_ONCE(elder.dirtied, dirtied);
	WRITE_ONCE(elder.seen, now);
#endif
}

/* The owner of most of the dirty memory, if any one process is. */
actor_t iospan_actor_dirtiest(u64 now)
{
	s64 most = 0, total = 0, own, all;
	actor_t top = 0;
	int i;

	if (now - READ_ONCE(verdict.at) < DIRTIEST_TTL_NS)
		return READ_ONCE(verdict.actor);

	for (i = 0; i < ACTORS; i++) {
		if (!READ_ONCE(actors[i].dirtier))
			continue;
		own = max((s32)(dirty_sum(i) - actors[i].dirty_base), 0);
		total += own;
		if (own > most) {
			most = own;
			top = READ_ONCE(actors[i].handle);
		}
	}

	all = (global_node_page_state(NR_FILE_DIRTY) + global_node_page_state(NR_WRITEBACK))
	      << (PAGE_SHIFT - DIRTY_SHIFT);
	own = min_t(s64, all - total, READ_ONCE(elder.dirtied) >> DIRTY_SHIFT);
	if (own > most && now - READ_ONCE(elder.seen) < ELDER_TTL_NS) {
		most = own;
		top = READ_ONCE(elder.actor);
	}
	if (most * 2 < max(total, all))
		top = 0;
	WRITE_ONCE(verdict.actor, top);
	WRITE_ONCE(verdict.at, now);
	return top;
}

int iospan_actors_start(void)
{
	memset(&elder, 0, sizeof(elder));
	memset(&verdict, 0, sizeof(verdict));
	actors = iospan_table_alloc(ACTORS * sizeof(*actors));
	dirty = iospan_percpu_alloc(ACTORS * sizeof(u32));
	return actors && dirty ? 0 : -ENOMEM;
}

void iospan_actors_stop(void)
{
	iospan_table_free(actors, ACTORS * sizeof(*actors));
	iospan_percpu_free(dirty, ACTORS * sizeof(u32));
}
