// SPDX-License-Identifier: LGPL-2.1-or-later
/* How latency is spread: percentiles, and the slowest calls. */
#include <math.h>
#include <string.h>

#include "analysis/analysis.h"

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

const struct iospan_row *band_below(const struct iospan_totals *totals,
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

const struct iospan_row *slowest_calls(const struct iospan_totals *totals, double fraction,
				       struct row_sum *sum)
{
	struct row *row = row_sum_init(sum);
	const struct iospan_row *band = NULL;
	uint64_t calls = 0, wanted;

	for (size_t i = 0; i < totals->n_rows; i++)
		if (is_band(totals->rows[i]))
			calls += totals->rows[i]->calls;

	for (wanted = part_of(calls, fraction); wanted; wanted -= calls) {
		band = band_below(totals, band);
		if (!band)
			break;
		/* The last band gives only as many of its calls as are still wanted. */
		calls = wanted < band->calls ? wanted : band->calls;
		for (uint32_t id = 0; id < row_limit(band); id++) {
			uint64_t ns = (long double)row_stage(band, id) * calls / band->calls;

			row_add_stage(row, id, ns);
			row->public.latency_ns += ns;
		}
	}
	return &row->public;
}

uint64_t iospan_slowest(const struct iospan_totals *totals, double fraction,
			uint64_t stages[IOSPAN_STAGES_MAX])
{
	struct row_sum sum;
	const struct iospan_row *slowest = slowest_calls(totals, fraction, &sum);

	memcpy(stages, slowest->stages, sizeof(slowest->stages));
	return slowest->latency_ns;
}
