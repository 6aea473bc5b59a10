// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Whether two runs differ by more than noise, and in which stage.
 *
 * One run of each cannot show how runs vary, so allowances stand in for that:
 * chance, from the spread of calls within each run; the machine's own speed, which
 * moves all stages together; how erratic a stage is, since a shared disk has good
 * and bad minutes; and the caller's tolerance.
 */
#include <math.h>
#include <stdlib.h>

#include "iospan.h"

#define STANDARD_ERRORS		3
#define DRIFT_MAX		2.0	/* a machine that is this much slower is news */
#define ERRATIC_MAX		3.0
#define DRIFT_SHARE_MIN		0.001	/* stages smaller than this say nothing of its speed */

/* A few long stalls have a standard error as large as themselves, but are no accident. */
#define STALL_NS		100e6
#define LONG_STALL_NS		1e9

/* The slowest calls of a quiet run are a scheduler's whims, and vary several times over. */
#define TAIL			0.01
#define TAIL_CALLS_MIN		500
#define TAIL_FACTOR		4
#define TAIL_NS			10000000

struct run {
	const struct iospan_totals *totals;
	const struct iospan_row *all;
	double calls;
	double mean;
};

static struct run run_of(const struct iospan_totals *totals)
{
	const struct iospan_row *all = iospan_totals_row(totals, IOSPAN_KEY_ALL);
	double calls = all->calls ?: 1;

	return (struct run){ totals, all, calls, (double)all->latency_ns / calls };
}

static double stage_mean(const struct run *run, const struct iospan_stage *stage)
{
	return stage ? (double)run->all->stages[stage->id] / run->calls : 0;
}

/* Of a stage's mean.  Calls of like latency are taken to spend alike. */
static double variance(const struct run *run, const struct iospan_stage *stage)
{
	double squares = 0, mean = stage_mean(run, stage);

	for (size_t i = 0; stage && i < run->totals->n_rows; i++) {
		const struct iospan_row *band = run->totals->rows[i];

		if (band->key == IOSPAN_KEY_BAND && band->calls)
			squares += pow(band->stages[stage->id], 2) / (double)band->calls;
	}
	return fmax(squares / run->calls - mean * mean, 0) / run->calls;
}

/* By what factor the calls that have the stage's time differ: their geometric deviation. */
static double deviation(const struct run *run, const struct iospan_stage *stage)
{
	double weights = 0, sum = 0, squares = 0;

	for (size_t i = 0; stage && i < run->totals->n_rows; i++) {
		const struct iospan_row *band = run->totals->rows[i];
		double ns = (double)band->stages[stage->id], size;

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
	size_t n = 0;

	for (size_t i = 0; i < after->n_stages; i++)
		pairs[n++] = (struct pair){ iospan_model_find(before, after->stages[i]->name),
					    after->stages[i] };
	for (size_t i = 0; i < before->n_stages; i++)
		if (!iospan_model_find(after, before->stages[i]->name))
			pairs[n++] = (struct pair){ before->stages[i], NULL };
	return n;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median, over the stages that both runs have, of how much longer each took. */
static double drift_between(const struct run *before, const struct run *after,
			    const struct iospan_comparison *c)
{
	double ratios[2 * IOSPAN_STAGES_MAX];
	size_t n = 0;

	for (const struct iospan_change *s = c->stages; s < c->stages + c->n_stages; s++)
		if (s->before_ns > DRIFT_SHARE_MIN * before->mean &&
		    s->after_ns > DRIFT_SHARE_MIN * after->mean)
			ratios[n++] = s->after_ns / s->before_ns;
	if (n < 3)
		return 1;
	qsort(ratios, n, sizeof(*ratios), by_value);
	return fmin(fmax(sqrt(ratios[n / 2] * ratios[(n - 1) / 2]), 1 / DRIFT_MAX), DRIFT_MAX);
}

static void judge_stage(struct iospan_change *s, const struct run *before, const struct run *after,
			double drift, double erratic)
{
	bool rose = s->after_ns > s->before_ns;
	double change = fabs(s->after_ns - s->before_ns);
	double explained = fmax(s->before_ns * (rose ? drift - 1 : 1 - drift),
				fmin(s->before_ns, s->after_ns) * erratic);
	double excess = change - explained;
	double added = excess * (rose ? after : before)->calls;
	double mean = fmin(before->mean, after->mean);

	if (added >= LONG_STALL_NS && excess >= mean / 2)
		s->noise_ns = 0;
	s->clear = excess > s->noise_ns || (added >= STALL_NS && excess >= mean);
	s->noise_ns += explained;
}

static int by_change(const void *a, const void *b)
{
	const struct iospan_change *x = a, *y = b;
	double first = fabs(x->after_ns - x->before_ns), second = fabs(y->after_ns - y->before_ns);

	return by_value(&second, &first);
}

static void judge_means(struct iospan_comparison *c, const struct run *before,
			const struct run *after, double tolerance)
{
	double sign = after->mean > before->mean ? 1 : -1, clear = 0;
	double least = tolerance * fmin(before->mean, after->mean);
	const struct iospan_change *largest = NULL;

	for (const struct iospan_change *s = c->stages; s < c->stages + c->n_stages; s++) {
		double change = sign * (s->after_ns - s->before_ns);

		if (s->clear && change > 0) {
			largest = largest ?: s;
			clear += change > s->noise_ns ? change - s->noise_ns : change;
		}
	}
	if (largest && clear > least && fabs(after->mean - before->mean) > least) {
		c->outcome = sign > 0 ? IOSPAN_SLOWER : IOSPAN_FASTER;
		c->stage = largest->stage;
	}
}

static void judge_tails(struct iospan_comparison *c, const struct run *before,
			const struct run *after, const struct pair *pairs, size_t n, double tolerance)
{
	uint64_t old = iospan_percentile(before->all, 1 - TAIL).ns;
	uint64_t new = iospan_percentile(after->all, 1 - TAIL).ns;
	uint64_t high = old > new ? old : new, low = old + new - high;
	uint64_t old_stages[IOSPAN_STAGES_MAX], new_stages[IOSPAN_STAGES_MAX];
	double largest = 0;

	if (fmin(before->calls, after->calls) < TAIL_CALLS_MIN || high - low < TAIL_NS ||
	    (double)high < fmax(TAIL_FACTOR, 1 + tolerance) * (double)low)
		return;
	iospan_slowest(before->totals, TAIL, old_stages);
	iospan_slowest(after->totals, TAIL, new_stages);
	for (const struct pair *p = pairs; p < pairs + n; p++) {
		double change = (p->after ? (double)new_stages[p->after->id] / after->calls : 0) -
				(p->before ? (double)old_stages[p->before->id] / before->calls : 0);

		change *= new > old ? 1 : -1;
		if (change > largest) {
			largest = change;
			c->stage = p->after ?: p->before;
			c->outcome = new > old ? IOSPAN_SLOWER : IOSPAN_FASTER;
			c->in_tail = true;
		}
	}
}

void iospan_compare(const struct iospan_model *before_model, const struct iospan_totals *before_totals,
		    const struct iospan_model *after_model, const struct iospan_totals *after_totals,
		    double tolerance, struct iospan_comparison *c)
{
	struct run before = run_of(before_totals), after = run_of(after_totals);
	struct pair pairs[2 * IOSPAN_STAGES_MAX];
	double erratic[2 * IOSPAN_STAGES_MAX] = { };
	size_t n = pair_stages(before_model, after_model, pairs);

	*c = (struct iospan_comparison){ .before_ns = before.mean, .after_ns = after.mean };
	for (const struct pair *p = pairs; p < pairs + n; p++) {
		struct iospan_change s = {
			.stage = p->after ?: p->before,
			.before_ns = stage_mean(&before, p->before),
			.after_ns = stage_mean(&after, p->after),
			.noise_ns = STANDARD_ERRORS *
				    sqrt(variance(&before, p->before) + variance(&after, p->after)),
		};
		double factor = sqrt(deviation(&before, p->before) * deviation(&after, p->after));

		/* Whoever asks for less than the usual tolerance has a steadier machine. */
		erratic[c->n_stages] = (fmin(factor, ERRATIC_MAX) - 1) * fmin(2 * tolerance, 1);
		if (s.before_ns > 0 || s.after_ns > 0)
			c->stages[c->n_stages++] = s;
	}
	c->drift = drift_between(&before, &after, c);
	for (size_t i = 0; i < c->n_stages; i++)
		judge_stage(&c->stages[i], &before, &after, c->drift, erratic[i]);
	qsort(c->stages, c->n_stages, sizeof(*c->stages), by_change);

	if (!before.all->calls || !after.all->calls)
		return;
	judge_means(c, &before, &after, tolerance);
	if (!c->stage)
		judge_tails(c, &before, &after, pairs, n, tolerance);
}
