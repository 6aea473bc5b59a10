// SPDX-License-Identifier: LGPL-2.1-or-later
/* What totals mean: percentiles, the slowest calls, and the verdict. */
#include <math.h>
#include <string.h>

#include "totals/totals.h"

/* Below this much of the bottleneck, naming someone would send people the wrong way. */
#define CULPRIT_SHARE_MIN	(1.0 / 3)
#define DEVICE_SHARE_MIN	0.5
/* Of the mean wait in the slowest calls: anything shorter is not what made them slow. */
#define TAIL_WAIT_MIN		0.5

/* So many of "count", rounded up.  The slack keeps 0.99 of 100 from being 100. */
static uint64_t part_of(uint64_t count, double fraction)
{
	double part = ceil((double)count * fraction * (1 - 1e-12));

	return part >= (double)count ? count : part > 1 ? (uint64_t)part : 1;
}

static struct iospan_estimate estimate(const struct iospan_bucket *bucket, uint64_t max_ns)
{
	uint64_t low = bucket->low_ns, high = bucket->high_ns - 1;

	if (max_ns >= low && max_ns < high)
		high = max_ns;
	if (high - low <= low / 10)
		return (struct iospan_estimate){ low + (high - low) / 2, IOSPAN_BOUND_NONE };
	return (struct iospan_estimate){ high, IOSPAN_BOUND_AT_MOST };
}

struct iospan_estimate iospan_percentile(const struct iospan_row *row, double fraction)
{
	uint64_t count = row_population(row), rank = part_of(count, fraction), seen = 0;

	if (count && rank == count && row->max_ns && !row->max_is_bound)
		return (struct iospan_estimate){ row->max_ns, IOSPAN_BOUND_NONE };
	for (size_t i = 0; count && i < row->n_buckets; i++) {
		seen += row->buckets[i].count;
		if (seen >= rank)
			return estimate(&row->buckets[i], row->max_ns);
	}
	return (struct iospan_estimate){ };
}

struct iospan_estimate iospan_durable_percentile(const struct iospan_totals *totals,
						 double fraction)
{
	const struct iospan_row *durable = iospan_totals_row(totals, IOSPAN_KEY_DURABILITY);
	const struct iospan_row *risk = iospan_totals_row(totals, IOSPAN_KEY_RISK);
	uint64_t rank = part_of(row_population(durable) + row_population(risk), fraction), seen = 0;
	size_t settled = 0, pending = 0;

	while (rank && (settled < durable->n_buckets || pending < risk->n_buckets)) {
		const struct iospan_bucket *bucket;

		if (settled == durable->n_buckets ||
		    (pending < risk->n_buckets &&
		     risk->buckets[pending].low_ns <= durable->buckets[settled].low_ns))
			bucket = &risk->buckets[pending++];
		else
			bucket = &durable->buckets[settled++];
		seen += bucket->count;
		if (seen < rank)
			continue;
		/* Data that was counted on the way may yet take longer than this. */
		if (pending)
			return (struct iospan_estimate){ bucket->low_ns, IOSPAN_BOUND_AT_LEAST };
		return estimate(bucket, durable->max_ns);
	}
	return (struct iospan_estimate){ };
}

static bool is_band(const struct iospan_row *row)
{
	return row->key == IOSPAN_KEY_BAND && row->n_buckets && row->calls;
}

/* The slowest band that is faster than "above", which may be NULL. */
static const struct iospan_row *band_below(const struct iospan_totals *totals,
					   const struct iospan_row *above)
{
	const struct iospan_row *best = NULL;

	for (size_t i = 0; i < totals->n_rows; i++) {
		const struct iospan_row *row = totals->rows[i];

		if (is_band(row) && (!above || row->buckets->low_ns < above->buckets->low_ns) &&
		    (!best || row->buckets->low_ns > best->buckets->low_ns))
			best = row;
	}
	return best;
}

uint64_t iospan_slowest(const struct iospan_totals *totals, double fraction,
			uint64_t stages[IOSPAN_STAGES_MAX])
{
	const struct iospan_row *band = NULL;
	uint64_t calls = 0, sum = 0, wanted;

	memset(stages, 0, IOSPAN_STAGES_MAX * sizeof(*stages));
	for (size_t i = 0; i < totals->n_rows; i++)
		if (is_band(totals->rows[i]))
			calls += totals->rows[i]->calls;

	for (wanted = part_of(calls, fraction); wanted; wanted -= calls) {
		band = band_below(totals, band);
		if (!band)
			break;
		/* The last band gives only as many of its calls as are still wanted. */
		calls = wanted < band->calls ? wanted : band->calls;
		for (size_t i = 0; i < IOSPAN_STAGES_MAX; i++) {
			uint64_t ns = (long double)band->stages[i] * calls / band->calls;

			stages[i] += ns;
			sum += ns;
		}
	}
	return sum;
}

static bool same_string(const char *a, const char *b)
{
	return !strcmp(a ?: "", b ?: "");
}

/* A backup that forks a process for each file is one culprit. */
static bool same_party(const struct iospan_row *a, const struct iospan_row *b)
{
	return a->self == b->self && same_string(a->task.comm, b->task.comm) &&
	       same_string(a->task.cgroup, b->task.cgroup);
}

/* A "set" is a stage, alone or with those below it, as a bit for each number. */
static double time_in(uint64_t set, const uint64_t stages[IOSPAN_STAGES_MAX])
{
	double ns = 0;

	for (; set; set &= set - 1)
		ns += (double)stages[__builtin_ctzll(set)];
	return ns;
}

/* The part of a row's time, from 0 to 1, that may lie in waits of "least_ns" or more. */
static double long_part(const struct iospan_row *row, double least_ns)
{
	double all = 0, part = 0;

	for (size_t i = 0; i < row->n_buckets; i++) {
		const struct iospan_bucket *bucket = &row->buckets[i];
		double ns = (double)bucket->count * (double)bucket->low_ns;

		all += ns;
		if ((double)bucket->high_ns > least_ns)
			part += ns;
	}
	return all ? part / all : 1;
}

static double held_up(const struct iospan_row *row, uint64_t set, double least_ns)
{
	if (row->key != IOSPAN_KEY_CULPRIT || row->other)
		return 0;
	return time_in(set, row->stages) * long_part(row, least_ns);
}

/* The rows of one party that have one kind of link. */
struct evidence {
	const struct iospan_row *largest;
	double largest_ns;
	double ns;
};

static struct evidence evidence_on(const struct iospan_row *party, bool exact,
				   const struct iospan_totals *totals, uint64_t set, double least_ns)
{
	struct evidence evidence = { };

	for (size_t i = 0; i < totals->n_rows; i++) {
		const struct iospan_row *row = totals->rows[i];
		double ns;

		if (row->key != party->key || (row->link == IOSPAN_LINK_EXACT) != exact ||
		    !same_party(party, row))
			continue;
		ns = held_up(row, set, least_ns);
		evidence.ns += ns;
		if (ns > evidence.largest_ns)
			evidence = (struct evidence){ row, ns, evidence.ns };
	}
	return evidence;
}

/* Waits shorter than "least_ns" count neither for a culprit nor towards "stage_ns". */
static void find_culprit(struct iospan_verdict *verdict, const struct iospan_totals *totals,
			 uint64_t set, double stage_ns, double least_ns)
{
	struct evidence exact = { }, inferred = { };

	for (size_t i = 0; i < totals->n_rows; i++) {
		const struct iospan_row *row = totals->rows[i];
		double own = held_up(row, set, least_ns);
		struct evidence sure, unsure;

		stage_ns -= held_up(row, set, 0) - own;
		if (!own)
			continue;
		sure = evidence_on(row, true, totals, set, least_ns);
		unsure = evidence_on(row, false, totals, set, least_ns);
		if (sure.ns + unsure.ns > exact.ns + inferred.ns) {
			exact = sure;
			inferred = unsure;
		}
	}
	/* What is called exact rests on exact links alone. */
	if (exact.largest && exact.ns >= fmax(inferred.ns, CULPRIT_SHARE_MIN * stage_ns)) {
		verdict->culprit = exact.largest;
		verdict->culprit_share = exact.ns / fmax(stage_ns, exact.ns);
	} else if (inferred.largest && exact.ns + inferred.ns >= CULPRIT_SHARE_MIN * stage_ns) {
		verdict->culprit = inferred.largest;
		verdict->culprit_share = (exact.ns + inferred.ns) / fmax(stage_ns, exact.ns + inferred.ns);
	}
}

/* How many of the slowest calls it takes to make up "ns"; at least one. */
static double calls_worth(const struct iospan_totals *totals, double ns)
{
	const struct iospan_row *band = NULL;
	double calls = 0;

	while (ns > 0 && (band = band_below(totals, band))) {
		double band_ns = time_in(UINT64_MAX, band->stages);

		calls += (double)band->calls * (ns < band_ns ? ns / band_ns : 1);
		ns -= band_ns;
	}
	return fmax(calls, 1);
}

static const char *find_device(const struct iospan_totals *totals, uint64_t set, double stage_ns)
{
	for (size_t i = 0; i < totals->n_rows; i++) {
		const struct iospan_row *row = totals->rows[i];

		if (row->key == IOSPAN_KEY_DEVICE &&
		    time_in(set, row->stages) > DEVICE_SHARE_MIN * stage_ns)
			return row->device;
	}
	return NULL;
}

static uint64_t family_of(const struct iospan_model *model, const struct iospan_stage *top)
{
	uint64_t set = 0;

	for (size_t i = 0; i < model->n_stages; i++)
		for (const struct iospan_stage *up = model->stages[i]; up; up = up->parent)
			if (up == top)
				set |= UINT64_C(1) << model->stages[i]->id;
	return set;
}

/*
 * The largest stage, as a rule.  But a commit is one wait, though it is charged in parts:
 * if they outweigh that stage together, the commit is the bottleneck, unless that stage is
 * most of it.  The same goes for any stage that has both a clock and children.
 */
static uint64_t find_bottleneck(struct iospan_verdict *verdict, const struct iospan_model *model,
				 const uint64_t stages[IOSPAN_STAGES_MAX])
{
	uint32_t largest = 0;
	uint64_t set;

	for (uint32_t i = 0; i < IOSPAN_STAGES_MAX; i++)
		if (stages[i] > stages[largest])
			largest = i;
	verdict->stage = iospan_model_stage(model, largest);
	set = UINT64_C(1) << largest;

	for (size_t i = 0; i < model->n_stages; i++) {
		const struct iospan_stage *stage = model->stages[i];
		uint64_t family = stage->clocks ? family_of(model, stage) : 0;
		double margin = family & set && stage != verdict->stage ? 2 : 1;

		if (time_in(family, stages) > margin * time_in(set, stages)) {
			verdict->stage = stage;
			set = family;
		}
	}
	return set;
}

struct iospan_verdict iospan_verdict(const struct iospan_model *model,
				     const struct iospan_totals *totals,
				     const uint64_t stages[IOSPAN_STAGES_MAX])
{
	const struct iospan_row *all = iospan_totals_row(totals, IOSPAN_KEY_ALL);
	struct iospan_verdict verdict = { };
	double inside, outside, everywhere, least_ns = 0;
	uint64_t set;

	if (!time_in(UINT64_MAX, stages))
		return verdict;
	set = find_bottleneck(&verdict, model, stages);
	inside = time_in(set, stages);
	outside = time_in(~set, stages);
	verdict.share = inside / (inside + outside);
	verdict.gain = outside ? (inside + outside) / outside : INFINITY;

	/*
	 * Culprits and devices are counted over all calls, and so are judged against all.  But
	 * whoever causes only short waits, however many, is not behind the slowest calls.
	 */
	everywhere = fmax(inside, time_in(set, all->stages));
	if (inside < everywhere)
		least_ns = TAIL_WAIT_MIN * inside / calls_worth(totals, inside + outside);
	find_culprit(&verdict, totals, set, everywhere, least_ns);
	if (verdict.stage->at_device)
		verdict.device = find_device(totals, set, everywhere);
	return verdict;
}
