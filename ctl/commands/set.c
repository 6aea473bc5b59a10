// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"
#include "live/session.h"
#include "output/settings.h"
#include "util/fail.h"
#include "util/parse.h"

static bool clear;

static int set_main(struct options *options, char **operands)
{
	struct iospan *resolver = session_connect();
	struct iospan_settings settings = session_settings(resolver, options);
	struct iospan_session *changed;
	struct session session;

	if (!clear && !settings.given && !options_have_filter(options))
		die_usage("set needs something to change; see \"iospan set --help\"");
	settings.clear_filters = clear;
	session_open(&session, options, SESSION_EXISTING);
	session_check(session.io, iospan_session_set(session.io, &settings));
	session_check(session.io, iospan_session_get(session.io, &changed));
	confirm(changed, "Changed", options->json);
	iospan_session_free(changed);
	session_close(&session);
	iospan_free(resolver);
	return 0;
}

static const struct flag flags[] = {
	{ "clear", NULL, "first drop every filter", parse_true, &clear, 0 },
	{ }
};

DEFINE_COMMAND(set) = {
	.name = "set",
	.group = GROUP_ALWAYS_ON,
	.summary = "change a running session, without a gap",
	.shared = OPT_JSON | OPT_SESSION | OPT_SETTINGS,
	.flags = flags,
	.examples = "iospan set --slower 1ms\n"
		    "iospan set --clear --path /var/lib/postgresql\n",
	.main = set_main,
};
