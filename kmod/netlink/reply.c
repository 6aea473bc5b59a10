// SPDX-License-Identifier: GPL-2.0
/* Turns a command's answer into netlink messages, for a single reply and a dump alike. */
#include "netlink.h"

#define PAYLOAD_MAX	(IOSPAN_MESSAGE_MAX - 3072)
#define REPLIES_MAX	SZ_256M

static bool grow(struct iospan_replies *replies)
{
	size_t room = max_t(size_t, replies->room * 2, 2 * IOSPAN_MESSAGE_MAX);
	char *data = room <= REPLIES_MAX ? iospan_table_alloc_charged(room) : NULL;

	if (!data) {
		replies->error = room <= REPLIES_MAX ? -ENOMEM : -E2BIG;
		return false;
	}
	if (replies->len)
		memcpy(data, replies->data, replies->len);
	iospan_table_free(replies->data, replies->room);
	replies->data = data;
	replies->room = room;
	return true;
}

/* After a failure the buffer takes nothing, and the command ends in that error. */
struct iospan_buffer *iospan_reply_begin(struct iospan_replies *replies)
{
	replies->out = (struct iospan_buffer){};
	if (replies->error ||
	    (replies->room - replies->len < sizeof(u32) + PAYLOAD_MAX && !grow(replies)))
		return &replies->out;
	replies->out.at = replies->data + replies->len + sizeof(u32);
	replies->out.end = replies->out.at + PAYLOAD_MAX;
	return &replies->out;
}

void iospan_reply_end(struct iospan_replies *replies)
{
	u32 len;

	if (replies->error)
		return;
	len = replies->out.at - (replies->data + replies->len + sizeof(u32));
	*(u32 *)(replies->data + replies->len) = len;
	replies->len += sizeof(u32) + len;
	replies->largest = max_t(size_t, replies->largest, len);
	cond_resched();
}

static size_t message_size(const struct iospan_replies *replies)
{
	return genlmsg_total_size(replies->largest + FRAMES_MAX) + NLMSG_HDRLEN;
}

/* Moves the next reply into @skb, if there is one and it fits. */
static bool send_next(struct iospan_replies *replies, struct sk_buff *skb,
		      const struct nlmsghdr *request, u32 portid, int flags)
{
	const struct genlmsghdr *command = nlmsg_data(request);
	struct iospan_buffer out;
	void *header;
	u32 len;

	if (replies->sent == replies->len)
		return false;
	len = *(u32 *)(replies->data + replies->sent);
	if (skb_tailroom(skb) < NLMSG_HDRLEN + genlmsg_total_size(len + FRAMES_MAX))
		return false;

	header = genlmsg_put(skb, portid, request->nlmsg_seq, &iospan_family, flags, command->cmd);
	out.at = skb_tail_pointer(skb);
	out.end = out.at + skb_tailroom(skb);
	iospan_record_export(&out, replies->data + replies->sent + sizeof(u32), len);
	skb_put(skb, out.at - (char *)skb_tail_pointer(skb));
	genlmsg_end(skb, header);
	replies->sent += sizeof(u32) + len;
	return true;
}

int iospan_reply_do(struct genl_info *info, iospan_answer_fn *answer)
{
	struct iospan_query query = { .attrs = info->attrs, .extack = info->extack };
	struct sk_buff *skb;
	int err;

	err = answer(&query) ?: query.replies.error;
	if (!err) {
		skb = alloc_skb(message_size(&query.replies), GFP_KERNEL);
		if (skb)
			send_next(&query.replies, skb, info->nlhdr, info->snd_portid, 0);
		err = skb ? genlmsg_reply(skb, info) : -ENOMEM;
	}
	iospan_table_free(query.replies.data, query.replies.room);
	return err;
}

/* Before 6.5, a dump's start has no extended ack of its own to explain itself in. */
int iospan_reply_refuse(struct netlink_callback *cb, int err, const struct netlink_ext_ack *extack)
{
	netlink_ack(cb->skb, (struct nlmsghdr *)cb->nlh, err, extack);
	return -EINTR;	/* that is, already answered */
}

int iospan_reply_start(struct netlink_callback *cb, iospan_answer_fn *answer)
{
	const struct genlmsghdr *command = nlmsg_data(cb->nlh);
	struct netlink_ext_ack extack = {};
	struct iospan_query query = { .attrs = genl_dump_attrs(cb),
				      .extack = &extack,
				      .dump = true };
	struct iospan_replies *replies = NULL;
	int err;

	err = command->cmd == IOSPAN_CMD_MODEL_GET ? 0 : iospan_check_access(cb->skb, &extack);
	err = err ?: answer(&query) ?: query.replies.error;
	if (!err)
		replies = kmemdup(&query.replies, sizeof(*replies), GFP_KERNEL_ACCOUNT);
	if (!replies) {
		iospan_table_free(query.replies.data, query.replies.room);
		return iospan_reply_refuse(cb, err ?: -ENOMEM, &extack);
	}
	cb->args[0] = (long)replies;
	cb->min_dump_alloc = message_size(replies);
	return 0;
}

int iospan_reply_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	while (send_next((void *)cb->args[0], skb, cb->nlh, NETLINK_CB(cb->skb).portid,
			 NLM_F_MULTI))
		;
	return skb->len;
}

int iospan_reply_done(struct netlink_callback *cb)
{
	struct iospan_replies *replies = (void *)cb->args[0];

	iospan_table_free(replies->data, replies->room);
	kfree(replies);
	return 0;
}
