/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: netlink: the generic netlink family
 *
 * Checks what users send, passes commands to control/, and copies out what the
 * sessions have gathered.  uapi/linux/iospan.h is the protocol.
 *
 * Locks
 *   A reply is made whole under the worker's lock, and sent with no lock held.
 * Contexts
 *   The sender's process.  All of this may sleep.
 */
#ifndef IOSPAN_NETLINK_H
#define IOSPAN_NETLINK_H

#include <net/genetlink.h>

#include "control/control.h"

extern struct genl_family iospan_family;

/* Replies, made whole and then sent one by one, so that no lock is held between messages. */
struct iospan_replies {
	char *data;
	size_t room;
	size_t len;
	size_t sent;
	size_t largest;
	int error;
	struct iospan_buffer out;	/* of the one that is being written */
};

/* What a command has been given. */
struct iospan_query {
	struct nlattr **attrs;
	struct netlink_ext_ack *extack;
	struct iospan_replies replies;
	bool dump;
};

typedef int iospan_answer_fn(struct iospan_query *query);

struct iospan_buffer *iospan_reply_begin(struct iospan_replies *replies);
void iospan_reply_end(struct iospan_replies *replies);
int iospan_reply_do(struct genl_info *info, iospan_answer_fn *answer);
int iospan_reply_start(struct netlink_callback *cb, iospan_answer_fn *answer);
int iospan_reply_refuse(struct netlink_callback *cb, int err, const struct netlink_ext_ack *extack);
int iospan_reply_dump(struct sk_buff *skb, struct netlink_callback *cb);
int iospan_reply_done(struct netlink_callback *cb);

int iospan_check_access(const struct sk_buff *skb, struct netlink_ext_ack *extack);
const char *iospan_session_name(struct nlattr **attrs);
int iospan_no_session(struct netlink_ext_ack *extack);
struct iospan_session *iospan_lock_session(struct iospan_query *query);

iospan_answer_fn iospan_answer_model, iospan_answer_status, iospan_answer_sessions,
	iospan_answer_requests, iospan_answer_inflight, iospan_answer_totals;

int iospan_records_start(struct netlink_callback *cb);
int iospan_records_dump(struct sk_buff *skb, struct netlink_callback *cb);
int iospan_records_done(struct netlink_callback *cb);

int iospan_do_session_new(struct sk_buff *skb, struct genl_info *info);
int iospan_do_session_set(struct sk_buff *skb, struct genl_info *info);
int iospan_do_session_del(struct sk_buff *skb, struct genl_info *info);
int iospan_do_session_follow(struct sk_buff *skb, struct genl_info *info);
int iospan_do_session_finish(struct sk_buff *skb, struct genl_info *info);
int iospan_do_span(struct sk_buff *skb, struct genl_info *info);

const struct nlattr *iospan_next_value(const struct genl_info *info, int type,
				       const struct nlattr *after);

/* Over each time that the command repeats an attribute. */
#define iospan_for_each_value(attr, info, type) \
	for (attr = NULL; (attr = iospan_next_value(info, type, attr));)

int iospan_netlink_init(void);
void iospan_netlink_exit(void);

#endif /* IOSPAN_NETLINK_H */
