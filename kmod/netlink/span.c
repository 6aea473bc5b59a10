// SPDX-License-Identifier: GPL-2.0
/* The commands for spans.  Netlink runs them in the sender's own thread. */
#include "netlink.h"

static int read_args(struct iospan_span *span, struct genl_info *info)
{
	const struct nlattr *arg, *name, *value;

	iospan_for_each_value(arg, info, IOSPAN_A_ARG) {
		name = nla_find_nested(arg, IOSPAN_A_NAME);
		value = nla_find_nested(arg, IOSPAN_A_VALUE);
		if (!name || !value || span->nr_args == IOSPAN_SPAN_ARGS_MAX) {
			NL_SET_ERR_MSG_ATTR(
				info->extack, arg,
				"a span takes up to 4 arguments, each a name and a value");
			return -EINVAL;
		}
		nla_strscpy(span->args[span->nr_args].name, name, IOSPAN_NAME_MAX);
		nla_strscpy(span->args[span->nr_args++].value, value, IOSPAN_SPAN_VALUE_MAX);
	}
	return 0;
}

static int open_span(struct genl_info *info, u64 id)
{
	struct nlattr **attrs = info->attrs;
	struct iospan_span *span;
	int err;

	if (!attrs[IOSPAN_A_NAME]) {
		GENL_SET_ERR_MSG(info, "a span needs a name");
		return -EINVAL;
	}
	span = iospan_span_alloc();
	if (IS_ERR(span))
		return PTR_ERR(span);

	span->tag.id = id;
	nla_strscpy(span->tag.name, attrs[IOSPAN_A_NAME], sizeof(span->tag.name));
	if (attrs[IOSPAN_A_TRACE_ID])
		nla_memcpy(span->tag.trace, attrs[IOSPAN_A_TRACE_ID], sizeof(span->tag.trace));
	if (attrs[IOSPAN_A_PARENT_SPAN_ID])
		span->parent_id = nla_get_u64(attrs[IOSPAN_A_PARENT_SPAN_ID]);
	if (attrs[IOSPAN_A_CATEGORY])
		nla_strscpy(span->category, attrs[IOSPAN_A_CATEGORY], sizeof(span->category));
	err = attrs[IOSPAN_A_ARG] ? read_args(span, info) : 0;
	if (!err)
		return iospan_span_open(span);
	iospan_span_free(span);
	return err;
}

static int run(struct genl_info *info, u64 id)
{
	switch (info->genlhdr->cmd) {
	case IOSPAN_CMD_SPAN_OPEN:
		return open_span(info, id);
	case IOSPAN_CMD_SPAN_CLOSE:
		return iospan_span_close(id);
	case IOSPAN_CMD_SPAN_DETACH:
		return iospan_span_detach(id);
	default:
		return iospan_span_attach(id);
	}
}

int iospan_do_span(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *id = info->attrs[IOSPAN_A_SPAN_ID];
	int err;

	if (!id || !nla_get_u64(id)) {
		GENL_SET_ERR_MSG(info, "a span needs an id other than 0");
		return -EINVAL;
	}

	err = run(info, nla_get_u64(id));
	if (err == -ESRCH)
		GENL_SET_ERR_MSG(info, "no session is running");
	else if (err == -ENOENT)
		GENL_SET_ERR_MSG(info,
				 "that span is not one of this thread's, or not where it must be");
	else if (err == -E2BIG)
		GENL_SET_ERR_MSG(info, "spans nest at most 16 deep");
	else if (err == -EDQUOT)
		GENL_SET_ERR_MSG(info, "this user has 1024 spans open, or 16 others have some");
	return err;
}
