// SPDX-License-Identifier: GPL-2.0
/* The library against modules of other versions, played by the far end of a socket pair. */
#include <errno.h>
#include <fcntl.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "harness.h"
#include "wire.h"

#define FAMILY		99
#define LATER_ATTRIBUTE	0x3fff

/* How it answers every request. */
static struct {
	int ends[2];
	uint8_t version;
	struct wire reply;	/* none if empty */
	int error;
	const char *words;
	uint32_t unknown_keys;	/* it refuses these */
} module;

/* These four stand in for libnl's, so nothing reaches the kernel. */
int genl_connect(struct nl_sock *socket)
{
	return 0;
}

int genl_ctrl_resolve(struct nl_sock *socket, const char *name)
{
	return FAMILY;
}

int nl_socket_get_fd(const struct nl_sock *socket)
{
	return module.ends[0];
}

static void answer(struct nlmsghdr header, void *head, size_t size, struct wire *attributes)
{
	struct iovec parts[] = {
		{ &header, sizeof(header) }, { head, size }, { attributes->bytes, attributes->size },
	};
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) };

	header.nlmsg_len = sizeof(header) + size + attributes->size;
	if (sendmsg(module.ends[1], &message, 0) < 0)
		abort();
}

int nl_send_auto(struct nl_sock *socket, struct nl_msg *message)
{
	struct nlmsghdr header = { .nlmsg_type = FAMILY, .nlmsg_seq = nlmsg_hdr(message)->nlmsg_seq };
	struct nlattr *keys = nlmsg_find_attr(nlmsg_hdr(message), GENL_HDRLEN, IOSPAN_A_KEYS);
	int error = keys && (nla_get_u32(keys) & module.unknown_keys) ? -EINVAL : module.error;
	struct wire extack = { };

	if (module.reply.size && error == module.error)
		answer(header, &(struct genlmsghdr){ .version = module.version }, GENL_HDRLEN,
		       &module.reply);
	if (module.words)
		put(&extack, NLMSGERR_ATTR_MSG, module.words, strlen(module.words) + 1);
	header.nlmsg_type = NLMSG_ERROR;
	header.nlmsg_flags = NLM_F_CAPPED | NLM_F_ACK_TLVS;
	answer(header, &(struct nlmsgerr){ .error = error }, sizeof(struct nlmsgerr), &extack);
	return 0;
}

FIXTURE(connection) {
	struct iospan *io;
};

FIXTURE_SETUP(connection)
{
	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_DGRAM, 0, module.ends));
	module.version = IOSPAN_FAMILY_VERSION;
	self->io = iospan_new();
}

FIXTURE_TEARDOWN(connection)
{
	iospan_free(self->io);
}

TEST_F(connection, a_newer_module_may_say_more)
{
	struct iospan_session *session;
	struct iospan_status *status;
	struct iospan_totals *totals;

	put(&module.reply, LATER_ATTRIBUTE, "odd", 3);
	put_string(&module.reply, VERSION, "9.0");
	put_u64(&module.reply, CALLS, 7);
	ASSERT_EQ(0, iospan_status_get(self->io, &status));
	ASSERT_EQ(0, iospan_session_get(self->io, &session));
	ASSERT_EQ(0, iospan_totals_get(self->io, IOSPAN_KEYS_ALL, &totals));
	EXPECT_STREQ("9.0", status->version);
	EXPECT_EQ(7, session->calls);
	EXPECT_EQ(7, totals->rows[0]->calls);
	iospan_status_free(status);
	iospan_session_free(session);
	iospan_totals_free(totals);
}

TEST_F(connection, an_older_module_gives_the_rows_that_it_has)
{
	struct iospan_totals *totals;

	module.unknown_keys = ~0U << IOSPAN_KEY_LIMIT;
	put_u64(&module.reply, CALLS, 7);
	ASSERT_EQ(0, iospan_totals_get(self->io, IOSPAN_KEYS_GROUPS, &totals));
	ASSERT_EQ(1, totals->n_rows);
	EXPECT_EQ(7, totals->rows[0]->calls);
	iospan_totals_free(totals);
	EXPECT_EQ(-EINVAL, iospan_totals_get(self->io, ~0U, &totals));
}

TEST_F(connection, another_family_version_is_named)
{
	struct iospan_status *status;

	module.version = 77;
	put_string(&module.reply, VERSION, "9.0");
	EXPECT_EQ(-EPROTO, iospan_status_get(self->io, &status));
	EXPECT_NE(NULL, strstr(iospan_error(self->io), "speaks version 77"));
}

TEST_F(connection, an_older_module_is_called_so)
{
	const struct iospan_settings settings = { .size = sizeof(settings), .slower_ns = 1 };

	module.error = -EOPNOTSUPP;
	EXPECT_EQ(-EOPNOTSUPP, iospan_session_finish(self->io));
	EXPECT_NE(NULL, strstr(iospan_error(self->io), "is older than"));

	module.error = -EINVAL;
	module.words = "Unknown attribute type";
	EXPECT_EQ(-EOPNOTSUPP, iospan_session_set(self->io, &settings));

	module.words = "iospan: its own reason";
	EXPECT_EQ(-EINVAL, iospan_session_set(self->io, &settings));
	EXPECT_STREQ("its own reason", iospan_error(self->io));
}

TEST_F(connection, a_recording_cannot_carry_itself)
{
	struct iospan_recorder *recorder = iospan_recorder_new(self->io, 0);
	int fd = memfd_create("recording", 0), again;
	char path[32];

	/* Or else it would grow without end. */
	signal(SIGXFSZ, SIG_IGN);
	ASSERT_EQ(0, setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 16 << 20, 16 << 20 }));
	ASSERT_EQ(0, iospan_recorder_begin(recorder, fd));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	again = open(path, O_RDONLY);
	EXPECT_EQ(-EINVAL, iospan_recorder_attach(recorder, "self", "binary", again));
	EXPECT_EQ(0, iospan_recorder_end(recorder));
	iospan_recorder_free(recorder);
}

TEST_HARNESS_MAIN
