// SPDX-License-Identifier: GPL-2.0
/* Where the time went.  A stage's line includes the stages below it. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "output/render.h"
#include "output/table.h"

#define OTHER_COLUMNS	56
#define BAR_COLUMNS	24

enum { STAGE, TIME, BAR, ALL, SLOWEST };

struct shares {
	uint64_t *below;	/* by stage, with its descendants */
	uint64_t sum;
};

struct tree {
	const struct view *view;
	struct libscols_table *table;
	struct shares all;
	struct shares slowest;
	bool *drawn;
};

static void add_up(struct shares *shares, const struct iospan_model *model,
		   const struct iospan_row *row)
{
	shares->below = must(calloc(iospan_model_limit(model), sizeof(*shares->below)));
	for (uint32_t id = 0; id < iospan_model_limit(model); id++) {
		uint64_t ns = iospan_row_stage(row, id);

		shares->sum += ns;
		for (const struct iospan_stage *up = iospan_model_stage(model, id); up; up = up->parent)
			shares->below[up->id] += ns;
	}
}

static double share_of(const struct shares *shares, const struct iospan_stage *stage)
{
	return shares->sum ? (double)shares->below[stage->id] / (double)shares->sum : 0;
}

static const struct iospan_stage *largest_child(const struct tree *tree,
						const struct iospan_stage *parent)
{
	const struct iospan_stage *best = NULL;

	for (uint32_t id = 0; id < iospan_model_limit(tree->view->model); id++) {
		const struct iospan_stage *stage = iospan_model_stage(tree->view->model, id);

		if (stage->parent == parent && !tree->drawn[id] &&
		    tree->all.below[id] > (best ? tree->all.below[best->id] : 0))
			best = stage;
	}
	return best;
}

/* One line will do for a stage whose time is all its child's. */
static const struct iospan_stage *descend(const struct tree *tree, const struct iospan_stage *stage)
{
	const struct iospan_stage *child;

	while ((child = largest_child(tree, stage)) &&
	       tree->all.below[child->id] == tree->all.below[stage->id])
		stage = child;
	return stage;
}

static const char *name_within(const struct iospan_stage *stage, const struct iospan_stage *parent)
{
	size_t length = parent ? strlen(parent->name) : 0;

	if (parent && !strncmp(stage->name, parent->name, length) && stage->name[length] == '.')
		return stage->name + length + 1;
	return stage->name;
}

static void draw_children(struct tree *tree, const struct iospan_stage *parent,
			  struct libscols_line *above)
{
	int width = MIN(BAR_COLUMNS, MAX(tree->view->style.columns - OTHER_COLUMNS, 5));
	const struct iospan_stage *stage;

	while ((stage = largest_child(tree, parent))) {
		struct libscols_line *line = table_line(tree->table, above);

		tree->drawn[stage->id] = true;
		stage = descend(tree, stage);
		table_cell(line, STAGE, "%s", text_escape(name_within(stage, parent)).s);
		table_cell(line, TIME, "%s", text_time(tree->all.below[stage->id]).s);
		table_cell(line, BAR, "%s", text_bar(share_of(&tree->all, stage), width).s);
		table_cell(line, ALL, "%s", text_percent(share_of(&tree->all, stage)).s);
		table_cell(line, SLOWEST, "%s", text_percent(share_of(&tree->slowest, stage)).s);
		draw_children(tree, stage, line);
	}
}

void render_stage_tree(const struct view *view, const struct iospan_analysis *analysis)
{
	bool banded = analysis->slowest->latency_ns;
	const struct column columns[] = {
		[STAGE] = { "STAGE", SCOLS_FL_TREE },
		[TIME] = { "TIME", SCOLS_FL_RIGHT },
		[BAR] = { "SHARE", view->style.bars ? 0 : SCOLS_FL_HIDDEN },
		[ALL] = { "ALL CALLS", SCOLS_FL_RIGHT },
		[SLOWEST] = { "SLOWEST 1%", banded ? SCOLS_FL_RIGHT : SCOLS_FL_HIDDEN },
	};
	struct tree tree = { .view = view, .table = table_new(columns, ARRAY_SIZE(columns)) };

	tree.drawn = must(calloc(iospan_model_limit(view->model), sizeof(*tree.drawn)));
	add_up(&tree.all, view->model, analysis->all);
	add_up(&tree.slowest, view->model, analysis->slowest);
	draw_children(&tree, NULL, NULL);
	table_print(tree.table, view->file);
	free(tree.slowest.below);
	free(tree.all.below);
	free(tree.drawn);
}
