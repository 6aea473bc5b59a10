/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Talking to the module.  A connection is two netlink sockets and the name of one
 * session.  This folder sends requests: control.c makes and changes sessions, query.c
 * asks what they hold, follow.c reads their records, and resolve.c turns a filter into
 * what the module compares.  The replies are decoded in stream/.
 */
#ifndef IOSPAN_CONNECTION_H
#define IOSPAN_CONNECTION_H

#include "base/message.h"
#include "base/pool.h"
#include "iospan.h"

struct nl_msg;
struct nl_sock;

struct iospan {
	/*
	 * NOTIFY comes once.  It has a socket to itself, or a query would swallow
	 * it and leave the caller asleep in poll().
	 */
	struct nl_sock *queries;
	struct nl_sock *events;		/* owns and follows the session */
	uint64_t queries_cookie;
	uint64_t events_cookie;
	int family;
	char session[IOSPAN_NAME_MAX];
	uint64_t cursor;
	uint64_t span_cursor;
	uint32_t stage_limit;		/* of the requests that it gives */
	struct pool resolved;		/* the names of the last filter */
	struct message error;
	uint32_t buffer[2 * IOSPAN_MESSAGE_MAX / sizeof(uint32_t)];
};

/* Connect if need be, and begin a message, to which nla_put() can add a page. */
int iospan_message(struct iospan *io, unsigned int command, int flags, struct nl_msg **message);
/* The same, naming the connection's session. */
int iospan_session_message(struct iospan *io, unsigned int command, int flags,
			   struct nl_msg **message);
/* Send and free the message, and give the attributes of each reply to "fn", if there is one. */
int iospan_exchange(struct iospan *io, struct nl_sock *socket, struct nl_msg *message,
		    iospan_batch_fn fn, void *arg);

/*
 * The undecoded replies to a MODEL_GET, STATUS_GET, SESSION_GET (of this session),
 * TOTALS_GET (with "keys"), REQUEST_GET or INFLIGHT_GET.
 */
int iospan_query(struct iospan *io, unsigned int command, uint32_t keys,
		 iospan_batch_fn fn, void *arg);

#endif /* IOSPAN_CONNECTION_H */
