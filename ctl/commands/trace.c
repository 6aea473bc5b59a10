// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "capture.h"
#include "command.h"
#include "export/otlp.h"
#include "render/jsonl.h"
#include "render/render.h"
#include "util/fail.h"
#include "util/interrupt.h"
#include "util/output.h"
#include "util/parse.h"

struct format {
	const char *name;
	/* Returns what the others are given. */
	void *(*open)(FILE *file, const struct iospan_model *model);
	iospan_request_fn request;
	iospan_span_fn span;			/* optional */
	void (*flush)(void *state);		/* optional: hand all to the FILE */
	void (*close)(void *state, struct counts counts);
};

struct lines {
	struct view view;
	uint64_t epoch_ns;	/* the wall clock less the monotonic */
};

#define LINE	"%-12s %-8s %-15s %-7s %-9s %8s %8s  %-28s "

static void *text_open(FILE *file, const struct iospan_model *model)
{
	static struct lines lines;
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);
	lines.epoch_ns = wall.tv_sec * NS_PER_S + wall.tv_nsec - now_ns();
	lines.view = view_of(file, model);
	fprintf(file, LINE "PATH\n", "TIME", "ID", "COMM", "PID", "OP", "SIZE", "LATENCY", "MOSTLY");
	return &lines;
}

static struct text time_of_day(uint64_t ns)
{
	time_t seconds = (time_t)(ns / NS_PER_S);
	struct tm local;

	localtime_r(&seconds, &local);
	return text_format("%02d:%02d:%02d.%03d", local.tm_hour, local.tm_min, local.tm_sec,
			   (int)(ns % NS_PER_S / NS_PER_MS));
}

static struct text text_mostly(const struct view *view, const struct iospan_request *request)
{
	struct iospan_amount largest = largest_stage(request);

	if (!largest.value)
		return (struct text){ };
	return text_format("%s %s", text_escape(iospan_model_stage(view->model, largest.id)->name).s,
			   text_percent((double)largest.value / (double)request->latency_ns).s);
}

static int text_request(const struct iospan_request *request, void *state)
{
	const struct lines *lines = state;
	const struct iospan_culprit *culprit = request->culprit;
	struct text size = { "-" };
	FILE *file = lines->view.file;

	if (request->result < 0)
		size = text_errno((int)-request->result);
	else if (request->op == IOSPAN_OP_WRITE)
		size = text_bytes(request->result);
	fprintf(file, LINE "%s", time_of_day(lines->epoch_ns + request->start_ns).s,
		text_format("%" PRIu64, request->id).s, text_escape(request->task.comm).s,
		text_format("%u", request->task.pid).s, iospan_op_name(request->op) ?: "?", size.s,
		text_time(request->latency_ns).s, text_mostly(&lines->view, request).s,
		text_escape(request->path ?: "-").s);
	if (culprit)
		fprintf(file, "  behind %s", culprit->self ? "itself" : text_task(&culprit->task).s);
	fputc('\n', file);
	return 0;
}

static void text_close(void *state, struct counts counts)
{
}

static void *lines_open(FILE *file, const struct iospan_model *model)
{
	return jsonl_new(file, model);
}

static void lines_flush(void *jsonl)
{
	json_flush(&((struct jsonl *)jsonl)->json);
}

static void lines_close(void *jsonl, struct counts counts)
{
	jsonl_summary(jsonl, counts, NULL, NULL);
	jsonl_close(jsonl);
}

static const struct format formats[] = {
	{ "text", text_open, text_request, NULL, NULL, text_close },
	{ "jsonl", lines_open, jsonl_request, jsonl_span, lines_flush, lines_close },
	{ "otlp", otlp_open_here, otlp_request, otlp_span, otlp_flush, otlp_close },
};

static const char *format_name(unsigned int i)
{
	return i < ARRAY_SIZE(formats) ? formats[i].name : NULL;
}

static const char *parse_format(const char *text, void *target)
{
	return parse_choice(strcasecmp(text, "json") ? text : "jsonl", format_name, target);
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

static int tick(void *arg)
{
	struct trace *trace = arg;
	struct pollfd reader = { .fd = fileno(trace->output->file) };
	uint64_t missed = iospan_joiner_missed(trace->joiner) - trace->missed_told;

	if (trace->format->flush)
		trace->format->flush(trace->state);
	output_flush(trace->output);
	if (missed)
		note("fell behind, and missed %s record%s", text_count(missed).s, plural(missed));
	trace->missed_told += missed;
	/* "| head" may have gone while there is nothing to write. */
	return poll(&reader, 1, 0) > 0;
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

static struct counts count(const struct capture *capture, const struct trace *trace)
{
	uint64_t missed = iospan_joiner_missed(trace->joiner);
	struct iospan_session *session, since;
	struct counts counts;

	if (iospan_session_get(capture->session.io, &session))
		return (struct counts){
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
	const struct capture_consumer consumer = { take_batch, tick, &trace };
	const struct iospan_handlers handlers = {
		.size = sizeof(handlers), .flags = IOSPAN_JOIN_CALLS_ONLY,
		.request = take_request, .span = take_span, .arg = &trace,
	};
	struct capture capture;
	struct counts counts;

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
	trace.state = trace.format->open(trace.output->file, capture.session.model);
	capture_run(&capture, &consumer);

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
