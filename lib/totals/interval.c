// SPDX-License-Identifier: LGPL-2.1-or-later
/* The module's totals only rise, so an interval is the difference of two readings. */
#include <stdlib.h>
#include <string.h>

#include "totals/totals.h"

static void take(uint64_t *from, uint64_t amount)
{
	*from -= amount < *from ? amount : *from;
}

static void subtract_buckets(struct iospan_row *row, const struct iospan_row *before)
{
	size_t old = 0, kept = 0;

	for (size_t i = 0; i < row->n_buckets; i++) {
		uint64_t low = row->buckets[i].low_ns, count = row->buckets[i].count;

		while (old < before->n_buckets && before->buckets[old].low_ns < low)
			old++;
		if (old < before->n_buckets && before->buckets[old].low_ns == low)
			take(&count, before->buckets[old].count);
		row->buckets[kept] = row->buckets[i];
		row->buckets[kept].count = count;
		kept += count != 0;
	}
	row->n_buckets = kept;
}

static void subtract_stages(struct row *row, const struct iospan_row *before)
{
	for (size_t i = 0; i < IOSPAN_STAGES_MAX; i++)
		take(&row->public.stages[i], before->stages[i]);
	for (size_t i = 0; i < row->n_later; i++)
		take(&row->later[i], row_stage(before, IOSPAN_STAGE_LATER + i));
}

static void subtract(struct iospan_row *row, const struct iospan_row *before)
{
	uint64_t top;

	take(&row->calls, before->calls);
	take(&row->bytes, before->bytes);
	take(&row->errors, before->errors);
	take(&row->latency_ns, before->latency_ns);
	take(&row->busy_ns, before->busy_ns);
	take(&row->queue_ns, before->queue_ns);
	take(&row->submit_ns, before->submit_ns);
	subtract_stages((struct row *)row, before);
	for (size_t i = 0; i < IOSPAN_STATES_MAX; i++)
		take(&row->state_bytes[i], before->state_bytes[i]);
	subtract_buckets(row, before);
	if (before->now_ns)
		row->start_ns = before->now_ns;

	/* Only a new record is known to have been set in this interval. */
	if (row->max_ns > before->max_ns)
		return;
	top = row->n_buckets ? row->buckets[row->n_buckets - 1].high_ns : 0;
	if (top < row->max_ns)
		row->max_ns = top;
	row->max_is_bound = row->max_ns;
}

static bool of_the_present(const struct iospan_row *row)
{
	return row->key == IOSPAN_KEY_RISK || row->key == IOSPAN_KEY_RISK_FILE ||
	       row->key == IOSPAN_KEY_RANGE;
}

static int by_identity(const void *a, const void *b)
{
	return row_compare(*(struct iospan_row *const *)a, *(struct iospan_row *const *)b);
}

static struct iospan_row **find(const struct iospan_totals *sorted, const struct iospan_row *row)
{
	if (!sorted->n_rows)
		return NULL;
	return bsearch(&row, sorted->rows, sorted->n_rows, sizeof(void *), by_identity);
}

/*
 * The row that now holds an earlier row's counts: its own, unless that was idle and
 * moved into "other", whether or not it has started again since.
 */
static struct iospan_row *heir_of(const struct iospan_totals *sorted, const struct iospan_row *old)
{
	struct iospan_row **heir = find(sorted, old);

	if (heir && (*heir)->calls >= old->calls && (*heir)->latency_ns >= old->latency_ns)
		return *heir;
	for (size_t i = 0; i < sorted->n_rows; i++)
		if (sorted->rows[i]->key == old->key && sorted->rows[i]->other)
			return sorted->rows[i];
	return NULL;
}

static void drop_idle_rows(struct iospan_totals *totals)
{
	size_t kept = 0;

	for (size_t i = 0; i < totals->n_rows; i++) {
		struct iospan_row *row = totals->rows[i];

		if (row->calls || of_the_present(row) || row->key == IOSPAN_KEY_ALL ||
		    row->key == IOSPAN_KEY_DISK || row->key == IOSPAN_KEY_DURABILITY)
			totals->rows[kept++] = row;
	}
	totals->n_rows = kept;
}

struct iospan_totals *iospan_totals_since(const struct iospan_totals *now,
					  const struct iospan_totals *before)
{
	struct iospan_row **heirs = calloc(before->n_rows + 1, sizeof(void *));
	struct iospan_totals *totals = iospan_totals_new();

	if (!heirs || !totals)
		goto fail;
	for (size_t i = 0; i < now->n_rows; i++)
		if (!of_the_present(now->rows[i]) && !totals_add(totals, now->rows[i]))
			goto fail;
	if (totals->n_rows)
		qsort(totals->rows, totals->n_rows, sizeof(void *), by_identity);

	/* All are found first, since a band that has been emptied loses its identity. */
	for (size_t i = 0; i < before->n_rows; i++)
		heirs[i] = heir_of(totals, before->rows[i]);
	for (size_t i = 0; i < before->n_rows; i++)
		if (heirs[i])
			subtract(heirs[i], before->rows[i]);

	for (size_t i = 0; i < now->n_rows; i++)
		if (of_the_present(now->rows[i]) && !totals_add(totals, now->rows[i]))
			goto fail;
	drop_idle_rows(totals);
	free(heirs);
	return totals;
fail:
	iospan_totals_free(totals);
	free(heirs);
	return NULL;
}
