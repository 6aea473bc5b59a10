// SPDX-License-Identifier: GPL-2.0
/*
 * Series whose labels come from a fixed set are written even while they are
 * zero, since rate() does not see a counter's first value.
 */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "output/rows.h"
#include "serve/exposition.h"
#include "serve/metrics.h"
#include "util/fail.h"

/* Bounds are powers of two of a nanosecond, as the module's own are, so the counts are exact. */
static const struct powers call_powers = { 10, 35 };		/* 1 us to 34 s */
static const struct powers durable_powers = { 17, 39 };		/* 131 us to 9 min */

#define SLOW_NS		(UINT64_C(1) << 23)
#define MIB		1048576.0

#define KEYS_ALWAYS	(IOSPAN_KEY_BIT(ALL) | IOSPAN_KEY_BIT(BAND) | IOSPAN_KEY_BIT(OP) |	\
			 IOSPAN_KEY_BIT(DEVICE) | IOSPAN_KEY_BIT(DISK) |			\
			 IOSPAN_KEY_BIT(DURABILITY) | IOSPAN_KEY_BIT(RISK))

struct scrape {
	struct exposition out;
	const struct iospan_model *model;
	struct iospan_totals *totals;
	struct iospan_session *session;
	struct iospan_status *status;
	uint64_t inflight;
	uint32_t n_stages;		/* the model's limit, and the size of these two */
	uint64_t *oldest_ns;		/* of the calls now in each stage */
	uint64_t *sums;			/* of the metric that is being written */
};

/* A counter that is one field of a row. */
struct field {
	const char *name;
	const char *help;
	size_t offset;
	void (*write)(struct exposition *out, uint64_t value);
};

#define AT(member)	offsetof(struct iospan_row, member)

static const struct field call_fields[] = {
	{ "requests_total", "Writes and syncs that returned.", AT(calls), metric_count },
	{ "errors_total", "Writes and syncs that failed.", AT(errors), metric_count },
	{ "written_bytes_total", "Bytes that writes accepted.", AT(bytes), metric_count },
	{ "call_seconds_total", "Time inside writes and syncs.", AT(latency_ns), metric_seconds },
	{ 0 },
};

static const struct field disk_fields[] = {
	{ "ios_total", "I/Os completed, whoever sent them.", AT(calls), metric_count },
	{ "errors_total", "I/Os that failed.", AT(errors), metric_count },
	{ "bytes_total", "Bytes read and written.", AT(bytes), metric_count },
	{ "busy_seconds_total", "Time with any I/O in the device.", AT(busy_ns), metric_seconds },
	{ "queue_seconds_total", "Time that I/Os waited to be issued.", AT(queue_ns), metric_seconds },
	{ "device_seconds_total", "Time from issue to completion.", AT(latency_ns), metric_seconds },
	{ 0 },
};

static void write_field(struct exposition *out, const struct field *field,
			const struct iospan_row *row)
{
	field->write(out, *(const uint64_t *)((const char *)row + field->offset));
}

static const struct iospan_row *op_row(const struct iospan_totals *totals, uint32_t op)
{
	static const struct iospan_row none;

	for (size_t i = 0; i < totals->n_rows; i++) {
		const struct iospan_row *row = totals->rows[i];

		if (row->key == IOSPAN_KEY_OP && !row->other && row->op == op)
			return row;
	}
	return &none;
}

static void write_calls(struct scrape *scrape)
{
	const struct iospan_row *all = iospan_totals_row(scrape->totals, IOSPAN_KEY_ALL);
	struct exposition *out = &scrape->out;

	for (const struct field *field = call_fields; field->name; field++) {
		metric(out, field->name, field->help);
		write_field(out, field, all);
	}
	metric_histogram(out, "request_duration_seconds", "From the start of a call to its return.");
	metric_buckets(out, NULL, NULL, all, call_powers, (double)all->latency_ns / 1e9);

	metric_histogram(out, "op_duration_seconds", "The same, for each kind of call.");
	for (uint32_t op = 0; iospan_op_name(op); op++) {
		const struct iospan_row *row = op_row(scrape->totals, op);

		metric_buckets(out, "op", iospan_op_name(op), row, call_powers,
			       (double)row->latency_ns / 1e9);
	}
}

static void write_by_stage(struct scrape *scrape, uint32_t clock, const uint64_t *ns, double scale)
{
	const struct iospan_stage *stage;

	for (size_t i = 0; (stage = iospan_model_at(scrape->model, i)); i++) {
		if (stage->clocks & clock || ns[stage->id]) {
			metric_label(&scrape->out, "stage", stage->name);
			metric_real(&scrape->out, ns[stage->id] * scale / 1e9);
		}
	}
}

/* The stages of the rows of a key.  For bands, only of those from "least_ns" up. */
static const uint64_t *sum_stages(struct scrape *scrape, uint32_t key, uint64_t least_ns)
{
	memset(scrape->sums, 0, scrape->n_stages * sizeof(*scrape->sums));
	for (size_t i = 0; i < scrape->totals->n_rows; i++) {
		const struct iospan_row *row = scrape->totals->rows[i];

		if (row->key == key && (row->n_buckets ? row->buckets->low_ns : 0) >= least_ns)
			for (uint32_t id = 0; id < scrape->n_stages; id++)
				scrape->sums[id] += iospan_row_stage(row, id);
	}
	return scrape->sums;
}

static void write_stages(struct scrape *scrape)
{
	struct exposition *out = &scrape->out;

	metric(out, "stage_seconds_total", "Time inside calls, by where it went.");
	write_by_stage(scrape, IOSPAN_CLOCK_CALL, sum_stages(scrape, IOSPAN_KEY_ALL, 0), 1);
	metric(out, "slow_stage_seconds_total", "The same, of calls that took 8.4 ms or more.");
	write_by_stage(scrape, IOSPAN_CLOCK_CALL, sum_stages(scrape, IOSPAN_KEY_BAND, SLOW_NS), 1);

	metric(out, "inflight_requests", "Calls that have not returned.");
	metric_count(out, scrape->inflight);
	metric(out, "inflight_oldest_seconds", "Age of the oldest call that is now in a stage.");
	write_by_stage(scrape, IOSPAN_CLOCK_CALL, scrape->oldest_ns, 1);
}

static void write_by_state(struct exposition *out, const struct iospan_row *row, bool at_risk)
{
	for (uint32_t state = 0; iospan_state_name(state); state++) {
		if (at_risk == (state == IOSPAN_STATE_DIRTY || state == IOSPAN_STATE_WRITTEN)) {
			metric_label(out, "state", iospan_state_name(state));
			metric_count(out, row->state_bytes[state]);
		}
	}
}

static void write_durability(struct scrape *scrape)
{
	const struct iospan_row *settled = iospan_totals_row(scrape->totals, IOSPAN_KEY_DURABILITY);
	const struct iospan_row *risk = iospan_totals_row(scrape->totals, IOSPAN_KEY_RISK);
	struct exposition *out = &scrape->out;
	const uint64_t *stages = sum_stages(scrape, IOSPAN_KEY_DURABILITY, 0);
	double sum = 0;

	for (uint32_t id = 0; id < scrape->n_stages; id++)
		sum += stages[id] * MIB / 1e9;

	metric(out, "settled_bytes_total", "Written data whose fate is known.");
	write_by_state(out, settled, false);
	metric_histogram(out, "time_to_durable_seconds", "From a write until it was safe, for each byte.");
	metric_buckets(out, NULL, NULL, settled, durable_powers, sum);
	metric(out, "durability_stage_seconds_total", "Time to durable by stage, summed over bytes.");
	write_by_stage(scrape, IOSPAN_CLOCK_DURABILITY, stages, MIB);
	metric(out, "at_risk_bytes", "Written data that a power cut could lose.");
	write_by_state(out, risk, true);
	metric(out, "at_risk_oldest_seconds", "Age of the oldest data at risk.");
	metric_seconds(out, risk->max_ns);
}

/* Enough of them that no two rows are the same series. */
static void write_labels(struct exposition *out, const struct iospan_row *row)
{
	if (row->other) {
		metric_label(out, "other", "true");
		return;
	}
	if (row->task.pid)
		metric_number_label(out, "pid", row->task.pid);
	metric_label(out, "comm", row->task.comm);
	metric_label(out, "cgroup", row->task.cgroup);
	metric_label(out, "path", row->path);
	metric_label(out, "device", row->device);
	metric_label(out, "span", row->name);
	if (row->key == IOSPAN_KEY_CULPRIT) {
		if (row->detail && row->detail->thread && strcmp(row->detail->thread, row->task.comm ?: ""))
			metric_label(out, "thread", row->detail->thread);
		if (row->detail && row->detail->spawner.pid)
			metric_number_label(out, "parent", row->detail->spawner.pid);
		metric_label(out, "how", row->how);
		metric_label(out, "link", iospan_link_name(row->link));
		metric_label(out, "self", row->self ? "true" : NULL);
	}
	if (row->key == IOSPAN_KEY_FILE)
		metric_number_label(out, "dev", row->dev);
	if (row->inode)
		metric_number_label(out, "inode", row->inode);
}

static void write_keyed(struct scrape *scrape, uint32_t key, const char *prefix,
			const struct field *fields)
{
	for (const struct field *field = fields; field->name; field++) {
		metric(&scrape->out, text_format("%s_%s", prefix, field->name).s, field->help);
		for (size_t i = 0; i < scrape->totals->n_rows; i++) {
			if (scrape->totals->rows[i]->key == key) {
				write_labels(&scrape->out, scrape->totals->rows[i]);
				write_field(&scrape->out, field, scrape->totals->rows[i]);
			}
		}
	}
}

static void write_culprits(struct scrape *scrape)
{
	metric(&scrape->out, "culprit_seconds_total", "Time that a process made calls wait.");
	for (size_t i = 0; i < scrape->totals->n_rows; i++) {
		if (scrape->totals->rows[i]->key == IOSPAN_KEY_CULPRIT) {
			write_labels(&scrape->out, scrape->totals->rows[i]);
			metric_seconds(&scrape->out, iospan_row_time(scrape->totals->rows[i]));
		}
	}
}

static void write_health(struct scrape *scrape)
{
	const struct iospan_session *session = scrape->session;
	const struct iospan_status *status = scrape->status;
	struct exposition *out = &scrape->out;
	uint64_t missing = 0;

	metric(out, "losses_total", "What the module could not follow, by cause.");
	for (size_t i = 0; i < session->n_losses; i++) {
		metric_label(out, "cause", session->losses[i]->name);
		metric_count(out, session->losses[i]->count);
	}
	for (size_t i = 0; i < status->n_hooks; i++)
		missing += status->hooks[i]->state == IOSPAN_HOOK_MISSING;
	metric(out, "hooks_missing", "Hooks that could not be attached.");
	metric_count(out, missing);
	metric(out, "memory_bytes", "Kernel memory that the module holds.");
	metric_count(out, status->memory_bytes);
	metric(out, "build_info", "The module's version.");
	metric_label(out, "version", status->version);
	metric_count(out, 1);
}

static int count_inflight(const struct iospan_request *request, void *arg)
{
	struct scrape *scrape = arg;
	uint32_t stage = request->current ? request->current->id : UINT32_MAX;

	scrape->inflight++;
	if (stage < scrape->n_stages && request->latency_ns > scrape->oldest_ns[stage])
		scrape->oldest_ns[stage] = request->latency_ns;
	return 0;
}

static void write_all(struct scrape *scrape, uint32_t keys)
{
	write_calls(scrape);
	write_stages(scrape);
	write_durability(scrape);
	write_keyed(scrape, IOSPAN_KEY_DISK, "disk", disk_fields);
	for (uint32_t key = BY_FIRST; key < IOSPAN_KEY_CULPRIT; key++)
		if (keys & 1U << key && key != IOSPAN_KEY_OP)
			write_keyed(scrape, key, key_name(key), call_fields);
	if (keys & IOSPAN_KEY_BIT(CULPRIT))
		write_culprits(scrape);
	write_health(scrape);
}

int metrics_write(FILE *file, const struct session *session, uint32_t by)
{
	struct scrape scrape = { .out.file = file, .model = session->model };
	struct iospan *io = session->io;
	int error;

	scrape.n_stages = iospan_model_limit(scrape.model);
	scrape.oldest_ns = must(calloc(scrape.n_stages, sizeof(uint64_t)));
	scrape.sums = must(calloc(scrape.n_stages, sizeof(uint64_t)));
	error = iospan_totals_get(io, KEYS_ALWAYS | by, &scrape.totals) ?:
		iospan_session_get(io, &scrape.session) ?:
		iospan_status_get(io, &scrape.status) ?:
		iospan_inflight(io, count_inflight, &scrape);
	if (!error)
		write_all(&scrape, KEYS_ALWAYS | by);
	iospan_totals_free(scrape.totals);
	iospan_session_free(scrape.session);
	iospan_status_free(scrape.status);
	free(scrape.oldest_ns);
	free(scrape.sums);
	return error;
}
