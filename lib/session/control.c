// SPDX-License-Identifier: LGPL-2.1-or-later
/* Making, changing and ending sessions. */
#include <limits.h>
#include <netlink/attr.h>
#include <netlink/msg.h>

#include "base/attribute.h"
#include "base/options.h"
#include "session/connection.h"

static void put_list(struct nl_msg *message, int type, const uint32_t *values, size_t n)
{
	for (size_t i = 0; i < n && values[i]; i++)
		nla_put_u32(message, type, values[i]);
}

static void put_settings(struct nl_msg *message, const struct iospan_settings *settings)
{
	if (settings->slower_ns || settings->given & IOSPAN_GIVEN_SLOWER)
		nla_put_u64(message, IOSPAN_A_SLOWER_NS, settings->slower_ns);
	if (settings->categories || settings->given & IOSPAN_GIVEN_CATEGORIES)
		nla_put_u32(message, IOSPAN_A_CATEGORIES, settings->categories);
	if (settings->counters || settings->given & IOSPAN_GIVEN_COUNTERS)
		nla_put_u32(message, IOSPAN_A_COUNTERS, settings->counters);
	if (settings->ops)
		nla_put_u32(message, IOSPAN_A_FILTER_OPS, settings->ops);
	if (settings->comm)
		nla_put_string(message, IOSPAN_A_FILTER_COMM, settings->comm);
	if (settings->cgroup)
		nla_put_string(message, IOSPAN_A_FILTER_CGROUP, settings->cgroup);
	if (settings->path)
		nla_put_string(message, IOSPAN_A_FILTER_PATH, settings->path);
	put_list(message, IOSPAN_A_FILTER_PID, settings->pids, IOSPAN_FILTER_MAX);
	put_list(message, IOSPAN_A_FILTER_DEV, settings->devs, IOSPAN_FILTER_MAX);
}

static bool too_long(const char *string)
{
	return string && strlen(string) >= PATH_MAX;
}

/* What passes fits in a message, so no filter is dropped for want of room. */
static int take_settings(struct iospan *io, struct iospan_settings *ours,
			 const struct iospan_settings *theirs)
{
	if (!options_copy(ours, sizeof(*ours), theirs))
		return fail(io, -EINVAL, "the settings have no size, or need a newer libiospan");
	if (too_long(ours->comm) || too_long(ours->cgroup) || too_long(ours->path))
		return fail(io, -ENAMETOOLONG, "a filter is longer than %d bytes",
			    PATH_MAX - 1);
	return 0;
}

static int choose(struct iospan *io, const char *name)
{
	if (!*name || strlen(name) >= sizeof(io->session))
		return fail(io, -EINVAL, "a session's name has 1 to %d bytes",
			    IOSPAN_NAME_MAX - 1);
	memmove(io->session, name, strlen(name) + 1);
	io->cursor = 0;
	io->span_cursor = 0;
	return 0;
}

static int choose_new(const void *message, size_t size, void *io)
{
	struct attributes walk = attributes_in(message, size);

	while (attribute_next(&walk))
		if (walk.type == IOSPAN_A_SESSION)
			return choose(io, attribute_string(&walk));
	return -EBADMSG;
}

int iospan_session_new(struct iospan *io, const char *name, const struct iospan_settings *theirs)
{
	struct iospan_settings settings;
	struct nl_msg *message;
	int error;

	error = take_settings(io, &settings, theirs) ?:
		choose(io, name ?: IOSPAN_DEFAULT_SESSION) ?:
		iospan_message(io, IOSPAN_CMD_SESSION_NEW, 0, &message);
	if (error)
		return error;
	if (name)
		nla_put_string(message, IOSPAN_A_SESSION, name);
	if (settings.persistent)
		nla_put_flag(message, IOSPAN_A_PERSISTENT);
	if (settings.ring_bytes)
		nla_put_u32(message, IOSPAN_A_RING_BYTES, settings.ring_bytes);
	put_list(message, IOSPAN_A_MUTE_PID, settings.mute_pids, IOSPAN_FILTER_MAX);
	put_settings(message, &settings);
	return iospan_exchange(io, io->events, message, choose_new, io);
}

int iospan_session_use(struct iospan *io, const char *name)
{
	return choose(io, name ?: IOSPAN_DEFAULT_SESSION) ?:
	       iospan_query(io, IOSPAN_CMD_SESSION_GET, 0, NULL, NULL);
}

int iospan_session_set(struct iospan *io, const struct iospan_settings *theirs)
{
	struct iospan_settings settings;
	struct nl_msg *message;
	int error;

	error = take_settings(io, &settings, theirs) ?:
		iospan_session_message(io, IOSPAN_CMD_SESSION_SET, 0, &message);
	if (error)
		return error;
	if (settings.clear_filters)
		nla_put_flag(message, IOSPAN_A_FILTER_CLEAR);
	put_settings(message, &settings);
	return iospan_exchange(io, io->queries, message, NULL, NULL);
}

static int order(struct iospan *io, unsigned int command)
{
	struct nl_msg *message;

	return iospan_session_message(io, command, 0, &message) ?:
	       iospan_exchange(io, io->queries, message, NULL, NULL);
}

int iospan_session_delete(struct iospan *io)
{
	return order(io, IOSPAN_CMD_SESSION_DEL);
}

int iospan_session_finish(struct iospan *io)
{
	return order(io, IOSPAN_CMD_SESSION_FINISH);
}
