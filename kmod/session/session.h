/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: session: what each user has asked to see
 *
 * A session has a filter, totals of every request that passes it, and a ring of
 * records of those that were slow.  Records are netlink attributes from the start,
 * so reading them is a copy.  The worker, which applies events and tells readers
 * of news, also lives here.  count.h has the inline path into the totals.
 *
 * Locks
 *   The worker's mutex guards all that hooks do not touch.  Hooks find sessions under
 *   RCU, add to their own CPU's totals with interrupts off, and take a ring's
 *   spinlock to retain a request.
 * Contexts
 *   What hooks call works in any context but the scheduler's and NMI, with
 *   preemption off.  The rest may sleep.
 */
#ifndef IOSPAN_SESSION_H
#define IOSPAN_SESSION_H

#include "filter.h"
#include "record.h"
#include "ring.h"
#include "totals.h"

#define FOLLOWERS	8
#define NR_SLOWEST	16

struct iospan_session;
struct sock;

/* A socket that reads a session.  Hooks read the pids with no lock. */
struct iospan_follower {
	struct net *net;		/* NULL if the place is free; the socket holds it */
	u32 portid;
	struct sock *sk;		/* the place is freed before it is */
	/* Tells it that there is something to read.  May sleep. */
	void (*notify)(const struct iospan_session *session,
		       const struct iospan_follower *follower);
	bool armed;			/* this socket has read since it was last notified */
	u64 seen;			/* how many records it has read, or been told of */
	u32 muted[IOSPAN_FILTER_MAX + 1];
};

/* A CALL record, and then its DURABILITY, kept whatever the ring overwrites. */
struct iospan_slow_record {
	u64 id;
	u64 latency;
	u32 len;
	char records[RECORD_MAX] __aligned(4);
};

/*
 * Hooks find a session under RCU.  Its settings change under the control lock,
 * and all else that hooks do not touch is under the worker's.
 */
struct iospan_session {
	u64 born;			/* U64_MAX while it takes no requests */
	u64 slower;
	u32 categories;
	u32 counters;
	struct iospan_filter __rcu *filter;
	unsigned int number;
	bool persistent;
	bool finishing;
	bool ended;			/* it only awaits being freed */
	char name[IOSPAN_NAME_MAX];
	u64 serial;
	u64 started;
	long budget;
	unsigned int nr_followers;
	struct iospan_follower followers[FOLLOWERS];	/* the first owns it, unless persistent */

	struct iospan_ring ring ____cacheline_aligned;
	u64 retained;			/* under the ring's lock, as are the slowest */
	bool urgent;
	u64 least_slowest;
	struct iospan_slow_record *slowest;
	struct iospan_ring spans;	/* apart, as anyone can fill it */

	struct iospan_account account;
	u64 losses[8];			/* as it started */
	struct iospan_disk_stats disks[DISKS];

	struct iospan_totals *totals[];	/* by CPU */
};

extern struct iospan_session __rcu *iospan_sessions[NR_SESSIONS + 1];
/* Whether some filter asks which file a request is on. */
extern bool iospan_filtering_files;
extern u16 iospan_sessions_by_op[__IOSPAN_OP_MAX];

static __always_inline struct iospan_session *iospan_session_of_hook(unsigned int number)
{
	return rcu_dereference_sched(iospan_sessions[number]);
}

/**
 * iospan_session_of_worker() - look a session up, under the worker's or the control lock
 * @number: the session's number
 *
 * Return: NULL for a free place.
 */
static inline struct iospan_session *iospan_session_of_worker(unsigned int number)
{
	return rcu_dereference_protected(iospan_sessions[number], true);
}

/**
 * iospan_session_written() - count a session's records
 * @session: the session
 *
 * Return: how many both rings have had.
 */
static inline u64 iospan_session_written(const struct iospan_session *session)
{
	return READ_ONCE(session->ring.head) + READ_ONCE(session->spans.head);
}

/* A flight recorder overwrites; a stream keeps most of its ring for new calls. */
static inline bool iospan_session_has_room(const struct iospan_session *session)
{
	return session->persistent || iospan_ring_unread(&session->ring) < session->ring.size / 32;
}

struct iospan_session *iospan_session_named(const char *name);
void iospan_session_emit(struct iospan_session *session);

/* From hooks. */
u32 iospan_sessions_match(const struct iospan_target *target, const struct file *filp);
void iospan_sessions_fork(u32 parent, u32 child);
bool iospan_is_reader(u32 pid);
struct iospan_tracked_write *iospan_session_keep(unsigned int number,
						 const struct iospan_request *req, bool follow);
void iospan_sessions_keep_span(const struct iospan_span *span, u64 now);

/* Under the control lock. */
struct iospan_session *iospan_session_alloc(bool persistent, u32 ring_bytes);
void iospan_session_free(struct iospan_session *session);
void iospan_session_install(unsigned int number, struct iospan_session *session);
void iospan_sessions_changed(bool traced);

extern const struct iospan_part iospan_retention_part;

void iospan_worker_lock(void);
void iospan_worker_unlock(void);
extern const struct iospan_part iospan_worker_part;

#endif /* IOSPAN_SESSION_H */
