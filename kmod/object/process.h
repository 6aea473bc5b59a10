/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_PROCESS_H
#define IOSPAN_PROCESS_H

#include <linux/sched.h>

#define PROCESS_CGROUP_MAX	256

/* A handle on a process.  It holds nothing, and in the end goes stale.  0 is nobody. */
typedef u32 process_t;

struct iospan_process_info {
	u64 cgroup_id;
	u32 pid;
	u32 ns_pid;
	u32 tid;			/* 0 if several threads have had this name */
	u32 parent_pid;
	bool young;			/* it was, when it was first seen */
	bool controlled;		/* and its cgroup had the io and memory controllers */
	char comm[TASK_COMM_LEN];
	char leader_comm[TASK_COMM_LEN];
	char parent_comm[TASK_COMM_LEN];
	char cgroup[PROCESS_CGROUP_MAX];
};

/* All of these work in any context but NMI, the scheduler's included. */
process_t iospan_process_of(struct task_struct *task);
process_t iospan_user_process_of(struct task_struct *task);
const struct iospan_process_info *iospan_process_peek(process_t process);
bool iospan_process_peeked(process_t process);
bool iospan_process_read(process_t process, struct iospan_process_info *who);
bool iospan_process_name(process_t process, u32 *pid, char *comm);
void iospan_process_dirtied(process_t process, s64 bytes);
void iospan_process_throttled_unseen(u64 now);
process_t iospan_process_dirtiest(u64 now);

extern const struct iospan_part iospan_processes_part;

#endif /* IOSPAN_PROCESS_H */
