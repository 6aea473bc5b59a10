// SPDX-License-Identifier: GPL-2.0
/* The scheduler, locks and memory: why a task is not running. */
#include <linux/percpu-rwsem.h>
#include <linux/rwsem.h>
#include <trace/events/lock.h>
#include <trace/events/sched.h>
#include <trace/events/vmscan.h>

#include "hooks.h"

#define OWNER_FLAGS	7UL	/* in the owner field of a mutex or rwsem */
#define READER_OWNED	1UL

/* Under the run queue's lock, for every switch on the machine. */
static __always_inline void on_switch(bool preempt, struct task_struct *prev,
				      struct task_struct *next, unsigned int prev_state)
{
	struct iospan_task *out = iospan_task_current(), *in = iospan_task_find(next);

	if (unlikely(out || in))
		iospan_switch(out, in, prev, next, !preempt && prev_state != TASK_RUNNING);
	if (unlikely(next->flags & (PF_WQ_WORKER | PF_IO_WORKER)))
		iospan_worker_runs(prev);
}

PROBE(sched_switch, on_switch(preempt, prev, next, prev_state),
	bool preempt, struct task_struct *prev, struct task_struct *next, unsigned int prev_state)

/* In the waker, in any context, under the sleeper's pi_lock. */
static __always_inline void on_waking(struct task_struct *thread)
{
	struct iospan_task *task = iospan_task_find(thread);

	if (task)
		iospan_waking(task);
}

PROBE(sched_waking, on_waking(thread), struct task_struct *thread)

/* (cfs_rq), under its run queue's lock. */
static void __maybe_unused unthrottles(struct ftrace_regs *fregs)
{
	iospan_unthrottled(ARG(struct cfs_rq *, 0));
}

/* In the parent. */
static void on_fork(struct task_struct *parent, struct task_struct *child)
{
	if (thread_group_leader(child))
		iospan_sessions_fork(parent->tgid, child->tgid);
}

PROBE(sched_process_fork, on_fork(parent, child),
	struct task_struct *parent, struct task_struct *child)

/* In the thread itself, as is exec, which may change its id. */
PROBE_EITHER(sched_process_exit, iospan_task_exit(!atomic_read(&thread->signal->live)),
	     PROCESS_EXIT_ARGS)
PROBE(sched_process_exec, iospan_task_exit(true),
	struct task_struct *thread, pid_t old_pid, struct linux_binprm *bprm)

/* A writer cannot exit with the lock held, and RCU keeps it from being freed at once. */
static struct task_struct *owner_of(const atomic_long_t *field, bool rwsem)
{
	unsigned long owner = atomic_long_read(field);

	if (!(owner & ~OWNER_FLAGS) || (rwsem && (owner & READER_OWNED)))
		return NULL;
	return (struct task_struct *)(owner & ~OWNER_FLAGS);
}

/* Any context, NMI and our own spinlocks included: those leave at once. */
static void on_contention(void *lock, unsigned int flags)
{
	struct iospan_task *task = iospan_task_current();
	struct task_struct *holder = NULL;

	if (!task || (flags & (LCB_F_SPIN | LCB_F_RT)) || !in_task())
		return;
	if (flags == LCB_F_MUTEX)
		holder = owner_of(&((struct mutex *)lock)->owner, false);
	else if (flags == LCB_F_READ || flags == LCB_F_WRITE)
		holder = owner_of(&((struct rw_semaphore *)lock)->owner, true);
	iospan_lock_contended(task, lock, holder);
}

static void on_contention_end(void *lock)
{
	struct iospan_task *task = iospan_task_current();

	if (task && in_task())
		iospan_lock_acquired(task, lock);
}

PROBE(contention_begin, on_contention(lock, flags), void *lock, unsigned int flags)
PROBE(contention_end, on_contention_end(lock), void *lock, int ret)

/*
 * Spinning comes before contention_begin, and nothing marks its end if it wins
 * the lock.  So it is only named where the next marker follows at once.
 */
static void rwsem_slow_path(struct ftrace_regs *fregs)
{
	struct rw_semaphore *lock = ARG(struct rw_semaphore *, 0);
	struct iospan_request *req = iospan_request_current();

	if (req && iospan_op_writes(req->op) && !(req->state & RQ_WRITING) &&
	    iospan_lock_is_inodes(req, lock))
		iospan_lock_spins(req, owner_of(&lock->owner, true));
	/* It may be about to end a request's I/O, and contention_begin cannot allocate. */
	else if (!req && (current->flags & PF_WQ_WORKER))
		iospan_task_enter();
}

/* Task context. */
static void on_reclaim(bool begins)
{
	struct iospan_request *req = iospan_request_current();

	if (req && begins)
		iospan_request_nest(req, STAGE_RECLAIM);
	else if (req)
		iospan_request_unnest(req, STAGE_RECLAIM);
}

PROBE_EITHER(mm_vmscan_direct_reclaim_begin, on_reclaim(true), RECLAIM_BEGIN_ARGS)
PROBE_EITHER(mm_vmscan_direct_reclaim_end, on_reclaim(false), RECLAIM_END_ARGS)
#ifdef CONFIG_MEMCG
PROBE_EITHER(mm_vmscan_memcg_reclaim_begin, on_reclaim(true), RECLAIM_BEGIN_ARGS)
PROBE_EITHER(mm_vmscan_memcg_reclaim_end, on_reclaim(false), RECLAIM_END_ARGS)
#endif

/*
 * On the way back to userspace a task serves its memory.high penalty, and then
 * comes here to serve its I/O controller's, which ends by dropping the disk.
 */
static void __maybe_unused penalty_served(struct ftrace_regs *fregs)
{
	struct iospan_request *req = iospan_request_current();

	if (req && (req->state & RQ_LINGERING) && !task_io_debt(current))
		iospan_call_released();
}

static void __maybe_unused io_debt_served(struct ftrace_regs *fregs)
{
	if (in_task())
		penalty_served(fregs);
}

static struct iospan_hook hooks[] = {
	TRACEPOINT(sched_switch, ANY_SESSION, NULL),
	TRACEPOINT_EITHER(sched_process_exit, ANY_SESSION, NULL),
	TRACEPOINT(sched_process_exec, ANY_SESSION, NULL),
	TRACEPOINT(sched_process_fork, ANY_SESSION, NULL),
	TRACEPOINT(sched_waking, FOR_SLEEP, NULL),
#ifdef CONFIG_CFS_BANDWIDTH
	FUNCTION(unthrottle_cfs_rq, unthrottles, FOR_SLEEP, "sched.throttle"),
#endif
	TRACEPOINT(contention_end, FOR_SLEEP | FOR_CPU, NULL),
	TRACEPOINT(contention_begin, FOR_SLEEP | FOR_CPU, "vfs.lock, vfs.freeze and fs.lock"),
	FUNCTION(rwsem_down_write_slowpath, rwsem_slow_path, FOR_CPU, "spinning, in vfs.lock"),
	TRACEPOINT_EITHER(mm_vmscan_direct_reclaim_end, FOR_CPU, NULL),
	TRACEPOINT_EITHER(mm_vmscan_direct_reclaim_begin, FOR_CPU, "CPU time in memory.reclaim"),
#ifdef CONFIG_MEMCG
	TRACEPOINT_EITHER(mm_vmscan_memcg_reclaim_end, FOR_CPU, NULL),
	TRACEPOINT_EITHER(mm_vmscan_memcg_reclaim_begin, FOR_CPU, "CPU time in memory.reclaim"),
#endif
	FUNCTION(blkcg_maybe_throttle_current, penalty_served, FOR_SLEEP,
		 "memory.throttle and block.throttle after the system call's exit"),
	FUNCTION(IO_DEBT_SERVED, io_debt_served, FOR_SLEEP,
		 "block.throttle after the system call's exit"),
	{}
};

static const struct iospan_rule rules[] = {
	{ "io_schedule*", RULE_IO },

	{ "try_to_free_pages", RULE_STAGE, STAGE_RECLAIM },
	{ "try_to_free_mem_cgroup_pages", RULE_STAGE, STAGE_RECLAIM },
	{ "try_to_compact_pages", RULE_STAGE, STAGE_RECLAIM },
	{ "__alloc_pages_slowpath", RULE_STAGE, STAGE_RECLAIM },
	{ "reclaim_throttle", RULE_STAGE, STAGE_RECLAIM },
	{ "shrink_node", RULE_STAGE, STAGE_RECLAIM },
	{ "mem_cgroup_oom*", RULE_STAGE, STAGE_RECLAIM },
	{ "mem_cgroup_handle_over_high", RULE_WITHIN, STAGE_MEMORY_THROTTLE },
	{ "__mem_cgroup_handle_over_high", RULE_WITHIN, STAGE_MEMORY_THROTTLE },
	{ "blkcg_maybe_throttle_*", RULE_STAGE, STAGE_BLOCK_THROTTLE },

	{ "do_user_addr_fault", RULE_STAGE, STAGE_FAULT },
	{ "do_page_fault", RULE_STAGE, STAGE_FAULT },
	{ "handle_mm_fault", RULE_STAGE, STAGE_FAULT },
	{ "fault_in_*", RULE_STAGE, STAGE_FAULT },
	{ "__gup_longterm_locked", RULE_STAGE, STAGE_FAULT },
	{ "get_user_pages_unlocked", RULE_STAGE, STAGE_FAULT },

	{ "process_one_work", RULE_ROOT },
	{ "process_scheduled_works", RULE_ROOT },
	{ "worker_thread", RULE_ROOT },
	{ "ret_from_fork", RULE_ROOT },
	{ "syscall_exit_to_user_mode*", RULE_ROOT },
	{ "irqentry_exit_to_user_mode", RULE_ROOT },
	{ "do_notify_resume", RULE_ROOT },
	{}
};

struct iospan_layer iospan_sched_layer = { .hooks = hooks, .rules = rules };
