// SPDX-License-Identifier: GPL-2.0
/* What every command needs: its family, who may ask, and which session is meant. */
#include "netlink.h"

/* family.c adds the commands, as it registers this. */
struct genl_family iospan_family __ro_after_init = {
	.name = IOSPAN_FAMILY_NAME,
	.version = IOSPAN_FAMILY_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
};

/* Any network namespace may ask, but only with the initial user namespace's authority. */
int iospan_check_access(const struct sk_buff *skb, struct netlink_ext_ack *extack)
{
	if (netlink_capable(skb, CAP_PERFMON) || netlink_capable(skb, CAP_SYS_ADMIN))
		return 0;
	NL_SET_ERR_MSG(extack, "this needs CAP_PERFMON or CAP_SYS_ADMIN in the initial user namespace");
	return -EPERM;
}

const char *iospan_session_name(struct nlattr **attrs)
{
	return attrs && attrs[IOSPAN_A_SESSION] ? nla_data(attrs[IOSPAN_A_SESSION]) :
						  IOSPAN_DEFAULT_SESSION;
}

/* The first of @type, or the next one @after. */
const struct nlattr *iospan_next_value(const struct genl_info *info, int type,
				       const struct nlattr *after)
{
	const void *end = (void *)info->nlhdr + info->nlhdr->nlmsg_len;
	const void *from = after ? (void *)after + NLA_ALIGN(after->nla_len) :
				   nlmsg_attrdata(info->nlhdr, GENL_HDRLEN);

	return nla_find(from, end - from, type);
}

int iospan_no_session(struct netlink_ext_ack *extack)
{
	NL_SET_ERR_MSG(extack, "there is no such session");
	return -ESRCH;
}

/* Returns with the worker's lock held, unless the session does not exist. */
struct iospan_session *iospan_lock_session(struct iospan_query *query)
{
	struct iospan_session *session;

	iospan_worker_lock();
	session = iospan_session_named(iospan_session_name(query->attrs));
	if (!session)
		iospan_worker_unlock();
	return session;
}
