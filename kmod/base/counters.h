/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_COUNTERS_H
#define IOSPAN_COUNTERS_H

#include <linux/iospan.h>

struct task_struct;

/*
 * Events counted for something that runs now and then.  Resuming subtracts the
 * CPU's counters and pausing adds them, so the sums are whole only when paused.
 */
struct iospan_counts {
	u32 valid;	/* bits of enum iospan_counter */
	u32 generation;
	u64 values[__IOSPAN_COUNTER_MAX];
};

/* The counters that some session wants. */
extern u32 iospan_counters_on;

/* With preemption off, in @task's context or as it is switched. */
void iospan_counts_start(struct iospan_counts *counts);
void iospan_counts_resume(struct iospan_counts *counts, const struct task_struct *task);
void iospan_counts_pause(struct iospan_counts *counts, const struct task_struct *task);

int iospan_counters_set(u32 wanted, const char **refusal);

#endif /* IOSPAN_COUNTERS_H */
