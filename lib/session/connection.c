// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * libnl makes the sockets and the requests.  Replies are read here, into one
 * buffer, because libnl copies each of them and drops the kernel's explanation.
 */
#include <libkmod.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/attribute.h"
#include "base/descriptor.h"
#include "session/connection.h"

#define SOCKET_BUFFER	(4 * IOSPAN_MESSAGE_MAX)
#define REQUEST_MAX	16384	/* a path, a cgroup and the rest */

struct iospan *iospan_new(void)
{
	struct iospan *io = calloc(1, sizeof(*io));

	if (!io)
		return NULL;
	strcpy(io->session, IOSPAN_DEFAULT_SESSION);
	io->stage_limit = IOSPAN_STAGES_MAX;
	return io;
}

static bool is_lost(const struct nl_sock *socket, uint64_t cookie)
{
	return socket && nl_socket_get_fd(socket) >= 0 &&
	       socket_cookie(nl_socket_get_fd(socket)) != cookie;
}

/* libnl cannot free a socket without closing its number, so one that is lost must leak. */
static void disconnect(struct iospan *io)
{
	if (!is_lost(io->queries, io->queries_cookie))
		nl_socket_free(io->queries);
	if (!is_lost(io->events, io->events_cookie))
		nl_socket_free(io->events);
	io->queries = NULL;
	io->events = NULL;
	io->family = 0;
}

void iospan_free(struct iospan *io)
{
	if (!io)
		return;
	disconnect(io);
	pool_release(&io->resolved);
	free(io);
}

const char *iospan_error(const struct iospan *io)
{
	return io->error.text;
}

static int open_socket(struct iospan *io, struct nl_sock **socket, uint64_t *cookie)
{
	int on = 1, fd, error;

	*socket = nl_socket_alloc();
	error = *socket ? genl_connect(*socket) : -NLE_NOMEM;
	if (error)
		return fail(io, -ENOTCONN, "cannot open a netlink socket: %s",
			    nl_geterror(error));
	nl_socket_set_buffer_size(*socket, SOCKET_BUFFER, 0);
	fd = nl_socket_get_fd(*socket);
	*cookie = socket_cookie(fd);
	setsockopt(fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on));
	setsockopt(fd, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on));
	return 0;
}

static int insert_module(void)
{
	struct kmod_ctx *context = kmod_new(NULL, NULL);
	struct kmod_module *module = NULL;
	int error;

	if (!context)
		return -ENOMEM;
	kmod_set_log_priority(context, 0);
	error = kmod_module_new_from_name(context, IOSPAN_FAMILY_NAME, &module);
	if (!error && !kmod_module_get_path(module))
		error = -ENOPKG;
	if (!error)
		error = kmod_module_probe_insert_module(module, 0, NULL, NULL, NULL, NULL);
	kmod_module_unref(module);
	kmod_unref(context);
	return error;
}

static int load_module(struct iospan *io)
{
	int error = insert_module();

	switch (error) {
	case 0:
		return 0;
	case -ENOPKG:
		return fail(io, -ENOPKG,
			    "the iospan module is not loaded, nor installed for this kernel; install iospan-dkms, or insmod iospan.ko");
	case -EPERM:
		return fail(io, error,
			    "the iospan module is not loaded, and loading it is not permitted; run \"modprobe iospan\" as root");
	case -EKEYREJECTED:
	case -ENOKEY:
		return fail(io, error,
			    "cannot load the iospan module: this kernel wants it signed with an enrolled key");
	default:
		return fail(io, -abs(error), "cannot load the iospan module: %s; see dmesg",
			    strerror(abs(error)));
	}
}

static int resolve_family(struct iospan *io)
{
	int error;

	io->family = genl_ctrl_resolve(io->queries, IOSPAN_FAMILY_NAME);
	if (io->family > 0)
		return 0;
	error = load_module(io);
	if (error)
		return error;
	io->family = genl_ctrl_resolve(io->queries, IOSPAN_FAMILY_NAME);
	if (io->family > 0)
		return 0;
	return fail(io, -ENOPKG, "the iospan module does not answer: %s",
		    nl_geterror(io->family));
}

static int connect_once(struct iospan *io)
{
	int error;

	if (is_lost(io->queries, io->queries_cookie) || is_lost(io->events, io->events_cookie))
		return fail(io, -EBADF, "the program has closed the connection's descriptors");
	if (io->family)
		return 0;
	error = open_socket(io, &io->queries, &io->queries_cookie) ?:
		open_socket(io, &io->events, &io->events_cookie) ?: resolve_family(io);
	if (error)
		disconnect(io);
	return error;
}

int iospan_message(struct iospan *io, unsigned int command, int flags, struct nl_msg **message)
{
	int error = connect_once(io);

	if (error)
		return error;
	*message = nlmsg_alloc_size(REQUEST_MAX);
	if (!*message)
		return fail_for_memory(io);
	genlmsg_put(*message, NL_AUTO_PORT, NL_AUTO_SEQ, io->family, 0, flags, command,
		    IOSPAN_FAMILY_VERSION);
	return 0;
}

int iospan_session_message(struct iospan *io, unsigned int command, int flags,
			   struct nl_msg **message)
{
	int error = iospan_message(io, command, flags, message);

	if (!error)
		nla_put_string(*message, IOSPAN_A_SESSION, io->session);
	return error;
}

/* The kernel's own words follow the error number in NLMSG_DONE, and the request in an ack. */
static const char *explanation(const struct nlmsghdr *header)
{
	size_t skip = header->nlmsg_type == NLMSG_DONE ? sizeof(int) : sizeof(struct nlmsgerr);
	size_t size = nlmsg_datalen(header);
	struct attributes walk;

	if (!(header->nlmsg_flags & NLM_F_ACK_TLVS) || size < skip)
		return NULL;
	walk = attributes_in((char *)nlmsg_data(header) + skip, size - skip);
	while (attribute_next(&walk))
		if (walk.type == NLMSGERR_ATTR_MSG)
			return attribute_string(&walk);
	return NULL;
}

static int outcome(struct iospan *io, const struct nlmsghdr *header)
{
	int error = *(const int *)nlmsg_data(header);
	const char *words;

	if (error >= 0)
		return 0;
	if (error == -ESRCH)
		return fail(io, error, "there is no session named \"%s\"", io->session);
	words = explanation(header);
	if (words && !strncmp(words, "iospan: ", 8))
		words += 8;
	if (words && (!strcmp(words, "Unknown attribute type") ||
		      !strcmp(words, "Unsupported attribute")))
		error = -EOPNOTSUPP;
	else if (words)
		return fail(io, error, "%s", words);

	switch (error) {
	case -EPERM:
		return fail(io, error,
			    "this needs CAP_PERFMON or CAP_SYS_ADMIN in the initial user namespace");
	case -EOPNOTSUPP:
		return fail(io, error,
			    "the loaded module is older than libiospan %s, and lacks what this needs",
			    IOSPAN_VERSION);
	case -ENOENT:
		return fail(io, error, "the iospan module has been unloaded");
	default:
		return fail(io, error, "the module refused: %s", strerror(-error));
	}
}

static int deliver(struct iospan *io, const struct nlmsghdr *header, iospan_batch_fn fn, void *arg)
{
	const struct genlmsghdr *genl = nlmsg_data(header);
	int result;

	if (genl->version != IOSPAN_FAMILY_VERSION)
		return fail(io, -EPROTO,
			    "the loaded module speaks version %u of the interface, and libiospan %s speaks version %u",
			    genl->version, IOSPAN_VERSION, IOSPAN_FAMILY_VERSION);
	result = fn(genl + 1, nlmsg_datalen(header) - GENL_HDRLEN, arg);
	if (result < 0)
		fail(io, result, "cannot take the module's reply: %s", strerror(-result));
	return result;
}

/* A dump cannot be cancelled, so it is read to its end even when "fn" has had enough. */
static int receive(struct iospan *io, int fd, uint32_t sequence, iospan_batch_fn fn, void *arg)
{
	int result = 0;

	for (;;) {
		struct nlmsghdr *header = (void *)io->buffer;
		int left = TEMP_FAILURE_RETRY(recv(fd, io->buffer, sizeof(io->buffer), 0));

		if (left < 0)
			return fail(io, -errno, "cannot read from the module: %m");
		for (; nlmsg_ok(header, left); header = nlmsg_next(header, &left)) {
			if (header->nlmsg_seq != sequence)
				continue;
			if (header->nlmsg_type == NLMSG_DONE || header->nlmsg_type == NLMSG_ERROR)
				return result ?: outcome(io, header);
			if (fn && !result)
				result = deliver(io, header, fn, arg);
		}
	}
}

int iospan_exchange(struct iospan *io, struct nl_sock *socket, struct nl_msg *message,
		    iospan_batch_fn fn, void *arg)
{
	int sent = nl_send_auto(socket, message);
	uint32_t sequence = nlmsg_hdr(message)->nlmsg_seq;

	nlmsg_free(message);
	if (sent < 0)
		return fail(io, -ECOMM, "cannot write to the module: %s", nl_geterror(sent));
	return receive(io, nl_socket_get_fd(socket), sequence, fn, arg);
}

/* Those that every module has. */
#define FIRST_KEYS	(IOSPAN_KEY_BIT(LIMIT) - 1)

int iospan_query(struct iospan *io, unsigned int command, uint32_t keys,
		 iospan_batch_fn fn, void *arg)
{
	bool single = command == IOSPAN_CMD_STATUS_GET || command == IOSPAN_CMD_SESSION_GET;
	bool global = command == IOSPAN_CMD_STATUS_GET || command == IOSPAN_CMD_MODEL_GET;
	struct nl_msg *message;
	int error;

	error = (global ? iospan_message : iospan_session_message)(io, command,
								   single ? 0 : NLM_F_DUMP,
								   &message);
	if (error)
		return error;
	if (command == IOSPAN_CMD_TOTALS_GET)
		nla_put_u32(message, IOSPAN_A_KEYS, keys);
	error = iospan_exchange(io, io->queries, message, fn, arg);
	/* An upgrade leaves the earlier module loaded, which refuses a key that it lacks. */
	if (error == -EINVAL && (keys & IOSPAN_KEYS_ALL & ~FIRST_KEYS))
		return iospan_query(io, command, keys & ~(IOSPAN_KEYS_ALL & ~FIRST_KEYS), fn, arg);
	return error;
}
