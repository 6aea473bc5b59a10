// SPDX-License-Identifier: LGPL-2.1-or-later
/* Two summaries side by side: the judgement, who is to blame, and the settings that differ. */
#include <errno.h>
#include <stdlib.h>

#include "analysis/compare.h"
#include "source/source.h"

struct diff {
	struct iospan_diff public;
	struct judgement judgement;
	const struct iospan_change *changes[2 * STAGE_IDS];
	struct pool pool;
};

static const char *const doubts[] = {
	[IOSPAN_DOUBT_FEW_CALLS] = "there are too few calls to tell a change from chance",
	[IOSPAN_DOUBT_NOISE] = "calls vary as much within a run as the runs differ",
	[IOSPAN_DOUBT_OTHER_WORK] = "the runs did different work, in both its amount and its calls",
	[IOSPAN_DOUBT_MIXED] = "most calls became faster, but the slowest became slower",
	[IOSPAN_DOUBT_OUTSIDE_CALLS] = "the run is much longer, but the time went outside its calls",
	[IOSPAN_DOUBT_ERRORS] = "more of one run's calls failed",
	[IOSPAN_DOUBT_MISSING] = "requests that were lost or not retained could change the answer",
};

static struct iospan_source *source_of(const struct iospan_summary *summary)
{
	return ((const struct summary *)summary)->source;
}

static int check_side(struct iospan_source *told, const struct iospan_summary *side)
{
	if (~((const struct summary *)side)->keys & IOSPAN_KEYS_DIFF)
		return fail(told, -EINVAL, "the summary of %s was made without IOSPAN_KEYS_DIFF",
			    source_of(side)->name);
	/* A gate must not pass a run that did nothing. */
	if (!side->analysis->all->calls)
		return fail(told, -ENODATA, "%s has no request to compare", source_of(side)->name);
	return 0;
}

static struct run_figures figures_of(const struct iospan_summary *summary)
{
	return (struct run_figures){
		.model = summary->model, .totals = summary->totals, .length_ns = summary->length_ns,
		.missing_calls = summary->missing_calls, .missing_ns = summary->missing_ns,
		.cut_short = summary->counts->cut_short,
	};
}

/* Whoever the slower run blames for the stage. */
static void blame(struct iospan_diff *diff)
{
	const struct iospan_summary *slower = diff->outcome == IOSPAN_SLOWER ? diff->after :
									       diff->before;
	const struct iospan_stage *stage = iospan_model_find(slower->model, diff->stage->name);
	struct iospan_finding verdict;
	struct row_sum alone;

	if (!stage)
		return;
	row_add_stage(row_sum_init(&alone), stage->id, row_stage(slower->analysis->all, stage->id));
	verdict = find_verdict(slower->model, slower->totals, &alone.row.public);
	diff->device = verdict.device;
	diff->culprit = verdict.culprit;
}

/* These tell runs apart, and are no settings. */
static bool names_the_run(const char *fact)
{
	return !strcmp(fact, "run.traceparent") || !strcmp(fact, "run.trigger");
}

static void compare_facts(struct diff *diff, const struct iospan_recording *old,
			  const struct iospan_recording *new)
{
	const struct iospan_setting_change **list =
		pool_alloc(&diff->pool, (old->n_facts + new->n_facts) * sizeof(void *));

	diff->public.settings = list;
	for (size_t i = 0, j = 0; list && (i < old->n_facts || j < new->n_facts);) {
		int order = i == old->n_facts ? 1 : j == new->n_facts ? -1 :
			    strcmp(old->facts[i].name, new->facts[j].name);
		struct iospan_setting_change change;

		change.name = order > 0 ? new->facts[j].name : old->facts[i].name;
		change.before = order <= 0 ? old->facts[i++].value : NULL;
		change.after = order >= 0 ? new->facts[j++].value : NULL;
		if ((order || strcmp(change.before, change.after)) && !names_the_run(change.name))
			list[diff->public.n_settings++] = pool_copy(&diff->pool, &change,
								    sizeof(change));
	}
}

static void judge(struct diff *diff, const struct iospan_summary *before,
		  const struct iospan_summary *after, double tolerance)
{
	const struct run_figures old = figures_of(before), new = figures_of(after);
	const struct judgement *j = &diff->judgement;

	judge_runs(&old, &new, tolerance, &diff->judgement);
	for (size_t i = 0; i < j->comparison.n_stages; i++)
		diff->changes[i] = &j->comparison.stages[i];
	diff->public = (struct iospan_diff){
		.before = before, .after = after, .tolerance = tolerance,
		.outcome = j->comparison.outcome, .doubt = j->doubt, .why = doubts[j->doubt],
		.measure = j->measure, .before_ns = j->before_ns, .after_ns = j->after_ns,
		.work = j->work, .alike = j->alike, .stage = j->comparison.stage,
		.n_changes = j->comparison.n_stages, .changes = diff->changes,
	};
	if (diff->public.stage)
		blame(&diff->public);
	if (source_of(before)->recording && source_of(after)->recording)
		compare_facts(diff, source_of(before)->recording, source_of(after)->recording);
}

int iospan_diff_new(const struct iospan_summary *before, const struct iospan_summary *after,
		    double tolerance, struct iospan_diff **result)
{
	struct iospan_source *told = source_of(after);
	int error = check_side(told, before) ?: check_side(told, after);
	struct diff *diff;

	*result = NULL;
	if (error)
		return error;
	if (!(tolerance >= 0))
		return fail(told, -EINVAL, "a tolerance is 0 or more");
	diff = calloc(1, sizeof(*diff));
	if (!diff)
		return fail_for_memory(told);
	judge(diff, before, after, tolerance);
	if (diff->pool.failed) {
		iospan_diff_free(&diff->public);
		return fail_for_memory(told);
	}
	*result = &diff->public;
	return 0;
}

void iospan_diff_free(struct iospan_diff *diff)
{
	if (diff)
		pool_release(&((struct diff *)diff)->pool);
	free(diff);
}
