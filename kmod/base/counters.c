// SPDX-License-Identifier: GPL-2.0
/*
 * Performance counters.  Reading a task's own perf event may sleep, so each CPU
 * has one pinned event of each kind, read locally wherever a request or span
 * gains or loses the CPU.  A value that cannot be vouched for is left out.
 */
#include <linux/perf_event.h>

#include "counters.h"

#define COUNTER(name, type, config) \
	{ PERF_TYPE_##type, PERF_COUNT_##config, "this machine cannot count " name }

static const struct {
	u32 type;
	u32 config;
	const char *refusal;
} kinds[__IOSPAN_COUNTER_MAX] = {
	[IOSPAN_COUNTER_CYCLES] = COUNTER("cycles", HARDWARE, HW_CPU_CYCLES),
	[IOSPAN_COUNTER_INSTRUCTIONS] = COUNTER("instructions", HARDWARE, HW_INSTRUCTIONS),
	[IOSPAN_COUNTER_CACHE_REFERENCES] = COUNTER("cache-references", HARDWARE, HW_CACHE_REFERENCES),
	[IOSPAN_COUNTER_CACHE_MISSES] = COUNTER("cache-misses", HARDWARE, HW_CACHE_MISSES),
	[IOSPAN_COUNTER_BRANCHES] = COUNTER("branches", HARDWARE, HW_BRANCH_INSTRUCTIONS),
	[IOSPAN_COUNTER_BRANCH_MISSES] = COUNTER("branch-misses", HARDWARE, HW_BRANCH_MISSES),
	[IOSPAN_COUNTER_PAGE_FAULTS] = COUNTER("page-faults", SOFTWARE, SW_PAGE_FAULTS),
	[IOSPAN_COUNTER_MINOR_FAULTS] = COUNTER("minor-faults", SOFTWARE, SW_PAGE_FAULTS_MIN),
	[IOSPAN_COUNTER_MAJOR_FAULTS] = COUNTER("major-faults", SOFTWARE, SW_PAGE_FAULTS_MAJ),
	[IOSPAN_COUNTER_CONTEXT_SWITCHES] = COUNTER("context-switches", SOFTWARE, SW_CONTEXT_SWITCHES),
	[IOSPAN_COUNTER_CPU_CLOCK] = COUNTER("cpu-clock", SOFTWARE, SW_CPU_CLOCK),
};

u32 iospan_counters_on __read_mostly;

/* Changed under the control lock.  A CPU that comes online later has none. */
struct events {
	struct perf_event *of[__IOSPAN_COUNTER_MAX];
};

static DEFINE_PER_CPU(struct events, events);
static u32 generation;		/* advances when a counter is taken away */

#ifdef CONFIG_PERF_EVENTS
static bool read_event(enum iospan_counter counter, u64 *value)
{
	struct perf_event *event = this_cpu_ptr(&events)->of[counter];
	unsigned long flags;
	bool active;

	local_irq_save(flags);
	active = event && event->state == PERF_EVENT_STATE_ACTIVE;
	if (active) {
		event->pmu->read(event);
		*value = local64_read(&event->count);
	}
	local_irq_restore(flags);
	return active;
}

static int open_event(unsigned int cpu, enum iospan_counter counter)
{
	struct perf_event_attr attr = {
		.type = kinds[counter].type,
		.size = sizeof(attr),
		.config = kinds[counter].config,
		.pinned = 1,
	};
	struct perf_event *event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);

	if (IS_ERR(event))
		return PTR_ERR(event);
	WRITE_ONCE(per_cpu_ptr(&events, cpu)->of[counter], event);
	return event->state == PERF_EVENT_STATE_ERROR ? -EBUSY : 0;
}

static void close_events(u32 counters)
{
	unsigned long mask = counters;
	int cpu, counter;

	for_each_possible_cpu(cpu) {
		for_each_set_bit(counter, &mask, __IOSPAN_COUNTER_MAX) {
			if (per_cpu_ptr(&events, cpu)->of[counter])
				perf_event_release_kernel(per_cpu_ptr(&events, cpu)->of[counter]);
			per_cpu_ptr(&events, cpu)->of[counter] = NULL;
		}
	}
}
#else
static bool read_event(enum iospan_counter counter, u64 *value)
{
	return false;
}

static int open_event(unsigned int cpu, enum iospan_counter counter)
{
	return -EOPNOTSUPP;
}

static void close_events(u32 counters)
{
}
#endif

static __always_inline void step(struct iospan_counts *counts, const struct task_struct *task,
				 int sign)
{
	unsigned long left;
	unsigned int counter;
	u64 value;

	if (unlikely(counts->generation != READ_ONCE(generation)))
		counts->valid = 0;
	for (left = counts->valid; left; left &= left - 1) {
		counter = __ffs(left);
		/* perf counts a switch between the two tasks' turns, so for neither. */
		if (counter == IOSPAN_COUNTER_CONTEXT_SWITCHES) {
			value = task->nvcsw + task->nivcsw;
		} else if (!read_event(counter, &value)) {
			counts->valid &= ~BIT(counter);
			continue;
		}
		counts->values[counter] += sign * value;
	}
}

/**
 * iospan_counts_start() - set counts to zero, and paused
 * @counts: the counts
 */
void iospan_counts_start(struct iospan_counts *counts)
{
	counts->generation = READ_ONCE(generation);
	smp_rmb();	/* pairs with withdraw() */
	counts->valid = READ_ONCE(iospan_counters_on);
	if (counts->valid)
		memset(counts->values, 0, sizeof(counts->values));
}

/**
 * iospan_counts_resume() - count from now on
 * @counts: the counts
 * @task: the thread that runs, or is about to
 */
void iospan_counts_resume(struct iospan_counts *counts, const struct task_struct *task)
{
	step(counts, task, -1);
}

/**
 * iospan_counts_pause() - stop counting
 * @counts: the counts
 * @task: the thread that runs, or has just done
 */
void iospan_counts_pause(struct iospan_counts *counts, const struct task_struct *task)
{
	step(counts, task, 1);
}

static void withdraw(u32 counters)
{
	if (!counters)
		return;
	WRITE_ONCE(iospan_counters_on, iospan_counters_on & ~counters);
	smp_wmb();	/* pairs with iospan_counts_start() */
	WRITE_ONCE(generation, generation + 1);
	synchronize_rcu();
	close_events(counters);
}

/**
 * iospan_counters_set() - open and close counters
 * @wanted: a bit for each enum iospan_counter
 * @refusal: set to the reason, on failure
 *
 * Context: May sleep.
 * Return: 0, or -EOPNOTSUPP with nothing changed.
 */
int iospan_counters_set(u32 wanted, const char **refusal)
{
	unsigned long added = wanted & ~iospan_counters_on;
	int cpu, counter, err;

	for_each_set_bit(counter, &added, __IOSPAN_COUNTER_MAX) {
		for_each_online_cpu(cpu) {
			err = open_event(cpu, counter);
			if (err) {
				close_events(added);
				*refusal = kinds[counter].refusal;
				return -EOPNOTSUPP;
			}
		}
	}
	WRITE_ONCE(iospan_counters_on, iospan_counters_on | added);
	withdraw(iospan_counters_on & ~wanted);
	return 0;
}
