// SPDX-License-Identifier: GPL-2.0
/* Sessions as hooks and the worker see them: whom they match, and what they keep. */
#include <linux/mm.h>
#include <linux/sizes.h>
#include <net/sock.h>

#include "loss.h"
#include "memory.h"
#include "request.h"
#include "session.h"
#include "waiter.h"

#define RECORDER_RING		SZ_2M
#define STREAM_RING		SZ_16M
#define SPAN_RING_SHARE		8	/* of the main ring's size */
#define RECORDER_WAITERS	SZ_32K
#define STREAM_WAITERS		SZ_4M
#define STREAM_BUDGET		(768UL * SZ_1M)

struct iospan_session __rcu *iospan_sessions[NR_SESSIONS + 1] __read_mostly;
bool iospan_filtering_files __read_mostly;
u16 iospan_sessions_by_op[__IOSPAN_OP_MAX] __read_mostly;
void (*iospan_notify)(const struct iospan_session *session, const struct iospan_follower *follower);

static unsigned long matching __read_mostly;	/* the numbers of those that take requests */
static struct iospan_draft __percpu *drafts;	/* used with interrupts off */
static char *fate_draft;			/* the worker's */

static_assert(NR_LOSSES <= ARRAY_SIZE(((struct iospan_session *)0)->losses));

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

/* The tool that is watching is part of the measurement, not a neighbour. */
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

/* For a record other than a CALL.  Interrupts must be off until it is stored. */
static struct iospan_buffer begin_record(void)
{
	struct iospan_draft *draft = this_cpu_ptr(drafts);

	draft->key = 0;
	return (struct iospan_buffer){ draft->data, draft->data + sizeof(draft->data) };
}

static const struct nlattr *end_record(void)
{
	return (struct nlattr *)this_cpu_ptr(drafts)->data;
}

static void append(struct iospan_keepsake *keepsake, const struct nlattr *record)
{
	if (keepsake->len + record->nla_len > sizeof(keepsake->records))
		return;
	memcpy(keepsake->records + keepsake->len, record, record->nla_len);
	keepsake->len += record->nla_len;
}

static void keep_slowest(struct iospan_session *session, const struct iospan_request *req,
			 const struct nlattr *record)
{
	struct iospan_keepsake *keepsake = session->slowest;
	unsigned int i;

	while (keepsake->latency != session->least_slowest)
		keepsake++;
	keepsake->id = req->id;
	keepsake->latency = req->cursor - req->start;
	keepsake->len = 0;
	append(keepsake, record);
	session->least_slowest = U64_MAX;
	for (i = 0; i < NR_SLOWEST; i++)
		session->least_slowest = min(session->least_slowest, session->slowest[i].latency);
}

/* Under the ring's lock. */
static void store_fate(struct iospan_session *session, u64 id, const struct nlattr *record)
{
	unsigned int i;

	iospan_ring_write(&session->ring, record);
	for (i = 0; session->slowest && i < NR_SLOWEST; i++)
		if (session->slowest[i].id == id)
			append(&session->slowest[i], record);
}

static noinline void store_volatile(struct iospan_session *session, u64 id)
{
	char record[32] __aligned(4);

	iospan_record_volatile(&(struct iospan_buffer){ record, record + sizeof(record) }, id);
	store_fate(session, id, (struct nlattr *)record);
}

/* Readers are told at the worker's pace, unless the ring is filling. */
static void announce(struct iospan_session *session, const struct iospan_ring *ring)
{
	bool urgent;

	if (!READ_ONCE(session->nr_followers))
		return;
	urgent = !READ_ONCE(session->urgent) && iospan_ring_unread(ring) > ring->size / 16;
	if (urgent)
		WRITE_ONCE(session->urgent, true);
	iospan_worker_wake(urgent);
}

static struct iospan_waiter *waiter_for(unsigned int number, const struct iospan_request *req)
{
	return iospan_waiter_new(number, req->id, req->start, req->cursor, req->offset,
				 req->result);
}

/* Records @req.  Returns its waiter, if its data is to be followed and can be. */
struct iospan_waiter *iospan_session_keep(unsigned int number, const struct iospan_request *req,
					  bool follow)
{
	struct iospan_session *session = iospan_session_of_hook(number);
	bool in_memory = follow && req->target.volume->in_memory;
	struct iospan_waiter *waiter = NULL;
	unsigned long flags;

	if (!session)
		return number == TRACE_SESSION && follow && !in_memory ? waiter_for(number, req) :
									 NULL;

	follow &= !!(READ_ONCE(session->categories) & IOSPAN_CATEGORY_DURABILITY);
	if (follow && !in_memory) {
		if (atomic_long_inc_return(&session->nr_waiters) <= session->max_waiters)
			waiter = waiter_for(number, req);
		if (unlikely(!waiter)) {
			atomic_long_dec(&session->nr_waiters);
			iospan_lose(LOSS_WAITERS, 1);
			follow = false;
		}
	}

	local_irq_save(flags);
	iospan_record_call(this_cpu_ptr(drafts), req, session, follow ? IOSPAN_CALL_FOLLOWED : 0);
	spin_lock(&session->ring.lock);
	iospan_ring_write(&session->ring, end_record());
	session->retained++;
	if (session->slowest && req->cursor - req->start > session->least_slowest)
		keep_slowest(session, req, end_record());
	if (unlikely(follow && in_memory))
		store_volatile(session, req->id);
	spin_unlock_irqrestore(&session->ring.lock, flags);
	announce(session, &session->ring);
	return waiter;
}

void iospan_session_keep_fate(struct iospan_session *session, const struct iospan_waiter *waiter,
			      u64 now)
{
	struct iospan_buffer record = { fate_draft, fate_draft + RECORD_MAX };

	if (iospan_record_fate(&record, waiter, now) == IOSPAN_STATE_UNKNOWN)
		iospan_lose(LOSS_WAITERS, 1);
	spin_lock_irq(&session->ring.lock);
	store_fate(session, waiter->id, (struct nlattr *)fate_draft);
	spin_unlock_irq(&session->ring.lock);
}

/* A span has no file, so it passes a path or device filter by the requests inside it. */
void iospan_sessions_keep_span(const struct iospan_span *span, u64 now)
{
	struct iospan_target target = { .actor = iospan_actor(current) };
	unsigned long left = iospan_sessions_match(&target, NULL) | span->sessions, flags;
	struct iospan_session *session;
	struct iospan_buffer record;

	for (; left; left &= left - 1) {
		session = iospan_session_of_hook(__ffs(left));
		if (!session || span->start < READ_ONCE(session->born) ||
		    elapsed(span->start, now) < READ_ONCE(session->slower))
			continue;
		local_irq_save(flags);
		record = begin_record();
		iospan_record_span(&record, span, session, now);
		spin_lock(&session->spans.lock);
		iospan_ring_write(&session->spans, end_record());
		spin_unlock_irqrestore(&session->spans.lock, flags);
		announce(session, &session->spans);
	}
}

/*
 * One that reads through another socket cannot be told from other readers, and so
 * is never armed.  It takes its last notice before it reads, and then needs another.
 */
static bool awaits_notice(const struct iospan_follower *follower)
{
	return follower->armed || skb_queue_empty_lockless(&follower->sk->sk_receive_queue);
}

void iospan_sessions_tend(void)
{
	struct iospan_follower *follower;
	struct iospan_session *session;
	unsigned int number;
	u64 written;

	for (number = 0; number < IOSPAN_SESSIONS_MAX; number++) {
		session = iospan_session_of_worker(number);
		if (!session || session->ended)
			continue;
		iospan_waiters_emit(session);
		written = iospan_session_written(session);
		for (follower = session->followers; follower < session->followers + FOLLOWERS;
		     follower++) {
			if (follower->net && follower->seen != written && awaits_notice(follower)) {
				follower->armed = false;
				follower->seen = written;
				iospan_notify(session, follower);
			}
		}
	}
}

/* The caller holds the worker's lock too. */
void iospan_session_install(unsigned int number, struct iospan_session *session)
{
	rcu_assign_pointer(iospan_sessions[number], session);
}

/* Under the worker's lock: derives what hooks read from the sessions' settings. */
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
	atomic_inc(&iospan_epoch);
}

static size_t session_size(void)
{
	return sizeof(struct iospan_session) + nr_cpu_ids * sizeof(struct iospan_totals *);
}

/* Its filter is the caller's to free. */
void iospan_session_free(struct iospan_session *session)
{
	iospan_budget_add(-session->budget);
	iospan_totals_destroy(session);
	iospan_table_free(session->slowest, NR_SLOWEST * sizeof(*session->slowest));
	iospan_ring_destroy(&session->spans);
	iospan_ring_destroy(&session->ring);
	iospan_table_free(session, session_size());
}

/* Unless @ring_bytes fixes it, a stream's ring grows with what its owner has yet to read. */
struct iospan_session *iospan_session_alloc(bool persistent, u32 ring_bytes)
{
	struct iospan_session *session = iospan_table_alloc(session_size());
	u32 size = ring_bytes ?: persistent ? RECORDER_RING : STREAM_RING;

	if (!session)
		return NULL;
	session->born = U64_MAX;
	session->persistent = persistent;
	session->max_waiters = persistent ? RECORDER_WAITERS : STREAM_WAITERS;
	session->budget = persistent ? 0 : STREAM_BUDGET;
	iospan_budget_add(session->budget);
	INIT_LIST_HEAD(&session->waiting);
	INIT_LIST_HEAD(&session->finished);
	if (persistent)
		session->slowest = iospan_table_alloc(NR_SLOWEST * sizeof(*session->slowest));

	if ((persistent && !session->slowest) ||
	    iospan_ring_init(&session->ring, size, !persistent && !ring_bytes) ||
	    iospan_ring_init(&session->spans, max_t(u32, size / SPAN_RING_SHARE, SZ_64K), false) ||
	    iospan_totals_init(session)) {
		iospan_session_free(session);
		return NULL;
	}
	return session;
}

int iospan_sessions_start(void)
{
	drafts = iospan_percpu_alloc(sizeof(struct iospan_draft));
	fate_draft = iospan_table_alloc(RECORD_MAX);
	return drafts && fate_draft ? 0 : -ENOMEM;
}

void iospan_sessions_stop(void)
{
	iospan_percpu_free(drafts, sizeof(struct iospan_draft));
	iospan_table_free(fate_draft, RECORD_MAX);
}
