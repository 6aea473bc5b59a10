// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Whether a later run does its work faster or slower than an earlier one.
 *
 * The work is the bytes written, or the syncs if there are none.  How it is cut into
 * calls, and how often it is synced, are the program's own doing.  The earlier run's time
 * inside calls is scaled to the later one's work, and the two are compared.
 *
 * One run of each cannot show how runs vary.  Chance is judged from the spread of calls
 * within each, and a change of under LEEWAY_MAX may be the machine's.  These allowances
 * and the caller's tolerance are never added up, so none can hide a doubling.
 */
#include <math.h>

#include "analysis/compare.h"

#define LEEWAY_MAX		1.8
#define ALIKE			1.25	/* amounts within this factor count as equal */
#define ERROR_SHARE_MIN		0.05

#define CALLS_MIN		5	/* fewer cannot show that nothing has changed */
/* Among few calls, a cold cache or an interrupt can add this much. */
#define FEW_CALLS		30
#define HICCUP_NS		1e6

/* A few long stalls have a standard error as large as themselves, but are no accident. */
#define STALL_NS		100e6
#define LONG_STALL_NS		1e9
/* Nor is a much longer wait for the device, be it in one sync. */
#define DEVICE_NS		10e6
#define DEVICE_FACTOR		2.2

/* The slowest calls of a quiet run are a scheduler's whims, and vary several times over. */
#define TAIL_CALLS_MIN		5
#define TAIL_FACTOR		2	/* between the near ends of two confidence intervals */
#define TAIL_NS			5e6
#define WILD_TAIL_FACTOR	4	/* between the percentiles themselves */
#define WILD_TAIL_NS		10e6

/* Starting a program and scheduling its threads move a run's length by this much. */
#define LENGTH_NS		20e6
#define IDLE_FACTOR		2
#define IDLE_NS			250e6

struct run {
	struct run_figures given;
	const struct iospan_row *all;
	double calls, syncs, bytes;
	double ns, sync_ns;		/* inside calls */
	double length_ns;
	double scale;			/* brings it to the later run's work */
};

struct trial {
	struct run before, after;
	double limit;			/* the factor that is tolerated */
	double leeway;
	double worth;			/* see changes_find() */
	struct judgement *result;
};

static bool is_sync(const struct iospan_row *row)
{
	return row->key == IOSPAN_KEY_OP && !row->other &&
	       iospan_op_call_kind(row->op) == IOSPAN_KIND_SYNC;
}

uint64_t count_syncs(const struct iospan_totals *totals)
{
	uint64_t syncs = 0;

	for (size_t i = 0; i < totals->n_rows; i++)
		if (is_sync(totals->rows[i]))
			syncs += totals->rows[i]->calls;
	return syncs;
}

static void read_run(struct run *run, const struct run_figures *given)
{
	const struct iospan_totals *totals = given->totals;

	run->given = *given;
	run->all = iospan_totals_row(totals, IOSPAN_KEY_ALL);
	run->calls = (double)run->all->calls;
	run->syncs = (double)count_syncs(totals);
	run->bytes = (double)run->all->bytes;
	run->ns = fmax((double)run->all->latency_ns, 1);
	run->length_ns = (double)run->given.length_ns;
	run->scale = 1;
	for (size_t i = 0; i < totals->n_rows; i++)
		if (is_sync(totals->rows[i]))
			run->sync_ns += (double)totals->rows[i]->latency_ns;
}

static double factor_between(double a, double b)
{
	return a == b ? 1 : fmax(a, b) / fmin(a, b);
}

static double cost(const struct run *run)
{
	return run->ns * run->scale;
}

static void weigh_work(struct trial *t)
{
	const struct run *a = &t->before, *b = &t->after;
	double calls = a->calls && b->calls ? b->calls / a->calls : 1;
	double work = a->bytes && b->bytes ? b->bytes / a->bytes : calls;

	t->before.scale = work;
	t->worth = work / calls;
	t->result->work = work;
	t->result->alike = !a->bytes == !b->bytes && factor_between(work, calls) < ALIKE &&
			   fabs(b->syncs - a->syncs * calls) <=
			   fmax(b->syncs * (ALIKE - 1), fmax(calls, 1));
}

/*
 * Ten times the bytes in as many calls or syncs may fairly cost anything from as much to ten
 * times as much.  Returns the end of that range which lies towards "sign", where the work is 1.
 */
static double fair_cost(const struct trial *t, double sign)
{
	const struct run *a = &t->before, *b = &t->after;
	double work = a->scale, low = fmin(work, 1), high = fmax(work, 1);
	double share = fmin(a->sync_ns / a->ns, b->sync_ns / b->ns);
	double writes = fmax(b->calls - b->syncs, 1) / fmax(a->calls - a->syncs, 1);
	double syncs = fmax(b->syncs, 1) / fmax(a->syncs, 1);
	double (*towards)(double, double) = sign > 0 ? fmax : fmin;

	if (!a->bytes)
		return 1;
	writes = towards(fmin(fmax(writes, low), high), work);
	syncs = towards(fmin(fmax(syncs, low), high), work);
	return ((1 - share) * writes + share * syncs) / work;
}

/* Of the sum of a row's calls.  Its few calls may chance to agree, so one more is taken not to. */
static double row_variance(const struct iospan_row *row)
{
	double n = (double)row_population(row), sum = 0, squares = 0, mean;

	for (size_t i = 0; i < row->n_buckets; i++) {
		const struct iospan_bucket *bucket = &row->buckets[i];
		double ns = fmin(((double)bucket->low_ns + (double)bucket->high_ns) / 2,
				 row->max_ns ? (double)row->max_ns : INFINITY);

		sum += (double)bucket->count * ns;
		squares += (double)bucket->count * ns * ns;
	}
	mean = n ? (double)row->latency_ns / n : 0;
	return n ? fmax(squares - sum * sum / n, 0) + mean * mean / 4 : 0;
}

/* That syncs take longer than writes is no chance, so each op is taken apart. */
static double cost_variance(const struct run *run)
{
	const struct iospan_totals *totals = run->given.totals;
	double variance = 0;

	for (size_t i = 0; i < totals->n_rows; i++)
		if (totals->rows[i]->key == IOSPAN_KEY_OP)
			variance += row_variance(totals->rows[i]);
	return (variance ?: row_variance(run->all)) * run->scale * run->scale;
}

/* The latency of the call that has so many slower ones, or of the slowest. */
static double ranked(const struct run *run, double slower)
{
	return (double)iospan_percentile(run->all, 1 - fmax(slower, 0) / run->calls).ns;
}

/*
 * Whether most of the faster run's time is in calls whose peers, of the same rank in the
 * slower run, took too long, and longer than any of its own.  That is no chance, however
 * many small calls there are beside them.
 */
static bool has_shifted(const struct trial *t, const struct run *fast, const struct run *slow)
{
	double factor = fmax(t->limit, t->leeway), longest = ranked(fast, 0);
	double above = 0, calls = 0, ns = 0;

	for (size_t i = fast->all->n_buckets; t->result->alike && i--;) {
		double count = (double)fast->all->buckets[i].count, rank = floor(above + count / 2);
		double own = ranked(fast, rank);

		if (ranked(slow, rank * slow->calls / fast->calls) > fmax(factor * own, longest)) {
			calls += count;
			ns += count * own;
		}
		above += count;
	}
	return calls >= CALLS_MIN && ns > fast->ns * 2 / 3;
}

static bool beyond_chance(const struct trial *t, const struct run *fast, const struct run *slow,
			  const struct iospan_stage *stage)
{
	double excess = cost(slow) - cost(fast), ratio = cost(slow) / cost(fast);
	double added = excess / slow->scale;

	if ((added >= STALL_NS && ratio >= 2) || (added >= LONG_STALL_NS && ratio >= 1.5) ||
	    (stage->at_device && added >= DEVICE_NS && ratio >= DEVICE_FACTOR))
		return true;
	if (slow->calls < FEW_CALLS && added < HICCUP_NS)
		return false;
	return excess > STANDARD_ERRORS * sqrt(cost_variance(fast) + cost_variance(slow)) ||
	       has_shifted(t, fast, slow);
}

static void doubt(struct trial *t, enum iospan_doubt why)
{
	t->result->comparison.outcome = IOSPAN_INCONCLUSIVE;
	t->result->comparison.stage = NULL;
	t->result->comparison.in_tail = false;
	t->result->doubt = why;
}

static void measure(struct trial *t, enum iospan_measure what, double before_ns, double after_ns)
{
	t->result->measure = what;
	t->result->before_ns = before_ns;
	t->result->after_ns = after_ns;
}

static void decide(struct trial *t, double sign, const struct iospan_stage *stage)
{
	t->result->comparison.outcome = sign > 0 ? IOSPAN_SLOWER : IOSPAN_FASTER;
	t->result->comparison.stage = stage;
	t->result->doubt = IOSPAN_DOUBT_NONE;
}

static void judge_cost(struct trial *t)
{
	struct comparison *c = &t->result->comparison;
	double sign = cost(&t->after) > cost(&t->before) ? 1 : -1;
	const struct run *fast = sign > 0 ? &t->before : &t->after;
	const struct run *slow = sign > 0 ? &t->after : &t->before;
	struct iospan_change *largest = changes_largest(c, t->worth, sign);
	double ratio = cost(slow) / cost(fast);
	bool few = fmax(fast->calls, slow->calls) < CALLS_MIN;

	if (ratio <= t->limit) {
		if (few)
			doubt(t, IOSPAN_DOUBT_FEW_CALLS);
	} else if (ratio / factor_between(fair_cost(t, sign), 1) <= t->limit) {
		doubt(t, IOSPAN_DOUBT_OTHER_WORK);
	} else if (!largest || !beyond_chance(t, fast, slow, largest->stage)) {
		doubt(t, slow->calls < FEW_CALLS || ranked(slow, 0) > slow->ns / 2 ?
			 IOSPAN_DOUBT_FEW_CALLS : IOSPAN_DOUBT_NOISE);
	} else if (ratio < t->leeway && t->result->alike && !largest->stage->at_device &&
		   factor_between(c->after_ns / c->before_ns, c->drift) < sqrt(t->limit)) {
		/* A slower or busier machine moves all stages together. */
	} else if (ratio < fmin(t->leeway, changes_deviation(&fast->given, largest->stage->name))) {
		/* A shared disk has good and bad minutes, as it has good and bad calls. */
		doubt(t, IOSPAN_DOUBT_NOISE);
	} else {
		largest->clear = true;
		decide(t, sign, largest->stage);
	}
}

static bool tail_is_longer(const struct trial *t, const struct run *fast, const struct run *slow,
			   double fraction)
{
	double few = fast->calls * fraction, many = slow->calls * fraction;
	double low = ranked(fast, few), high = ranked(slow, many);

	if (fmin(few, many) < TAIL_CALLS_MIN)
		return false;
	if (high - low >= WILD_TAIL_NS && high >= fmax(WILD_TAIL_FACTOR, t->limit) * low)
		return true;
	/* How many calls lie beyond a percentile varies by its own square root. */
	low = ranked(fast, few - sqrt(few));
	high = ranked(slow, many + sqrt(many));
	return high - low >= TAIL_NS && high >= fmax(TAIL_FACTOR, t->limit) * low;
}

static bool judge_tail(struct trial *t, enum iospan_measure what, double fraction, double sign)
{
	struct comparison *c = &t->result->comparison;
	const struct run *a = &t->before, *b = &t->after;
	const struct iospan_stage *stage;

	if (!tail_is_longer(t, sign > 0 ? a : b, sign > 0 ? b : a, fraction))
		return false;
	stage = changes_in_tail(&a->given, &b->given, fraction, sign);
	if (!stage)
		return false;
	if (c->outcome == IOSPAN_FASTER) {
		doubt(t, IOSPAN_DOUBT_MIXED);
		return true;
	}
	measure(t, what, ranked(a, a->calls * fraction), ranked(b, b->calls * fraction));
	decide(t, sign, stage);
	c->in_tail = true;
	return true;
}

/* Larger calls take longer, so only the tails of like calls can be compared. */
static void judge_tails(struct trial *t)
{
	uint32_t outcome = t->result->comparison.outcome;

	if (!t->result->alike || outcome == IOSPAN_SLOWER ||
	    judge_tail(t, IOSPAN_MEASURE_P99, 0.01, 1) || judge_tail(t, IOSPAN_MEASURE_P95, 0.05, 1))
		return;
	if (outcome != IOSPAN_FASTER && cost(&t->after) <= t->limit * cost(&t->before) &&
	    !judge_tail(t, IOSPAN_MEASURE_P99, 0.01, -1))
		judge_tail(t, IOSPAN_MEASURE_P95, 0.05, -1);
}

/* How many calls were under way at once, on average. */
static double depth(const struct run *run)
{
	return run->ns / run->length_ns;
}

/* Time inside calls counts twice where they overlap, so then the run's length has the say. */
static void judge_length(struct trial *t)
{
	struct comparison *c = &t->result->comparison;
	const struct run *a = &t->before, *b = &t->after;
	double was = a->length_ns * a->scale, is = b->length_ns, sign = is > was ? 1 : -1;
	double gap_ns = fabs(is - was) / (sign > 0 ? 1 : a->scale);
	double ratio = factor_between(was, is) / factor_between(fair_cost(t, sign), 1);

	if (!was || !is || !c->n_stages || gap_ns < LENGTH_NS ||
	    c->outcome == (sign > 0 ? IOSPAN_SLOWER : IOSPAN_FASTER))
		return;
	if (depth(sign > 0 ? a : b) > ALIKE && ratio > fmax(t->limit, t->leeway)) {
		const struct iospan_row *all = (sign > 0 ? b : a)->all;
		const struct run_figures *slow = &(sign > 0 ? b : a)->given;

		measure(t, IOSPAN_MEASURE_THROUGHPUT, was, is);
		decide(t, sign, find_verdict(slow->model, slow->totals, all).stage);
		c->in_tail = false;
	} else if (sign > 0 && c->outcome != IOSPAN_INCONCLUSIVE && gap_ns >= IDLE_NS &&
		   factor_between(a->scale, 1) < ALIKE && ratio > fmax(t->limit, IDLE_FACTOR)) {
		doubt(t, IOSPAN_DOUBT_OUTSIDE_CALLS);
	}
}

/* The cost of a run whose missing calls all did their share of work in no time. */
static double least_cost(const struct run *run)
{
	return cost(run) * run->calls / (run->calls + (double)run->given.missing_calls);
}

/* And of one where they took their time and did none. */
static double most_cost(const struct run *run)
{
	return (run->ns + (double)run->given.missing_ns) * run->scale;
}

/* Whether the outcome holds, whatever the calls that are missing were like. */
static bool survives_losses(const struct trial *t)
{
	const struct comparison *c = &t->result->comparison;
	const struct run *a = &t->before, *b = &t->after;
	double slack = most_cost(a) / least_cost(a) * most_cost(b) / least_cost(b);
	double ratio = factor_between(t->result->before_ns, t->result->after_ns);

	if ((a->given.cut_short || b->given.cut_short) && c->outcome != IOSPAN_SLOWER)
		return false;
	if (!a->given.missing_calls && !b->given.missing_calls)
		return true;
	if (c->outcome == IOSPAN_INCONCLUSIVE)
		return slack < ALIKE;
	if (c->outcome == IOSPAN_SAME)
		return slack < ALIKE && fmax(most_cost(a) / least_cost(b),
					     most_cost(b) / least_cost(a)) <= fmax(t->limit, ratio * 1.05);
	if (c->outcome == IOSPAN_FASTER)
		return ratio * least_cost(a) / cost(a) * cost(b) / most_cost(b) > t->limit;
	return ratio * least_cost(b) / cost(b) * cost(a) / most_cost(a) > t->limit;
}

static double error_share(const struct run *run)
{
	return (double)run->all->errors / run->calls;
}

static void judge(struct trial *t)
{
	struct comparison *c = &t->result->comparison;
	const struct run *a = &t->before, *b = &t->after;

	if (t->result->alike)
		measure(t, IOSPAN_MEASURE_MEAN, c->before_ns, c->after_ns);
	else
		measure(t, IOSPAN_MEASURE_WORK, cost(a), cost(b));
	if (!a->calls || !b->calls) {
		doubt(t, IOSPAN_DOUBT_FEW_CALLS);
		return;
	}
	if (!a->bytes != !b->bytes) {
		doubt(t, IOSPAN_DOUBT_OTHER_WORK);
	} else {
		judge_cost(t);
		judge_tails(t);
		judge_length(t);
	}
	/* Failing is quick. */
	if (fabs(error_share(b) - error_share(a)) > ERROR_SHARE_MIN &&
	    (c->outcome != IOSPAN_SLOWER || error_share(a) > error_share(b)))
		doubt(t, IOSPAN_DOUBT_ERRORS);
	if (!survives_losses(t))
		doubt(t, IOSPAN_DOUBT_MISSING);
}

void judge_runs(const struct run_figures *before, const struct run_figures *after, double tolerance,
		struct judgement *judgement)
{
	struct trial t = {
		.limit = 1 + tolerance,
		/* Whoever asks for less than the usual tolerance has a steadier machine. */
		.leeway = 1 + (LEEWAY_MAX - 1) * fmin(2 * tolerance, 1),
		.result = judgement,
	};

	*judgement = (struct judgement){ };
	read_run(&t.before, before);
	read_run(&t.after, after);
	weigh_work(&t);
	changes_find(&judgement->comparison, &t.before.given, &t.after.given, t.worth, t.leeway);
	judge(&t);
}

void iospan_compare(const struct iospan_model *before_model, const struct iospan_totals *before,
		    const struct iospan_model *after_model, const struct iospan_totals *after,
		    double tolerance, struct iospan_comparison *comparison)
{
	const struct run_figures old = { .model = before_model, .totals = before };
	const struct run_figures new = { .model = after_model, .totals = after };
	const struct iospan_model *larger =
		iospan_model_limit(after_model) > IOSPAN_STAGES_MAX ? after_model : before_model;
	struct judgement judgement;
	const struct comparison *c = &judgement.comparison;

	judge_runs(&old, &new, tolerance, &judgement);
	*comparison = (struct iospan_comparison){
		.outcome = c->outcome == IOSPAN_INCONCLUSIVE ? IOSPAN_SAME : c->outcome,
		.stage = c->stage, .in_tail = c->in_tail, .drift = c->drift,
		.before_ns = c->before_ns, .after_ns = c->after_ns,
	};
	/* It has room only for the stages before IOSPAN_STAGE_LATER. */
	for (const struct iospan_change *s = c->stages; s < c->stages + c->n_stages; s++)
		if (s->stage->id < IOSPAN_STAGE_LATER)
			comparison->stages[comparison->n_stages++] = *s;
	if (c->stage && c->stage->id > IOSPAN_STAGE_LATER)
		comparison->stage = iospan_model_stage(larger, IOSPAN_STAGE_LATER);
}
