// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "output/comparison.h"
#include "output/jsonl.h"
#include "output/render.h"
#include "output/table.h"

#define SHOWN_SHARE_MIN	0.005	/* of the slower run's mean */

enum { NAME, OLD, NEW, CHANGE, REMARK };

static struct text text_mean(double ns)
{
	return text_time(ns < (double)INT64_MAX ? (uint64_t)(ns + 0.5) : INT64_MAX);
}

static struct text text_ratio(double old, double new)
{
	double ratio = new > old ? new / old : old / new;

	if (old <= 0 || new <= 0)
		return (struct text){ };
	if (ratio < 2)
		return text_format("%+.0f%%", 100 * (new / old - 1));
	return text_format(ratio < 9.95 ? "%.1fx%s" : "%.0fx%s", ratio, new > old ? "" : " less");
}

static const char *const subjects[] = {
	[IOSPAN_MEASURE_MEAN] = "the mean call",
	[IOSPAN_MEASURE_WORK] = "inside calls, the new run's work",
	[IOSPAN_MEASURE_THROUGHPUT] = "from start to end, the new run's work",
	[IOSPAN_MEASURE_P95] = "p95",
	[IOSPAN_MEASURE_P99] = "p99",
};

static void render_outcome(const struct view *view, const struct iospan_diff *diff)
{
	struct text times = text_format("%s took %s, and now takes %s", subjects[diff->measure],
					text_mean(diff->before_ns).s, text_mean(diff->after_ns).s);
	bool slower = diff->outcome == IOSPAN_SLOWER;

	if (diff->outcome == IOSPAN_INCONCLUSIVE) {
		render_paragraph(view, view->style.bold, "Inconclusive: %s. As it stands, %s.",
				 diff->why, times.s);
		return;
	}
	if (diff->outcome == IOSPAN_SAME) {
		render_paragraph(view, view->style.bold,
				 "No change beyond noise and the tolerance of %.0f%%: %s.",
				 100 * diff->tolerance, times.s);
		if (fmax(diff->before_ns, diff->after_ns) >
		    (1 + diff->tolerance) * fmin(diff->before_ns, diff->after_ns))
			render_paragraph(view, "", "All stages moved together, as they do with a machine's speed.");
		return;
	}
	render_paragraph(view, slower ? view->style.alert : view->style.bold,
			 "%s: %s (%s). That is more than noise.", slower ? "Slower" : "Faster", times.s,
			 text_ratio(diff->before_ns, diff->after_ns).s);
	if (diff->measure == IOSPAN_MEASURE_THROUGHPUT)
		render_paragraph(view, "", "%s calls are under way at once.", slower ? "Fewer" : "More");
	if (!diff->stage)
		return;
	render_paragraph(view, "", "Explained by %s: %s%s%s.", text_escape(diff->stage->name).s,
			 text_escape(diff->stage->summary).s, diff->device ? ", on " : "",
			 text_escape(diff->device ?: "").s);
	if (diff->culprit && !diff->culprit->self)
		render_paragraph(view, "", "The %s run was behind: %s.", slower ? "new" : "old",
				 text_culprit(&diff->culprit->task, diff->culprit->how,
					      diff->culprit->link).s);
}

static void render_gaps(const struct view *view, const struct iospan_summary *side,
			const char *which)
{
	if (side->counts->cut_short)
		render_paragraph(view, view->style.alert, "The %s recording is cut short.", which);
	else if (side->counts->lost)
		render_paragraph(view, view->style.alert, "The %s run lost %s request%s%s.", which,
				 text_count(side->counts->lost).s, plural(side->counts->lost),
				 side->missing_calls ? ", and these figures may lack some" :
				 ", but its totals are whole");
}

static void add_figures(struct libscols_table *table, const char *name, struct text old,
			struct text new, struct text change)
{
	struct libscols_line *line = table_line(table, NULL);

	table_cell(line, NAME, "%s", name);
	table_cell(line, OLD, "%s", old.s);
	table_cell(line, NEW, "%s", new.s);
	table_cell(line, CHANGE, "%s", change.s);
}

static void add_estimates(struct libscols_table *table, const char *name,
			  struct iospan_estimate old, struct iospan_estimate new)
{
	if (old.ns || new.ns)
		add_figures(table, name, text_estimate(old), text_estimate(new),
			    old.bound || new.bound ? (struct text){ } : text_ratio(old.ns, new.ns));
}

static void add_counts(struct libscols_table *table, const char *name,
		       struct text (*text)(uint64_t), uint64_t old, uint64_t new)
{
	if (old || new)
		add_figures(table, name, text(old), text(new), text_ratio(old, new));
}

static struct text text_per_second(uint64_t bytes)
{
	return text_format("%s/s", text_bytes(bytes).s);
}

static void render_figures(const struct view *view, const struct iospan_diff *diff)
{
	static const struct column columns[] = {
		{ "", 0 }, { "OLD", SCOLS_FL_RIGHT }, { "NEW", SCOLS_FL_RIGHT },
		{ "CHANGE", SCOLS_FL_RIGHT },
	};
	const struct iospan_summary *before = diff->before, *after = diff->after;
	const struct iospan_row *old = before->analysis->all, *new = after->analysis->all;
	struct libscols_table *table = table_new(columns, ARRAY_SIZE(columns));

	add_counts(table, "requests", text_count, old->calls, new->calls);
	add_counts(table, "syncs", text_count, before->syncs, after->syncs);
	add_counts(table, "written", text_bytes, old->bytes, new->bytes);
	add_counts(table, "errors", text_count, old->errors, new->errors);
	add_counts(table, "inside calls", text_time, old->latency_ns, new->latency_ns);
	if (before->length_ns && after->length_ns) {
		add_counts(table, "length", text_time, before->length_ns, after->length_ns);
		add_counts(table, "throughput", text_per_second, before->bytes_per_second,
			   after->bytes_per_second);
	}
	add_estimates(table, "p50", iospan_percentile(old, 0.5), iospan_percentile(new, 0.5));
	add_estimates(table, "p99", iospan_percentile(old, 0.99), iospan_percentile(new, 0.99));
	add_estimates(table, "max", (struct iospan_estimate){ .ns = old->max_ns },
		      (struct iospan_estimate){ .ns = new->max_ns });
	add_estimates(table, "durable p50", iospan_durable_percentile(before->totals, 0.5),
		      iospan_durable_percentile(after->totals, 0.5));
	add_estimates(table, "durable p99", iospan_durable_percentile(before->totals, 0.99),
		      iospan_durable_percentile(after->totals, 0.99));
	table_print(table, view->file);
}

static double mean_ns(const struct iospan_summary *side)
{
	return (double)side->analysis->all->latency_ns / (double)side->analysis->all->calls;
}

/* The means of unlike calls say nothing, so then it shows the time for the new run's work. */
static void render_stages(const struct view *view, const struct iospan_diff *diff)
{
	const struct column columns[] = {
		{ diff->alike ? "MEAN PER CALL" : "FOR THE SAME WORK", 0 },
		{ "OLD", SCOLS_FL_RIGHT }, { "NEW", SCOLS_FL_RIGHT }, { "CHANGE", SCOLS_FL_RIGHT },
		{ "", 0 },
	};
	struct libscols_table *table = table_new(columns, ARRAY_SIZE(columns));
	double old_calls = diff->alike ? 1 :
					 (double)diff->before->analysis->all->calls * diff->work;
	double new_calls = diff->alike ? 1 : (double)diff->after->analysis->all->calls;
	double least = SHOWN_SHARE_MIN * fmax(mean_ns(diff->before) * old_calls,
					      mean_ns(diff->after) * new_calls);

	for (size_t i = 0; i < diff->n_changes; i++) {
		const struct iospan_change *s = diff->changes[i];
		double old = s->before_ns * old_calls, new = s->after_ns * new_calls;
		struct libscols_line *line;

		if (fmax(old, new) < least)
			continue;
		line = table_line(table, NULL);
		table_cell(line, NAME, "%s", text_escape(s->stage->name).s);
		table_cell(line, OLD, "%s", text_mean(old).s);
		table_cell(line, NEW, "%s", text_mean(new).s);
		table_cell(line, CHANGE, "%c%s", new < old ? '-' : '+', text_mean(fabs(new - old)).s);
		table_cell(line, REMARK, "%s", s->clear ? "" : "within noise");
	}
	table_print(table, view->file);
}

static void render_settings(FILE *file, const struct iospan_diff *diff)
{
	fputs(diff->n_settings ? "Settings that differ:\n" : "No recorded setting differs.\n",
	      file);
	for (size_t i = 0; i < diff->n_settings; i++) {
		const struct iospan_setting_change *setting = diff->settings[i];

		fprintf(file, "  %s: %s -> %s\n", text_escape(setting->name).s,
			text_escape(setting->before ?: "(none)").s,
			text_escape(setting->after ?: "(none)").s);
	}
}

void render_diff(FILE *file, const struct iospan_diff *diff)
{
	struct view view = view_of(file, diff->after->model);

	render_outcome(&view, diff);
	render_gaps(&view, diff->before, "old");
	render_gaps(&view, diff->after, "new");
	fputc('\n', file);
	render_figures(&view, diff);
	fputc('\n', file);
	render_stages(&view, diff);
	fputc('\n', file);
	render_settings(file, diff);
}

static void put_setting(struct json *json, const struct iospan_setting_change *setting)
{
	json_object(json, NULL);
	json_string(json, "name", setting->name);
	json_string(json, "old", setting->before);
	json_string(json, "new", setting->after);
	json_object_end(json);
}

static void put_side(struct json *json, const char *key, const struct iospan_summary *side)
{
	json_object(json, key);
	json_row_members(json, side->model, side->analysis->all);
	json_u64(json, "syncs", side->syncs);
	if (side->length_ns) {
		json_u64(json, "length_ns", side->length_ns);
		json_u64(json, "bytes_per_second", side->bytes_per_second);
	}
	json_u64(json, "lost", side->counts->lost);
	json_u64(json, "missing", side->missing_calls);
	if (side->counts->cut_short)
		json_bool(json, "cut_short", true);
	json_analysis_members(json, side->model, side->totals);
	json_object_end(json);
}

void json_diff(FILE *file, const struct iospan_diff *diff)
{
	struct jsonl *jsonl = jsonl_new(file, diff->after->model);
	struct json *json = &jsonl->json;

	json_object(json, NULL);
	json_string(json, "outcome", iospan_outcome_name(diff->outcome));
	if (diff->stage) {
		json_string(json, "stage", diff->stage->name);
		json_string(json, "measure", iospan_measure_name(diff->measure));
		json_double(json, "old_ns", diff->before_ns);
		json_double(json, "new_ns", diff->after_ns);
	}
	json_string(json, "reason", iospan_doubt_name(diff->doubt));
	json_string(json, "why", diff->why);
	json_double(json, "work", diff->work);
	json_double(json, "tolerance", diff->tolerance);
	json_array(json, "stages");
	for (size_t i = 0; i < diff->n_changes; i++) {
		const struct iospan_change *s = diff->changes[i];

		json_object(json, NULL);
		json_string(json, "stage", s->stage->name);
		json_double(json, "old_ns", s->before_ns);
		json_double(json, "new_ns", s->after_ns);
		json_double(json, "noise_ns", s->noise_ns);
		json_bool(json, "beyond_noise", s->clear);
		json_object_end(json);
	}
	json_array_end(json);
	json_array(json, "settings");
	for (size_t i = 0; i < diff->n_settings; i++)
		put_setting(json, diff->settings[i]);
	json_array_end(json);
	put_side(json, "old", diff->before);
	put_side(json, "new", diff->after);
	json_object_end(json);
	json_newline(json);
	jsonl_close(jsonl);
}
