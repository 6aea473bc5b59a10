// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Application spans.  Each call is one send() that the kernel handles on the
 * calling thread.  The caller picks the id, so nothing waits for a reply, and
 * refusals are collected once a clock tick.  When they say that nobody listens,
 * opening a span only reads a coarse clock for the next second.
 *
 * This folder is also libiospan-span, which needs only the C library.  So it uses
 * nothing else but inline headers, and puts its few attributes together itself.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>
#include <linux/genetlink.h>

#include "base/attribute.h"
#include "base/descriptor.h"

#define BACK_OFF_NS	1000000000ull
#define REQUEST_BYTES	1024	/* the longest span takes about 600 */

/* One word, so that threads agree on both. */
struct kept_socket {
	int fd;
	uint32_t cookie;		/* 0 if there is no socket */
};

/* Shared by all threads, without a lock.  The socket stays open until a fork. */
static struct {
	_Atomic struct kept_socket socket;
	atomic_uint family;		/* 0 if the module is not known to be loaded */
	atomic_ullong quiet_until_ns;
	atomic_ullong checked_ns;	/* when refusals were last collected */
} channel;

static __thread struct {
	uint64_t random;		/* 0 until seeded */
	uint64_t outermost;		/* 0 if no span is open */
} thread;

struct request {
	struct nlmsghdr header;
	struct genlmsghdr genl;
	char attributes[REQUEST_BYTES];
};

static uint64_t coarse_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec * 1000000000ull + now.tv_nsec;
}

/* SplitMix64: ids must not collide between processes, but need not be secret. */
static uint64_t new_id(void)
{
	uint64_t id;

	if (!thread.random && getrandom(&thread.random, sizeof(thread.random), GRND_NONBLOCK) < 0)
		thread.random = coarse_ns() ^ (uint64_t)gettid() << 40;
	thread.random += 0x9e3779b97f4a7c15;
	id = thread.random;
	id = (id ^ id >> 30) * 0xbf58476d1ce4e5b9;
	id = (id ^ id >> 27) * 0x94d049bb133111eb;
	return (id ^ id >> 31) ?: 1;
}

static bool is_still_ours(struct kept_socket kept)
{
	return kept.cookie && kept.cookie == (uint32_t)socket_cookie(kept.fd);
}

/* A child must not take its parent's refusals. */
static void forget_in_child(void)
{
	struct kept_socket kept = atomic_exchange(&channel.socket, (struct kept_socket){ });
	int saved = errno;

	if (is_still_ours(kept))
		close(kept.fd);
	errno = saved;
	channel.family = 0;
	channel.quiet_until_ns = 0;
	channel.checked_ns = 0;
	memset(&thread, 0, sizeof(thread));
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_in_child);
}

/* The sequence number is the command, so that a refusal says what was refused. */
static struct request *begin(struct request *request, uint16_t family, uint8_t command)
{
	request->header = (struct nlmsghdr){
		.nlmsg_len = offsetof(struct request, attributes), .nlmsg_type = family,
		.nlmsg_flags = NLM_F_REQUEST, .nlmsg_seq = command,
	};
	request->genl = (struct genlmsghdr){ .cmd = command, .version = IOSPAN_FAMILY_VERSION };
	return request;
}

/* Returns the attribute, whose length a nest sets again at its end. */
static struct nlattr *put(struct request *request, unsigned int type, const void *data, size_t size)
{
	char *at = (char *)request + request->header.nlmsg_len;

	memcpy(attribute_frame(at, type, size), data, size);
	request->header.nlmsg_len += attribute_room(size);
	return (struct nlattr *)at;
}

static void put_u64(struct request *request, unsigned int type, uint64_t value)
{
	put(request, type, &value, sizeof(value));
}

static void put_string(struct request *request, unsigned int type, const char *string)
{
	put(request, type, string, strlen(string) + 1);
}

/* The number of the family that a message describes, if that is ours; or 0. */
static unsigned int our_family(const struct nlmsghdr *header)
{
	struct attributes walk = attributes_in((const char *)header + NLMSG_SPACE(GENL_HDRLEN),
					       NLMSG_PAYLOAD(header, GENL_HDRLEN));
	bool ours = false;
	uint16_t id = 0;

	while (attribute_next(&walk)) {
		if (walk.type == CTRL_ATTR_FAMILY_ID)
			attribute_copy(&walk, &id, sizeof(id));
		else if (walk.type == CTRL_ATTR_FAMILY_NAME)
			ours = !strcmp(attribute_string(&walk), IOSPAN_FAMILY_NAME);
	}
	return ours ? id : 0;
}

/* By a dump, because asking for a missing family by name makes the kernel run modprobe. */
static unsigned int find_family(int fd)
{
	char reply[8192] __attribute__((aligned(NLMSG_ALIGNTO)));
	unsigned int family = 0;
	struct request request;
	ssize_t len;

	begin(&request, GENL_ID_CTRL, CTRL_CMD_GETFAMILY)->header.nlmsg_flags |= NLM_F_DUMP;
	if (send(fd, &request, request.header.nlmsg_len, 0) < 0)
		return 0;
	while (!family && (len = recv(fd, reply, sizeof(reply), MSG_DONTWAIT)) > 0) {
		struct nlmsghdr *header = (void *)reply;

		for (; !family && NLMSG_OK(header, len); header = NLMSG_NEXT(header, len)) {
			if (header->nlmsg_type != GENL_ID_CTRL)
				return 0;
			family = our_family(header);
		}
	}
	return family;
}

/* Never as a standard stream, which a daemon closes and then expects to open again. */
static int open_socket(void)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC), moved;

	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(fd);
	return moved;
}

/* The socket to send on, or -1.  Spans belong to threads, so a new one serves as well. */
static int channel_socket(void)
{
	struct kept_socket kept = channel.socket, new;

	if (is_still_ours(kept))
		return kept.fd;
	new.fd = open_socket();
	if (new.fd < 0)
		return -1;
	new.cookie = socket_cookie(new.fd);
	if (new.cookie && atomic_compare_exchange_strong(&channel.socket, &kept, new))
		return new.fd;
	close(new.fd);
	return is_still_ours(kept) ? kept.fd : -1;
}

/* Threads that race here each look for themselves, so that none loses its first span. */
static unsigned int connect_channel(void)
{
	int fd = open_socket();
	unsigned int family;

	if (fd < 0)
		return 0;
	family = find_family(fd);
	close(fd);
	channel.family = family;
	return family;
}

static void collect_refusals(int fd, uint64_t now)
{
	struct {
		struct nlmsghdr header;
		struct nlmsgerr ack;
	} reply;

	channel.checked_ns = now;
	for (;;) {
		if (recv(fd, &reply, sizeof(reply), MSG_DONTWAIT) < 0) {
			if (errno == ENOBUFS)
				continue;
			return;
		}
		if (reply.header.nlmsg_seq != IOSPAN_CMD_SPAN_OPEN)
			continue;
		if (reply.ack.error == -ENOENT)		/* the module was unloaded */
			channel.family = 0;
		else if (reply.ack.error == -ESRCH)
			channel.quiet_until_ns = now + BACK_OFF_NS;
	}
}

/* Returns the socket that it went by, or -1. */
static int submit(const struct request *request)
{
	int fd = channel_socket();

	return fd < 0 || send(fd, request, request->header.nlmsg_len, 0) < 0 ? -1 : fd;
}

static bool too_long(const char *name)
{
	return name && strnlen(name, IOSPAN_NAME_MAX) == IOSPAN_NAME_MAX;
}

static int check(const char *name, const struct iospan_span_options *options)
{
	if (!name || !*name || options->size < sizeof(*options))
		return -EINVAL;
	if (options->n_args > IOSPAN_SPAN_ARGS_MAX)
		return -E2BIG;
	if (too_long(name) || too_long(options->category))
		return -ENAMETOOLONG;
	for (size_t i = 0; i < options->n_args; i++) {
		if (!options->args[i].name || !options->args[i].value)
			return -EINVAL;
		if (too_long(options->args[i].name))
			return -ENAMETOOLONG;
	}
	return 0;
}

static void put_arg(struct request *request, const struct iospan_argument *arg)
{
	struct nlattr *nest = put(request, IOSPAN_A_ARG | NLA_F_NESTED, "", 0);
	size_t len = strnlen(arg->value, IOSPAN_SPAN_VALUE_MAX - 1);
	char value[IOSPAN_SPAN_VALUE_MAX];

	/* Cut between characters, not inside one. */
	while (len && (arg->value[len] & 0xc0) == 0x80)
		len--;
	memcpy(value, arg->value, len);
	value[len] = '\0';
	put_string(request, IOSPAN_A_NAME, arg->name);
	put_string(request, IOSPAN_A_VALUE, value);
	nest->nla_len = (char *)request + request->header.nlmsg_len - (char *)nest;
}

static bool put_traceparent(struct request *request, const char *traceparent)
{
	uint8_t trace_id[IOSPAN_TRACE_ID_SIZE];
	uint64_t parent_id;

	if (!traceparent || iospan_traceparent_parse(traceparent, trace_id, &parent_id))
		return false;
	put(request, IOSPAN_A_TRACE_ID, trace_id, sizeof(trace_id));
	put_u64(request, IOSPAN_A_PARENT_SPAN_ID, parent_id);
	return true;
}

/* Returns the new span's id, or 0 if it could not be sent. */
static uint64_t send_open(const char *name, const struct iospan_span_options *options,
			  uint64_t now)
{
	unsigned int family = channel.family ?: connect_channel();
	struct request request;
	uint64_t id;
	int fd;

	if (!family) {
		channel.quiet_until_ns = now + BACK_OFF_NS;
		return 0;
	}
	id = new_id();
	begin(&request, family, IOSPAN_CMD_SPAN_OPEN);
	put_u64(&request, IOSPAN_A_SPAN_ID, id);
	put_string(&request, IOSPAN_A_NAME, name);
	if (options->category)
		put_string(&request, IOSPAN_A_CATEGORY, options->category);
	for (size_t i = 0; i < options->n_args; i++)
		put_arg(&request, &options->args[i]);
	if (!put_traceparent(&request, options->traceparent) && !thread.outermost)
		put_traceparent(&request, secure_getenv("TRACEPARENT"));
	fd = submit(&request);
	if (fd < 0)
		return 0;

	thread.outermost = thread.outermost ?: id;
	if (channel.checked_ns != now)
		collect_refusals(fd, now);
	return id;
}

int iospan_span_open(uint64_t *span, const char *name, const struct iospan_span_options *options)
{
	static const struct iospan_span_options none = { .size = sizeof(none) };
	int err = check(name, options ?: &none);
	uint64_t now = coarse_ns();

	*span = 0;
	if (!err && now >= channel.quiet_until_ns) {
		int saved = errno;

		*span = send_open(name, options ?: &none, now);
		errno = saved;
	}
	return err;
}

/* Leaves errno alone, so that a span can close between a failed call and its check. */
static void send_command(uint8_t command, uint64_t span)
{
	int saved = errno;
	unsigned int family = channel.family;
	struct request request;

	if (!family)
		return;
	put_u64(begin(&request, family, command), IOSPAN_A_SPAN_ID, span);
	submit(&request);
	errno = saved;
}

static void leave(uint8_t command, uint64_t span)
{
	if (!span)
		return;
	if (thread.outermost == span)
		thread.outermost = 0;
	send_command(command, span);
}

void iospan_span_close(uint64_t span)
{
	leave(IOSPAN_CMD_SPAN_CLOSE, span);
}

void iospan_span_detach(uint64_t span)
{
	leave(IOSPAN_CMD_SPAN_DETACH, span);
}

void iospan_span_attach(uint64_t span)
{
	if (!span)
		return;
	thread.outermost = thread.outermost ?: span;
	send_command(IOSPAN_CMD_SPAN_ATTACH, span);
}
