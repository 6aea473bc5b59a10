// SPDX-License-Identifier: LGPL-2.1-or-later
#include <math.h>
#include <stdlib.h>

#include "analysis/changes.h"

#define DRIFT_SHARE_MIN	0.001	/* stages smaller than this say nothing of the machine's speed */

static const struct iospan_row *all_of(const struct run_figures *run)
{
	return iospan_totals_row(run->totals, IOSPAN_KEY_ALL);
}

static double per_call(const struct run_figures *run, double amount)
{
	return amount / (double)(all_of(run)->calls ?: 1);
}

static double stage_per_call(const struct run_figures *run, const struct iospan_row *row,
			     const struct iospan_stage *stage)
{
	return stage ? per_call(run, (double)row_stage(row, stage->id)) : 0;
}

static double stage_mean(const struct run_figures *run, const struct iospan_stage *stage)
{
	return stage_per_call(run, all_of(run), stage);
}

/* Of a stage's mean.  Calls of like latency are taken to spend alike. */
static double variance(const struct run_figures *run, const struct iospan_stage *stage)
{
	double squares = 0, mean = stage_mean(run, stage);

	for (size_t i = 0; stage && i < run->totals->n_rows; i++) {
		const struct iospan_row *band = run->totals->rows[i];

		if (band->key == IOSPAN_KEY_BAND && band->calls)
			squares += pow(row_stage(band, stage->id), 2) / (double)band->calls;
	}
	return per_call(run, fmax(per_call(run, squares) - mean * mean, 0));
}

/* Their geometric deviation. */
double changes_deviation(const struct run_figures *run, const char *name)
{
	const struct iospan_stage *stage = iospan_model_find(run->model, name);
	double weights = 0, sum = 0, squares = 0;

	for (size_t i = 0; stage && i < run->totals->n_rows; i++) {
		const struct iospan_row *band = run->totals->rows[i];
		double ns = (double)row_stage(band, stage->id), size;

		if (band->key != IOSPAN_KEY_BAND || !band->calls || ns <= 0)
			continue;
		size = log(ns / (double)band->calls);
		weights += ns;
		sum += ns * size;
		squares += ns * size * size;
	}
	return weights > 0 ? exp(sqrt(fmax(squares / weights - pow(sum / weights, 2), 0))) : 1;
}

/* A stage as each model numbers it; either may lack it. */
struct pair {
	const struct iospan_stage *before, *after;
};

static size_t pair_stages(const struct iospan_model *before, const struct iospan_model *after,
			  struct pair *pairs)
{
	const struct iospan_stage *stage;
	size_t n = 0;

	for (size_t i = 0; (stage = iospan_model_at(after, i)); i++)
		pairs[n++] = (struct pair){ iospan_model_find(before, stage->name), stage };
	for (size_t i = 0; (stage = iospan_model_at(before, i)); i++)
		if (!iospan_model_find(after, stage->name))
			pairs[n++] = (struct pair){ stage, NULL };
	return n;
}

static int by_value(const void *a, const void *b)
{
	return compare(*(const double *)a, *(const double *)b);
}

/* The median, over the stages that both runs have, of how much longer each took. */
static double drift_of(const struct comparison *c, double leeway)
{
	double ratios[2 * STAGE_IDS];
	size_t n = 0;

	for (const struct iospan_change *s = c->stages; s < c->stages + c->n_stages; s++)
		if (s->before_ns > DRIFT_SHARE_MIN * c->before_ns &&
		    s->after_ns > DRIFT_SHARE_MIN * c->after_ns)
			ratios[n++] = s->after_ns / s->before_ns;
	if (n < 3)
		return 1;
	qsort(ratios, n, sizeof(*ratios), by_value);
	return fmin(fmax(sqrt(ratios[n / 2] * ratios[(n - 1) / 2]), 1 / leeway), leeway);
}

static double rise(const struct iospan_change *s, double worth)
{
	return s->after_ns - s->before_ns * worth;
}

static int by_change(const void *a, const void *b, void *worth)
{
	double first = fabs(rise(a, *(double *)worth)), second = fabs(rise(b, *(double *)worth));

	return by_value(&second, &first);
}

void changes_find(struct comparison *c, const struct run_figures *before,
		  const struct run_figures *after, double worth, double leeway)
{
	struct pair pairs[2 * STAGE_IDS];
	size_t n = pair_stages(before->model, after->model, pairs);

	c->before_ns = per_call(before, (double)all_of(before)->latency_ns);
	c->after_ns = per_call(after, (double)all_of(after)->latency_ns);
	for (const struct pair *p = pairs; p < pairs + n; p++) {
		struct iospan_change s = {
			.stage = p->after ?: p->before,
			.before_ns = stage_mean(before, p->before),
			.after_ns = stage_mean(after, p->after),
			.noise_ns = STANDARD_ERRORS * sqrt(variance(before, p->before) * worth * worth +
							   variance(after, p->after)),
		};

		if (s.before_ns > 0 || s.after_ns > 0)
			c->stages[c->n_stages++] = s;
	}
	c->drift = drift_of(c, leeway);
	for (struct iospan_change *s = c->stages; s < c->stages + c->n_stages; s++) {
		double change = rise(s, worth), was = s->before_ns * worth;
		double erratic = sqrt(changes_deviation(before, s->stage->name) *
				      changes_deviation(after, s->stage->name));

		s->noise_ns += fmax(was * (change > 0 ? c->drift - 1 : 1 - c->drift),
				    fmin(was, s->after_ns) * (fmin(erratic, leeway) - 1));
		s->clear = fabs(change) > s->noise_ns;
	}
	qsort_r(c->stages, c->n_stages, sizeof(*c->stages), by_change, &worth);
}

struct iospan_change *changes_largest(struct comparison *c, double worth, double sign)
{
	for (struct iospan_change *s = c->stages; s < c->stages + c->n_stages; s++)
		if (sign * rise(s, worth) > 0)
			return s;
	return NULL;
}

const struct iospan_stage *changes_in_tail(const struct run_figures *before,
					   const struct run_figures *after, double fraction,
					   double sign)
{
	struct row_sum sums[2];
	const struct iospan_row *old = slowest_calls(before->totals, fraction, &sums[0]);
	const struct iospan_row *new = slowest_calls(after->totals, fraction, &sums[1]);
	struct pair pairs[2 * STAGE_IDS];
	size_t n = pair_stages(before->model, after->model, pairs);
	const struct iospan_stage *stage = NULL;
	double largest = 0;

	for (const struct pair *p = pairs; p < pairs + n; p++) {
		double change = stage_per_call(after, new, p->after) -
				stage_per_call(before, old, p->before);

		if (sign * change > largest) {
			largest = sign * change;
			stage = p->after ?: p->before;
		}
	}
	return stage;
}
