// SPDX-License-Identifier: GPL-2.0
/* Who may give each netlink command, and what it accepts, without the library in between. */
#include <fcntl.h>
#include <iospan.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <linux/capability.h>
#include <linux/genetlink.h>

/* The harness makes fixtures global functions with no prototype. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#include "kselftest_harness.h"

#define NOBODY	65534

struct message {
	struct nlmsghdr header;
	struct genlmsghdr genl;
	char attributes[8192];
};

static const struct operation {
	uint8_t command;
	uint16_t flags;
	bool open_to_all;
} operations[] = {
	{ IOSPAN_CMD_MODEL_GET, NLM_F_DUMP, true },
	{ IOSPAN_CMD_REQUEST_GET, 0, false },
	{ IOSPAN_CMD_REQUEST_GET, NLM_F_DUMP, false },
	{ IOSPAN_CMD_SESSION_NEW, 0, false },
	{ IOSPAN_CMD_SESSION_SET, 0, false },
	{ IOSPAN_CMD_SESSION_GET, 0, false },
	{ IOSPAN_CMD_SESSION_GET, NLM_F_DUMP, false },
	{ IOSPAN_CMD_SESSION_FOLLOW, 0, false },
	{ IOSPAN_CMD_SESSION_FINISH, 0, false },
	{ IOSPAN_CMD_RECORD_GET, NLM_F_DUMP, false },
	{ IOSPAN_CMD_TOTALS_GET, NLM_F_DUMP, false },
	{ IOSPAN_CMD_INFLIGHT_GET, NLM_F_DUMP, false },
	{ IOSPAN_CMD_STATUS_GET, 0, false },
	{ IOSPAN_CMD_SPAN_OPEN, 0, true },
	{ IOSPAN_CMD_SPAN_CLOSE, 0, true },
	{ IOSPAN_CMD_SPAN_DETACH, 0, true },
	{ IOSPAN_CMD_SPAN_ATTACH, 0, true },
	{ IOSPAN_CMD_SESSION_DEL, 0, false },
};

#define for_each_operation(op) \
	for (const struct operation *op = operations; op < operations + ARRAY_SIZE(operations); op++)

static struct message request;
static uint16_t family;
static int sock;

/* Of the last exchange: every reply but the last word, and that word's explanation. */
static char replies[1 << 20], reason[256];
static size_t replied;

static void begin(uint16_t type, uint8_t command, uint16_t flags)
{
	request = (struct message){
		.header = { NLMSG_LENGTH(GENL_HDRLEN), type, NLM_F_REQUEST | NLM_F_ACK | flags, 0, 0 },
		.genl = { command, IOSPAN_FAMILY_VERSION, 0 },
	};
}

static void put(uint16_t type, const void *data, size_t size)
{
	struct nlattr *attr = (void *)&request + request.header.nlmsg_len;

	*attr = (struct nlattr){ NLA_HDRLEN + size, type };
	memcpy(attr + 1, data, size);
	request.header.nlmsg_len += NLA_ALIGN(attr->nla_len);
}

static void put_u64(uint16_t type, uint64_t value)
{
	put(type, &value, sizeof(value));
}

static const void *find(const void *start, const void *end, uint16_t type)
{
	for (const struct nlattr *attr = start; (void *)attr < end;
	     attr = (void *)attr + NLA_ALIGN(attr->nla_len))
		if (attr->nla_type == type)
			return attr + 1;
	return NULL;
}

static int last_word(const struct nlmsghdr *header)
{
	size_t skip = header->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);

	snprintf(reason, sizeof(reason), "%s",
		 (const char *)find(NLMSG_DATA(header) + skip, (void *)header + header->nlmsg_len,
				    NLMSGERR_ATTR_MSG) ?: "");
	return *(int *)NLMSG_DATA(header);
}

static int exchange(void)
{
	static char buffer[IOSPAN_MESSAGE_MAX];

	replied = 0;
	if (send(sock, &request, request.header.nlmsg_len, 0) < 0)
		return -errno;
	for (;;) {
		int size = recv(sock, buffer, sizeof(buffer), 0);

		if (size < 0)
			return -errno;
		for (struct nlmsghdr *header = (void *)buffer; NLMSG_OK(header, size);
		     header = NLMSG_NEXT(header, size)) {
			if (header->nlmsg_type == NLMSG_ERROR || header->nlmsg_type == NLMSG_DONE)
				return last_word(header);
			if (replied + header->nlmsg_len > sizeof(replies))
				return -EMSGSIZE;
			memcpy(replies + replied, header, header->nlmsg_len);
			replied += header->nlmsg_len;
		}
	}
}

static int dial(void)
{
	int on = 1, error;

	sock = socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);
	setsockopt(sock, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on));
	setsockopt(sock, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on));
	begin(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, 0);
	put(CTRL_ATTR_FAMILY_NAME, IOSPAN_FAMILY_NAME, sizeof(IOSPAN_FAMILY_NAME));
	error = exchange();
	if (!error)
		family = *(const uint16_t *)find(replies + NLMSG_LENGTH(GENL_HDRLEN),
						 replies + replied, CTRL_ATTR_FAMILY_ID);
	return error;
}

static int become_nobody(uint64_t capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2] = {
		{ capabilities, capabilities, 0 }, { capabilities >> 32, capabilities >> 32, 0 },
	};

	return prctl(PR_SET_KEEPCAPS, 1) ?: setresuid(NOBODY, NOBODY, NOBODY) ?:
	       syscall(SYS_capset, &header, sets);
}

FIXTURE(access) {
};

/* There is a default session, which has retained some of everything. */
FIXTURE_SETUP(access)
{
	ASSERT_EQ(0, system("iospan start --slower 0 > /dev/null 2>&1; spans /tmp/secret"));
}

FIXTURE_TEARDOWN(access)
{
}

static void expect_refusals(struct __test_metadata *_metadata)
{
	for_each_operation(op) {
		begin(family, op->command, op->flags);
		if (op->open_to_all) {
			EXPECT_NE(-EPERM, exchange()) TH_LOG("command %d", op->command);
			continue;
		}
		EXPECT_EQ(-EPERM, exchange()) TH_LOG("command %d", op->command);
		EXPECT_EQ(0, replied);
		EXPECT_NE(NULL, strstr(reason, "CAP_PERFMON"));
	}
}

static void expect_no_refusal(struct __test_metadata *_metadata)
{
	for_each_operation(op) {
		begin(family, op->command, op->flags);
		/* The session stays, so that the hooks need not be attached again. */
		if (op->command == IOSPAN_CMD_SESSION_DEL)
			put(IOSPAN_A_SESSION, "none", 5);
		EXPECT_NE(-EPERM, exchange()) TH_LOG("command %d", op->command);
	}
}

TEST(every_command_is_tried)
{
	uint32_t tried = 1 | 1U << IOSPAN_CMD_NOTIFY;

	for_each_operation(op)
		tried |= 1U << op->command;
	EXPECT_EQ((1U << __IOSPAN_CMD_MAX) - 1, tried);
}

TEST_F(access, no_capability)
{
	ASSERT_EQ(0, become_nobody(0) ?: dial());
	expect_refusals(_metadata);
}

TEST_F(access, other_capabilities)
{
	ASSERT_EQ(0, become_nobody(1 << CAP_NET_ADMIN | 1 << CAP_SYS_PTRACE | 1ULL << CAP_BPF) ?: dial());
	expect_refusals(_metadata);
}

TEST_F(access, root_of_a_user_namespace)
{
	ASSERT_EQ(0, unshare(CLONE_NEWUSER | CLONE_NEWNET) ?: dial());
	expect_refusals(_metadata);
}

TEST_F(access, privilege_dropped_after_connecting)
{
	ASSERT_EQ(0, dial() ?: become_nobody(0));
	expect_refusals(_metadata);
}

TEST_F(access, perfmon_in_a_network_namespace)
{
	ASSERT_EQ(0, unshare(CLONE_NEWNET) ?: become_nobody(1ULL << CAP_PERFMON) ?: dial());
	expect_no_refusal(_metadata);
}

TEST_F(access, sys_admin)
{
	ASSERT_EQ(0, become_nobody(1 << CAP_SYS_ADMIN) ?: dial());
	expect_no_refusal(_metadata);
}

TEST_F(access, no_multicast_group)
{
	ASSERT_EQ(0, dial());
	EXPECT_EQ(NULL, find(replies + NLMSG_LENGTH(GENL_HDRLEN), replies + replied,
			     CTRL_ATTR_MCAST_GROUPS));
}

TEST_F(access, spans_of_another_process)
{
	uint64_t span;
	int status;

	ASSERT_EQ(0, dial() ?: iospan_span_open(&span, "mine", NULL));
	iospan_span_detach(span);
	if (!fork()) {
		begin(family, IOSPAN_CMD_SPAN_ATTACH, 0);
		put_u64(IOSPAN_A_SPAN_ID, span);
		_exit(-exchange());
	}
	wait(&status);
	EXPECT_EQ(ENOENT, WEXITSTATUS(status));
	begin(family, IOSPAN_CMD_SPAN_ATTACH, 0);
	put_u64(IOSPAN_A_SPAN_ID, span);
	EXPECT_EQ(0, exchange());
}

TEST_F(access, foreign_attributes)
{
	static const uint16_t types[] = { 0, IOSPAN_A_LATENCY_NS, __IOSPAN_A_MAX, 1000 };

	ASSERT_EQ(0, dial());
	for_each_operation(op) {
		for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
			begin(family, op->command, op->flags);
			put_u64(types[i], 1);
			EXPECT_EQ(-EINVAL, exchange())
				TH_LOG("command %d, attribute %d", op->command, types[i]);
		}
	}
}

TEST_F(access, bad_values)
{
	static const char long_name[] = "a name that is longer than thirty-one bytes";
	const struct {
		uint8_t command;
		uint16_t type;
		const void *data;
		size_t size;
	} cases[] = {
		{ IOSPAN_CMD_SESSION_NEW, IOSPAN_A_SESSION, long_name, sizeof(long_name) },
		{ IOSPAN_CMD_SESSION_NEW, IOSPAN_A_SESSION, "open", 4 },
		{ IOSPAN_CMD_SESSION_NEW, IOSPAN_A_SESSION, "", 1 },
		{ IOSPAN_CMD_SESSION_NEW, IOSPAN_A_RING_BYTES, &(uint32_t){ 1 }, 4 },
		{ IOSPAN_CMD_SESSION_NEW, IOSPAN_A_RING_BYTES, &(uint32_t){ ~0U }, 4 },
		{ IOSPAN_CMD_SESSION_NEW, IOSPAN_A_PERSISTENT, "yes", 4 },
		{ IOSPAN_CMD_SESSION_SET, IOSPAN_A_SLOWER_NS, &(uint32_t){ 1 }, 4 },
		{ IOSPAN_CMD_SESSION_SET, IOSPAN_A_CATEGORIES, &(uint32_t){ 1 << 20 }, 4 },
		{ IOSPAN_CMD_SESSION_SET, IOSPAN_A_COUNTERS, &(uint32_t){ 1 << 20 }, 4 },
		{ IOSPAN_CMD_SESSION_SET, IOSPAN_A_FILTER_OPS, &(uint32_t){ 1 << 20 }, 4 },
		{ IOSPAN_CMD_SESSION_SET, IOSPAN_A_FILTER_PID, &(uint32_t){ INT32_MAX }, 4 },
		{ IOSPAN_CMD_SESSION_SET, IOSPAN_A_FILTER_PATH, "relative", 9 },
		{ IOSPAN_CMD_SPAN_OPEN, IOSPAN_A_SPAN_ID, &(uint64_t){ 0 }, 8 },
		{ IOSPAN_CMD_SPAN_OPEN, IOSPAN_A_TRACE_ID, "short", 5 },
		{ IOSPAN_CMD_NOTIFY, IOSPAN_A_SESSION, "default", 8 },
	};

	ASSERT_EQ(0, dial());
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		begin(family, cases[i].command, 0);
		put(cases[i].type, cases[i].data, cases[i].size);
		EXPECT_GT(0, exchange()) TH_LOG("case %zu", i);
		EXPECT_TRUE(*reason || cases[i].command == IOSPAN_CMD_NOTIFY) TH_LOG("case %zu", i);
	}

	begin(family, IOSPAN_CMD_SESSION_SET, 0);
	for (int i = 0; i <= IOSPAN_FILTER_MAX; i++)
		put(IOSPAN_A_FILTER_PID, &(uint32_t){ 1 }, 4);
	EXPECT_GT(0, exchange());
}

TEST_F(access, newer_interface)
{
	ASSERT_EQ(0, dial());
	begin(family, IOSPAN_CMD_SESSION_DEL, 0);
	request.genl.version++;
	EXPECT_EQ(-EPROTO, exchange());
	EXPECT_NE(NULL, strstr(reason, "older"));
}

/* In the upper half, and neither a small negative number nor two such 32-bit ones. */
static bool is_address(uint64_t value)
{
	return value >> 48 == 0xffff && (uint32_t)value + 4096 > 8192;
}

/* These are random, and may look like anything. */
static bool is_span_id(const char *value)
{
	const struct nlattr *attr = (const void *)(value - NLA_HDRLEN);

	return attr->nla_type == IOSPAN_A_SPAN_ID || attr->nla_type == IOSPAN_A_PARENT_SPAN_ID;
}

/* Whether these are whole attributes, with nothing but zeros between them. */
static bool is_padded_with_zeros(const char *at, const char *end)
{
	for (const struct nlattr *attr; at < end; at += NLA_ALIGN(attr->nla_len)) {
		attr = (const void *)at;
		if (attr->nla_len < NLA_HDRLEN ||
		    memcmp(at + attr->nla_len, "\0\0\0", NLA_ALIGN(attr->nla_len) - attr->nla_len) ||
		    ((attr->nla_type & NLA_F_NESTED) &&
		     !is_padded_with_zeros(at + NLA_HDRLEN, at + attr->nla_len)))
			return false;
	}
	return at == end;
}

TEST_F(access, no_kernel_address_or_stray_byte)
{
	ASSERT_EQ(0, system("modprobe -qa crc32c_generic ext4; mkfs.ext4 -qF /dev/vda 16M >/dev/null"));
	ASSERT_EQ(0, system("mount /dev/vda /mnt && spans /mnt/log && umount /mnt"));
	ASSERT_EQ(0, dial());
	for_each_operation(op) {
		if (!op->flags && op->command != IOSPAN_CMD_STATUS_GET)
			continue;
		begin(family, op->command, op->flags);
		if (op->command == IOSPAN_CMD_TOTALS_GET)
			put(IOSPAN_A_KEYS, &(uint32_t){ IOSPAN_KEYS_ALL }, 4);
		ASSERT_EQ(0, exchange()) TH_LOG("command %d", op->command);
		EXPECT_TRUE(replied || op->command == IOSPAN_CMD_INFLIGHT_GET);
		for (char *at = replies, *end; at < replies + replied; at = end) {
			end = at + ((struct nlmsghdr *)at)->nlmsg_len;
			EXPECT_TRUE(is_padded_with_zeros(at + NLMSG_LENGTH(GENL_HDRLEN), end))
				TH_LOG("command %d", op->command);
		}

		for (size_t at = 4; at + sizeof(uint64_t) <= replied; at += 4) {
			uint64_t value;

			memcpy(&value, replies + at, sizeof(value));
			/* The header of a 64-bit attribute, and the low half of a time or a count. */
			if ((uint16_t)value == NLA_HDRLEN + 8 && (uint16_t)(value >> 16) < __IOSPAN_A_MAX)
				continue;
			EXPECT_FALSE(is_address(value) && !is_span_id(replies + at))
				TH_LOG("command %d, at %zu: %#llx", op->command, at, (long long)value);
		}
	}
}

TEST_HARNESS_MAIN
