// SPDX-License-Identifier: GPL-2.0
/* Seeded pairs of runs in many shapes, and what a person would say of each. */
#include <math.h>

#include "analysis/compare.h"
#include "harness.h"
#include "wire.h"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define ROUNDS	20
#define US	1000.0
#define KIB	1024
#define MIB	(KIB * KIB)

/* So many calls of one kind.  They are syncs if they have no bytes. */
struct batch {
	unsigned int calls;
	int64_t bytes;
	double us;
	bool in_device;
};

struct shape {
	struct batch batches[3];
	double spread;		/* each call takes up to this many times more or less; 1.3 if 0 */
	double depth;		/* calls at once; 1 if 0 */
	double idle_ms;
	double lost;		/* so many times as many calls again, which took as long */
	bool cut_short;
};

#define RUN(...)	{ .batches = { __VA_ARGS__ } }
#define SAME		(1 << IOSPAN_SAME)
#define SLOWER		(1 << IOSPAN_SLOWER)
#define FASTER		(1 << IOSPAN_FASTER)
#define UNSURE		(1 << IOSPAN_INCONCLUSIVE)

static const struct pair {
	const char *name;
	struct shape old, new;
	unsigned int forth, back;	/* the outcomes allowed, and with the runs exchanged */
} pairs[] = {
	{ "the same", RUN({ 1000, 4096, 20 }), RUN({ 1000, 4096, 20 }), SAME, SAME },
	{ "the same, with a sync", RUN({ 200, 4096, 20 }, { 1, 0, 9000 }),
	  RUN({ 200, 4096, 20 }, { 1, 0, 30000 }), UNSURE, UNSURE },
	{ "the same, on an erratic disk", { { { 600, 4096, 3000 } }, .spread = 8 },
	  { { { 600, 4096, 3000 } }, .spread = 8 }, SAME, SAME },
	{ "the same, in a few erratic calls", { { { 8, 4096, 300 } }, .spread = 5 },
	  { { { 8, 4096, 300 } }, .spread = 5 }, SAME | UNSURE, SAME | UNSURE },
	{ "the same, but preempted", RUN({ 1000, 4096, 10 }),
	  RUN({ 997, 4096, 10 }, { 3, 4096, 4000 }), UNSURE, UNSURE },
	{ "twice as slow", RUN({ 1000, 4096, 20 }), RUN({ 1000, 4096, 40 }), SLOWER, FASTER },
	{ "2.4 times, on an erratic disk", { { { 600, 4096, 3000 } }, .spread = 8 },
	  { { { 600, 4096, 7200 } }, .spread = 8 }, SLOWER, FASTER },
	{ "2.4 times, in 8 calls", RUN({ 8, MIB, 2000 }), RUN({ 8, MIB, 4800 }), SLOWER, FASTER },
	{ "2.5 times, in 6 syncs", RUN({ 600, 4096, 5 }, { 6, 0, 5000 }),
	  RUN({ 600, 4096, 5 }, { 6, 0, 12500 }), SLOWER, FASTER },
	{ "3 times, in 6 large writes", RUN({ 600, 100, 3 }, { 6, MIB, 3000 }),
	  RUN({ 600, 100, 3 }, { 6, MIB, 9000 }), SLOWER, FASTER },
	{ "3 times, in one long sync", RUN({ 1, 0, 300000 }), RUN({ 1, 0, 900000 }), SLOWER, FASTER },
	{ "3 times, in one sync at the disk", RUN({ 50, 4096, 20 }, { 1, 0, 20000, true }),
	  { { { 50, 4096, 20 }, { 1, 0, 66000, true } }, .spread = 1.01 }, SLOWER, FASTER },
	{ "one stall", RUN({ 1000, 4096, 20 }), RUN({ 999, 4096, 20 }, { 1, 4096, 300000 }),
	  SLOWER, FASTER },
	{ "the tail alone", RUN({ 1960, 4096, 2000 }, { 40, 4096, 15000 }),
	  RUN({ 1960, 4096, 2000 }, { 40, 4096, 45000 }), SLOWER, FASTER },
	{ "a better mean and a worse tail", RUN({ 1000, 4096, 5000 }),
	  RUN({ 980, 4096, 100 }, { 20, 4096, 60000 }), UNSURE, SLOWER },
	{ "2 writes become 512", RUN({ 2, MIB, 3000 }), RUN({ 512, 4096, 300 }), SLOWER, FASTER },
	{ "and of twice the bytes", RUN({ 2, MIB, 3000 }), RUN({ 1024, 4096, 300 }), SLOWER, FASTER },
	{ "larger calls that cost as much", RUN({ 16000, 4096, 100 }), RUN({ 500, 128 * KIB, 3200 }),
	  SAME, SAME },
	{ "a sync for each write", RUN({ 200, 4096, 10 }, { 1, 0, 3000 }),
	  RUN({ 200, 4096, 10 }, { 200, 0, 1000 }), SLOWER, FASTER },
	{ "three times the syncs", RUN({ 300, 4096, 10 }, { 10, 0, 3000 }),
	  RUN({ 300, 4096, 10 }, { 30, 0, 3000 }), SLOWER, FASTER },
	{ "ten times the work", RUN({ 100, 4096, 20 }, { 100, 0, 900 }),
	  RUN({ 1000, 4096, 20 }, { 1000, 0, 900 }), SAME, SAME },
	{ "a tenth of the work, slowly", RUN({ 1000, 4096, 200 }), RUN({ 100, 4096, 600 }),
	  SLOWER, FASTER },
	{ "more syncs alone", RUN({ 100, 0, 900 }), RUN({ 1000, 0, 900 }), SAME, SAME },
	{ "as many calls, of other sizes", RUN({ 100, 4096, 20 }), RUN({ 100, MIB, 400 }),
	  UNSURE, UNSURE },
	{ "writes and syncs", RUN({ 100, 4096, 20 }), RUN({ 100, 0, 400 }), UNSURE, UNSURE },
	{ "one quick call", RUN({ 1, 4096, 20 }), RUN({ 1, 4096, 90 }), UNSURE, UNSURE },
	{ "three quick calls", RUN({ 3, 4096, 20 }), RUN({ 3, 4096, 60 }), UNSURE, UNSURE },
	{ "a deeper queue", RUN({ 2000, 4096, 500 }), { { { 2000, 4096, 2000 } }, .depth = 32 },
	  FASTER, SLOWER },
	{ "a longer run", RUN({ 500, 4096, 500 }), { { { 500, 4096, 500 } }, .idle_ms = 2000 },
	  UNSURE, SAME },
	{ "quick failures", RUN({ 500, 4096, 500 }), RUN({ 100, 4096, 500 }, { 400, -28, 5 }),
	  UNSURE, UNSURE },
	{ "half lost", RUN({ 500, 4096, 500 }), { { { 500, 4096, 500 } }, .lost = 1 }, UNSURE, UNSURE },
	{ "a few lost", RUN({ 500, 4096, 500 }), { { { 500, 4096, 500 } }, .lost = 0.01 }, SAME, SAME },
	{ "half lost, and far slower", RUN({ 500, 4096, 500 }),
	  { { { 500, 4096, 9000 } }, .lost = 1 }, SLOWER, FASTER },
	{ "cut short", RUN({ 500, 4096, 500 }), { { { 300, 4096, 500 } }, .cut_short = true },
	  UNSURE, UNSURE },
};

static void add(struct iospan_tally *tally, const struct batch *batch, double spread)
{
	double ns = batch->us * US * pow(spread, (double)chance(2001) / 1000 - 1);
	/* In three stages that move together, as if the whole machine were slower. */
	const struct iospan_amount stages[] = {
		{ batch->in_device ? DEVICE : CPU, ns / 2 }, { JOURNAL_START, ns / 4 }, { COMMIT, ns / 4 },
	};
	const struct iospan_request request = {
		.op = batch->bytes ? IOSPAN_OP_WRITE : IOSPAN_OP_FSYNC, .result = batch->bytes,
		.latency_ns = stages[0].value + 2 * stages[1].value, .n_stages = 3, .stages = stages,
	};

	if (iospan_tally_add(&request, tally))
		abort();
}

static struct iospan_totals *play(const struct shape *shape, const struct iospan_model *model,
				  struct run_figures *run)
{
	struct iospan_tally *tally = iospan_tally_new(IOSPAN_KEYS_DIFF);
	struct iospan_totals *totals;
	const struct iospan_row *all;

	for (size_t i = 0; i < ARRAY_SIZE(shape->batches); i++)
		for (unsigned int n = 0; n < shape->batches[i].calls; n++)
			add(tally, &shape->batches[i], shape->spread ?: 1.3);
	totals = iospan_tally_totals(tally);
	iospan_tally_free(tally);
	all = iospan_totals_row(totals, IOSPAN_KEY_ALL);
	*run = (struct run_figures){
		.model = model, .totals = totals, .cut_short = shape->cut_short,
		.length_ns = all->latency_ns / (shape->depth ?: 1) + shape->idle_ms * MS,
		.missing_calls = all->calls * shape->lost, .missing_ns = all->latency_ns * shape->lost,
	};
	return totals;
}

static bool is_judged(const struct run_figures *old, const struct run_figures *new,
		      unsigned int allowed)
{
	struct judgement j;

	judge_runs(old, new, 0.5, &j);
	if (allowed & 1 << j.comparison.outcome &&
	    !j.doubt == (j.comparison.outcome != IOSPAN_INCONCLUSIVE))
		return true;
	printf("# outcome %u, measure %u, doubt %u: %.0f ns, then %.0f\n", j.comparison.outcome,
	       j.measure, j.doubt, j.before_ns, j.after_ns);
	return false;
}

TEST(each_shape_is_judged_as_a_person_would)
{
	struct iospan_model *model = sample_model();

	for (const struct pair *p = pairs; p < pairs + ARRAY_SIZE(pairs); p++) {
		bool right = true;

		for (int round = 0; round < ROUNDS && right; round++) {
			struct run_figures old, new;
			struct iospan_totals *first = play(&p->old, model, &old);
			struct iospan_totals *second = play(&p->new, model, &new);

			right = is_judged(&old, &new, p->forth) && is_judged(&new, &old, p->back);
			iospan_totals_free(first);
			iospan_totals_free(second);
		}
		EXPECT_TRUE(right)
			TH_LOG("misjudged: %s", p->name);
	}
	iospan_model_free(model);
}

TEST_HARNESS_MAIN
