/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_ACCOUNT_H
#define IOSPAN_ACCOUNT_H

#include "extent.h"

/* The last number stands for the tracepoints, and has no session. */
#define NR_SESSIONS	(IOSPAN_SESSIONS_MAX + 1)
#define TRACE_SESSION	IOSPAN_SESSIONS_MAX
#define NO_SESSION	NR_SESSIONS

#define NR_RANGES	16

/* Some data that was among the slowest to become durable. */
struct iospan_range {
	u64 latency;
	u64 start;
	u64 offset;
	u64 bytes;
	struct iospan_name *name;	/* a reference */
	process_t process;
	u8 trigger;
	u8 nr_segments;
	u64 segments[EXTENT_SEGMENTS];
};

/**
 * struct iospan_account - what became of one session's data
 * @fates: bytes by their final state.  Any context but the scheduler's adds to them.
 * @nr_tracked: its tracked writes
 * @max_tracked: how many of those it may have
 * @waiting: those whose fate is open, oldest first
 * @finished: and those whose fate has yet to be recorded
 * @max: the longest time to durable
 * @fine: bytes by their time to durable
 * @stages: that time by stage, in nanoseconds times MiB
 * @ranges: the slowest, longest first
 *
 * Data carries the numbers of its sessions as bits, and is counted in the account that
 * has each.  The session only reads it.  From @waiting on it is the worker's.
 */
struct iospan_account {
	u64 __percpu *fates;
	atomic_long_t nr_tracked;
	long max_tracked;

	struct list_head waiting;
	struct list_head finished;
	u64 max;
	u64 fine[NR_FINE];
	u64 stages[NR_TIMED_STAGES];
	struct iospan_range ranges[NR_RANGES];
};

int iospan_account_init(struct iospan_account *account, long max_tracked);
void iospan_account_destroy(struct iospan_account *account);
void iospan_account_install(unsigned int number, struct iospan_account *account);
struct iospan_account *iospan_account_of(unsigned int number);
u64 iospan_account_fate(const struct iospan_account *account, enum iospan_state state);

void iospan_accounts_add(unsigned long sessions, enum iospan_state state, u64 bytes);
void iospan_accounts_lose(unsigned long sessions, u64 bytes);
void iospan_accounts_settle(const struct iospan_writeback_extent *extent);

#endif /* IOSPAN_ACCOUNT_H */
