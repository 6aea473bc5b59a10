// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "output/comparison.h"
#include "output/jsonl.h"
#include "output/render.h"
#include "output/table.h"

#define SHOWN_SHARE_MIN	0.005	/* of the slower run's mean */

enum { NAME, OLD, NEW, CHANGE, REMARK };

typedef void (*setting_fn)(const char *name, const char *old, const char *new, void *arg);

/* Each fact that differs; a value is NULL where it is absent. */
static void changed_settings(const struct diff *diff, setting_fn fn, void *arg)
{
	const struct iospan_recording *old = diff->old.recording, *new = diff->new.recording;

	for (size_t i = 0, j = 0; i < old->n_facts || j < new->n_facts;) {
		int order = i == old->n_facts ? 1 : j == new->n_facts ? -1 :
			    strcmp(old->facts[i].name, new->facts[j].name);
		const char *name = order > 0 ? new->facts[j].name : old->facts[i].name;
		const char *was = order <= 0 ? old->facts[i++].value : NULL;
		const char *is = order >= 0 ? new->facts[j++].value : NULL;

		if ((order || strcmp(was, is)) && strcmp(name, "run.traceparent") &&
		    strcmp(name, "run.trigger"))
			fn(name, was, is, arg);
	}
}

static const struct iospan_row *all_of(const struct side *side)
{
	return iospan_totals_row(side->run.totals, IOSPAN_KEY_ALL);
}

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

/* Whoever the slower run blames for the stage. */
static struct iospan_verdict blame(const struct diff *diff)
{
	const struct iospan_comparison *c = &diff->judgement.comparison;
	const struct side *slower = c->outcome == IOSPAN_SLOWER ? &diff->new : &diff->old;
	const struct iospan_model *model = slower->recording->model;
	const struct iospan_stage *stage = iospan_model_find(model, c->stage->name);
	uint64_t stages[IOSPAN_STAGES_MAX] = { };

	if (stage)
		stages[stage->id] = all_of(slower)->stages[stage->id];
	return iospan_verdict(model, slower->run.totals, stages);
}

static const struct {
	const char *name;
	const char *subject;
} measures[] = {
	[IOSPAN_MEASURE_MEAN] = { "mean", "the mean call" },
	[IOSPAN_MEASURE_WORK] = { "work", "inside calls, the new run's work" },
	[IOSPAN_MEASURE_THROUGHPUT] = { "throughput", "from start to end, the new run's work" },
	[IOSPAN_MEASURE_P95] = { "p95", "p95" },
	[IOSPAN_MEASURE_P99] = { "p99", "p99" },
};

static const struct {
	const char *name;
	const char *words;
} doubts[] = {
	[IOSPAN_DOUBT_FEW_CALLS] = { "few_calls", "there are too few calls to tell a change from chance" },
	[IOSPAN_DOUBT_NOISE] = { "noise", "calls vary as much within a run as the runs differ" },
	[IOSPAN_DOUBT_OTHER_WORK] = { "other_work",
				      "the runs did different work, in both its amount and its calls" },
	[IOSPAN_DOUBT_MIXED] = { "mixed", "most calls became faster, but the slowest became slower" },
	[IOSPAN_DOUBT_OUTSIDE_CALLS] = { "outside_calls",
					 "the run is much longer, but the time went outside its calls" },
	[IOSPAN_DOUBT_ERRORS] = { "errors", "more of one run's calls failed" },
	[IOSPAN_DOUBT_MISSING] = { "missing",
				   "requests that were lost or not retained could change the answer" },
};

static void render_outcome(const struct view *view, const struct diff *diff)
{
	const struct iospan_judgement *j = &diff->judgement;
	const struct iospan_comparison *c = &j->comparison;
	struct text times = text_format("%s took %s, and now takes %s", measures[j->measure].subject,
					text_mean(j->before_ns).s, text_mean(j->after_ns).s);
	bool slower = c->outcome == IOSPAN_SLOWER;
	struct iospan_verdict verdict;

	if (c->outcome == IOSPAN_INCONCLUSIVE) {
		render_paragraph(view, view->style.bold, "Inconclusive: %s. As it stands, %s.",
				 doubts[j->doubt].words, times.s);
		return;
	}
	if (c->outcome == IOSPAN_SAME) {
		render_paragraph(view, view->style.bold,
				 "No change beyond noise and the tolerance of %.0f%%: %s.",
				 100 * diff->tolerance, times.s);
		if (fmax(j->before_ns, j->after_ns) > (1 + diff->tolerance) * fmin(j->before_ns, j->after_ns))
			render_paragraph(view, "", "All stages moved together, as they do with a machine's speed.");
		return;
	}
	render_paragraph(view, slower ? view->style.alert : view->style.bold,
			 "%s: %s (%s). That is more than noise.", slower ? "Slower" : "Faster", times.s,
			 text_ratio(j->before_ns, j->after_ns).s);
	if (j->measure == IOSPAN_MEASURE_THROUGHPUT)
		render_paragraph(view, "", "%s calls are under way at once.", slower ? "Fewer" : "More");
	if (!c->stage)
		return;
	verdict = blame(diff);
	render_paragraph(view, "", "Explained by %s: %s%s%s.", text_escape(c->stage->name).s,
			 text_escape(c->stage->summary).s, verdict.device ? ", on " : "",
			 text_escape(verdict.device ?: "").s);
	if (verdict.culprit && !verdict.culprit->self)
		render_paragraph(view, "", "The %s run was behind: %s.", slower ? "new" : "old",
				 text_culprit(&verdict.culprit->task, verdict.culprit->how,
					      verdict.culprit->link).s);
}

static void render_gaps(const struct view *view, const struct side *side, const char *which)
{
	if (side->run.cut_short)
		render_paragraph(view, view->style.alert, "The %s recording is cut short.", which);
	else if (side->lost)
		render_paragraph(view, view->style.alert, "The %s run lost %s request%s%s.", which,
				 text_count(side->lost).s, plural(side->lost),
				 side->run.missing_calls ? ", and these figures may lack some" :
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

/* Bytes a second; 0 if that is unknown. */
static uint64_t throughput(const struct side *side)
{
	double rate = side->run.length_ns ? 1e9 * (double)all_of(side)->bytes / side->run.length_ns : 0;

	return rate < (double)INT64_MAX ? (uint64_t)rate : INT64_MAX;
}

static struct text text_per_second(uint64_t bytes)
{
	return text_format("%s/s", text_bytes(bytes).s);
}

static void render_figures(const struct view *view, const struct diff *diff)
{
	static const struct column columns[] = {
		{ "", 0 }, { "OLD", SCOLS_FL_RIGHT }, { "NEW", SCOLS_FL_RIGHT },
		{ "CHANGE", SCOLS_FL_RIGHT },
	};
	const struct iospan_row *old = all_of(&diff->old), *new = all_of(&diff->new);
	struct libscols_table *table = table_new(columns, ARRAY_SIZE(columns));

	add_counts(table, "requests", text_count, old->calls, new->calls);
	add_counts(table, "syncs", text_count, iospan_totals_syncs(diff->old.run.totals),
		   iospan_totals_syncs(diff->new.run.totals));
	add_counts(table, "written", text_bytes, old->bytes, new->bytes);
	add_counts(table, "errors", text_count, old->errors, new->errors);
	add_counts(table, "inside calls", text_time, old->latency_ns, new->latency_ns);
	if (diff->old.run.length_ns && diff->new.run.length_ns) {
		add_counts(table, "length", text_time, diff->old.run.length_ns, diff->new.run.length_ns);
		add_counts(table, "throughput", text_per_second, throughput(&diff->old),
			   throughput(&diff->new));
	}
	add_estimates(table, "p50", iospan_percentile(old, 0.5), iospan_percentile(new, 0.5));
	add_estimates(table, "p99", iospan_percentile(old, 0.99), iospan_percentile(new, 0.99));
	add_estimates(table, "max", (struct iospan_estimate){ .ns = old->max_ns },
		      (struct iospan_estimate){ .ns = new->max_ns });
	add_estimates(table, "durable p50", iospan_durable_percentile(diff->old.run.totals, 0.5),
		      iospan_durable_percentile(diff->new.run.totals, 0.5));
	add_estimates(table, "durable p99", iospan_durable_percentile(diff->old.run.totals, 0.99),
		      iospan_durable_percentile(diff->new.run.totals, 0.99));
	table_print(table, view->file);
}

/* The means of unlike calls say nothing, so then it shows the time for the new run's work. */
static void render_stages(const struct view *view, const struct diff *diff)
{
	const struct iospan_judgement *j = &diff->judgement;
	const struct iospan_comparison *c = &j->comparison;
	const struct column columns[] = {
		{ j->alike ? "MEAN PER CALL" : "FOR THE SAME WORK", 0 }, { "OLD", SCOLS_FL_RIGHT },
		{ "NEW", SCOLS_FL_RIGHT }, { "CHANGE", SCOLS_FL_RIGHT }, { "", 0 },
	};
	struct libscols_table *table = table_new(columns, ARRAY_SIZE(columns));
	double old_calls = j->alike ? 1 : (double)all_of(&diff->old)->calls * j->work;
	double new_calls = j->alike ? 1 : (double)all_of(&diff->new)->calls;
	double least = SHOWN_SHARE_MIN * fmax(c->before_ns * old_calls, c->after_ns * new_calls);

	for (const struct iospan_change *s = c->stages; s < c->stages + c->n_stages; s++) {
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

struct setting_list {
	FILE *file;
	bool any;
};

static void print_setting(const char *name, const char *old, const char *new, void *arg)
{
	struct setting_list *list = arg;

	fprintf(list->file, "%s  %s: %s -> %s\n", list->any ? "" : "Settings that differ:\n",
		text_escape(name).s, text_escape(old ?: "(none)").s, text_escape(new ?: "(none)").s);
	list->any = true;
}

void render_diff(FILE *file, const struct diff *diff)
{
	struct view view = view_of(file, diff->new.recording->model);
	struct setting_list list = { .file = file };

	render_outcome(&view, diff);
	render_gaps(&view, &diff->old, "old");
	render_gaps(&view, &diff->new, "new");
	fputc('\n', file);
	render_figures(&view, diff);
	fputc('\n', file);
	render_stages(&view, diff);
	fputc('\n', file);
	changed_settings(diff, print_setting, &list);
	if (!list.any)
		fputs("No recorded setting differs.\n", file);
}

static void put_setting(const char *name, const char *old, const char *new, void *json)
{
	json_object(json, NULL);
	json_string(json, "name", name);
	json_string(json, "old", old);
	json_string(json, "new", new);
	json_object_end(json);
}

static void put_side(struct json *json, const char *key, const struct side *side)
{
	json_object(json, key);
	json_row_members(json, side->recording->model, all_of(side));
	json_u64(json, "syncs", iospan_totals_syncs(side->run.totals));
	if (side->run.length_ns) {
		json_u64(json, "length_ns", side->run.length_ns);
		json_u64(json, "bytes_per_second", throughput(side));
	}
	json_u64(json, "lost", side->lost);
	json_u64(json, "missing", side->run.missing_calls);
	if (side->run.cut_short)
		json_bool(json, "cut_short", true);
	json_analysis_members(json, side->recording->model, side->run.totals);
	json_object_end(json);
}

void json_diff(FILE *file, const struct diff *diff)
{
	static const char *const outcomes[] = {
		[IOSPAN_SAME] = "same", [IOSPAN_SLOWER] = "slower", [IOSPAN_FASTER] = "faster",
		[IOSPAN_INCONCLUSIVE] = "inconclusive",
	};
	const struct iospan_judgement *j = &diff->judgement;
	const struct iospan_comparison *c = &j->comparison;
	struct jsonl *jsonl = jsonl_new(file, diff->new.recording->model);
	struct json *json = &jsonl->json;

	json_object(json, NULL);
	json_string(json, "outcome", outcomes[c->outcome]);
	if (c->stage) {
		json_string(json, "stage", c->stage->name);
		json_string(json, "measure", measures[j->measure].name);
		json_double(json, "old_ns", j->before_ns);
		json_double(json, "new_ns", j->after_ns);
	}
	json_string(json, "reason", doubts[j->doubt].name);
	json_string(json, "why", doubts[j->doubt].words);
	json_double(json, "work", j->work);
	json_double(json, "tolerance", diff->tolerance);
	json_array(json, "stages");
	for (const struct iospan_change *s = c->stages; s < c->stages + c->n_stages; s++) {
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
	changed_settings(diff, put_setting, json);
	json_array_end(json);
	put_side(json, "old", &diff->old);
	put_side(json, "new", &diff->new);
	json_object_end(json);
	json_newline(json);
	jsonl_close(jsonl);
}
