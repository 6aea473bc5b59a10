// SPDX-License-Identifier: GPL-2.0
/* The source that is a running session. */
#include <stdlib.h>

#include "live/session.h"
#include "output/source.h"
#include "util/fail.h"

struct session_source {
	struct source source;
	struct session session;
};

static int walk(struct source *source, const struct iospan_handlers *handlers)
{
	struct iospan *io = ((struct session_source *)source)->session.io;

	return session_check(io, iospan_requests(io, handlers->request, handlers->arg));
}

static void close_source(struct source *source)
{
	struct session_source *live = (struct session_source *)source;

	session_close(&live->session);
	free(live);
}

struct source *source_open_session(const struct options *options)
{
	struct session_source *live = must(calloc(1, sizeof(*live)));

	session_open(&live->session, options, SESSION_EXISTING);
	live->source.model = live->session.model;
	live->source.walk = walk;
	live->source.close = close_source;
	return &live->source;
}
