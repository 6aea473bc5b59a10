// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * monitor MILLISECONDS: print each write or sync that takes so long, and where
 * most of its time went.  It needs CAP_PERFMON.
 *
 *	cc monitor.c $(pkg-config --cflags --libs libiospan) -o monitor
 */
#include <err.h>
#include <inttypes.h>
#include <iospan.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

static int report(const struct iospan_request *request, void *model)
{
	struct iospan_amount largest = { 0 };

	for (size_t i = 0; i < request->n_stages; i++)
		if (request->stages[i].value > largest.value)
			largest = request->stages[i];

	/* Paths and comms may hold any bytes: escape them before you print them. */
	printf("#%" PRIu64 " %s by pid %" PRIu32 ": %.1f ms, most of it in %s\n", request->id,
	       iospan_op_name(request->op) ?: "call", request->task.pid, request->latency_ns / 1e6,
	       iospan_model_stage(model, largest.id)->name);
	return fflush(stdout);
}

int main(int argc, char **argv)
{
	struct iospan_settings settings = {
		.size = sizeof(settings),
		.given = IOSPAN_GIVEN_SLOWER,
	};
	struct iospan_handlers handlers = {
		.size = sizeof(handlers),
		.flags = IOSPAN_JOIN_CALLS_ONLY,
		.request = report,
	};
	struct iospan *io = iospan_new();
	struct iospan_joiner *joiner;
	struct iospan_model *model;
	char *end = NULL;
	bool more;

	if (argc == 2)
		settings.slower_ns = strtoull(argv[1], &end, 10) * 1000000;
	if (!end || *end)
		errx(2, "usage: monitor MILLISECONDS");
	if (!io)
		errx(1, "out of memory");

	/* The session ends with the connection, however this program does. */
	if (iospan_model_get(io, &model) || iospan_session_new(io, NULL, &settings))
		errx(1, "%s", iospan_error(io));
	handlers.arg = model;
	joiner = iospan_joiner_new(&handlers);
	if (!joiner)
		errx(1, "out of memory");
	warnx("watching");

	while (!iospan_read(io, iospan_joiner_feed, joiner, &more)) {
		struct pollfd ready = { .fd = iospan_fd(io), .events = POLLIN };

		if (!more)
			poll(&ready, 1, -1);
	}
	errx(1, "%s", iospan_error(io));
}
