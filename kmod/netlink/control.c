// SPDX-License-Identifier: GPL-2.0
/* The commands that make, change and end sessions. */
#include <linux/ctype.h>
#include <linux/sizes.h>

#include "netlink.h"

static int refuse(struct genl_info *info, const struct nlattr *attr, int err, const char *why)
{
	NL_SET_BAD_ATTR(info->extack, attr);
	info->extack->_msg = why;
	return err;
}

/* The process that the sender knows by this pid, in the initial namespace; or 0. */
static u32 process_of(const struct nlattr *attr)
{
	struct task_struct *task;
	u32 tgid;

	rcu_read_lock();
	task = pid_task(find_vpid(nla_get_u32(attr)), PIDTYPE_PID);
	tgid = task ? task->tgid : 0;
	rcu_read_unlock();
	return tgid;
}

static int edit_lists(struct iospan_filter *filter, struct genl_info *info)
{
	const struct nlattr *attr;

	if (info->attrs[IOSPAN_A_FILTER_PID]) {
		filter->nr_pids = 0;
		filter->family = NULL;
	}
	iospan_for_each_value(attr, info, IOSPAN_A_FILTER_PID) {
		if (filter->nr_pids == IOSPAN_FILTER_MAX)
			return refuse(info, attr, -E2BIG, "a filter takes at most 8 pids");
		filter->pids[filter->nr_pids] = process_of(attr);
		if (!filter->pids[filter->nr_pids++])
			return refuse(info, attr, -ENOENT, "no process has that pid");
	}

	if (info->attrs[IOSPAN_A_FILTER_DEV])
		filter->nr_devs = 0;
	iospan_for_each_value(attr, info, IOSPAN_A_FILTER_DEV) {
		if (filter->nr_devs == IOSPAN_FILTER_MAX)
			return refuse(info, attr, -E2BIG, "a filter takes at most 8 devices");
		filter->devs[filter->nr_devs++] = new_decode_dev(nla_get_u32(attr));
	}
	return 0;
}

static int edit_path(char *path, size_t size, struct genl_info *info, int type)
{
	const struct nlattr *attr = info->attrs[type];
	size_t len;

	if (!attr)
		return 0;
	nla_strscpy(path, attr, size);
	if (path[0] != '/')
		return refuse(info, attr, -EINVAL, "a path or cgroup must begin with /");
	for (len = strlen(path); len > 1 && path[len - 1] == '/';)
		path[--len] = 0;
	return 0;
}

static int edit(struct iospan_settings *settings, void *arg)
{
	struct iospan_filter *filter = settings->filter;
	struct genl_info *info = arg;
	struct nlattr **attrs = info->attrs;

	if (attrs[IOSPAN_A_SLOWER_NS])
		settings->slower = nla_get_u64(attrs[IOSPAN_A_SLOWER_NS]);
	if (attrs[IOSPAN_A_CATEGORIES])
		settings->categories = nla_get_u32(attrs[IOSPAN_A_CATEGORIES]);
	if (attrs[IOSPAN_A_COUNTERS])
		settings->counters = nla_get_u32(attrs[IOSPAN_A_COUNTERS]);

	if (attrs[IOSPAN_A_FILTER_CLEAR])
		memset(filter, 0, sizeof(*filter));
	if (attrs[IOSPAN_A_FILTER_OPS])
		filter->ops = nla_get_u32(attrs[IOSPAN_A_FILTER_OPS]);
	if (attrs[IOSPAN_A_FILTER_COMM])
		nla_strscpy(filter->comm, attrs[IOSPAN_A_FILTER_COMM], sizeof(filter->comm));
	if (attrs[IOSPAN_A_FILTER_PATH])
		filter->inode.number = 0;
	return edit_path(filter->cgroup, sizeof(filter->cgroup), info, IOSPAN_A_FILTER_CGROUP) ?:
	       edit_path(filter->path, sizeof(filter->path), info, IOSPAN_A_FILTER_PATH) ?:
	       edit_lists(filter, info);
}

/*
 * Under the worker's lock.  A follower sleeps until this comes, so it must not fail;
 * but one whose queue is full has something to read anyway.
 */
static void notify(const struct iospan_session *session, const struct iospan_follower *follower)
{
	struct sk_buff *skb =
		genlmsg_new(nla_total_size(IOSPAN_NAME_MAX), GFP_KERNEL | __GFP_NOFAIL);
	void *header = genlmsg_put(skb, 0, 0, &iospan_family, 0, IOSPAN_CMD_NOTIFY);

	if (!header || nla_put_string(skb, IOSPAN_A_SESSION, session->name))
		return nlmsg_free(skb);
	genlmsg_end(skb, header);
	genlmsg_unicast(follower->net, skb, follower->portid);
}

static int read_follower(struct iospan_follower *follower, const struct sk_buff *skb,
			 struct genl_info *info)
{
	unsigned int count = 1, given = 0;
	const struct nlattr *attr;

	*follower = (struct iospan_follower){
		.net = genl_info_net(info), .portid = info->snd_portid, .sk = NETLINK_CB(skb).sk,
	};
	follower->notify = notify;
	follower->muted[0] = current->tgid;
	iospan_for_each_value(attr, info, IOSPAN_A_MUTE_PID) {
		if (given++ == IOSPAN_FILTER_MAX)
			return refuse(info, attr, -E2BIG, "at most 8 pids can be muted");
		/* One that has exited needs no muting. */
		follower->muted[count] = process_of(attr);
		count += !!follower->muted[count];
	}
	return 0;
}

static int explain(struct genl_info *info, int err, const char *refusal)
{
	if (!err || info->extack->_msg)
		return err;
	if (refusal)
		return refuse(info, NULL, err, refusal);
	switch (err) {
	case -ESRCH:
		return iospan_no_session(info->extack);
	case -EEXIST:
		return refuse(info, NULL, err, "a session of that name is already running");
	case -EMFILE:
		return refuse(info, NULL, err, "15 sessions are running, which is the most");
	case -EUSERS:
		return refuse(info, NULL, err, "the session has 8 followers, which is the most");
	case -ENOMEM:
		return refuse(info, NULL, err, "not enough memory for the session");
	}
	return err;
}

static bool is_plain(const char *name)
{
	if (!*name)
		return false;
	while (isascii(*name) && (isalnum(*name) || (*name && strchr("-_.", *name))))
		name++;
	return !*name;
}

/* An error never leaves a session behind. */
static int create(struct genl_info *info, char *name, const struct iospan_follower *owner,
		  u32 ring_bytes)
{
	struct sk_buff *skb = genlmsg_new(nla_total_size(IOSPAN_NAME_MAX), GFP_KERNEL);
	struct iospan_change change = { edit, info };
	void *header;
	int err;

	err = skb ? iospan_control_new(name, owner, ring_bytes, &change) : -ENOMEM;
	if (err) {
		nlmsg_free(skb);
		return explain(info, err, change.refusal);
	}
	header = genlmsg_put_reply(skb, info, &iospan_family, 0, info->genlhdr->cmd);
	nla_put_string(skb, IOSPAN_A_SESSION, name);
	genlmsg_end(skb, header);
	err = genlmsg_reply(skb, info);
	if (err)
		iospan_control_delete(name);
	return err;
}

int iospan_do_session_new(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *ring = info->attrs[IOSPAN_A_RING_BYTES];
	bool persistent = info->attrs[IOSPAN_A_PERSISTENT];
	u32 ring_bytes = ring ? nla_get_u32(ring) : 0;
	char name[IOSPAN_NAME_MAX] = "";
	struct iospan_follower owner;

	if (persistent || info->attrs[IOSPAN_A_SESSION]) {
		strscpy(name, iospan_session_name(info->attrs), sizeof(name));
		if (!is_plain(name))
			return refuse(
				info, info->attrs[IOSPAN_A_SESSION], -EINVAL,
				"a session's name is made of letters, digits, '-', '_' and '.'");
	}
	if (ring && (ring_bytes < SZ_64K || ring_bytes > RING_MAX))
		return refuse(info, ring, -ERANGE, "a ring takes from 64 KiB to 1 GiB");

	return read_follower(&owner, skb, info) ?:
	       create(info, name, persistent ? NULL : &owner, ring_bytes);
}

int iospan_do_session_set(struct sk_buff *skb, struct genl_info *info)
{
	struct iospan_change change = { edit, info };
	int err = iospan_control_set(iospan_session_name(info->attrs), &change);

	return explain(info, err, change.refusal);
}

int iospan_do_session_del(struct sk_buff *skb, struct genl_info *info)
{
	return explain(info, iospan_control_delete(iospan_session_name(info->attrs)), NULL);
}

int iospan_do_session_follow(struct sk_buff *skb, struct genl_info *info)
{
	struct iospan_follower follower;

	return explain(info, read_follower(&follower, skb, info) ?:
		       iospan_control_follow(iospan_session_name(info->attrs), &follower), NULL);
}

int iospan_do_session_finish(struct sk_buff *skb, struct genl_info *info)
{
	int err = iospan_control_finish(iospan_session_name(info->attrs));

	return explain(info, err, err == -EINVAL ? "a persistent session does not finish" : NULL);
}
