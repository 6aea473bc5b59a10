/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_ACTOR_H
#define IOSPAN_ACTOR_H

#include <linux/sched.h>

#define ACTOR_CGROUP_MAX	256

/* A handle on a process.  It holds nothing, and in the end goes stale.  0 is nobody. */
typedef u32 actor_t;

struct iospan_who {
	u64 cgroup_id;
	u32 pid;
	u32 ns_pid;
	char comm[TASK_COMM_LEN];
	char cgroup[ACTOR_CGROUP_MAX];
};

/* All of these work in any context but NMI, the scheduler's included. */
actor_t iospan_actor(struct task_struct *task);
actor_t iospan_actor_user(struct task_struct *task);
const struct iospan_who *iospan_actor_peek(actor_t actor);
bool iospan_actor_peeked(actor_t actor);
bool iospan_actor_read(actor_t actor, struct iospan_who *who);
bool iospan_actor_name(actor_t actor, u32 *pid, char *comm);
void iospan_actor_dirtied(actor_t actor, s64 bytes);
void iospan_actor_throttled_unseen(u64 now);
actor_t iospan_actor_dirtiest(u64 now);

int iospan_actors_start(void);
void iospan_actors_stop(void);

#endif /* IOSPAN_ACTOR_H */
