// SPDX-License-Identifier: GPL-2.0
/* Totals, percentiles, intervals and the verdict, against sums worked out the slow way. */
#include <math.h>

#include "harness.h"
#include "wire.h"

FIXTURE(analysis) {
	struct iospan_model *model;
	struct iospan_tally *tally;
	struct iospan_totals *totals;
};

FIXTURE_SETUP(analysis)
{
	self->model = sample_model();
	self->tally = iospan_tally_new(IOSPAN_KEYS_ALL);
}

FIXTURE_TEARDOWN(analysis)
{
	iospan_totals_free(self->totals);
	iospan_tally_free(self->tally);
	iospan_model_free(self->model);
}

/* A write of 4 KiB that spent all its time in one stage. */
static void add(struct iospan_tally *tally, uint32_t stage, uint64_t ns,
		struct iospan_request request)
{
	const struct iospan_amount stages[] = { { stage, ns } };

	request.result = 4096;
	request.device = "vda";
	request.latency_ns = ns;
	request.stages = stages;
	request.n_stages = 1;
	if (iospan_tally_add(&request, tally))
		abort();
}

#define add(tally, stage, ns, ...)	add(tally, stage, ns, (struct iospan_request){ __VA_ARGS__ })

static int rising(const void *a, const void *b)
{
	return *(const uint64_t *)a < *(const uint64_t *)b ? -1 : 1;
}

TEST_F(analysis, each_group_of_threads_is_judged_by_its_own_calls)
{
	static const char *const names[] = { "main", "pool-1", "pool-22", "log" };
	static const char *const groups[] = { "main", "pool-*", "log" };
	static const size_t group_of[] = { 0, 1, 1, 2 };
	static const uint32_t choices[] = { CPU, JOURNAL_START, DEVICE };

	for (int round = 0; round < 200; round++) {
		struct iospan_tally *tally = iospan_tally_new(IOSPAN_KEYS_GROUPS);
		uint32_t stages[ARRAY_SIZE(groups)];
		uint64_t sums[ARRAY_SIZE(groups)] = { };
		struct iospan_analysis *analysis;
		struct iospan_totals *totals;
		bool blamed = chance(2);

		for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
			stages[i] = choices[chance(ARRAY_SIZE(choices))];
		for (size_t i = 0; i < 10 * ARRAY_SIZE(names); i++) {
			size_t name = i % ARRAY_SIZE(names), group = group_of[name];
			uint64_t ns = 2 * MS + chance(20 * MS);
			const struct iospan_culprit culprit = {
				.task = { 9, "backup" }, .stage = stages[group], .for_ns = ns,
			};

			add(tally, stages[group], ns, .task = { 1, names[name] },
			    .culprit = blamed && !group ? &culprit : NULL);
			sums[group] += ns;
		}
		totals = iospan_tally_totals(tally);
		analysis = iospan_analysis_new(self->model, totals);
		ASSERT_EQ(blamed || stages[0] != stages[1] || stages[1] != stages[2] ? 3 : 0,
			  analysis->n_groups);
		for (size_t i = 0; i < analysis->n_groups; i++) {
			const struct iospan_group *got = analysis->groups[i];
			size_t group = 0;

			while (group < 2 && strcmp(groups[group], got->name))
				group++;
			ASSERT_STREQ(groups[group], got->name);
			ASSERT_EQ(sums[group], got->calls->latency_ns);
			ASSERT_EQ(stages[group], got->verdict->stage->id);
			ASSERT_EQ(blamed && !group, !!got->verdict->culprit);
			ASSERT_TRUE(!i || sums[group] <= analysis->groups[i - 1]->calls->latency_ns);
		}
		iospan_analysis_free(analysis);
		iospan_totals_free(totals);
		iospan_tally_free(tally);
	}
}

TEST(percentiles_are_within_5_percent)
{
	static const unsigned int per_10000[] = { 5000, 9000, 9900, 9990, 9999, 10000 };
	static uint64_t ns[3000];

	for (int round = 0; round < 50; round++) {
		struct iospan_tally *tally = iospan_tally_new(IOSPAN_KEYS_ALL);
		size_t n = 1 + chance(3000);
		struct iospan_totals *totals;

		for (size_t i = 0; i < n; i++) {
			ns[i] = 1 + chance(UINT64_C(2) << chance(40));
			add(tally, CPU, ns[i]);
		}
		qsort(ns, n, sizeof(*ns), rising);
		totals = iospan_tally_totals(tally);
		for (size_t i = 0; i < ARRAY_SIZE(per_10000); i++) {
			uint64_t truth = ns[(n * per_10000[i] + 9999) / 10000 - 1];
			double fraction = per_10000[i] / 10000.0;
			struct iospan_estimate fine, keyed;

			fine = iospan_percentile(iospan_totals_row(totals, IOSPAN_KEY_ALL), fraction);
			keyed = iospan_percentile(iospan_totals_row(totals, IOSPAN_KEY_OP), fraction);
			ASSERT_EQ(IOSPAN_BOUND_NONE, fine.bound);
			ASSERT_TRUE(fabs((double)fine.ns / truth - 1) <= 0.05);
			ASSERT_EQ(IOSPAN_BOUND_NONE, keyed.bound);
			ASSERT_EQ(fine.ns, keyed.ns);
		}
		iospan_totals_free(totals);
		iospan_tally_free(tally);
	}
}

TEST_F(analysis, the_slowest_have_their_own_cause)
{
	uint64_t slowest[IOSPAN_STAGES_MAX];
	struct iospan_verdict all, tail;

	for (int i = 0; i < 990; i++)
		add(self->tally, DEVICE, MS);
	for (int i = 0; i < 10; i++)
		add(self->tally, JOURNAL_START, 11 * MS);
	self->totals = iospan_tally_totals(self->tally);

	all = iospan_verdict(self->model, self->totals,
			     iospan_totals_row(self->totals, IOSPAN_KEY_ALL)->stages);
	EXPECT_STREQ("device", all.stage->name);
	EXPECT_STREQ("vda", all.device);
	EXPECT_TRUE(fabs(all.share - 0.9) < 1e-9 && fabs(all.gain - 10) < 1e-9);

	EXPECT_EQ(110 * MS, iospan_slowest(self->totals, 0.01, slowest));
	tail = iospan_verdict(self->model, self->totals, slowest);
	EXPECT_STREQ("fs.journal.start", tail.stage->name);
	EXPECT_EQ(NULL, tail.device);
	EXPECT_EQ(120 * MS, iospan_slowest(self->totals, 0.02, slowest));
}

TEST_F(analysis, a_wait_in_parts_is_one_bottleneck)
{
	uint64_t stages[IOSPAN_STAGES_MAX] = {
		[CPU] = 35, [COMMIT] = 5, [COMMIT_LOG] = 30, [COMMIT_FLUSH] = 30,
	};
	struct iospan_verdict verdict;

	self->totals = iospan_tally_totals(self->tally);
	verdict = iospan_verdict(self->model, self->totals, stages);
	EXPECT_STREQ("fs.journal.commit", verdict.stage->name);
	EXPECT_TRUE(fabs(verdict.share - 0.65) < 1e-9);

	stages[COMMIT_FLUSH] = 40;
	EXPECT_EQ(COMMIT_FLUSH, iospan_verdict(self->model, self->totals, stages).stage->id);
	/* Stages that are only filed together are not added up. */
	stages[JOURNAL_START] = 70;
	stages[CPU] = 80;
	EXPECT_EQ(CPU, iospan_verdict(self->model, self->totals, stages).stage->id);
}

static const struct iospan_row *blame(FIXTURE_DATA(analysis) * self)
{
	iospan_totals_free(self->totals);
	self->totals = iospan_tally_totals(self->tally);
	return iospan_verdict(self->model, self->totals,
			      iospan_totals_row(self->totals, IOSPAN_KEY_ALL)->stages).culprit;
}

TEST_F(analysis, a_culprit_must_explain_a_good_part)
{
	struct iospan_culprit culprit = { .task = { 1, "cron" }, .stage = COMMIT, .for_ns = MS };

	add(self->tally, JOURNAL_START, 100 * MS);
	add(self->tally, COMMIT, MS, .culprit = &culprit);
	EXPECT_EQ(NULL, blame(self));

	culprit.stage = JOURNAL_START;
	add(self->tally, JOURNAL_START, MS, .culprit = &culprit);
	EXPECT_EQ(NULL, blame(self));

	/* Many short-lived processes of one name are one culprit. */
	culprit.task.comm = "backup";
	for (culprit.task.pid = 100; culprit.task.pid < 300; culprit.task.pid++)
		add(self->tally, JOURNAL_START, MS, .culprit = &culprit);
	ASSERT_NE(NULL, blame(self));
	EXPECT_STREQ("backup", blame(self)->task.comm);
}

TEST_F(analysis, an_inferred_culprit_is_never_shown_as_exact)
{
	struct iospan_culprit culprit = {
		.task = { 1, "backup" }, .link = IOSPAN_LINK_EXACT, .stage = COMMIT, .for_ns = 2 * MS,
	};

	/* The one exact wait is the first, and the largest of any row. */
	add(self->tally, COMMIT, 2 * MS, .culprit = &culprit);
	culprit.link = IOSPAN_LINK_INFERRED;
	culprit.for_ns = MS;
	for (; culprit.task.pid < 50; culprit.task.pid++)
		add(self->tally, COMMIT, MS, .culprit = &culprit);
	ASSERT_NE(NULL, blame(self));
	EXPECT_EQ(IOSPAN_LINK_INFERRED, blame(self)->link);

	culprit.link = IOSPAN_LINK_EXACT;
	culprit.for_ns = 500 * MS;
	add(self->tally, COMMIT, 500 * MS, .culprit = &culprit);
	EXPECT_EQ(IOSPAN_LINK_EXACT, blame(self)->link);
}

TEST_F(analysis, many_short_waits_are_not_behind_the_slowest_calls)
{
	struct iospan_culprit often = { .task = { 1, "cron" }, .stage = JOURNAL_START, .for_ns = 2 * MS };
	struct iospan_culprit rare = { .task = { 2, "backup" }, .stage = JOURNAL_START, .for_ns = 50 * MS };
	uint64_t slowest[IOSPAN_STAGES_MAX];
	const struct iospan_row *culprit;

	for (int i = 0; i < 1000; i++) {
		struct iospan_culprit *behind = i % 100 ? &often : &rare;

		add(self->tally, JOURNAL_START, behind->for_ns, .culprit = behind);
	}
	ASSERT_NE(NULL, blame(self));
	EXPECT_STREQ("cron", blame(self)->task.comm);

	iospan_slowest(self->totals, 0.01, slowest);
	culprit = iospan_verdict(self->model, self->totals, slowest).culprit;
	ASSERT_NE(NULL, culprit);
	EXPECT_STREQ("backup", culprit->task.comm);
}

TEST_F(analysis, a_few_long_stalls_are_not_noise)
{
	struct iospan_comparison comparison;

	for (int i = 0; i < 1000; i++)
		add(self->tally, CPU, 2 * MS);
	self->totals = iospan_tally_totals(self->tally);

	/* However few or many share the time, and though p99 need not move. */
	for (int stalls = 1; stalls <= 32; stalls *= 2) {
		struct iospan_tally *tally = iospan_tally_new(IOSPAN_KEYS_ALL);
		struct iospan_totals *stalled;

		for (int i = 0; i < 10000; i++)
			add(tally, CPU, 2 * MS);
		for (int i = 0; i < stalls; i++)
			add(tally, COMMIT, UINT64_C(15000) * MS / stalls);
		stalled = iospan_tally_totals(tally);
		iospan_compare(self->model, stalled, self->model, self->totals, 0.5, &comparison);
		iospan_totals_free(stalled);
		iospan_tally_free(tally);
		ASSERT_EQ(IOSPAN_FASTER, comparison.outcome);
		EXPECT_EQ(COMMIT, comparison.stage->id);
	}
}

TEST_F(analysis, pending_data_makes_a_lower_bound)
{
	struct iospan_amount stage = { DIRTY, MS };
	struct iospan_durability fate = { IOSPAN_STATE_DURABLE, .n_stages = 1, .stages = &stage };
	struct iospan_estimate p50, p99;

	for (int i = 0; i < 90; i++)
		add(self->tally, CPU, 1000, .durability = &fate);
	fate.state = IOSPAN_STATE_DIRTY;
	stage.value = 4000 * MS;
	for (int i = 0; i < 10; i++)
		add(self->tally, CPU, 1000, .durability = &fate);
	self->totals = iospan_tally_totals(self->tally);

	p50 = iospan_durable_percentile(self->totals, 0.5);
	p99 = iospan_durable_percentile(self->totals, 0.99);
	EXPECT_EQ(IOSPAN_BOUND_NONE, p50.bound);
	EXPECT_TRUE(p50.ns > 0.95 * MS && p50.ns < 1.05 * MS);
	EXPECT_EQ(IOSPAN_BOUND_AT_LEAST, p99.bound);
	EXPECT_TRUE(p99.ns > 3700 * MS && p99.ns <= 4000 * MS);
	EXPECT_EQ(40960,
		  iospan_totals_row(self->totals, IOSPAN_KEY_RISK)->state_bytes[IOSPAN_STATE_DIRTY]);
}

static uint64_t calls_under(const struct iospan_totals *totals, uint32_t key, size_t *rows)
{
	uint64_t calls = 0;

	*rows = 0;
	for (size_t i = 0; i < totals->n_rows; i++) {
		if (totals->rows[i]->key == key) {
			calls += totals->rows[i]->calls;
			++*rows;
		}
	}
	return calls;
}

TEST_F(analysis, keyed_rows_are_bounded_and_lose_nothing)
{
	size_t rows;

	for (uint64_t inode = 1; inode <= 5000; inode++)
		add(self->tally, CPU, 1000, .inode = inode);
	self->totals = iospan_tally_totals(self->tally);
	EXPECT_EQ(5000, calls_under(self->totals, IOSPAN_KEY_FILE, &rows));
	EXPECT_EQ(1025, rows);
}

TEST_F(analysis, an_interval_equals_a_count_of_it_alone)
{
	struct iospan_tally *alone = iospan_tally_new(IOSPAN_KEYS_ALL);
	struct iospan_totals *before, *now, *truth;
	const struct iospan_row *got, *wanted;

	add(self->tally, CPU, 9000 * MS);
	for (int i = 0; i < 1000; i++)
		add(self->tally, chance(6), 1 + chance(MS << chance(9)), .inode = chance(40));
	before = iospan_tally_totals(self->tally);
	for (int i = 0; i < 300; i++) {
		uint64_t stage = chance(6), ns = 1 + chance(MS), inode = 30 + chance(20);

		add(self->tally, stage, ns, .inode = inode);
		add(alone, stage, ns, .inode = inode);
	}
	now = iospan_tally_totals(self->tally);
	truth = iospan_tally_totals(alone);
	self->totals = iospan_totals_since(now, before);

	got = iospan_totals_row(self->totals, IOSPAN_KEY_ALL);
	wanted = iospan_totals_row(truth, IOSPAN_KEY_ALL);
	EXPECT_EQ(0, memcmp(wanted->stages, got->stages, sizeof(got->stages)));
	ASSERT_EQ(wanted->n_buckets, got->n_buckets);
	EXPECT_EQ(0, memcmp(wanted->buckets, got->buckets, got->n_buckets * sizeof(*got->buckets)));
	EXPECT_TRUE(got->max_is_bound && got->max_ns >= wanted->max_ns && got->max_ns < 2 * MS);
	for (uint32_t key = 0; key <= IOSPAN_KEY_OP; key++) {
		size_t got_rows, wanted_rows;

		EXPECT_EQ(calls_under(truth, key, &wanted_rows),
			  calls_under(self->totals, key, &got_rows));
		EXPECT_EQ(wanted_rows, got_rows);
	}
	iospan_totals_free(before);
	iospan_totals_free(now);
	iospan_totals_free(truth);
	iospan_tally_free(alone);
}

static void add_file_row(struct iospan_totals *totals, uint64_t inode, uint64_t calls)
{
	static struct wire wire;

	wire.size = 0;
	put_u32(&wire, KEY, IOSPAN_KEY_FILE);
	if (inode)
		put_u64(&wire, INODE, inode);
	else
		put_flag(&wire, OTHER);
	put_u64(&wire, CALLS, calls);
	if (iospan_totals_decode(wire.bytes, wire.size, totals))
		abort();
}

TEST_F(analysis, a_row_that_moved_into_other_is_not_counted_again)
{
	struct iospan_totals *before = iospan_totals_new(), *now = iospan_totals_new();
	size_t rows;

	add_file_row(before, 1, 100);
	add_file_row(before, 2, 50);
	add_file_row(now, 0, 153);
	add_file_row(now, 2, 4);
	self->totals = iospan_totals_since(now, before);
	EXPECT_EQ(7, calls_under(self->totals, IOSPAN_KEY_FILE, &rows));
	iospan_totals_free(before);
	iospan_totals_free(now);
}

static struct iospan_totals *process_named(const char *comm, uint64_t calls)
{
	struct iospan_totals *totals = iospan_totals_new();
	static struct wire wire;

	wire.size = 0;
	put_u32(&wire, KEY, IOSPAN_KEY_PROCESS);
	put_task(&wire, 812, comm);
	put_u64(&wire, CALLS, calls);
	if (iospan_totals_decode(wire.bytes, wire.size, totals))
		abort();
	return totals;
}

TEST_F(analysis, a_process_under_another_name_is_not_counted_again)
{
	struct iospan_totals *before = process_named("main", 100), *now = process_named("flusher", 107);
	size_t rows;

	self->totals = iospan_totals_since(now, before);
	EXPECT_EQ(7, calls_under(self->totals, IOSPAN_KEY_PROCESS, &rows));
	iospan_totals_free(before);
	iospan_totals_free(now);
}

TEST_HARNESS_MAIN
