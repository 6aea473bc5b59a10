// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/command.h"
#include "export/otlp.h"
#include "live/capture.h"
#include "output/jsonl.h"
#include "output/line.h"
#include "util/fail.h"
#include "util/interrupt.h"
#include "util/output.h"
#include "util/parse.h"
#include "util/text.h"

struct format {
	const char *name;
	/* Returns what the others are given. */
	void *(*open)(FILE *file, const struct iospan_model *model);
	iospan_request_fn request;
	iospan_span_fn span;			/* optional */
	void (*flush)(void *state);		/* optional: hand all to the FILE */
	void (*close)(void *state, struct iospan_counts counts);
};

static void close_text(void *lines, struct iospan_counts counts)
{
	lines_close(lines);
}

static void *open_jsonl(FILE *file, const struct iospan_model *model)
{
	return jsonl_new(file, model);
}

static void flush_jsonl(void *jsonl)
{
	json_flush(&((struct jsonl *)jsonl)->json);
}

static void close_jsonl(void *jsonl, struct iospan_counts counts)
{
	jsonl_summary(jsonl, counts, NULL, NULL);
	jsonl_close(jsonl);
}

static const struct format formats[] = {
	{ "text", lines_open, lines_request, NULL, NULL, close_text },
	{ "jsonl", open_jsonl, jsonl_request, jsonl_span, flush_jsonl, close_jsonl },
	{ "otlp", otlp_open_here, otlp_request, otlp_span, otlp_flush, otlp_close },
};

static const char *format_name(unsigned int i)
{
	return i < ARRAY_SIZE(formats) ? formats[i].name : NULL;
}

static const char *parse_format(const char *text, void *target)
{
	return parse_choice(parse_matches(text, "json") ? "jsonl" : text, format_name, target);
}

struct trace {
	const struct format *format;
	void *state;
	struct output *output;
	struct iospan_joiner *joiner;
	uint64_t received;
	uint64_t missed_told;
};

static int take_request(const struct iospan_request *request, void *arg)
{
	struct trace *trace = arg;

	trace->received++;
	return trace->format->request(request, trace->state);
}

static int take_span(const struct iospan_span_record *span, void *arg)
{
	struct trace *trace = arg;

	return trace->format->span ? trace->format->span(span, trace->state) : 0;
}

static int take_batch(const void *batch, size_t size, void *arg)
{
	return iospan_joiner_feed(batch, size, ((struct trace *)arg)->joiner);
}

static int tick(void *arg, uint64_t *due_ns)
{
	struct trace *trace = arg;
	uint64_t missed = iospan_joiner_missed(trace->joiner) - trace->missed_told;

	if (trace->format->flush)
		trace->format->flush(trace->state);
	output_flush(trace->output);
	if (missed)
		note("fell behind, and missed %s record%s", text_count(missed).s, plural(missed));
	trace->missed_told += missed;
	return 0;
}

static void announce(struct iospan *io)
{
	struct iospan_session *session;
	uint64_t slower;

	session_check(io, iospan_session_get(io, &session));
	slower = session->settings->slower_ns;
	note("tracing %s%s%s; Ctrl-C stops",
	     slower ? text_format("calls of %s or more", text_time(slower).s).s : "every call",
	     session->settings->persistent ? " in session " : "",
	     session->settings->persistent ? session->name : "");
	iospan_session_free(session);
}

static struct iospan_counts count(const struct capture *capture, const struct trace *trace)
{
	uint64_t missed = iospan_joiner_missed(trace->joiner);
	struct iospan_session *session, since;
	struct iospan_counts counts;

	if (iospan_session_get(capture->session.io, &session))
		return (struct iospan_counts){
			.requests = trace->received + missed, .retained = trace->received, .lost = missed,
		};
	since = *session;
	since.calls -= capture->calls_before;
	since.unseen -= capture->unseen_before;
	/* Another's session runs on, and what it has retained since our last read is not lost. */
	if (!capture->session.own)
		since.retained = MIN(since.retained - capture->retained_before,
				     trace->received + missed);
	counts = counts_of(&since, trace->received);
	counts.requests = MAX(counts.requests, counts.retained);
	iospan_session_free(session);
	return counts;
}

static unsigned int chosen_format;

static int trace_main(struct options *options, char **command)
{
	struct trace trace = { };
	const struct iospan_handlers handlers = {
		.size = sizeof(handlers), .flags = IOSPAN_JOIN_CALLS_ONLY,
		.request = take_request, .span = take_span, .arg = &trace,
	};
	struct capture capture;
	struct iospan_counts counts;

	if (options->json && !chosen_format)
		parse_format("jsonl", &chosen_format);
	trace.format = &formats[chosen_format];
	trace.joiner = must(iospan_joiner_new(&handlers));
	trace.output = output_open(options->output, stdout);
	capture_open(&capture, options, command, SESSION_ANY);
	if (!*command) {
		interrupt_catch();
		output_publish(trace.output);
		if (isatty(STDERR_FILENO))
			announce(capture.session.io);
	}
	iospan_joiner_use_model(trace.joiner, capture.session.model);
	trace.state = trace.format->open(trace.output->file, capture.session.model);
	capture_run(&capture, &(struct capture_consumer){
		.batch = take_batch, .tick = tick, .arg = &trace,
		.output = trace.output->file, .slow = true,
	});

	counts = count(&capture, &trace);
	trace.format->close(trace.state, counts);
	output_commit(trace.output);
	if (counts.lost)
		note("%s request%s lost", text_count(counts.lost).s, plural(counts.lost));
	iospan_joiner_free(trace.joiner);
	return capture_close(&capture);
}

static const struct flag flags[] = {
	{ "format", "FORMAT", "text, jsonl or otlp", parse_format, &chosen_format, 'f' },
	{ }
};

DEFINE_COMMAND(trace) = {
	.name = "trace",
	.group = GROUP_TRACE,
	.summary = "print requests as they return",
	.operands = "[-- COMMAND [ARG...]]",
	.max_operands = OPERANDS_COMMAND,
	.shared = OPT_JSON | OPT_OUTPUT | OPT_SESSION | OPT_SETTINGS | OPT_RING | OPT_DURATION,
	.flags = flags,
	.examples = "iospan trace --slower 5ms --device /data\n"
		    "iospan trace --json --comm postgres --op fsync,fdatasync --duration 1min\n",
	.main = trace_main,
};
