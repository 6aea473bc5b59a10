// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A verdict for each group of threads.  A program's background threads usually have most
 * of its time, and would hide what the thread that its users wait for is waiting for.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/analysis.h"

#define GROUP_SHARE_MIN	0.01
#define WAIT_MIN_NS	1000000	/* where no call took this long, nothing was waited for */

/* A pool numbers its threads. */
static int stem_length(const char *name)
{
	int length = (int)strnlen(name, IOSPAN_NAME_MAX - sizeof("*"));

	while (length > 1 && isdigit((unsigned char)name[length - 1]))
		length--;
	return length;
}

static bool belongs(const struct iospan_row *row, uint32_t key, const char *name)
{
	int length = stem_length(name);

	return row->key == key && row->name && stem_length(row->name) == length &&
	       !strncmp(row->name, name, length);
}

/* The sums of all threads that are named like this one.  Returns how many names there are. */
static size_t sum_group(struct row *sum, const struct iospan_totals *totals, const char *name)
{
	size_t names = 0;

	for (size_t i = 0; i < totals->n_rows; i++) {
		const struct iospan_row *row = totals->rows[i];

		if (!belongs(row, IOSPAN_KEY_THREAD, name))
			continue;
		names++;
		sum->public.calls += row->calls;
		sum->public.latency_ns += row->latency_ns;
		if (sum->public.max_ns < row->max_ns)
			sum->public.max_ns = row->max_ns;
		for (uint32_t id = 0; id < row_limit(row); id++)
			row_add_stage(sum, id, row_stage(row, id));
	}
	return names;
}

/* A row of all threads' calls, less whatever of it may be that of the others. */
static bool add_sure_part(struct iospan_totals *to, const struct iospan_row *row,
			  const struct iospan_row *own, const struct iospan_row *all)
{
	struct row_sum sum;
	struct row *part = row_sum_init(&sum);

	part->public = (struct iospan_row){
		.key = row->key, .other = row->other, .task = row->task, .name = row->name,
		.device = row->device,
	};
	for (uint32_t id = 0; id < row_limit(row); id++)
		if (row_stage(row, id) + row_stage(own, id) > row_stage(all, id))
			row_add_stage(part, id,
				      row_stage(row, id) + row_stage(own, id) - row_stage(all, id));
	return totals_add(to, &part->public);
}

/* The time of threads that have lost their rows, and may be of any group. */
static uint64_t unnamed_ns(const struct iospan_totals *totals)
{
	for (size_t i = 0; i < totals->n_rows; i++)
		if (totals->rows[i]->key == IOSPAN_KEY_THREAD && totals->rows[i]->other)
			return totals->rows[i]->latency_ns;
	return 0;
}

static bool gather(struct group *group, const struct iospan_totals *totals, const char *name)
{
	const struct iospan_row *all = iospan_totals_row(totals, IOSPAN_KEY_ALL), *own;
	struct iospan_row *copy;
	struct row_sum sum;
	bool whole;

	if (sum_group(row_sum_init(&sum), totals, name) > 1)
		snprintf(group->name, sizeof(group->name), "%.*s*", stem_length(name), name);
	else
		snprintf(group->name, sizeof(group->name), "%s", name);
	/* Its culprits are counted over all its calls, and would seem too large beside some. */
	whole = unnamed_ns(totals) <= sum.row.public.latency_ns / 4;
	group->totals = iospan_totals_new();
	own = group->totals ? totals_add(group->totals, &sum.row.public) : NULL;
	group->public = (struct iospan_group){ group->name, own, &group->verdict, false };

	for (size_t i = 0; own && i < totals->n_rows; i++) {
		const struct iospan_row *row = totals->rows[i];

		if (whole && belongs(row, IOSPAN_KEY_THREAD_CULPRIT, name)) {
			copy = totals_add(group->totals, row);
			if (!copy)
				return false;
			copy->key = IOSPAN_KEY_CULPRIT;
		} else if (row->key == IOSPAN_KEY_DEVICE || row->key == IOSPAN_KEY_LIMIT) {
			if (!add_sure_part(group->totals, row, own, all))
				return false;
		}
	}
	return own;
}

struct candidate {
	const char *name;
	uint64_t ns;
};

static int by_stem(const void *left, const void *right)
{
	const char *a = ((const struct candidate *)left)->name;
	const char *b = ((const struct candidate *)right)->name;

	return compare(stem_length(a), stem_length(b)) ?: strncmp(a, b, stem_length(a));
}

static int by_time(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return compare(b->ns, a->ns) ?: by_stem(a, b);
}

/* One name of each group, the largest first.  Returns how many groups there are. */
static size_t rank(struct candidate *names, const struct iospan_totals *totals)
{
	size_t n = 0, kept = 0;

	for (size_t i = 0; i < totals->n_rows; i++)
		if (totals->rows[i]->key == IOSPAN_KEY_THREAD && totals->rows[i]->name)
			names[n++] = (struct candidate){ totals->rows[i]->name,
							 totals->rows[i]->latency_ns };
	qsort(names, n, sizeof(*names), by_stem);
	for (size_t i = 0; i < n; i++) {
		if (kept && !by_stem(&names[kept - 1], &names[i]))
			names[kept - 1].ns += names[i].ns;
		else
			names[kept++] = names[i];
	}
	qsort(names, kept, sizeof(*names), by_time);
	return kept;
}

bool find_groups(struct groups *groups, const struct iospan_model *model,
		 const struct iospan_totals *totals, const struct iospan_finding *whole)
{
	const struct iospan_row *all = iospan_totals_row(totals, IOSPAN_KEY_ALL);
	struct candidate *names = calloc(totals->n_rows + 1, sizeof(*names));
	size_t n = names && whole->stage && all->max_ns >= WAIT_MIN_NS ? rank(names, totals) : 0;
	bool ok = names, differ = false;

	for (size_t i = 0; n > 1 && i < n && i < GROUPS_MAX; i++) {
		struct group *group = &groups->of[i];

		if ((double)names[i].ns < GROUP_SHARE_MIN * (double)all->latency_ns)
			break;
		ok = gather(group, totals, names[i].name);
		if (!ok)
			break;
		group->verdict = find_verdict(model, group->totals, group->public.calls);
		if (!group->verdict.stage)
			break;
		advise(&group->verdict, group->advice);
		group->public.like_all = same_verdict(&group->verdict, whole);
		differ |= !same_verdict(&group->verdict, &groups->of[0].verdict);
		groups->list[groups->n++] = &group->public;
	}
	if (!differ)
		groups->n = 0;
	free(names);
	return ok;
}

void release_groups(struct groups *groups)
{
	for (size_t i = 0; i < GROUPS_MAX; i++)
		iospan_totals_free(groups->of[i].totals);
}
