// SPDX-License-Identifier: GPL-2.0
/* What a session keeps whole: slow calls, the fates of their data, and spans. */
#include "session.h"

static struct iospan_draft __percpu *drafts;	/* used with interrupts off */
static char *fate_draft;			/* the worker's */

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

static void append(struct iospan_slow_record *slow, const struct nlattr *record)
{
	if (slow->len + record->nla_len > sizeof(slow->records))
		return;
	memcpy(slow->records + slow->len, record, record->nla_len);
	slow->len += record->nla_len;
}

static void keep_slowest(struct iospan_session *session, const struct iospan_request *req,
			 const struct nlattr *record)
{
	struct iospan_slow_record *slow = session->slowest;
	unsigned int i;

	while (slow->latency != session->least_slowest)
		slow++;
	slow->id = req->id;
	slow->latency = req->cursor - req->start;
	slow->len = 0;
	append(slow, record);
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

static struct iospan_tracked_write *tracked_for(unsigned int number,
						const struct iospan_request *req)
{
	return iospan_tracked_new(number, req->id, req->start, req->cursor, req->offset,
				  req->result);
}

/**
 * iospan_session_keep() - retain a request
 * @number: the session's number
 * @req: the request
 * @follow: whether it has data to follow
 *
 * Return: its tracked write, if the data is to be followed and can be.
 */
struct iospan_tracked_write *iospan_session_keep(unsigned int number,
						 const struct iospan_request *req, bool follow)
{
	struct iospan_session *session = iospan_session_of_hook(number);
	bool in_memory = follow && req->target.volume->in_memory;
	struct iospan_tracked_write *tracked = NULL;
	unsigned long flags;

	if (!session)
		return number == TRACE_SESSION && follow && !in_memory ? tracked_for(number, req) :
									 NULL;

	follow &= !!(READ_ONCE(session->categories) & IOSPAN_CATEGORY_DURABILITY);
	if (follow && !in_memory) {
		if (atomic_long_inc_return(&session->account.nr_tracked) <=
		    session->account.max_tracked)
			tracked = tracked_for(number, req);
		if (unlikely(!tracked)) {
			atomic_long_dec(&session->account.nr_tracked);
			iospan_lose(LOSS_WRITES, 1);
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
	return tracked;
}

static void keep_fate(struct iospan_session *session, const struct iospan_tracked_write *tracked,
		      u64 now)
{
	struct iospan_buffer record = { fate_draft, fate_draft + RECORD_MAX };

	if (iospan_record_fate(&record, tracked, now) == IOSPAN_STATE_UNKNOWN)
		iospan_lose(LOSS_WRITES, 1);
	spin_lock_irq(&session->ring.lock);
	store_fate(session, tracked->id, (struct nlattr *)fate_draft);
	spin_unlock_irq(&session->ring.lock);
}

/**
 * iospan_session_emit() - record the fates that are known, as far as the reader has left room
 * @session: the session
 *
 * Under the worker's lock.
 */
void iospan_session_emit(struct iospan_session *session)
{
	struct iospan_tracked_write *tracked;
	u64 now = ktime_get_mono_fast_ns();

	while (iospan_session_has_room(session) &&
	       (tracked = iospan_tracked_next(&session->account, session->finishing))) {
		keep_fate(session, tracked, now);
		iospan_tracked_release(&session->account, tracked);
		if (need_resched())
			cond_resched();
	}
}

/**
 * iospan_sessions_keep_span() - retain a span that ends, in its own process
 * @span: the span
 * @now: the time
 *
 * A span has no file, so it passes a path or device filter by the requests inside it.
 */
void iospan_sessions_keep_span(const struct iospan_span *span, u64 now)
{
	struct iospan_target target = { .process = iospan_process_of(current) };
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

static int start_retention(void)
{
	drafts = iospan_percpu_alloc(sizeof(struct iospan_draft));
	fate_draft = iospan_table_alloc(RECORD_MAX);
	return drafts && fate_draft ? 0 : -ENOMEM;
}

static void stop_retention(void)
{
	iospan_percpu_free(drafts, sizeof(struct iospan_draft));
	iospan_table_free(fate_draft, RECORD_MAX);
}

const struct iospan_part iospan_retention_part = {
	.start = start_retention,
	.stop = stop_retention,
};
