// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "cli/command.h"
#include "live/session.h"
#include "output/settings.h"
#include "util/fail.h"

static int start_main(struct options *options, char **operands)
{
	const char *name = options->session ?: IOSPAN_DEFAULT_SESSION;
	struct iospan *io = session_connect();
	struct iospan_settings settings = session_settings(io, options);
	struct iospan_session *session;
	int error;

	settings.persistent = true;
	error = iospan_session_new(io, name, &settings);
	if (error == -EEXIST)
		die("session \"%s\" is already running; \"iospan set\" changes it, and \"iospan stop\" ends it",
		    name);
	session_check(io, error);
	/* A start that fails leaves nothing running. */
	if (iospan_session_get(io, &session)) {
		note("%s", iospan_error(io));
		session_check(io, iospan_session_delete(io));
		iospan_free(io);
		return STATUS_FAILED;
	}
	confirm(session, "Started", options->json);
	iospan_session_free(session);
	iospan_free(io);
	return 0;
}

DEFINE_COMMAND(start) = {
	.name = "start",
	.group = GROUP_ALWAYS_ON,
	.summary = "count every request, and keep the newest slow ones",
	.shared = OPT_JSON | OPT_SESSION | OPT_SETTINGS | OPT_RING,
	.examples = "iospan start\n"
		    "iospan start --session db --cgroup /db --slower 2ms\n",
	.main = start_main,
};
