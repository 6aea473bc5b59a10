// SPDX-License-Identifier: GPL-2.0
/* The generic netlink family: its commands and what each accepts. */
#include <linux/sizes.h>

#include "netlink.h"

#define STRING(size)	{ .type = NLA_NUL_STRING, .len = (size) - 1 }
#define BITS(count)	NLA_POLICY_MASK(NLA_U32, BIT(count) - 1)

#define SESSION									\
	[IOSPAN_A_SESSION] = STRING(IOSPAN_NAME_MAX)

#define SETTINGS								\
	[IOSPAN_A_SLOWER_NS]	 = { .type = NLA_U64 },				\
	[IOSPAN_A_CATEGORIES]	 = NLA_POLICY_MASK(NLA_U32, IOSPAN_CATEGORY_ALL), \
	[IOSPAN_A_COUNTERS]	 = BITS(__IOSPAN_COUNTER_MAX),			\
	[IOSPAN_A_FILTER_PID]	 = { .type = NLA_U32 },				\
	[IOSPAN_A_FILTER_COMM]	 = STRING(TASK_COMM_LEN),			\
	[IOSPAN_A_FILTER_CGROUP] = STRING(PROCESS_CGROUP_MAX - 4),		\
	[IOSPAN_A_FILTER_PATH]	 = STRING(PATH_MAX),				\
	[IOSPAN_A_FILTER_DEV]	 = { .type = NLA_U32 },				\
	[IOSPAN_A_FILTER_OPS]	 = BITS(__IOSPAN_OP_MAX),			\
	[IOSPAN_A_FILTER_CLEAR]	 = { .type = NLA_FLAG }

static const struct nla_policy session_policy[] = { SESSION };
static const struct nla_policy set_policy[] = { SESSION, SETTINGS };

static const struct nla_policy new_policy[] = {
	SESSION,
	SETTINGS,
	[IOSPAN_A_PERSISTENT]	= { .type = NLA_FLAG },
	[IOSPAN_A_RING_BYTES]	= { .type = NLA_U32 },
	[IOSPAN_A_MUTE_PID]	= { .type = NLA_U32 },
};

static const struct nla_policy follow_policy[] = {
	SESSION,
	[IOSPAN_A_MUTE_PID]	= { .type = NLA_U32 },
};

static const struct nla_policy request_policy[] = {
	SESSION,
	[IOSPAN_A_ID]		= { .type = NLA_U64 },
};

static const struct nla_policy record_policy[] = {
	SESSION,
	[IOSPAN_A_CURSOR]	= { .type = NLA_U64 },
	[IOSPAN_A_SPAN_CURSOR]	= { .type = NLA_U64 },
};

static const struct nla_policy totals_policy[] = {
	SESSION,
	[IOSPAN_A_KEYS]		= BITS(__IOSPAN_KEY_MAX),
};

static const struct nla_policy arg_policy[] = {
	[IOSPAN_A_NAME]		= STRING(IOSPAN_NAME_MAX),
	[IOSPAN_A_VALUE]	= STRING(IOSPAN_SPAN_VALUE_MAX),
};

static const struct nla_policy span_policy[] = {
	[IOSPAN_A_SPAN_ID]	= { .type = NLA_U64 },
};

static const struct nla_policy span_open_policy[] = {
	[IOSPAN_A_SPAN_ID]	  = { .type = NLA_U64 },
	[IOSPAN_A_PARENT_SPAN_ID] = { .type = NLA_U64 },
	[IOSPAN_A_TRACE_ID]	  = NLA_POLICY_EXACT_LEN(TRACE_ID_BYTES),
	[IOSPAN_A_NAME]		  = STRING(IOSPAN_NAME_MAX),
	[IOSPAN_A_CATEGORY]	  = STRING(IOSPAN_NAME_MAX),
	[IOSPAN_A_ARG]		  = NLA_POLICY_NESTED(arg_policy),
};

#define OPEN_TO_ALL	BIT(0)

static int pre_doit(const struct genl_hook_ops *ops, struct sk_buff *skb, struct genl_info *info)
{
	if (info->genlhdr->version > IOSPAN_FAMILY_VERSION) {
		GENL_SET_ERR_MSG(info, "the loaded module is older than this program's interface");
		return -EPROTO;
	}
	return ops->internal_flags & OPEN_TO_ALL ? 0 : iospan_check_access(skb, info->extack);
}

#define DEFINE_DO(name)								\
	static int do_##name(struct sk_buff *skb, struct genl_info *info)	\
	{									\
		return iospan_reply_do(info, iospan_answer_##name);		\
	}

#define DEFINE_DUMP(name)							\
	static int start_##name(struct netlink_callback *cb)			\
	{									\
		return iospan_reply_start(cb, iospan_answer_##name);		\
	}

DEFINE_DO(requests)
DEFINE_DO(sessions)
DEFINE_DO(status)
DEFINE_DUMP(model)
DEFINE_DUMP(requests)
DEFINE_DUMP(sessions)
DEFINE_DUMP(totals)
DEFINE_DUMP(inflight)

#define DUMP(name) \
	.start = start_##name, .dumpit = iospan_reply_dump, .done = iospan_reply_done
#define TAKES(name)	.policy = name##_policy, .maxattr = ARRAY_SIZE(name##_policy) - 1
#define SPAN(name)	.doit = iospan_do_span, .internal_flags = OPEN_TO_ALL, TAKES(name)

static const struct genl_ops ops[] = {
	{ .cmd = IOSPAN_CMD_MODEL_GET, DUMP(model) },
	{ .cmd = IOSPAN_CMD_REQUEST_GET, .doit = do_requests, DUMP(requests), TAKES(request) },
	{ .cmd = IOSPAN_CMD_SESSION_NEW, .doit = iospan_do_session_new, TAKES(new) },
	{ .cmd = IOSPAN_CMD_SESSION_SET, .doit = iospan_do_session_set, TAKES(set) },
	{ .cmd = IOSPAN_CMD_SESSION_DEL, .doit = iospan_do_session_del, TAKES(session) },
	{ .cmd = IOSPAN_CMD_SESSION_GET, .doit = do_sessions, DUMP(sessions), TAKES(session) },
	{ .cmd = IOSPAN_CMD_SESSION_FOLLOW, .doit = iospan_do_session_follow, TAKES(follow) },
	{ .cmd = IOSPAN_CMD_SESSION_FINISH, .doit = iospan_do_session_finish, TAKES(session) },
	{ .cmd = IOSPAN_CMD_RECORD_GET,
	  .start = iospan_records_start,
	  .dumpit = iospan_records_dump,
	  .done = iospan_records_done,
	  TAKES(record) },
	{ .cmd = IOSPAN_CMD_TOTALS_GET, DUMP(totals), TAKES(totals) },
	{ .cmd = IOSPAN_CMD_INFLIGHT_GET, DUMP(inflight), TAKES(session) },
	{ .cmd = IOSPAN_CMD_STATUS_GET, .doit = do_status },
	{ .cmd = IOSPAN_CMD_SPAN_OPEN, SPAN(span_open) },
	{ .cmd = IOSPAN_CMD_SPAN_CLOSE, SPAN(span) },
	{ .cmd = IOSPAN_CMD_SPAN_DETACH, SPAN(span) },
	{ .cmd = IOSPAN_CMD_SPAN_ATTACH, SPAN(span) },
};

static int socket_changed(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *socket = data;

	if (event == NETLINK_URELEASE && socket->protocol == NETLINK_GENERIC)
		iospan_control_closed(socket->net, socket->portid);
	return NOTIFY_DONE;
}

static struct notifier_block socket_notifier = {
	.notifier_call = socket_changed,
};

/**
 * iospan_netlink_init() - register the family
 *
 * Return: 0 or a negative errno.
 */
int __init iospan_netlink_init(void)
{
	int err;

	iospan_family.pre_doit = pre_doit;
	iospan_family.ops = ops;
	iospan_family.n_ops = ARRAY_SIZE(ops);
	netlink_register_notifier(&socket_notifier);
	err = genl_register_family(&iospan_family);
	if (err)
		netlink_unregister_notifier(&socket_notifier);
	return err;
}

/**
 * iospan_netlink_exit() - unregister the family
 *
 * The sessions end here, while their followers' sockets are still being watched.
 */
void iospan_netlink_exit(void)
{
	genl_unregister_family(&iospan_family);
	iospan_control_exit();
	netlink_unregister_notifier(&socket_notifier);
}
