// SPDX-License-Identifier: GPL-2.0
/* The calls that have not returned. */
#include "cli/command.h"
#include "live/session.h"
#include "output/activity.h"
#include "output/jsonl.h"
#include "util/fail.h"
#include "util/output.h"

static void print_text(const struct view *view, const struct iospan_ranking *calls)
{
	if (!calls->n_requests)
		fprintf(view->file, "No call is in flight.\n");
	for (size_t i = 0; i < calls->n_requests; i++) {
		if (i)
			fputc('\n', view->file);
		render_inflight(view, calls->requests[i]);
	}
}

static void print_json(const struct view *view, const struct iospan_ranking *calls)
{
	struct jsonl *jsonl = jsonl_new(view->file, view->model);

	for (size_t i = 0; i < calls->n_requests; i++)
		jsonl_request(calls->requests[i], jsonl);
	jsonl_close(jsonl);
}

static int inflight_main(struct options *options, char **operands)
{
	struct output *output = output_open(options->output, stdout);
	struct iospan_ranking *calls = must(iospan_ranking_new(0, options->settings.slower_ns));
	struct session session;
	struct view view;

	session_open(&session, options, SESSION_EXISTING);
	session_check(session.io, iospan_inflight(session.io, iospan_ranking_add, calls));
	iospan_ranking_sort(calls);

	view = view_of(output->file, session.model);
	(options->json ? print_json : print_text)(&view, calls);
	iospan_ranking_free(calls);
	session_close(&session);
	output_commit(output);
	return 0;
}

DEFINE_COMMAND(inflight) = {
	.name = "inflight",
	.group = GROUP_ALWAYS_ON,
	.summary = "show the calls that have not returned, the oldest first",
	.shared = OPT_JSON | OPT_OUTPUT | OPT_SESSION | OPT_SLOWER,
	.examples = "iospan inflight\n"
		    "iospan inflight --slower 1s --json\n",
	.main = inflight_main,
};
