// SPDX-License-Identifier: GPL-2.0
/* JSON lines, as "run --json" writes them, with a recording's events among them. */
#include <stdlib.h>

#include "export/exporter.h"
#include "util/fail.h"

struct lines {
	struct jsonl *jsonl;
	const struct iospan_recording *recording;
	uint8_t trace_id[IOSPAN_TRACE_ID_SIZE];
};

static void *lines_open(FILE *file, const struct iospan_recording *recording)
{
	const char *traceparent = iospan_recording_fact(recording, "run.traceparent");
	struct lines *lines = must(malloc(sizeof(*lines)));
	uint64_t parent;

	lines->jsonl = jsonl_new(file, recording->model);
	lines->recording = recording;
	jsonl_keep_count(lines->jsonl);
	if (traceparent && !iospan_traceparent_parse(traceparent, lines->trace_id, &parent))
		lines->jsonl->trace_id = lines->trace_id;
	return lines;
}

static int lines_request(const struct iospan_request *request, void *lines)
{
	return jsonl_request(request, ((struct lines *)lines)->jsonl);
}

static int lines_span(const struct iospan_span_record *span, void *lines)
{
	return jsonl_span(span, ((struct lines *)lines)->jsonl);
}

static int lines_event(const struct iospan_event *event, void *lines)
{
	struct json *json = &((struct lines *)lines)->jsonl->json;

	json_object(json, NULL);
	json_literal(json, "type", "event");
	json_string(json, "name", event->name);
	json_u64(json, "time_ns", event->time_ns);
	json_u64(json, "cpu", event->cpu);
	json_u64(json, "tid", event->tid);
	json_string(json, "fields", event->text);
	json_object_end(json);
	json_newline(json);
	return 0;
}

static void lines_close(void *state, struct iospan_counts counts)
{
	struct lines *lines = state;
	const struct iospan_totals *totals = lines->recording->totals;

	jsonl_summary(lines->jsonl, counts, totals ? lines->recording->session : NULL,
		      counts.filtered ? NULL : totals);
	jsonl_close(lines->jsonl);
	free(lines);
}

const struct exporter jsonl_exporter = {
	.join = IOSPAN_JOIN_STRICT, .open = lines_open, .request = lines_request,
	.span = lines_span, .event = lines_event, .close = lines_close,
};
