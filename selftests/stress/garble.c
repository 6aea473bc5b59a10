// SPDX-License-Identifier: GPL-2.0
/*
 * garble FILE SEED MESSAGES: sends the netlink family commands that are nearly
 * right, from several threads, while they write to FILE.  It fails unless each
 * gets a well-formed answer, and every command is both accepted and refused.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/genetlink.h>
#include <linux/iospan.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "seeded.h"

#define THREADS		2
#define ATTRIBUTES	16

#define A(name)		IOSPAN_A_##name
#define WITH_SETTINGS(...)								\
	{ __VA_ARGS__, A(SLOWER_NS), A(CATEGORIES), A(COUNTERS), A(FILTER_PID), A(FILTER_COMM),	\
	  A(FILTER_CGROUP), A(FILTER_PATH), A(FILTER_DEV), A(FILTER_OPS), A(FILTER_CLEAR) }

enum { DO = 1, DUMP = 2 };

/* The first attribute is nearly always sent, and the others now and then. */
static const struct {
	int forms;
	uint16_t attributes[ATTRIBUTES];
} commands[IOSPAN_CMD_NOTIFY] = {
	[IOSPAN_CMD_MODEL_GET]		= { DUMP, {} },
	[IOSPAN_CMD_REQUEST_GET]	= { DO | DUMP, { A(SESSION), A(ID) } },
	[IOSPAN_CMD_SESSION_NEW]	= { DO, WITH_SETTINGS(A(RING_BYTES), A(SESSION), A(PERSISTENT),
							      A(MUTE_PID)) },
	[IOSPAN_CMD_SESSION_SET]	= { DO, WITH_SETTINGS(A(SESSION)) },
	[IOSPAN_CMD_SESSION_DEL]	= { DO, { A(SESSION) } },
	[IOSPAN_CMD_SESSION_GET]	= { DO | DUMP, { A(SESSION) } },
	[IOSPAN_CMD_SESSION_FOLLOW]	= { DO, { A(SESSION), A(MUTE_PID) } },
	[IOSPAN_CMD_SESSION_FINISH]	= { DO, { A(SESSION) } },
	[IOSPAN_CMD_RECORD_GET]		= { DUMP, { A(SESSION), A(CURSOR), A(SPAN_CURSOR) } },
	[IOSPAN_CMD_TOTALS_GET]		= { DUMP, { A(SESSION), A(KEYS) } },
	[IOSPAN_CMD_INFLIGHT_GET]	= { DUMP, { A(SESSION) } },
	[IOSPAN_CMD_STATUS_GET]		= { DO, {} },
	[IOSPAN_CMD_SPAN_OPEN]		= { DO, { A(SPAN_ID), A(NAME), A(CATEGORY), A(ARG), A(TRACE_ID),
						  A(PARENT_SPAN_ID) } },
	[IOSPAN_CMD_SPAN_CLOSE]		= { DO, { A(SPAN_ID) } },
	[IOSPAN_CMD_SPAN_DETACH]	= { DO, { A(SPAN_ID) } },
	[IOSPAN_CMD_SPAN_ATTACH]	= { DO, { A(SPAN_ID) } },
};

struct message {
	struct nlmsghdr header;
	struct genlmsghdr command;
	char attributes[65536];
};

static long accepted[IOSPAN_CMD_NOTIFY], refused[IOSPAN_CMD_NOTIFY], left;
static uint16_t family;
static int file;

static void begin(struct message *message, uint16_t to, uint8_t command, uint16_t flags)
{
	message->header = (struct nlmsghdr){
		.nlmsg_len = NLMSG_HDRLEN + GENL_HDRLEN,
		.nlmsg_type = to,
		.nlmsg_flags = NLM_F_REQUEST | flags,
	};
	message->command = (struct genlmsghdr){ .cmd = command, .version = 1 };
}

static struct nlattr *put(struct message *message, uint16_t type, const void *data, size_t len)
{
	struct nlattr *attr = (void *)message + message->header.nlmsg_len;

	if (message->header.nlmsg_len + NLA_HDRLEN + NLA_ALIGN(len) > sizeof(*message))
		return (struct nlattr *)message->attributes;
	*attr = (struct nlattr){ NLA_HDRLEN + len, type };
	memcpy(attr + 1, data, len);
	message->header.nlmsg_len += NLA_ALIGN(attr->nla_len);
	return attr;
}

static void put_text(struct message *message, uint16_t type, const char *usual)
{
	static const size_t lengths[] = { 0, 15, 16, 31, 32, 63, 64, 251, 252, 4095, 4096 };
	char text[4097] = "";

	if (one_in(12))
		memset(text, one_in(2) ? '/' : 1 + below(255), ONE_OF(lengths));
	else
		strcpy(text, usual);
	put(message, type, text, strlen(text) + 1);
}

static void put_number(struct message *message, uint16_t type, size_t size, uint64_t usual)
{
	static const uint64_t edges[] = { 0, 1, INT32_MAX, 1U << 31, UINT32_MAX, INT64_MAX, UINT64_MAX };

	put(message, type, one_in(12) ? &ONE_OF(edges) : &usual, size);
}

static void put_attribute(struct message *message, uint16_t type)
{
	static const char *const names[] = { "a", "b", "c", "default", "garble" };
	static const char *const paths[] = { "/", "/mnt", "/mnt/../mnt//", "/missing" };
	struct nlattr *nest;

	switch (type) {
	case A(SESSION): case A(NAME): case A(CATEGORY): case A(VALUE): case A(FILTER_COMM):
		return put_text(message, type, ONE_OF(names));
	case A(FILTER_PATH): case A(FILTER_CGROUP):
		return put_text(message, type, ONE_OF(paths));
	case A(PERSISTENT): case A(FILTER_CLEAR):
		put(message, type, "", 0);
		break;
	case A(TRACE_ID):
		put(message, type, "0123456789abcdef", 16);
		break;
	case A(ARG):
		nest = put(message, type | NLA_F_NESTED, "", 0);
		put_attribute(message, A(NAME));
		put_attribute(message, A(VALUE));
		nest->nla_len = (char *)message + message->header.nlmsg_len - (char *)nest;
		break;
	case A(SLOWER_NS): case A(SPAN_ID): case A(PARENT_SPAN_ID):
		return put_number(message, type, 8, below(4));
	case A(ID): case A(CURSOR): case A(SPAN_CURSOR):
		return put_number(message, type, 8, below(2048));
	case A(RING_BYTES):
		return put_number(message, type, 4, 65536 + below(65536));
	case A(FILTER_PID): case A(MUTE_PID):
		return put_number(message, type, 4, one_in(2) ? getpid() : (int)below(200));
	case A(COUNTERS):
		return put_number(message, type, 4, 1 << below(__IOSPAN_COUNTER_MAX));
	case A(KEYS):
		return put_number(message, type, 4, below(1 << __IOSPAN_KEY_MAX));
	default:
		return put_number(message, type, 4, below(IOSPAN_CATEGORY_ALL + 1));
	}
}

static void damage(struct message *message)
{
	size_t len = message->header.nlmsg_len - NLMSG_HDRLEN - GENL_HDRLEN;

	if (!len || one_in(3))
		put_attribute(message, below(__IOSPAN_A_MAX + 2));
	else if (one_in(2))
		message->attributes[below(len)] ^= 1 << below(8);
	else
		message->header.nlmsg_len -= below(len + GENL_HDRLEN);
}

static void compose(struct message *message, int command)
{
	const uint16_t *attributes = commands[command].attributes;
	bool dump = commands[command].forms == DUMP || (commands[command].forms != DO && one_in(2));

	begin(message, family, command, dump != one_in(32) ? NLM_F_DUMP : NLM_F_ACK);
	for (int i = 0; attributes[i]; i++)
		if (i == 0 ? !one_in(16) : i == 1 ? !one_in(4) : one_in(5))
			for (int copies = one_in(16) ? 1 + below(12) : 1; copies; copies--)
				put_attribute(message, attributes[i]);
	if (one_in(6))
		damage(message);
}

static void check_attributes(const char *at, int len)
{
	const struct nlattr *attr;

	for (; len > 0; len -= NLA_ALIGN(attr->nla_len), at += NLA_ALIGN(attr->nla_len)) {
		attr = (const void *)at;
		if (attr->nla_len < NLA_HDRLEN || attr->nla_len > len ||
		    (attr->nla_type & ~NLA_F_NESTED) >= __IOSPAN_A_MAX)
			errx(1, "a reply has attribute %#x of %u bytes", attr->nla_type, attr->nla_len);
		if (attr->nla_type & NLA_F_NESTED)
			check_attributes(at + NLA_HDRLEN, attr->nla_len - NLA_HDRLEN);
	}
}

/* The error that the command ended in. */
static int hear_out(int sock)
{
	char buffer[IOSPAN_MESSAGE_MAX] __attribute__((aligned(4)));
	struct nlmsghdr *reply;
	int len;

	while ((len = recv(sock, buffer, sizeof(buffer), 0)) > 0) {
		for (reply = (void *)buffer; NLMSG_OK(reply, len); reply = NLMSG_NEXT(reply, len)) {
			if (reply->nlmsg_type != family)
				return *(int *)NLMSG_DATA(reply);
			check_attributes(NLMSG_DATA(reply) + GENL_HDRLEN, NLMSG_PAYLOAD(reply, GENL_HDRLEN));
		}
		if (len)
			errx(1, "a reply is longer than IOSPAN_MESSAGE_MAX");
	}
	err(1, "no answer");
}

static int open_socket(void)
{
	int sock = socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);

	if (sock < 0 || setsockopt(sock, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 120, 0 },
				   sizeof(struct timeval)))
		err(1, "socket");
	setsockopt(sock, SOL_NETLINK, NETLINK_EXT_ACK, &(int){ 1 }, sizeof(int));
	setsockopt(sock, SOL_NETLINK, NETLINK_CAP_ACK, &(int){ 1 }, sizeof(int));
	return sock;
}

static void find_family(void)
{
	static struct message message;
	const struct nlattr *attr = (void *)message.attributes;
	int sock = open_socket();

	begin(&message, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, 0);
	put(&message, CTRL_ATTR_FAMILY_NAME, IOSPAN_FAMILY_NAME, sizeof(IOSPAN_FAMILY_NAME));
	if (send(sock, &message, message.header.nlmsg_len, 0) < 0 ||
	    recv(sock, &message, sizeof(message), 0) < 0 || message.header.nlmsg_type != GENL_ID_CTRL)
		errx(1, "the module is not loaded");
	while (attr->nla_type != CTRL_ATTR_FAMILY_ID)
		attr = (void *)attr + NLA_ALIGN(attr->nla_len);
	memcpy(&family, attr + 1, sizeof(family));
	close(sock);
}

static void *garble(void *unused)
{
	struct message message = {};
	int command, sock = open_socket();

	while (__atomic_fetch_sub(&left, 1, __ATOMIC_RELAXED) > 0) {
		if (pwrite(file, &message, 512, below(1 << 20)) < 0 || (one_in(64) && fsync(file)))
			err(1, "write");
		command = 1 + below(IOSPAN_CMD_NOTIFY - 1);
		compose(&message, command);
		if (send(sock, &message, message.header.nlmsg_len, 0) < 0)
			err(1, "send");
		if (one_in(64)) {
			/* With its answer unread, and taking its sessions along. */
			close(sock);
			sock = open_socket();
		} else {
			__atomic_fetch_add(&(hear_out(sock) ? refused : accepted)[command], 1,
					   __ATOMIC_RELAXED);
		}
	}
	close(sock);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];
	int status = 0;

	if (argc != 4)
		errx(2, "usage: garble FILE SEED MESSAGES");
	file = open(argv[1], O_WRONLY | O_CREAT, 0666);
	if (file < 0)
		err(1, "%s", argv[1]);
	srandom(atol(argv[2]));
	left = atol(argv[3]);
	find_family();

	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, garble, NULL))
			errx(1, "cannot start a thread");
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	for (int command = 1; command < IOSPAN_CMD_NOTIFY; command++) {
		printf("command %d: %ld accepted, %ld refused\n", command, accepted[command],
		       refused[command]);
		status |= !accepted[command] || !refused[command];
	}
	return status;
}
