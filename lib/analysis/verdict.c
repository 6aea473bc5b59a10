// SPDX-License-Identifier: LGPL-2.1-or-later
/* The verdict: which stage is the bottleneck, at which device, and behind whom. */
#include <math.h>
#include <string.h>

#include "analysis/analysis.h"

/* Below this much of the bottleneck, naming someone would send people the wrong way. */
#define CULPRIT_SHARE_MIN	(1.0 / 3)
/* Likewise of all the calls' time, where the totals say who was behind all of it. */
#define PARTY_SHARE_MIN		0.25
#define BROOD_MIN		3	/* programs, for their parent to be named */
#define DEVICE_SHARE_MIN	0.5
/* Of the mean wait in the slowest calls: anything shorter is not what made them slow. */
#define TAIL_WAIT_MIN		0.5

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

/* A stage, alone or with those below it. */
struct stage_set {
	size_t n;
	uint16_t ids[STAGE_IDS];
};

static double time_in(const struct stage_set *set, const struct iospan_row *row)
{
	double ns = 0;

	for (size_t i = 0; i < set->n; i++)
		ns += (double)row_stage(row, set->ids[i]);
	return ns;
}

static double time_in_all(const struct iospan_row *row)
{
	double ns = 0;

	for (uint32_t id = 0; id < row_limit(row); id++)
		ns += (double)row_stage(row, id);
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

static double held_up(const struct iospan_row *row, const struct stage_set *set, double least_ns)
{
	if (row->key != IOSPAN_KEY_CULPRIT || row->other)
		return 0;
	return time_in(set, row) * long_part(row, least_ns);
}

/* The rows of one party that have one kind of link. */
struct evidence {
	const struct iospan_row *largest;
	double largest_ns;
	double ns;
};

static struct evidence evidence_on(const struct iospan_row *party, bool exact,
				   const struct iospan_totals *totals, const struct stage_set *set,
				   double least_ns)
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

/* The time in those stages of calls that may have taken "least_ns"; infinite if not known. */
static double time_in_long_calls(const struct iospan_totals *totals, const struct stage_set *set,
				 double least_ns)
{
	const struct iospan_row *band = NULL;
	double ns = 0;

	while (least_ns && (band = band_below(totals, band)) &&
	       (double)band->buckets[0].high_ns > least_ns)
		ns += time_in(set, band);
	return ns ?: INFINITY;
}

/* Waits shorter than "least_ns" count for nothing.  Returns the likeliest party's time. */
static double find_culprit(struct iospan_finding *verdict, const struct iospan_totals *totals,
			   const struct stage_set *set, double stage_ns, double least_ns,
			   double least_share)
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
	stage_ns = fmin(stage_ns, time_in_long_calls(totals, set, least_ns));
	/* What is called exact rests on exact links alone. */
	if (exact.largest && exact.ns >= fmax(inferred.ns, least_share * stage_ns)) {
		verdict->culprit = exact.largest;
		verdict->culprit_share = exact.ns / fmax(stage_ns, exact.ns);
	} else if (inferred.largest && exact.ns + inferred.ns >= least_share * stage_ns) {
		verdict->culprit = inferred.largest;
		verdict->culprit_share = (exact.ns + inferred.ns) / fmax(stage_ns, exact.ns + inferred.ns);
	}
	return exact.ns + inferred.ns;
}

static uint32_t spawner_of(const struct iospan_row *row)
{
	return row->key == IOSPAN_KEY_CULPRIT && row->detail ? row->detail->spawner.pid : 0;
}

/* A build or a script runs many short programs, none of which need be much by itself. */
static double find_spawner(struct iospan_finding *verdict, const struct iospan_totals *totals,
			   double whole_ns)
{
	double most = PARTY_SHARE_MIN * whole_ns;

	for (size_t i = 0; i < totals->n_rows; i++) {
		const struct iospan_row *row = totals->rows[i], *largest = row;
		const char *programs[BROOD_MIN];
		size_t n = 0, known;
		double ns = 0;

		for (size_t j = 0; spawner_of(row) && j < totals->n_rows; j++) {
			const struct iospan_row *other = totals->rows[j];

			if (spawner_of(other) != spawner_of(row))
				continue;
			ns += time_in_all(other);
			largest = time_in_all(other) > time_in_all(largest) ? other : largest;
			for (known = 0; known < n && !same_string(programs[known], other->task.comm);)
				known++;
			if (known == n && n < BROOD_MIN)
				programs[n++] = other->task.comm;
		}
		if (n == BROOD_MIN && ns > most) {
			most = ns;
			verdict->culprit = largest;
			verdict->party = &largest->detail->spawner;
		}
	}
	return most;
}

/* The time in those stages that is the verdict's party's doing. */
static double party_time(const struct iospan_finding *verdict, const struct iospan_totals *totals,
			 const struct stage_set *set)
{
	const struct iospan_row *culprit = verdict->culprit;
	double ns = 0;

	for (size_t i = 0; i < totals->n_rows; i++) {
		const struct iospan_row *row = totals->rows[i];

		if (verdict->party == &culprit->task ? same_party(culprit, row) :
						       spawner_of(row) == spawner_of(culprit))
			ns += held_up(row, set, 0);
	}
	return ns;
}

/* Of all calls.  A neighbour's doing is spread over many stages, so all of them count. */
static void find_party(struct iospan_finding *verdict, const struct iospan_model *model,
		       const struct iospan_totals *totals, const struct stage_set *set,
		       double stage_ns, double whole_ns)
{
	struct stage_set every = { };
	double ns;

	for (uint32_t id = 0; id < iospan_model_limit(model); id++)
		every.ids[every.n++] = id;
	ns = find_culprit(verdict, totals, &every, whole_ns, 0, PARTY_SHARE_MIN);
	if (verdict->culprit)
		verdict->party = &verdict->culprit->task;
	else
		ns = find_spawner(verdict, totals, whole_ns);
	if (!verdict->culprit)
		return;
	/* A module that gives no detail did not divide waits by measurement. */
	if (verdict->culprit->detail)
		verdict->without_ns = (uint64_t)fmax(whole_ns - ns, 1);
	/* One that is called exact has only its exact share. */
	if (verdict->culprit->link == IOSPAN_LINK_EXACT && verdict->party == &verdict->culprit->task)
		ns = evidence_on(verdict->culprit, true, totals, set, 0).ns;
	else
		ns = party_time(verdict, totals, set);
	verdict->culprit_share = fmin(ns / stage_ns, 1);
}

static const struct iospan_row *find_limit(const struct iospan_totals *totals,
					   const struct stage_set *set, double stage_ns)
{
	for (size_t i = 0; i < totals->n_rows; i++) {
		const struct iospan_row *row = totals->rows[i];

		if (row->key == IOSPAN_KEY_LIMIT && !row->other &&
		    time_in(set, row) > DEVICE_SHARE_MIN * stage_ns)
			return row;
	}
	return NULL;
}

/* How many of the slowest calls it takes to make up "ns"; at least one. */
static double calls_worth(const struct iospan_totals *totals, double ns)
{
	const struct iospan_row *band = NULL;
	double calls = 0;

	while (ns > 0 && (band = band_below(totals, band))) {
		double band_ns = time_in_all(band);

		calls += (double)band->calls * (ns < band_ns ? ns / band_ns : 1);
		ns -= band_ns;
	}
	return fmax(calls, 1);
}

static const char *find_device(const struct iospan_totals *totals, const struct stage_set *set,
			       double stage_ns)
{
	for (size_t i = 0; i < totals->n_rows; i++) {
		const struct iospan_row *row = totals->rows[i];

		if (row->key == IOSPAN_KEY_DEVICE &&
		    time_in(set, row) > DEVICE_SHARE_MIN * stage_ns)
			return row->device;
	}
	return NULL;
}

static bool lies_under(const struct iospan_stage *stage, const struct iospan_stage *top)
{
	while (stage && stage != top)
		stage = stage->parent;
	return stage;
}

static void find_family(struct stage_set *family, const struct iospan_model *model,
			const struct iospan_stage *top)
{
	const struct iospan_stage *stage;

	family->n = 0;
	for (size_t i = 0; (stage = iospan_model_at(model, i)); i++)
		if (lies_under(stage, top))
			family->ids[family->n++] = stage->id;
}

static bool any_lies_under(const struct stage_set *set, const struct iospan_model *model,
			   const struct iospan_stage *top)
{
	for (size_t i = 0; i < set->n; i++)
		if (lies_under(iospan_model_stage(model, set->ids[i]), top))
			return true;
	return false;
}

/*
 * The largest stage, as a rule.  But a commit is one wait, though it is charged in parts:
 * if they outweigh that stage together, the commit is the bottleneck, unless that stage is
 * most of it.  The same goes for any stage that has both a clock and children.
 */
static const struct iospan_stage *find_bottleneck(struct stage_set *set,
						  const struct iospan_model *model,
						  const struct iospan_row *calls)
{
	const struct iospan_stage *best = iospan_model_stage(model,
							     iospan_row_largest_stage(calls));
	const struct iospan_stage *stage;
	struct stage_set family;

	*set = (struct stage_set){ 1, { best->id } };
	for (size_t i = 0; (stage = iospan_model_at(model, i)); i++) {
		double margin;

		if (!stage->clocks)
			continue;
		find_family(&family, model, stage);
		margin = stage != best && any_lies_under(set, model, stage) ? 2 : 1;
		if (time_in(&family, calls) > margin * time_in(set, calls)) {
			best = stage;
			*set = family;
		}
	}
	return best;
}

struct iospan_finding find_verdict(const struct iospan_model *model,
				   const struct iospan_totals *totals,
				   const struct iospan_row *calls)
{
	const struct iospan_row *all = iospan_totals_row(totals, IOSPAN_KEY_ALL);
	double whole = time_in_all(calls), inside, everywhere, least_ns = 0;
	struct iospan_finding verdict = { };
	struct stage_set set;

	if (!whole)
		return verdict;
	verdict.stage = find_bottleneck(&set, model, calls);
	verdict.advice = verdict.stage->advice;
	inside = time_in(&set, calls);
	verdict.share = inside / whole;
	verdict.gain = whole > inside ? whole / (whole - inside) : INFINITY;

	/*
	 * Culprits and devices are counted over all calls, and so are judged against all.  But
	 * whoever causes only short waits, however many, is not behind the slowest calls.
	 */
	everywhere = fmax(inside, time_in(&set, all));
	if (inside < everywhere)
		least_ns = TAIL_WAIT_MIN * inside / calls_worth(totals, whole);
	if (calls->key == IOSPAN_KEY_ALL && whole == time_in_all(all)) {
		find_party(&verdict, model, totals, &set, inside, whole);
	} else {
		find_culprit(&verdict, totals, &set, everywhere, least_ns, CULPRIT_SHARE_MIN);
		verdict.party = verdict.culprit ? &verdict.culprit->task : NULL;
	}
	verdict.limit = find_limit(totals, &set, everywhere);
	if (verdict.stage->at_device)
		verdict.device = find_device(totals, &set, everywhere);
	return verdict;
}

bool same_verdict(const struct iospan_finding *a, const struct iospan_finding *b)
{
	if (a->stage != b->stage || !a->culprit != !b->culprit)
		return false;
	/* Where one of the two is not known, they are not known to differ. */
	if (a->device && b->device && !same_string(a->device, b->device))
		return false;
	if (a->limit && b->limit && row_compare(a->limit, b->limit))
		return false;
	return !a->culprit || (a->culprit->self == b->culprit->self &&
			       same_string(a->party->comm, b->party->comm));
}

struct iospan_verdict iospan_verdict(const struct iospan_model *model,
				     const struct iospan_totals *totals,
				     const uint64_t stages[IOSPAN_STAGES_MAX])
{
	struct iospan_finding found;
	struct row_sum sum;

	row_sum_init(&sum);
	for (uint32_t id = 0; id < IOSPAN_STAGES_MAX; id++)
		row_add_stage(&sum.row, id, stages[id]);
	found = find_verdict(model, totals, &sum.row.public);
	return (struct iospan_verdict){
		found.stage, found.share, found.gain, found.device,
		found.culprit, found.culprit_share,
	};
}
