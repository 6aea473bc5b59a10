// SPDX-License-Identifier: GPL-2.0
/* The stream: a session's records, from the reader's cursors on. */
#include <net/sock.h>

#include "netlink.h"

#define MESSAGE_BYTES	(IOSPAN_MESSAGE_MAX - 1024)
#define MESSAGES_MAX	512	/* in one dump, so that it ends however fast records come */
#define CURSORS_BYTES	(3 * nla_total_size(sizeof(u64)))

struct stream {
	char name[IOSPAN_NAME_MAX];
	u64 serial;
	u64 cursors[2];
	unsigned int messages;
	bool drained;
	char records[MESSAGE_BYTES] __aligned(4);
};

static u64 cursor_of(struct nlattr **attrs, int type)
{
	return attrs && attrs[type] ? nla_get_u64(attrs[type]) : 0;
}

int iospan_records_start(struct netlink_callback *cb)
{
	struct netlink_ext_ack extack = {};
	struct iospan_query query = { .attrs = genl_dump_attrs(cb) };
	struct iospan_session *session;
	struct stream *stream;
	u64 serial;

	if (iospan_check_access(cb->skb, &extack))
		return iospan_reply_refuse(cb, -EPERM, &extack);
	session = iospan_lock_session(&query);
	if (!session)
		return iospan_reply_refuse(cb, iospan_no_session(&extack), &extack);
	serial = session->serial;
	iospan_worker_unlock();

	stream = kvmalloc(sizeof(*stream), GFP_KERNEL);
	if (!stream)
		return -ENOMEM;
	memset(stream, 0, offsetof(struct stream, records));
	strscpy(stream->name, iospan_session_name(query.attrs), sizeof(stream->name));
	stream->serial = serial;
	stream->cursors[0] = cursor_of(query.attrs, IOSPAN_A_CURSOR);
	stream->cursors[1] = cursor_of(query.attrs, IOSPAN_A_SPAN_CURSOR);
	cb->args[0] = (long)stream;
	cb->min_dump_alloc = MESSAGE_BYTES;
	return 0;
}

/* Moves records from @ring to @out while they fit.  Returns whether all that it had did. */
static bool drain(struct iospan_buffer *out, struct iospan_ring *ring, u64 *cursor, u64 *missed,
		  char *records)
{
	size_t room = min_t(size_t, out->end - out->at, MESSAGE_BYTES), len;
	u64 head = READ_ONCE(ring->head), left;

	len = iospan_ring_read(ring, cursor, missed, out->at, room, true);
	out->at += len;
	if (!len && *cursor < head) {
		/* Stacks grow as they get their names, so fewer may fit than are read. */
		len = iospan_ring_read(ring, cursor, missed, records, room, false);
		iospan_record_export(out, records,
				     iospan_records_fitting(records, len, room, &left));
		*cursor -= left;
	}
	return *cursor >= head;
}

/* A ring keeps its backlog for the session's owner, however far another follower has read. */
static bool is_onlooker(const struct iospan_session *session)
{
	unsigned int i;

	for (i = 0; i < FOLLOWERS && !session->persistent; i++)
		if (session->followers[i].muted[0] == current->tgid)
			return i;
	return false;
}

static void rearm(struct iospan_session *session, const struct sk_buff *request, u64 seen)
{
	struct iospan_follower *follower;

	WRITE_ONCE(session->urgent, false);
	for (follower = session->followers; follower < session->followers + FOLLOWERS; follower++) {
		if (follower->sk == NETLINK_CB(request).sk) {
			follower->armed = true;
			follower->seen = seen;
		}
		/* Reading writes records of fates, which are news to the others too. */
		if (follower->net && follower->seen != iospan_session_written(session))
			iospan_worker_wake(false);
	}
}

static void put_message(struct sk_buff *skb, struct iospan_session *session, struct stream *stream)
{
	struct iospan_buffer out = { skb_tail_pointer(skb) };
	size_t room = min_t(size_t, skb_tailroom(skb), MESSAGE_BYTES - skb->len);
	bool calls, spans;
	u64 missed = 0;

	out.end = out.at + room - CURSORS_BYTES;
	iospan_session_emit(session);
	/* A span ends after the calls inside it, and so is sent after them. */
	calls = drain(&out, &session->ring, &stream->cursors[0], &missed, stream->records);
	spans = drain(&out, &session->spans, &stream->cursors[1], &missed, stream->records);
	stream->drained = calls && spans && list_empty(&session->account.finished) &&
			  (!session->finishing || list_empty(&session->account.waiting));
	if (!is_onlooker(session)) {
		iospan_ring_consume(&session->ring, stream->cursors[0]);
		iospan_ring_consume(&session->spans, stream->cursors[1]);
	}

	out.end += CURSORS_BYTES;
	put_u64(&out, IOSPAN_A_CURSOR, stream->cursors[0]);
	put_u64(&out, IOSPAN_A_SPAN_CURSOR, stream->cursors[1]);
	if (missed)
		put_u64(&out, IOSPAN_A_MISSED, missed);
	skb_put(skb, out.at - (char *)skb_tail_pointer(skb));
}

int iospan_records_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct stream *stream = (void *)cb->args[0];
	struct iospan_session *session;
	void *header;

	if (stream->drained || stream->messages++ == MESSAGES_MAX)
		return 0;

	iospan_worker_lock();
	session = iospan_session_named(stream->name);
	if (!session || session->serial != stream->serial) {
		iospan_worker_unlock();
		return iospan_no_session(cb->extack);
	}
	header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &iospan_family,
			     NLM_F_MULTI, IOSPAN_CMD_RECORD_GET);
	put_message(skb, session, stream);
	genlmsg_end(skb, header);
	rearm(session, cb->skb, stream->cursors[0] + stream->cursors[1]);
	iospan_worker_unlock();
	return skb->len;
}

int iospan_records_done(struct netlink_callback *cb)
{
	kvfree((void *)cb->args[0]);
	return 0;
}
