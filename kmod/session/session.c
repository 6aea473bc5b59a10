// SPDX-License-Identifier: GPL-2.0
/* Sessions as hooks and the worker see them: their settings, and whom they match. */
#include <linux/mm.h>
#include <linux/sizes.h>

#include "session.h"

#define RECORDER_RING		SZ_2M
#define STREAM_RING		SZ_16M
#define SPAN_RING_SHARE		8	/* of the main ring's size */
#define RECORDER_TRACKED	SZ_32K
#define STREAM_TRACKED		SZ_4M
#define STREAM_BUDGET		(768UL * SZ_1M)

struct iospan_session __rcu *iospan_sessions[NR_SESSIONS + 1] __read_mostly;
bool iospan_filtering_files __read_mostly;
u16 iospan_sessions_by_op[__IOSPAN_OP_MAX] __read_mostly;

static unsigned long matching __read_mostly;	/* the numbers of those that take requests */

static_assert(NR_LOSSES <= ARRAY_SIZE(((struct iospan_session *)0)->losses));

/**
 * iospan_session_named() - look a session up, under the worker's or the control lock
 * @name: the session's name
 *
 * Return: NULL if none has that name.
 */
struct iospan_session *iospan_session_named(const char *name)
{
	struct iospan_session *session;
	unsigned int number;

	for (number = 0; number < IOSPAN_SESSIONS_MAX; number++) {
		session = iospan_session_of_worker(number);
		if (session && !session->ended && !strcmp(session->name, name))
			return session;
	}
	return NULL;
}

static bool mutes(const struct iospan_session *session, u32 pid, unsigned int each)
{
	const struct iospan_follower *follower;
	unsigned int i;

	if (!READ_ONCE(session->nr_followers))
		return false;
	for (follower = session->followers; follower < session->followers + FOLLOWERS; follower++)
		for (i = 0; i < each && READ_ONCE(follower->muted[i]); i++)
			if (READ_ONCE(follower->muted[i]) == pid)
				return true;
	return false;
}

/**
 * iospan_sessions_match() - pass the current task's target through the filters
 * @target: the target
 * @filp: its file, or NULL
 *
 * Return: a bit for each session that takes it.
 */
u32 iospan_sessions_match(const struct iospan_target *target, const struct file *filp)
{
	unsigned long left, found = READ_ONCE(matching);
	const struct iospan_session *session;

	for (left = found & ~BIT(TRACE_SESSION); left; left &= left - 1) {
		session = iospan_session_of_hook(__ffs(left));
		if (!session || mutes(session, current->tgid, IOSPAN_FILTER_MAX + 1) ||
		    !iospan_filter_passes(rcu_dereference_sched(session->filter), target, filp))
			found &= ~BIT(__ffs(left));
	}
	return found;
}

/**
 * iospan_sessions_fork() - a process is born
 * @parent: its parent's pid
 * @child: its own
 */
void iospan_sessions_fork(u32 parent, u32 child)
{
	const struct iospan_session *session;
	unsigned int number;

	for (number = 0; number < IOSPAN_SESSIONS_MAX; number++) {
		session = iospan_session_of_hook(number);
		if (session)
			iospan_filter_fork(rcu_dereference_sched(session->filter), parent, child);
	}
}

/**
 * iospan_is_reader() - tell the tool that is watching, which is no neighbour
 * @pid: a process
 *
 * Return: whether it follows a session.
 */
bool iospan_is_reader(u32 pid)
{
	const struct iospan_session *session;
	unsigned long left;

	for (left = READ_ONCE(matching); left; left &= left - 1) {
		session = iospan_session_of_hook(__ffs(left));
		if (session && mutes(session, pid, 1))
			return true;
	}
	return false;
}

/**
 * iospan_session_install() - show a session to hooks, under the control and the worker's locks
 * @number: the session's number
 * @session: the session, or NULL to free the place
 */
void iospan_session_install(unsigned int number, struct iospan_session *session)
{
	iospan_account_install(number, session ? &session->account : NULL);
	rcu_assign_pointer(iospan_sessions[number], session);
}

/**
 * iospan_sessions_changed() - derive what hooks read from the settings, under the worker's
 *	lock
 * @traced: whether a tracepoint is enabled
 */
void iospan_sessions_changed(bool traced)
{
	u16 by_op[__IOSPAN_OP_MAX] = {}, all = traced ? BIT(TRACE_SESSION) : 0;
	const struct iospan_session *session;
	const struct iospan_filter *filter;
	unsigned int number, op;
	bool files = false;

	for (op = 0; op < __IOSPAN_OP_MAX; op++)
		by_op[op] = all;
	for (number = 0; number < IOSPAN_SESSIONS_MAX; number++) {
		session = iospan_session_of_worker(number);
		if (!session || session->ended || session->finishing)
			continue;
		all |= BIT(number);
		filter = rcu_dereference_protected(session->filter, true);
		files |= filter->nr_devs || filter->path[0];
		for (op = 0; op < __IOSPAN_OP_MAX; op++)
			if (!filter->ops || (filter->ops & BIT(op)))
				by_op[op] |= BIT(number);
	}
	for (op = 0; op < __IOSPAN_OP_MAX; op++)
		WRITE_ONCE(iospan_sessions_by_op[op], by_op[op]);
	WRITE_ONCE(iospan_filtering_files, files);
	WRITE_ONCE(matching, all);
	smp_mb__before_atomic();	/* pairs with iospan_target_set() */
	iospan_targets_invalidate();
}

static size_t session_size(void)
{
	return sizeof(struct iospan_session) + nr_cpu_ids * sizeof(struct iospan_totals *);
}

/**
 * iospan_session_free() - free a session, but for its filter
 * @session: the session
 */
void iospan_session_free(struct iospan_session *session)
{
	iospan_budget_add(-session->budget);
	iospan_totals_destroy(session);
	iospan_account_destroy(&session->account);
	iospan_table_free(session->slowest, NR_SLOWEST * sizeof(*session->slowest));
	iospan_ring_destroy(&session->spans);
	iospan_ring_destroy(&session->ring);
	iospan_table_free(session, session_size());
}

/**
 * iospan_session_alloc() - make a session that takes no requests yet
 * @persistent: a flight recorder, as opposed to a stream
 * @ring_bytes: its ring's size.  With 0, a stream's grows with what its owner has yet to read.
 *
 * Return: NULL if there is no memory.
 */
struct iospan_session *iospan_session_alloc(bool persistent, u32 ring_bytes)
{
	struct iospan_session *session = iospan_table_alloc(session_size());
	u32 size = ring_bytes ?: persistent ? RECORDER_RING : STREAM_RING;

	if (!session)
		return NULL;
	session->born = U64_MAX;
	session->persistent = persistent;
	session->budget = persistent ? 0 : STREAM_BUDGET;
	iospan_budget_add(session->budget);
	if (persistent)
		session->slowest = iospan_table_alloc(NR_SLOWEST * sizeof(*session->slowest));

	if ((persistent && !session->slowest) ||
	    iospan_ring_init(&session->ring, size, !persistent && !ring_bytes) ||
	    iospan_ring_init(&session->spans, max_t(u32, size / SPAN_RING_SHARE, SZ_64K), false) ||
	    iospan_account_init(&session->account,
				persistent ? RECORDER_TRACKED : STREAM_TRACKED) ||
	    iospan_totals_init(session)) {
		iospan_session_free(session);
		return NULL;
	}
	return session;
}
