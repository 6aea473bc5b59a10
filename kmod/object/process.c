// SPDX-License-Identifier: GPL-2.0
/*
 * Who did it.  A process is a process under one name in one cgroup, remembered
 * so that it can be blamed after it has exited.  The table is a cache, and
 * handles carry a generation: data may keep one for as long as it likes, at no
 * cost, and a recycled one names nobody rather than somebody else.
 */
#include <linux/cgroup.h>
#include <linux/hash.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/vmstat.h>

#include "base/base.h"
#include "process.h"

#define PROCESS_BITS	11
#define PROCESSES		(1U << PROCESS_BITS)
#define WAYS		8
#define DIRTY_SHIFT	9	/* dirty memory is counted in sectors */
#define EARLIER_TTL_NS	(2 * NSEC_PER_SEC)
#define YOUNG_NS	(5 * NSEC_PER_SEC)
#define DIRTIEST_TTL_NS	(50 * NSEC_PER_MSEC)

/* Written under processes_lock.  A reader checks the handle before and after. */
struct process {
	process_t handle;
	u32 generation;
	u32 used;		/* in iospan_coarse_time(0) */
	u32 dirty_base;		/* what earlier tenants left in the counters */
	bool dirtier;
	struct iospan_process_info who;
};

static DEFINE_RAW_SPINLOCK(processes_lock);
static struct process *processes;
/* One count for each process.  A CPU's own may wrap; their sum is right. */
static u32 __percpu *dirty;

/* The likeliest owner of dirty memory that is older than the hooks.  Racy, as a guess may be. */
static struct {
	process_t process;
	u64 dirtied;
	u64 seen;
} earlier;

/* The last answer of iospan_process_dirtiest(), which looks at every process. */
static struct {
	process_t process;
	u64 at;
} dirtiest;

static struct process *slot_of(process_t handle)
{
	return &processes[handle % PROCESSES];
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
static void describe_cgroup(struct iospan_process_info *who, struct cgroup *cgroup)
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
#ifdef CONFIG_CGROUP_WRITEBACK
	who->controlled = rcu_access_pointer(cgroup->subsys[io_cgrp_id]) &&
			  rcu_access_pointer(cgroup->subsys[memory_cgrp_id]);
#endif
}

static void describe_family(struct iospan_process_info *who, struct task_struct *task)
{
	const struct task_struct *leader = pid_alive(task) ? task->group_leader : task;
	const struct task_struct *parent = pid_alive(task) ? rcu_dereference(task->real_parent) :
							     task;

	who->tid = task->pid;
	who->young = elapsed(leader->start_time, iospan_now()) < YOUNG_NS;
	who->parent_pid = parent->tgid;
	strscpy_pad(who->leader_comm, leader->comm, TASK_COMM_LEN);
	strscpy_pad(who->parent_comm, parent->comm, TASK_COMM_LEN);
}

static process_t admit(struct process *set, struct task_struct *task, struct cgroup *cgroup,
		       const char *comm)
{
	struct pid *pid = task_tgid(task);
	struct process *process = set;
	unsigned long flags;
	process_t handle;
	int way;

	raw_spin_lock_irqsave(&processes_lock, flags);
	for (way = 1; way < WAYS && process->handle; way++)
		if (!set[way].handle || (s32)(set[way].used - process->used) < 0)
			process = &set[way];

	WRITE_ONCE(process->handle, 0);
	smp_wmb();	/* pairs with still_is() */
	process->who.cgroup_id = cgroup_id(cgroup);
	process->who.pid = task->tgid;
	process->who.ns_pid = pid ? pid->numbers[pid->level].nr : task->tgid;
	memcpy(process->who.comm, comm, TASK_COMM_LEN);
	describe_cgroup(&process->who, cgroup);
	describe_family(&process->who, task);
	if (process->dirtier)
		process->dirty_base = dirty_sum(process - processes);
	process->dirtier = false;
	process->used = iospan_coarse_time(0);
	process->generation = process->generation % (U32_MAX >> PROCESS_BITS) + 1;
	handle = process->generation << PROCESS_BITS | (process - processes);
	smp_store_release(&process->handle, handle);	/* pairs with is() */
	raw_spin_unlock_irqrestore(&processes_lock, flags);
	return handle;
}

static bool is(const struct process *process, process_t handle)
{
	return handle && smp_load_acquire(&process->handle) == handle;	/* pairs with admit() */
}

static bool still_is(const struct process *process, process_t handle)
{
	smp_rmb();	/* pairs with admit() */
	return READ_ONCE(process->handle) == handle;
}

/**
 * iospan_process_of() - find or enter a thread's process
 * @task: the thread
 *
 * Return: its handle.
 */
process_t iospan_process_of(struct task_struct *task)
{
	struct process *set, *process;
	struct cgroup *cgroup;
	process_t handle;
	u64 comm[2];

	rcu_read_lock();
	/* The kernel pads comms with zeros.  io_uring's workers act for their process. */
	memcpy(comm, (task->flags & PF_IO_WORKER) && pid_alive(task) ? task->group_leader->comm :
	       task->comm, sizeof(comm));
	((char *)comm)[TASK_COMM_LEN - 1] = 0;
	cgroup = task_dfl_cgroup(task);
	set = &processes[hash_64(task->tgid + comm[0] + comm[1], PROCESS_BITS) & ~(WAYS - 1)];

	for (process = set; process < set + WAYS; process++) {
		if (process->who.pid != task->tgid)
			continue;
		handle = READ_ONCE(process->handle);
		if (is(process, handle) && process->who.pid == task->tgid &&
		    process->who.cgroup_id == cgroup_id(cgroup) &&
		    !memcmp(process->who.comm, comm, sizeof(comm)) && still_is(process, handle)) {
			if (process->used != iospan_coarse_time(0))
				WRITE_ONCE(process->used, iospan_coarse_time(0));
			if (unlikely(process->who.tid != task->pid) && process->who.tid)
				WRITE_ONCE(process->who.tid, 0);
			goto out;
		}
	}
	handle = admit(set, task, cgroup, (char *)comm);
out:
	rcu_read_unlock();
	return handle;
}

/**
 * iospan_user_process_of() - the same, where a cause is sought
 * @task: the thread
 *
 * Return: its handle, or 0 for a kernel thread, which carries out work and never causes it.
 */
process_t iospan_user_process_of(struct task_struct *task)
{
	return (task->flags & PF_KTHREAD) || !task->pid ? 0 : iospan_process_of(task);
}

/**
 * iospan_process_peek() - look at a process without copying it
 * @handle: the process
 *
 * What is read through the result counts only if iospan_process_peeked() then agrees.
 *
 * Return: NULL if it has been forgotten.
 */
const struct iospan_process_info *iospan_process_peek(process_t handle)
{
	return is(slot_of(handle), handle) ? &slot_of(handle)->who : NULL;
}

/**
 * iospan_process_peeked() - check what was read after iospan_process_peek()
 * @handle: the process
 *
 * Return: whether it was that process's.
 */
bool iospan_process_peeked(process_t handle)
{
	return still_is(slot_of(handle), handle);
}

/**
 * iospan_process_read() - copy all that is known of a process
 * @handle: the process
 * @copy: where to
 *
 * Return: false if it has been forgotten.
 */
bool iospan_process_read(process_t handle, struct iospan_process_info *copy)
{
	const struct iospan_process_info *who = iospan_process_peek(handle);

	if (who)
		*copy = *who;
	return who && iospan_process_peeked(handle);
}

/**
 * iospan_process_name() - the cheap part of iospan_process_read()
 * @handle: the process
 * @pid: gets its pid
 * @comm: gets its name, in TASK_COMM_LEN bytes
 *
 * Return: false if it has been forgotten.
 */
bool iospan_process_name(process_t handle, u32 *pid, char *comm)
{
	const struct process *process = slot_of(handle);

	if (!is(process, handle))
		return false;
	*pid = process->who.pid;
	memcpy(comm, process->who.comm, TASK_COMM_LEN);
	return still_is(process, handle);
}

/**
 * iospan_process_dirtied() - count memory that awaits or is under writeback
 * @handle: who caused it
 * @bytes: the change
 */
void iospan_process_dirtied(process_t handle, s64 bytes)
{
	struct process *process = slot_of(handle);

	if (!is(process, handle))
		return;
	if (unlikely(!process->dirtier))
		WRITE_ONCE(process->dirtier, true);
	this_cpu_add(dirty[handle % PROCESSES], bytes >> DIRTY_SHIFT);
}

/**
 * iospan_process_throttled_unseen() - the current task is throttled in a write that we did not
 *	see begin
 * @now: the time
 *
 * Of all that was dirty before the hooks were attached, only its own total says anything.
 */
void iospan_process_throttled_unseen(u64 now)
{
#ifdef CONFIG_TASK_IO_ACCOUNTING
	u64 dirtied = elapsed(current->ioac.cancelled_write_bytes, current->ioac.write_bytes);

	if (dirtied < READ_ONCE(earlier.dirtied) && now - READ_ONCE(earlier.seen) < EARLIER_TTL_NS)
		return;
	WRITE_ONCE(earlier.process, iospan_user_process_of(current));
	WRITE_ONCE(earlier.dirtied, dirtied);
	WRITE_ONCE(earlier.seen, now);
#endif
}

/**
 * iospan_process_dirtiest() - find the owner of most of the dirty memory
 * @now: the time
 *
 * Return: 0 if no one process is.
 */
process_t iospan_process_dirtiest(u64 now)
{
	s64 most = 0, total = 0, own, all;
	process_t top = 0;
	int i;

	if (now - READ_ONCE(dirtiest.at) < DIRTIEST_TTL_NS)
		return READ_ONCE(dirtiest.process);

	for (i = 0; i < PROCESSES; i++) {
		if (!READ_ONCE(processes[i].dirtier))
			continue;
		own = max((s32)(dirty_sum(i) - processes[i].dirty_base), 0);
		total += own;
		if (own > most) {
			most = own;
			top = READ_ONCE(processes[i].handle);
		}
	}

	all = (global_node_page_state(NR_FILE_DIRTY) + global_node_page_state(NR_WRITEBACK))
	      << (PAGE_SHIFT - DIRTY_SHIFT);
	own = min_t(s64, all - total, READ_ONCE(earlier.dirtied) >> DIRTY_SHIFT);
	if (own > most && now - READ_ONCE(earlier.seen) < EARLIER_TTL_NS) {
		most = own;
		top = READ_ONCE(earlier.process);
	}
	if (most * 2 < max(total, all))
		top = 0;
	WRITE_ONCE(dirtiest.process, top);
	WRITE_ONCE(dirtiest.at, now);
	return top;
}

static int start_processes(void)
{
	memset(&earlier, 0, sizeof(earlier));
	memset(&dirtiest, 0, sizeof(dirtiest));
	processes = iospan_table_alloc(PROCESSES * sizeof(*processes));
	dirty = iospan_percpu_alloc(PROCESSES * sizeof(u32));
	return processes && dirty ? 0 : -ENOMEM;
}

static void stop_processes(void)
{
	iospan_table_free(processes, PROCESSES * sizeof(*processes));
	iospan_percpu_free(dirty, PROCESSES * sizeof(u32));
}

const struct iospan_part iospan_processes_part = {
	.start = start_processes,
	.stop = stop_processes,
};
