// SPDX-License-Identifier: GPL-2.0
/* RFC 4180: a row a request, and a column for each stage of each clock. */
#include <stdlib.h>

#include "export/exporter.h"
#include "export/plain.h"
#include "util/fail.h"

#define HEADING	"id,op,pid,tid,comm,cgroup,path,device,offset,bytes,result,start_ns,unix_ns,"	\
		"latency_ns,bottleneck,culprit_pid,culprit_comm,culprit_cgroup,span,state,"		\
		"written_ns,durable_ns,culprit_link"

/* One clock's columns.  The last is for stages that the model does not give to that clock. */
struct clock {
	size_t n_columns;
	size_t *column_of;	/* by stage */
	uint64_t *values;	/* of the present row */
};

struct csv {
	struct json out;
	const struct iospan_recording *recording;
	struct clock call, durability;
};

static void put_heading(struct json *out, const char *prefix, const char *name)
{
	plain_char(out, ',');
	plain_text(out, prefix, 0, 0);
	for (const char *c = name; *c; c++)
		plain_char(out, *c > ' ' && *c <= '~' && !strchr("\",;", *c) ? *c : '_');
	plain_text(out, "_ns", 0, 0);
}

static void add_columns(struct csv *csv, struct clock *clock, uint32_t bit, const char *prefix)
{
	const struct iospan_model *model = csv->recording->model;
	uint32_t limit = iospan_model_limit(model);
	const struct iospan_stage *stage;

	clock->column_of = must(calloc(limit, sizeof(*clock->column_of)));
	clock->values = must(calloc(limit + 1, sizeof(*clock->values)));
	for (size_t i = 0; (stage = iospan_model_at(model, i)); i++) {
		if (stage->clocks & bit) {
			put_heading(&csv->out, prefix, stage->name);
			clock->column_of[stage->id] = clock->n_columns++;
		}
	}
	put_heading(&csv->out, prefix, "other");
	for (uint32_t id = 0; id < limit; id++)
		if (id == IOSPAN_STAGE_LATER || !(iospan_model_stage(model, id)->clocks & bit))
			clock->column_of[id] = clock->n_columns;
	clock->n_columns++;
}

static void end_row(struct json *out)
{
	plain_char(out, '\r');
	plain_char(out, '\n');
}

static void *csv_open(FILE *file, const struct iospan_recording *recording)
{
	struct csv *csv = must(calloc(1, sizeof(*csv)));

	json_init(&csv->out, file);
	csv->recording = recording;
	plain_text(&csv->out, HEADING, 0, 0);
	add_columns(csv, &csv->call, IOSPAN_CLOCK_CALL, "call:");
	add_columns(csv, &csv->durability, IOSPAN_CLOCK_DURABILITY, "durability:");
	end_row(&csv->out);
	return csv;
}

/* A spreadsheet runs a cell that starts like a formula, quoted or not. */
static void put_text(struct json *out, const char *text)
{
	const char *first = text;

	plain_char(out, ',');
	if (!text)
		return;
	while (*first == ' ')
		first++;
	*out->at++ = '"';
	if (*first == '=' || *first == '+' || *first == '-' || *first == '@')
		*out->at++ = '\'';
	plain_text(out, text, 0, '"');
	*out->at++ = '"';
}

static inline void put_number(struct json *out, uint64_t value, bool known)
{
	plain_char(out, ',');
	if (known)
		out->at = put_decimal(out->at, value);
}

static inline void put_signed(struct json *out, int64_t value, bool known)
{
	plain_char(out, ',');
	out->comma = false;
	if (known)
		json_s64(out, NULL, value);
}

static void put_stages(struct json *out, const struct clock *clock,
		       const struct iospan_amount *stages, size_t n)
{
	uint64_t *values = clock->values;

	memset(values, 0, clock->n_columns * sizeof(*values));
	for (size_t i = 0; i < n; i++)
		values[clock->column_of[stages[i].id]] += stages[i].value;
	for (size_t i = 0; i < clock->n_columns; i++) {
		plain_char(out, ',');
		if (values[i])
			out->at = put_decimal(out->at, values[i]);
		else
			*out->at++ = '0';
	}
}

static int csv_request(const struct iospan_request *request, void *state)
{
	static const struct iospan_durability no_clock;
	static const struct iospan_task nobody;
	const struct iospan_durability *durability = request->durability ?: &no_clock;
	const struct iospan_task *culprit = request->culprit && !request->culprit->self ?
					    &request->culprit->task : &nobody;
	struct iospan_amount largest = iospan_request_largest_stage(request);
	struct csv *csv = state;
	struct json *out = &csv->out;

	out->at = put_decimal(out->at, request->id);
	put_text(out, iospan_op_name(request->op) ?: "unknown");
	put_number(out, request->task.pid, true);
	put_number(out, request->tid, true);
	put_text(out, request->task.comm);
	put_text(out, request->task.cgroup);
	put_text(out, request->path);
	put_text(out, request->device);
	put_number(out, request->offset, request->offset != IOSPAN_UNKNOWN);
	put_number(out, request->bytes, request->bytes != IOSPAN_UNKNOWN);
	put_signed(out, request->result, true);
	put_number(out, request->start_ns, true);
	put_number(out, request->start_ns + csv->recording->unix_offset_ns, true);
	put_number(out, request->latency_ns, true);
	put_text(out, largest.value ? iospan_model_stage(csv->recording->model, largest.id)->name : NULL);
	put_number(out, culprit->pid, culprit->pid);
	put_text(out, culprit->comm);
	put_text(out, culprit->cgroup);
	put_text(out, request->span_name);
	put_text(out, request->durability ? iospan_state_name(durability->state) : NULL);
	put_signed(out, durability->written_ns - request->start_ns, durability->written_ns);
	put_signed(out, durability->durable_ns - request->start_ns, durability->durable_ns);
	put_text(out, culprit != &nobody ? iospan_link_name(request->culprit->link) : NULL);
	put_stages(out, &csv->call, request->stages, request->n_stages);
	put_stages(out, &csv->durability, durability->stages, durability->n_stages);
	end_row(out);
	return 0;
}

static void csv_close(void *state, struct iospan_counts counts)
{
	struct csv *csv = state;

	json_flush(&csv->out);
	free(csv->call.column_of);
	free(csv->call.values);
	free(csv->durability.column_of);
	free(csv->durability.values);
	free(csv);
}

const struct exporter csv_exporter = {
	.join = IOSPAN_JOIN_STRICT, .open = csv_open, .request = csv_request, .close = csv_close,
};
