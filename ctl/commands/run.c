// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "cli/command.h"
#include "live/batch_queue.h"
#include "live/capture.h"
#include "output/explanation.h"
#include "output/jsonl.h"
#include "util/fail.h"
#include "util/interrupt.h"
#include "util/output.h"

/* All that is known once the command has ended. */
struct run {
	struct iospan_source *source;
	struct iospan_model *model;
	struct iospan_session *session;
	struct iospan_totals *totals;
	struct batch_queue *queue;
};

static void open_source(struct run *run)
{
	const struct iospan_source_options options = {
		.size = sizeof(options), .name = "the records",
	};
	const struct iospan_batches batches = {
		.size = sizeof(batches), .model = run->model, .session = run->session,
		.totals = run->totals, .replay = batch_queue_replay, .arg = run->queue,
	};

	run->source = must(iospan_source_new(&options));
	source_check(run->source, iospan_source_open_batches(run->source, &batches));
}

static void report_text(struct run *run, FILE *file)
{
	struct view view = view_of(file, run->model);
	struct iospan_summary *summary;

	source_check(run->source, iospan_summary_new(run->source, IOSPAN_KEYS_GROUPS, &summary));
	render_explanation(&view, summary, run->source);
	iospan_summary_free(summary);
}

static void report_json(struct run *run, FILE *file)
{
	struct jsonl *jsonl = jsonl_new(file, run->model);
	const char *traceparent = getenv("TRACEPARENT");
	const struct iospan_handlers handlers = {
		.size = sizeof(handlers), .flags = IOSPAN_JOIN_STRICT,
		.request = jsonl_request, .span = jsonl_span, .arg = jsonl,
	};
	uint8_t trace_id[IOSPAN_TRACE_ID_SIZE];
	uint64_t parent;

	/* W3C Trace Context has a malformed header ignored. */
	if (traceparent && !iospan_traceparent_parse(traceparent, trace_id, &parent))
		jsonl->trace_id = trace_id;
	jsonl_keep_count(jsonl);
	source_check(run->source, iospan_source_walk(run->source, &handlers, NULL));
	jsonl_summary(jsonl, counts_of(run->session, jsonl->requests), run->session, run->totals);
	jsonl_close(jsonl);
}

static int run_main(struct options *options, char **command)
{
	struct run run = { .queue = batch_queue_new() };
	const struct capture_consumer consumer = { .batch = batch_queue_add, .arg = run.queue };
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
	session_check(io, iospan_totals_get(io, IOSPAN_KEYS_GROUPS, &run.totals));
	/* The session ends now, and not when a slow reader has had the last of the report. */
	run.model = capture.session.model;
	capture.session.model = NULL;
	status = capture_close(&capture);

	open_source(&run);
	(options->json ? report_json : report_text)(&run, output->file);
	output_commit(output);
	iospan_source_free(run.source);
	batch_queue_free(run.queue);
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
