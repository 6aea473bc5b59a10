// SPDX-License-Identifier: LGPL-2.1-or-later
/* All that a set of totals says, in one result. */
#include <stdlib.h>

#include "analysis/analysis.h"

#define SLOWEST_FRACTION	0.01

struct analysis {
	struct iospan_analysis public;
	struct row_sum slowest, to_durable;
	struct iospan_finding verdict, slowest_verdict, durable_verdict;
	char advice[2][ADVICE_SIZE];
	uint64_t state_bytes[IOSPAN_STATES_MAX];
	struct groups groups;
};

/* The stages of a DURABILITY row are nanoseconds times MiB. */
static const struct iospan_row *mean_to_durable(const struct iospan_row *settled,
						struct row_sum *sum)
{
	struct row *row = row_sum_init(sum);

	for (uint32_t id = 0; settled->bytes && id < row_limit(settled); id++) {
		long double mean = (long double)row_stage(settled, id) * (1 << 20) / settled->bytes;
		uint64_t ns = mean < INT64_MAX ? (uint64_t)mean : INT64_MAX;

		row_add_stage(row, id, ns);
		row->public.latency_ns += ns;
	}
	return &row->public;
}

static const struct iospan_finding *if_any(const struct iospan_finding *verdict)
{
	return verdict->stage ? verdict : NULL;
}

struct iospan_analysis *iospan_analysis_new(const struct iospan_model *model,
					    const struct iospan_totals *totals)
{
	const struct iospan_row *settled = iospan_totals_row(totals, IOSPAN_KEY_DURABILITY);
	const struct iospan_row *risk = iospan_totals_row(totals, IOSPAN_KEY_RISK);
	const struct iospan_row *all = iospan_totals_row(totals, IOSPAN_KEY_ALL), *slowest;
	struct analysis *a = calloc(1, sizeof(*a));

	if (!a)
		return NULL;
	slowest = slowest_calls(totals, SLOWEST_FRACTION, &a->slowest);
	a->verdict = find_verdict(model, totals, all);
	a->slowest_verdict = find_verdict(model, totals, slowest);
	advise(&a->verdict, a->advice[0]);
	advise(&a->slowest_verdict, a->advice[1]);
	a->durable_verdict = find_verdict(model, totals, settled);
	if (!find_groups(&a->groups, model, totals, &a->verdict)) {
		iospan_analysis_free(&a->public);
		return NULL;
	}
	for (size_t state = 0; state < IOSPAN_STATES_MAX; state++)
		a->state_bytes[state] = settled->state_bytes[state] + risk->state_bytes[state];
	a->public = (struct iospan_analysis){
		.totals = totals,
		.all = all,
		.slowest = slowest,
		.to_durable = mean_to_durable(settled, &a->to_durable),
		.verdict = if_any(&a->verdict),
		.slowest_verdict = if_any(&a->slowest_verdict),
		.durable_verdict = if_any(&a->durable_verdict),
		.state_bytes = a->state_bytes,
		.at_risk_bytes = iospan_row_at_risk(risk),
		.oldest_ns = risk->max_ns,
		.n_groups = a->groups.n,
		.groups = a->groups.list,
	};
	return &a->public;
}

void iospan_analysis_free(struct iospan_analysis *analysis)
{
	if (analysis)
		release_groups(&((struct analysis *)analysis)->groups);
	free(analysis);
}
