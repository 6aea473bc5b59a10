// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "render/comparison.h"
#include "render/jsonl.h"
#include "render/render.h"
#include "render/table.h"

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
	return iospan_totals_row(side->totals, IOSPAN_KEY_ALL);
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
	const struct iospan_comparison *c = &diff->comparison;
	const struct side *slower = c->outcome == IOSPAN_SLOWER ? &diff->new : &diff->old;
	const struct iospan_model *model = slower->recording->model;
	const struct iospan_stage *stage = iospan_model_find(model, c->stage->name);
	uint64_t stages[IOSPAN_STAGES_MAX] = { };

	if (stage)
		stages[stage->id] = all_of(slower)->stages[stage->id];
	return iospan_verdict(model, slower->totals, stages);
}

static void render_outcome(const struct view *view, const struct diff *diff)
{
	const struct iospan_comparison *c = &diff->comparison;
	double old = c->in_tail ? (double)iospan_percentile(all_of(&diff->old), 0.99).ns : c->before_ns;
	double new = c->in_tail ? (double)iospan_percentile(all_of(&diff->new), 0.99).ns : c->after_ns;
	bool slower = c->outcome == IOSPAN_SLOWER;
	struct iospan_verdict verdict;

	if (!c->stage) {
		render_paragraph(view, view->style.bold,
				 "No change beyond noise and the tolerance of %.0f%%: the mean call took %s, and now takes %s.",
				 100 * diff->tolerance, text_mean(old).s, text_mean(new).s);
		return;
	}
	render_paragraph(view, slower ? view->style.alert : view->style.bold,
			 "%s: %s took %s, and now takes %s (%s). That is more than noise.",
			 slower ? "Slower" : "Faster", c->in_tail ? "p99" : "the mean call",
			 text_mean(old).s, text_mean(new).s, text_ratio(old, new).s);
	verdict = blame(diff);
	render_paragraph(view, "", "Explained by %s: %s%s%s.", text_escape(c->stage->name).s,
			 text_escape(c->stage->summary).s, verdict.device ? ", on " : "",
			 text_escape(verdict.device ?: "").s);
	if (verdict.culprit && !verdict.culprit->self)
		render_paragraph(view, "", "The %s run was behind: %s.", slower ? "new" : "old",
				 text_culprit(&verdict.culprit->task, verdict.culprit->how,
					      verdict.culprit->link).s);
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

static void render_figures(const struct view *view, const struct diff *diff)
{
	static const struct column columns[] = {
		{ "", 0 }, { "OLD", SCOLS_FL_RIGHT }, { "NEW", SCOLS_FL_RIGHT },
		{ "CHANGE", SCOLS_FL_RIGHT },
	};
	const struct iospan_row *old = all_of(&diff->old), *new = all_of(&diff->new);
	struct libscols_table *table = table_new(columns, ARRAY_SIZE(columns));

	add_figures(table, "requests", text_count(old->calls), text_count(new->calls),
		    text_ratio(old->calls, new->calls));
	if (old->bytes || new->bytes)
		add_figures(table, "written", text_bytes(old->bytes), text_bytes(new->bytes),
			    text_ratio(old->bytes, new->bytes));
	if (old->errors || new->errors)
		add_figures(table, "errors", text_count(old->errors), text_count(new->errors),
			    text_ratio(old->errors, new->errors));
	add_estimates(table, "p50", iospan_percentile(old, 0.5), iospan_percentile(new, 0.5));
	add_estimates(table, "p99", iospan_percentile(old, 0.99), iospan_percentile(new, 0.99));
	add_estimates(table, "max", (struct iospan_estimate){ .ns = old->max_ns },
		      (struct iospan_estimate){ .ns = new->max_ns });
	add_estimates(table, "durable p50", iospan_durable_percentile(diff->old.totals, 0.5),
		      iospan_durable_percentile(diff->new.totals, 0.5));
	add_estimates(table, "durable p99", iospan_durable_percentile(diff->old.totals, 0.99),
		      iospan_durable_percentile(diff->new.totals, 0.99));
	table_print(table, view->file);
}

static void render_stages(const struct view *view, const struct iospan_comparison *c)
{
	static const struct column columns[] = {
		{ "MEAN PER CALL", 0 }, { "OLD", SCOLS_FL_RIGHT }, { "NEW", SCOLS_FL_RIGHT },
		{ "CHANGE", SCOLS_FL_RIGHT }, { "", 0 },
	};
	struct libscols_table *table = table_new(columns, ARRAY_SIZE(columns));

	for (const struct iospan_change *s = c->stages; s < c->stages + c->n_stages; s++) {
		struct libscols_line *line;

		if (fmax(s->before_ns, s->after_ns) < SHOWN_SHARE_MIN * fmax(c->before_ns, c->after_ns))
			continue;
		line = table_line(table, NULL);
		table_cell(line, NAME, "%s", text_escape(s->stage->name).s);
		table_cell(line, OLD, "%s", text_mean(s->before_ns).s);
		table_cell(line, NEW, "%s", text_mean(s->after_ns).s);
		table_cell(line, CHANGE, "%c%s", s->after_ns < s->before_ns ? '-' : '+',
			   text_mean(fabs(s->after_ns - s->before_ns)).s);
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
	fputc('\n', file);
	render_figures(&view, diff);
	fputc('\n', file);
	render_stages(&view, &diff->comparison);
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
	json_analysis_members(json, side->recording->model, side->totals);
	json_object_end(json);
}

void json_diff(FILE *file, const struct diff *diff)
{
	static const char *const outcomes[] = {
		[IOSPAN_SAME] = "same", [IOSPAN_SLOWER] = "slower", [IOSPAN_FASTER] = "faster",
	};
	const struct iospan_comparison *c = &diff->comparison;
	struct jsonl *jsonl = jsonl_new(file, diff->new.recording->model);
	struct json *json = &jsonl->json;

	json_object(json, NULL);
	json_string(json, "outcome", outcomes[c->outcome]);
	if (c->stage) {
		json_string(json, "stage", c->stage->name);
		json_string(json, "measure", c->in_tail ? "p99" : "mean");
	}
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
