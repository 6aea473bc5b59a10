// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"
#include "live/session.h"
#include "output/settings.h"

static int stop_main(struct options *options, char **operands)
{
	struct iospan_session *last;
	struct session session;

	session_open(&session, options, SESSION_EXISTING);
	session_check(session.io, iospan_session_get(session.io, &last));
	session_check(session.io, iospan_session_delete(session.io));
	confirm(last, "Stopped", options->json);
	iospan_session_free(last);
	session_close(&session);
	return 0;
}

DEFINE_COMMAND(stop) = {
	.name = "stop",
	.group = GROUP_ALWAYS_ON,
	.summary = "end a session, and forget what it kept",
	.shared = OPT_JSON | OPT_SESSION,
	.examples = "iospan dump -o last.iospan && iospan stop\n"
		    "iospan stop --session db\n",
	.main = stop_main,
};
