// SPDX-License-Identifier: GPL-2.0
/* A session's totals, for Prometheus to scrape. */
#include <errno.h>

#include "cli/command.h"
#include "output/rows.h"
#include "serve/http.h"
#include "serve/metrics.h"
#include "util/interrupt.h"
#include "util/parse.h"

#define DEFAULT_ADDRESS	"127.0.0.1:9477"

static const char *address = DEFAULT_ADDRESS;
static uint32_t by;

/* A session may start again, and memory come back.  Any other failure means the module left. */
static bool scrape(FILE *file, void *arg)
{
	const struct session *session = arg;
	int error = metrics_write(file, session, by);

	if (error != -ESRCH && error != -ENOMEM)
		session_check(session->io, error);
	if (error)
		fprintf(file, "%s\n", text_escape(iospan_error(session->io)).s);
	return !error;
}

static int serve_main(struct options *options, char **operands)
{
	int listener = http_listen(address);
	struct session session;

	session_open(&session, options, SESSION_EXISTING);
	interrupt_catch();
	http_serve(listener, scrape, &session,
		   options->duration_ns ? now_ns() + options->duration_ns : UINT64_MAX);
	session_close(&session);
	return 0;
}

static const struct flag flags[] = {
	{ "listen", "ADDR:PORT", "where to listen (default " DEFAULT_ADDRESS ")", parse_string,
	  &address, 0 },
	{ "by", "KEY,...", "also by process, cgroup, file, span or culprit", parse_keys, &by, 0 },
	{ 0 },
};

DEFINE_COMMAND(serve) = {
	.name = "serve",
	.group = GROUP_ALWAYS_ON,
	.summary = "offer the totals to Prometheus, at /metrics",
	.shared = OPT_SESSION | OPT_DURATION,
	.flags = flags,
	.examples = "iospan serve\n"
		    "iospan serve --listen :9477 --by cgroup\n",
	.main = serve_main,
};
