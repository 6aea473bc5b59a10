// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "capture.h"
#include "command.h"
#include "render/jsonl.h"
#include "render/render.h"
#include "spool.h"
#include "util/fail.h"
#include "util/interrupt.h"
#include "util/output.h"

/* All that is known once the command has ended. */
struct run {
	struct iospan_model *model;
	struct iospan_session *session;
	struct iospan_totals *totals;
	struct spool *spool;
};

struct survey {
	struct iospan_request *slowest;
	struct sharers sharers;
	uint64_t requests;
	uint64_t writes[__IOSPAN_STATE_MAX];
};

static int survey_request(const struct iospan_request *request, void *arg)
{
	struct survey *survey = arg;

	survey->requests++;
	if (request->durability)
		survey->writes[request->durability->state]++;
	if (!survey->slowest || request->latency_ns > survey->slowest->latency_ns) {
		iospan_request_free(survey->slowest);
		survey->slowest = must(iospan_request_copy(request));
	}
	return 0;
}

static int find_sharer(const struct iospan_request *request, void *arg)
{
	struct survey *survey = arg;

	sharers_add(&survey->sharers, survey->slowest, request);
	return 0;
}

static void render_writes(const struct view *view, const uint64_t writes[__IOSPAN_STATE_MAX])
{
	bool any = false;

	for (unsigned int state = 0; state < __IOSPAN_STATE_MAX; state++) {
		if (writes[state])
			fprintf(view->file, "%s %s %s", any ? "," : "Retained writes:",
				text_count(writes[state]).s, iospan_state_name(state));
		any |= writes[state];
	}
	fputs(any ? ".\n" : "", view->file);
}

static void report_text(const struct run *run, FILE *file)
{
	struct view view = view_of(file, run->model);
	struct survey survey = { };
	struct iospan_handlers handlers = {
		.size = sizeof(handlers), .request = survey_request, .arg = &survey,
	};

	spool_walk(run->spool, &handlers);
	handlers.request = find_sharer;
	if (survey.slowest && survey.slowest->n_ios)
		spool_walk(run->spool, &handlers);

	render_calls(&view, run->totals, counts_of(run->session, survey.requests).lost);
	render_losses(&view, run->session->losses, run->session->n_losses);
	if (survey.slowest) {
		fputs("\nSlowest: ", file);
		render_waterfall(&view, survey.slowest, &survey.sharers, NULL);
	}
	if (iospan_totals_row(run->totals, IOSPAN_KEY_ALL)->bytes &&
	    run->session->settings->categories & IOSPAN_CATEGORY_DURABILITY) {
		fputc('\n', file);
		render_time_to_durable(&view, run->totals);
		render_writes(&view, survey.writes);
		render_risk(&view, run->totals);
	}
	iospan_request_free(survey.slowest);
}

static void report_json(const struct run *run, FILE *file)
{
	struct jsonl *jsonl = jsonl_new(file, run->model);
	const char *traceparent = getenv("TRACEPARENT");
	const struct iospan_handlers handlers = {
		.size = sizeof(handlers), .flags = IOSPAN_JOIN_ORDERED,
		.request = jsonl_request, .span = jsonl_span, .arg = jsonl,
	};
	uint8_t trace_id[IOSPAN_TRACE_ID_SIZE];
	uint64_t parent;

	/* W3C Trace Context has a malformed header ignored. */
	if (traceparent && !iospan_traceparent_parse(traceparent, trace_id, &parent))
		jsonl->trace_id = trace_id;
	spool_walk(run->spool, &handlers);
	jsonl_summary(jsonl, counts_of(run->session, jsonl->requests), run->session, run->totals);
	jsonl_close(jsonl);
}

static int run_main(struct options *options, char **command)
{
	struct run run = { .spool = spool_new() };
	const struct capture_consumer consumer = { .batch = spool_add, .arg = run.spool };
	struct capture capture;
	struct output *output;
	struct iospan *io;
	int status;

	capture_open(&capture, options, command, SESSION_OWN);
	output = output_open(options->output, stderr);
	capture_run(&capture, &consumer);
	interrupt_release();

	io = capture.session.io;
	session_check(io, iospan_session_get(io, &run.session));
	session_check(io, iospan_totals_get(io, IOSPAN_KEYS_VERDICT, &run.totals));
	/* The session ends now, and not when a slow reader has had the last of the report. */
	run.model = capture.session.model;
	capture.session.model = NULL;
	status = capture_close(&capture);

	(options->json ? report_json : report_text)(&run, output->file);
	output_commit(output);
	spool_free(run.spool);
	iospan_totals_free(run.totals);
	iospan_session_free(run.session);
	iospan_model_free(run.model);
	return status;
}

DEFINE_COMMAND(run) = {
	.name = "run",
	.group = GROUP_TRACE,
	.summary = "trace a command and its descendants, then explain",
	.operands = "-- COMMAND [ARG...]",
	.min_operands = 1,
	.max_operands = OPERANDS_COMMAND,
	.shared = OPT_JSON | OPT_OUTPUT | OPT_SESSION | OPT_SLOWER | OPT_FILTER | OPT_HOOKS |
		  OPT_RING | OPT_LINGER,
	.examples = "iospan run -- dd if=/dev/zero of=file bs=4k count=100 conv=fsync\n"
		    "iospan run --linger 40s -- cp big.iso /data/\n"
		    "iospan run --json --slower 1ms -o slow.jsonl -- ./ingest\n",
	.main = run_main,
};
