// SPDX-License-Identifier: LGPL-2.1-or-later
/* Following a session's records as they are written. */
#include <netlink/attr.h>
#include <netlink/socket.h>
#include <sys/socket.h>

#include "base/attribute.h"
#include "session/connection.h"

struct reading {
	struct iospan *io;
	iospan_batch_fn fn;
	void *arg;
	bool more;
};

static int take_batch(const void *message, size_t size, void *arg)
{
	struct attributes walk = attributes_in(message, size);
	struct reading *reading = arg;
	bool news = false;

	while (attribute_next(&walk)) {
		if (walk.type == IOSPAN_A_CURSOR)
			reading->io->cursor = attribute_u64(&walk);
		else if (walk.type == IOSPAN_A_SPAN_CURSOR)
			reading->io->span_cursor = attribute_u64(&walk);
		else if (walk.type != IOSPAN_A_PAD)
			news = true;
	}
	if (walk.error || !news || !reading->fn)
		return walk.error;
	reading->more = true;
	return reading->fn(message, size, reading->arg);
}

int iospan_follow(struct iospan *io, unsigned int flags, const uint32_t *mute_pids, size_t n)
{
	struct reading skip = { .io = io };
	struct nl_msg *message;
	int error;

	if (n > IOSPAN_FILTER_MAX)
		return fail(io, -E2BIG, "at most %d processes can be muted",
			    IOSPAN_FILTER_MAX);
	error = iospan_session_message(io, IOSPAN_CMD_SESSION_FOLLOW, 0, &message);
	if (error)
		return error;
	for (size_t i = 0; i < n; i++)
		nla_put_u32(message, IOSPAN_A_MUTE_PID, mute_pids[i]);
	error = iospan_exchange(io, io->events, message, NULL, NULL);
	if (error || !(flags & IOSPAN_FOLLOW_FROM_NOW))
		return error;
	return iospan_query(io, IOSPAN_CMD_SESSION_GET, 0, take_batch, &skip);
}

int iospan_fd(const struct iospan *io)
{
	return io->events ? nl_socket_get_fd(io->events) : -ENOTCONN;
}

int iospan_read(struct iospan *io, iospan_batch_fn fn, void *arg, bool *more)
{
	struct reading reading = { .io = io, .fn = fn, .arg = arg };
	struct nl_msg *message;
	int result;

	*more = false;
	result = iospan_session_message(io, IOSPAN_CMD_RECORD_GET, NLM_F_DUMP, &message);
	if (result)
		return result;
	/* The module sends another notice once this one is taken, so that comes before the dump. */
	while (recv(iospan_fd(io), NULL, 0, MSG_DONTWAIT) >= 0)
		;
	nla_put_u64(message, IOSPAN_A_CURSOR, io->cursor);
	nla_put_u64(message, IOSPAN_A_SPAN_CURSOR, io->span_cursor);
	result = iospan_exchange(io, io->queries, message, take_batch, &reading);
	*more = reading.more;
	return result;
}
