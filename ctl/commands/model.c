// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "live/session.h"
#include "output/render.h"
#include "output/table.h"
#include "util/json.h"
#include "util/output.h"
#include "util/parse.h"
#include "util/suggest.h"

static bool as_rst;

static const char *clocks_of(const struct iospan_stage *stage)
{
	static const char *const names[] = { "", "call", "durability", "call and durability" };

	return names[stage->clocks & (IOSPAN_CLOCK_CALL | IOSPAN_CLOCK_DURABILITY)];
}

static bool is_within(const struct iospan_stage *stage, const struct iospan_stage *top)
{
	while (stage != top && stage->parent)
		stage = stage->parent;
	return !top || stage == top;
}

static void print_tree(const struct view *view)
{
	static const struct column columns[] = { { "STAGE", SCOLS_FL_TREE }, { "TIME SPENT", 0 } };
	struct libscols_table *table = table_new(columns, ARRAY_SIZE(columns));
	uint32_t limit = iospan_model_limit(view->model);
	struct libscols_line **lines = must(calloc(limit, sizeof(void *)));
	const struct iospan_stage *stage;

	for (size_t i = 0; (stage = iospan_model_at(view->model, i)); i++) {
		lines[stage->id] = table_line(table, stage->parent ? lines[stage->parent->id] : NULL);
		table_cell(lines[stage->id], 0, "%s", text_escape(stage->name).s);
		table_cell(lines[stage->id], 1, "%s%s", text_escape(stage->summary).s,
			   stage->clocks == IOSPAN_CLOCK_DURABILITY ? " (durability clock only)" : "");
	}
	free(lines);
	table_print(table, view->file);
	fputs("\n\"iospan model STAGE\" says how one is measured, and what to try.\n", view->file);
}

static void print_field(const struct view *view, const char *label, const char *text)
{
	if (*text)
		render_paragraph(view, "", "%s%s", label, text_escape(text).s);
}

static void print_stage(const struct view *view, const struct iospan_stage *stage)
{
	render_paragraph(view, view->style.bold, "%s: %s", text_escape(stage->name).s,
			 text_escape(stage->summary).s);
	print_field(view, "", stage->meaning);
	print_field(view, "Clock: ", clocks_of(stage));
	print_field(view, "Measured by: ", stage->events);
	print_field(view, "Try: ", stage->advice);
}

static void print_json(FILE *file, const struct iospan_stage *stage)
{
	static struct json writer;
	struct json *json = &writer;

	json_init(json, file);
	json_object(json, NULL);
	json_string(json, "name", stage->name);
	json_string(json, "parent", stage->parent ? stage->parent->name : NULL);
	json_array(json, "clocks");
	json_string(json, NULL, stage->clocks & IOSPAN_CLOCK_CALL ? "call" : NULL);
	json_string(json, NULL, stage->clocks & IOSPAN_CLOCK_DURABILITY ? "durability" : NULL);
	json_array_end(json);
	json_string(json, "summary", stage->summary);
	json_string(json, "meaning", stage->meaning);
	json_string(json, "events", stage->events);
	json_string(json, "advice", stage->advice);
	json_object_end(json);
	json_newline(json);
	json_flush(json);
}

static void rst_field(FILE *file, const char *label, const char *text)
{
	if (!*text)
		return;
	fputs(label, file);
	for (; *text; text++) {
		if (strchr("*`|\\", *text) || (*text == '_' && strchr(" ,.;:)", text[1])))
			fputc('\\', file);
		fputc(*text, file);
	}
	fputc('\n', file);
}

static void print_rst(FILE *file, const struct iospan_stage *stage)
{
	fprintf(file, "\n%s\n", stage->name);
	for (size_t i = strlen(stage->name); i; i--)
		fputc(stage->parent ? '-' : '=', file);
	fputc('\n', file);
	rst_field(file, "\n", stage->meaning);
	fputc('\n', file);
	rst_field(file, ":In a verdict: ", stage->summary);
	rst_field(file, ":Clock: ", clocks_of(stage));
	rst_field(file, ":Measured by: ", stage->events);
	rst_field(file, ":Try: ", stage->advice);
}

static const char rst_head[] =
	".. SPDX-License-Identifier: GPL-2.0\n"
	".. Generated from the module's model by \"iospan model --rst\".\n\n"
	"======\nStages\n======\n\n"
	".. contents::\n   :local:\n\n"
	".. The manual page starts here.\n\n"
	"The two clocks\n==============\n\n"
	"Each nanosecond of a request belongs to exactly one stage, the deepest that can be\n"
	"named. The call clock runs from entry to return, and the durability clock from\n"
	"entry until the data would survive a power cut. ``iospan model STAGE`` prints an\n"
	"entry of this page.\n";

static const struct iospan_stage *find_stage(const struct iospan_model *model, const char *name)
{
	const struct iospan_stage *stage = iospan_model_find(model, name);
	struct suggestion suggestion = { .typed = name };

	if (stage)
		return stage;
	for (size_t i = 0; (stage = iospan_model_at(model, i)); i++)
		suggestion_offer(&suggestion, stage->name);
	if (suggestion.best)
		die_usage("there is no stage \"%s\"; did you mean \"%s\"?", name, suggestion.best);
	die_usage("there is no stage \"%s\"; \"iospan model\" lists them", name);
}

static void print_stages(const struct view *view, const struct iospan_stage *top, bool as_json)
{
	const struct iospan_stage *stage;

	for (size_t i = 0; (stage = iospan_model_at(view->model, i)); i++) {
		if (!is_within(stage, top))
			continue;
		if (as_json) {
			print_json(view->file, stage);
		} else if (as_rst) {
			print_rst(view->file, stage);
		} else {
			fputs(top && stage == top ? "" : "\n", view->file);
			print_stage(view, stage);
		}
	}
}

static int model_main(struct options *options, char **operands)
{
	struct output *output = output_open(options->output, stdout);
	struct iospan *io = session_connect();
	struct iospan_model *model;
	struct view view;

	if (options->json && as_rst)
		die_usage("give --json or --rst, not both");
	session_check(io, iospan_model_get(io, &model));
	view = view_of(output->file, model);
	if (as_rst)
		fputs(rst_head, view.file);
	if (*operands || options->json || as_rst)
		print_stages(&view, *operands ? find_stage(model, *operands) : NULL, options->json);
	else
		print_tree(&view);
	output_commit(output);
	iospan_model_free(model);
	iospan_free(io);
	return 0;
}

static const struct flag flags[] = {
	{ "rst", NULL, "write the manual's page of stages", parse_true, &as_rst, 0 },
	{ }
};

DEFINE_COMMAND(model) = {
	.name = "model",
	.group = GROUP_EXPLAIN,
	.summary = "list the stages, or explain one",
	.operands = "[STAGE]",
	.max_operands = 1,
	.shared = OPT_JSON | OPT_OUTPUT,
	.flags = flags,
	.examples = "iospan model\n"
		    "iospan model fs.journal.start\n",
	.main = model_main,
};
