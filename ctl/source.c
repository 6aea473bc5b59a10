// SPDX-License-Identifier: GPL-2.0
/* The source that is a running session. */
#include <stdlib.h>

#include "session.h"
#include "source.h"
#include "util/fail.h"

struct session_source {
	struct source source;
	struct session session;
	struct iospan_session *state;
	struct iospan_totals *totals;
};

static int walk(struct source *source, const struct iospan_handlers *handlers)
{
	struct session_source *live = (struct session_source *)source;
	struct iospan *io = live->session.io;
	int result = session_check(io, iospan_requests(io, handlers->request, handlers->arg));

	if (result)
		return result;
	iospan_session_free(live->state);
	iospan_totals_free(live->totals);
	session_check(io, iospan_session_get(io, &live->state));
	session_check(io, iospan_totals_get(io, IOSPAN_KEYS_VERDICT, &live->totals));
	source->session = live->state;
	source->totals = live->totals;
	return 0;
}

static void close_source(struct source *source)
{
	struct session_source *live = (struct session_source *)source;

	iospan_session_free(live->state);
	iospan_totals_free(live->totals);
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
