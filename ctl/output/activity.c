// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>

#include "output/activity.h"
#include "output/table.h"

/* A terminal at least this wide gets every column. */
#define WIDE		132

static double per_second(uint64_t count, uint64_t interval_ns)
{
	return interval_ns ? count * 1e9 / interval_ns : 0;
}

static struct text text_rate(uint64_t count, uint64_t interval_ns)
{
	double rate = per_second(count, interval_ns);

	if (rate >= 10 || !count)
		return text_count(llround(rate));
	return rate < 0.1 ? text_format("<0.1") : text_format("%.1f", rate);
}

static struct text text_throughput(uint64_t bytes, uint64_t interval_ns)
{
	return text_bytes(llround(per_second(bytes, interval_ns)));
}

void render_rates(const struct view *view, const struct sample *sample)
{
	const struct iospan_row *all = iospan_totals_row(sample->totals, IOSPAN_KEY_ALL);

	fprintf(view->file, "In %s: %s calls/s, %s/s, %s error%s.\n",
		text_time(sample->interval_ns).s, text_rate(all->calls, sample->interval_ns).s,
		text_throughput(all->bytes, sample->interval_ns).s,
		all->errors ? text_count(all->errors).s : "no", plural(all->errors));
}

void render_percentiles(const struct view *view, const struct sample *sample)
{
	static const double percents[] = { 50, 90, 99, 99.9, 99.99 };
	const struct iospan_row *all = iospan_totals_row(sample->totals, IOSPAN_KEY_ALL);

	for (size_t i = 0; i < ARRAY_SIZE(percents); i++)
		fprintf(view->file, "p%g %s  ", percents[i],
			text_estimate(iospan_percentile(all, percents[i] / 100)).s);
	fprintf(view->file, "max %s\n", text_max(all).s);
}

void render_sample(const struct view *view, const struct sample *sample)
{
	render_rates(view, sample);
	render_count(view, sample->totals, sample->lost);
	if (iospan_totals_row(sample->totals, IOSPAN_KEY_ALL)->calls)
		render_percentiles(view, sample);
	render_clocks(view, sample->totals);
}

static void print_fitted(const struct view *view, struct libscols_table *table)
{
	if (view->style.bars)
		table_fit(table, view->style.columns);
	table_print(table, view->file);
}

/* The flags of a numeric column that a narrow terminal does without. */
static int if_wide(const struct view *view)
{
	return view->style.bars && view->style.columns < WIDE ? SCOLS_FL_HIDDEN : SCOLS_FL_RIGHT;
}

static void stage_cell(const struct view *view, struct libscols_line *line, size_t column,
		       const struct iospan_row *row)
{
	uint32_t stage = iospan_row_largest_stage(row);
	uint64_t ns = iospan_row_stage(row, stage);

	if (ns)
		table_cell(line, column, "%s %s",
			   text_escape(iospan_model_stage(view->model, stage)->name).s,
			   text_percent((double)ns / iospan_row_time(row)).s);
}

static void render_culprits(const struct view *view, struct rows rows)
{
	const struct column columns[] = {
		{ "CULPRIT", 0 }, { "HELD UP", SCOLS_FL_RIGHT }, { "FOR", SCOLS_FL_RIGHT },
		{ "MOSTLY IN", 0 }, { "LINK", 0 }, { "HOW", if_wide(view) & SCOLS_FL_HIDDEN },
	};
	struct libscols_table *table = table_new(columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < rows.n; i++) {
		struct libscols_line *line = table_line(table, NULL);
		const struct iospan_row *row = rows.rows[i];

		table_cell(line, 0, "%s%s", row_label(row).s, row->self ? " (itself)" : "");
		table_cell(line, 1, "%s", text_count(row->calls).s);
		table_cell(line, 2, "%s", text_time(iospan_row_time(row)).s);
		stage_cell(view, line, 3, row);
		table_cell(line, 4, "%s", row->other ? "" : iospan_link_name(row->link) ?: "");
		table_cell(line, 5, "%s", text_escape(row->how ?: "").s);
	}
	print_fitted(view, table);
}

static void render_sums(const struct view *view, struct rows rows, const char *title,
			uint64_t interval_ns)
{
	const struct column columns[] = {
		{ title, 0 }, { "CALLS", if_wide(view) }, { "BYTES", if_wide(view) },
		{ "CALLS/S", SCOLS_FL_RIGHT }, { "BYTES/S", SCOLS_FL_RIGHT },
		{ "ERR", SCOLS_FL_RIGHT }, { "TIME", SCOLS_FL_RIGHT }, { "P50", if_wide(view) },
		{ "P99", if_wide(view) }, { "MAX", SCOLS_FL_RIGHT }, { "MOSTLY IN", 0 },
	};
	struct libscols_table *table = table_new(columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < rows.n; i++) {
		struct libscols_line *line = table_line(table, NULL);
		const struct iospan_row *row = rows.rows[i];

		table_cell(line, 0, "%s", row_label(row).s);
		table_cell(line, 1, "%s", text_count(row->calls).s);
		table_cell(line, 2, "%s", text_bytes(row->bytes).s);
		table_cell(line, 3, "%s", text_rate(row->calls, interval_ns).s);
		table_cell(line, 4, "%s", text_throughput(row->bytes, interval_ns).s);
		table_cell(line, 5, "%s", text_count(row->errors).s);
		table_cell(line, 6, "%s", text_time(row->latency_ns).s);
		table_cell(line, 7, "%s", text_estimate(iospan_percentile(row, 0.5)).s);
		table_cell(line, 8, "%s", text_estimate(iospan_percentile(row, 0.99)).s);
		table_cell(line, 9, "%s", text_max(row).s);
		stage_cell(view, line, 10, row);
	}
	print_fitted(view, table);
}

void render_keyed_rows(const struct view *view, struct rows rows, uint32_t key, uint64_t interval_ns)
{
	char title[16] = "";

	for (size_t i = 0; key_name(key)[i]; i++)
		title[i] = key_name(key)[i] - 'a' + 'A';
	if (key == IOSPAN_KEY_CULPRIT)
		render_culprits(view, rows);
	else
		render_sums(view, rows, title, interval_ns);
}

void render_disks(const struct view *view, struct rows rows, uint64_t interval_ns)
{
	static const struct column columns[] = {
		{ "DISK", 0 }, { "IOS/S", SCOLS_FL_RIGHT }, { "BYTES/S", SCOLS_FL_RIGHT },
		{ "BUSY", SCOLS_FL_RIGHT }, { "DEPTH", SCOLS_FL_RIGHT },
		{ "IN QUEUE", SCOLS_FL_RIGHT }, { "IN DEVICE", SCOLS_FL_RIGHT },
		{ "ERR", SCOLS_FL_RIGHT },
	};
	struct libscols_table *table = table_new(columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < rows.n; i++) {
		struct libscols_line *line = table_line(table, NULL);
		const struct iospan_row *row = rows.rows[i];

		table_cell(line, 0, "%s", row_label(row).s);
		table_cell(line, 1, "%s", text_rate(row->calls, interval_ns).s);
		table_cell(line, 2, "%s", text_throughput(row->bytes, interval_ns).s);
		table_cell(line, 3, "%s", text_percent(iospan_row_utilisation(row, interval_ns)).s);
		table_cell(line, 4, "%.1f",
			   per_second(row->queue_ns + row->latency_ns, interval_ns) / 1e9);
		table_cell(line, 5, "%s", row->calls ? text_time(row->queue_ns / row->calls).s : "");
		table_cell(line, 6, "%s", row->calls ? text_time(row->latency_ns / row->calls).s : "");
		table_cell(line, 7, "%s", text_count(row->errors).s);
	}
	print_fitted(view, table);
}

void render_files_at_risk(const struct view *view, struct rows rows)
{
	static const struct column columns[] = {
		{ "AT RISK NOW", 0 }, { "UNWRITTEN", SCOLS_FL_RIGHT },
		{ "WRITTEN, NOT DURABLE", SCOLS_FL_RIGHT }, { "OLDEST", SCOLS_FL_RIGHT },
	};
	struct libscols_table *table = table_new(columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < rows.n; i++) {
		struct libscols_line *line = table_line(table, NULL);
		const struct iospan_row *row = rows.rows[i];

		table_cell(line, 0, "%s", row_label(row).s);
		table_cell(line, 1, "%s", text_bytes(row->state_bytes[IOSPAN_STATE_DIRTY]).s);
		table_cell(line, 2, "%s", text_bytes(row->state_bytes[IOSPAN_STATE_WRITTEN]).s);
		table_cell(line, 3, "%s", text_time(row->max_ns).s);
	}
	print_fitted(view, table);
}

void render_ranges(const struct view *view, struct rows rows)
{
	const struct column columns[] = {
		{ "SLOWEST TO DURABLE", 0 }, { "OFFSET", if_wide(view) },
		{ "BYTES", SCOLS_FL_RIGHT }, { "TOOK", SCOLS_FL_RIGHT }, { "MOSTLY IN", 0 },
		{ "STARTED BY", if_wide(view) & SCOLS_FL_HIDDEN }, { "LAST WRITER", 0 },
	};
	struct libscols_table *table = table_new(columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < rows.n; i++) {
		struct libscols_line *line = table_line(table, NULL);
		const struct iospan_row *row = rows.rows[i];

		table_cell(line, 0, "%s", row_label(row).s);
		table_cell(line, 1, "%" PRIu64, row->offset);
		table_cell(line, 2, "%s", text_bytes(row->bytes).s);
		table_cell(line, 3, "%s", text_time(row->latency_ns).s);
		stage_cell(view, line, 4, row);
		table_cell(line, 5, "%s", iospan_trigger_name(row->trigger) ?: "");
		table_cell(line, 6, "%s", text_process(&row->task).s);
	}
	print_fitted(view, table);
}

void render_request_list(const struct view *view, struct iospan_request *const *requests, size_t n)
{
	const struct column columns[] = {
		{ "PATH", 0 }, { "ID", SCOLS_FL_RIGHT }, { "OP", 0 }, { "PROCESS", 0 },
		{ "TOOK", SCOLS_FL_RIGHT }, { "MOSTLY IN", 0 },
		{ "BEHIND", if_wide(view) & SCOLS_FL_HIDDEN },
	};
	struct libscols_table *table = table_new(columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < n; i++) {
		struct libscols_line *line = table_line(table, NULL);
		const struct iospan_request *request = requests[i];
		uint32_t stage = request->current ? request->current->id :
						    iospan_request_largest_stage(request).id;

		table_cell(line, 0, "%s", text_escape(request->path ?: "-").s);
		table_cell(line, 1, "#%" PRIu64, request->id);
		table_cell(line, 2, "%s", iospan_op_name(request->op) ?: "?");
		table_cell(line, 3, "%s", text_process(&request->task).s);
		table_cell(line, 4, "%s%s", request->current ? "> " : "",
			   text_time(request->latency_ns).s);
		table_cell(line, 5, "%s", text_escape(iospan_model_stage(view->model, stage)->name).s);
		if (request->culprit)
			table_cell(line, 6, "%s%s", text_process(&request->culprit->task).s,
				   unless_exact(request->culprit->link));
	}
	print_fitted(view, table);
}

void render_inflight(const struct view *view, const struct iospan_request *request)
{
	const struct iospan_culprit *culprit = request->culprit;
	FILE *file = view->file;

	fputs(view->style.bold, file);
	render_request_title(view, request);
	fprintf(file, "%s\n  By:     %s\n", view->style.plain, text_task(&request->task).s);
	if (request->span_name)
		fprintf(file, "  Span:   %s\n", text_escape(request->span_name).s);
	if (request->current) {
		const struct iospan_stage *stage = iospan_model_stage(view->model, request->current->id);

		fprintf(file, "  Now:    %s for %s: %s\n", text_escape(stage->name).s,
			text_time(request->current->value).s, text_escape(stage->summary).s);
	}
	if (culprit)
		fprintf(file, "  Behind: %s, which %s (%s)\n", text_task(&culprit->task).s,
			text_escape(culprit->how ?: "was ahead").s,
			iospan_link_name(culprit->link) ?: "?");
	for (size_t i = 0; i < request->n_frames; i++)
		fprintf(file, "  %-7s %s%s%s\n", i ? "" : "Stack:", view->style.dim,
			text_escape(request->frames[i]).s, view->style.plain);
}
