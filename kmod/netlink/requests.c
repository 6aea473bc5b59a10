// SPDX-License-Identifier: GPL-2.0
/* Whole requests: those retained, each joined with its fate, and those still in their call. */
#include <linux/bsearch.h>
#include <linux/sizes.h>
#include <linux/sort.h>

#include "netlink.h"

#define SNAPSHOT_MAX	SZ_64M	/* of a larger ring, only the newest records */
#define CHUNK		SZ_32K	/* copied under the ring's lock at one time */

struct entry {
	u64 id;
	const struct nlattr *call;
	const struct nlattr *fate;
	const struct iospan_tracked_write *tracked;
};

struct snapshot {
	char *data;
	size_t size;
	size_t len;
	struct entry *entries;
	size_t room;
	size_t count;
};

#define for_each_record(record, snapshot)					\
	for (record = (void *)(snapshot)->data;					\
	     (char *)record < (snapshot)->data + (snapshot)->len;		\
	     record = (void *)record + NLA_ALIGN(record->nla_len))

/* ID is the first attribute of both kinds. */
static u64 id_of(const struct nlattr *record)
{
	return nla_get_u64(nla_data(record));
}

static int by_id(const void *a, const void *b)
{
	u64 x = ((const struct entry *)a)->id, y = ((const struct entry *)b)->id;

	return (x > y) - (x < y);
}

static struct entry *find(const struct snapshot *snapshot, u64 id)
{
	return bsearch(&(struct entry){ id }, snapshot->entries, snapshot->count,
		       sizeof(struct entry), by_id);
}

static int copy_records(struct snapshot *snapshot, struct iospan_session *session)
{
	struct iospan_ring *ring = &session->ring;
	u64 cursor, until, missed = 0;
	size_t len, bytes;
	unsigned int i;

	bytes = iospan_ring_newest(ring, SNAPSHOT_MAX, &cursor, &until);
	snapshot->size = bytes + CHUNK + (session->slowest ? NR_SLOWEST * RECORD_MAX : 0);
	snapshot->data = iospan_table_alloc(snapshot->size);
	if (!snapshot->data)
		return -ENOMEM;

	while (cursor < until && snapshot->len <= bytes) {
		len = iospan_ring_read(ring, &cursor, &missed, snapshot->data + snapshot->len,
				       CHUNK, false);
		snapshot->len += len;
		cond_resched();
	}
	for (i = 0; session->slowest && i < NR_SLOWEST; i++) {
		spin_lock_irq(&ring->lock);
		memcpy(snapshot->data + snapshot->len, session->slowest[i].records,
		       session->slowest[i].len);
		snapshot->len += session->slowest[i].len;
		spin_unlock_irq(&ring->lock);
	}
	return 0;
}

/* One entry for each call, or with @only for that one, sorted by id. */
static int index_calls(struct snapshot *snapshot, u64 only)
{
	const struct nlattr *record;
	size_t i, count = 0;

	for_each_record(record, snapshot)
		snapshot->room += nla_type(record) == IOSPAN_A_CALL &&
				  (!only || id_of(record) == only);
	snapshot->entries = iospan_table_alloc(snapshot->room * sizeof(struct entry));
	if (!snapshot->entries)
		return -ENOMEM;
	for_each_record(record, snapshot)
		if (nla_type(record) == IOSPAN_A_CALL && (!only || id_of(record) == only))
			snapshot->entries[count++] = (struct entry){ id_of(record), record };
	sort(snapshot->entries, count, sizeof(struct entry), by_id, NULL);

	/* The slowest may be in the ring as well. */
	for (i = 0; i < count; i++)
		if (!i || snapshot->entries[i].id != snapshot->entries[snapshot->count - 1].id)
			snapshot->entries[snapshot->count++] = snapshot->entries[i];
	return 0;
}

static void join_tracked(struct snapshot *snapshot, const struct list_head *list)
{
	const struct iospan_tracked_write *tracked;
	struct entry *entry;

	list_for_each_entry(tracked, list, on_account) {
		entry = find(snapshot, tracked->id);
		if (entry)
			entry->tracked = tracked;
		cond_resched();
	}
}

static void join_fates(struct snapshot *snapshot, const struct iospan_session *session)
{
	const struct nlattr *record;
	struct entry *entry;

	for_each_record(record, snapshot) {
		entry = nla_type(record) == IOSPAN_A_DURABILITY ? find(snapshot, id_of(record)) :
								  NULL;
		if (entry)
			entry->fate = record;
	}
	join_tracked(snapshot, &session->account.waiting);
	join_tracked(snapshot, &session->account.finished);
}

static void put_request(struct iospan_replies *replies, const struct entry *entry)
{
	struct iospan_buffer *out = iospan_reply_begin(replies);

	put_raw(out, nla_data(entry->call), nla_len(entry->call));
	if (entry->fate)
		put_raw(out, entry->fate, entry->fate->nla_len);
	else if (entry->tracked)
		iospan_record_fate(out, entry->tracked, ktime_get_mono_fast_ns());
	iospan_reply_end(replies);
}

int iospan_answer_requests(struct iospan_query *query)
{
	const struct nlattr *id = query->attrs ? query->attrs[IOSPAN_A_ID] : NULL;
	struct iospan_session *session;
	struct snapshot snapshot = {};
	size_t i;
	int err;

	if (!id && !query->dump) {
		NL_SET_ERR_MSG(query->extack, "give the request's id, or ask for a dump");
		return -EINVAL;
	}
	session = iospan_lock_session(query);
	if (!session)
		return iospan_no_session(query->extack);

	/* No id is 0. */
	err = copy_records(&snapshot, session) ?:
		      index_calls(&snapshot, id ? nla_get_u64(id) ?: U64_MAX : 0);
	if (!err)
		join_fates(&snapshot, session);
	for (i = 0; i < snapshot.count; i++)
		put_request(&query->replies, &snapshot.entries[i]);
	iospan_worker_unlock();

	iospan_table_free(snapshot.entries, snapshot.room * sizeof(struct entry));
	iospan_table_free(snapshot.data, snapshot.size);
	if (!err && id && !snapshot.count) {
		NL_SET_ERR_MSG_ATTR(query->extack, id, "the session does not hold that request");
		return -ENOENT;
	}
	return err;
}

struct listing {
	struct iospan_replies *replies;
	const struct iospan_session *session;
};

static void put_inflight(const struct iospan_request *req, void *arg)
{
	const struct listing *listing = arg;
	struct iospan_buffer *out = iospan_reply_begin(listing->replies);
	u64 latest = iospan_request_latest(req);

	iospan_put_call(out, req, listing->session);
	put_amount(out, IOSPAN_A_CURRENT, segment_stage(latest), segment_ns(latest));
	iospan_reply_end(listing->replies);
}

int iospan_answer_inflight(struct iospan_query *query)
{
	struct listing listing = { &query->replies, iospan_lock_session(query) };
	int err;

	if (!listing.session)
		return iospan_no_session(query->extack);
	err = iospan_inflight_walk(listing.session, put_inflight, &listing);
	iospan_worker_unlock();
	return err;
}
