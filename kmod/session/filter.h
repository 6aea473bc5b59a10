/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_FILTER_H
#define IOSPAN_FILTER_H

#include <linux/iospan.h>
#include <linux/limits.h>

#include "object/object.h"

struct file;
struct iospan_target;

/* Constant once a session has it, but for the bits of its family.  Empty parts pass all. */
struct iospan_filter {
	u32 ops;
	u8 nr_pids;
	u8 nr_devs;
	u32 pids[IOSPAN_FILTER_MAX];
	dev_t devs[IOSPAN_FILTER_MAX];
	unsigned long *family;		/* by pid: those pids and their descendants */
	struct {
		dev_t dev;
		u32 generation;
		u64 number;		/* 0 if the path did not exist */
	} inode;			/* of the path, to know it under other names */
	char comm[TASK_COMM_LEN];
	char cgroup[PROCESS_CGROUP_MAX];
	char path[PATH_MAX];
};

/* Task context, preemption off. */
bool iospan_filter_passes(const struct iospan_filter *filter, const struct iospan_target *target,
			  const struct file *filp);
void iospan_filter_fork(const struct iospan_filter *filter, u32 parent, u32 child);

/* These may sleep. */
int iospan_filter_prepare(struct iospan_filter *filter);
void iospan_filter_gather(const struct iospan_filter *filter);
void iospan_filter_free_family(struct iospan_filter *filter);

#endif /* IOSPAN_FILTER_H */
