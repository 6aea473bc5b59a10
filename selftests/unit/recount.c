// SPDX-License-Identifier: GPL-2.0
/* Every total and percentile of a tally, against a plain recount of seeded requests. */
#include <math.h>

#include "harness.h"
#include "wire.h"

#define ROUNDS		40
#define CALLS_MAX	2000
#define FILES		5
#define FILE_BYTES	(1 << 16)

static const unsigned int per_10000[] = { 1, 5000, 9000, 9900, 9990, 9999, 10000 };
static const char *const names[] = { "a", "b", "c" };

static struct call {
	struct iospan_request request;
	struct iospan_amount stages[2], wait;
	struct iospan_durability fate;
	struct iospan_culprit culprit;
} calls[CALLS_MAX];
static size_t n_calls;

#define for_each_call(c)	for (const struct call *c = calls; c < calls + n_calls; c++)

static void invent(struct call *c, bool all_settle)
{
	struct iospan_request *r = &c->request;
	uint32_t who = chance(3), file = chance(FILES);

	*c = (struct call){
		.stages = { { CPU, 1 + chance(20000) }, { COMMIT + chance(2), chance(64 << chance(24)) } },
		.wait = { DIRTY, 1 + chance(MS << chance(15)) },
	};
	*r = (struct iospan_request){
		.op = chance(4) ? IOSPAN_OP_WRITE : chance(__IOSPAN_OP_MAX),
		.task = { 100 + who, names[who], names[chance(2)] },
		.inode = 1 + file / 2, .dev = file % 2, .device = names[file % 2],
		.offset = chance(FILE_BYTES / 2), .start_ns = chance(9000 * MS),
		.latency_ns = c->stages[0].value + c->stages[1].value,
		.n_stages = 2, .stages = c->stages, .span_name = chance(2) ? names[chance(3)] : NULL,
	};
	r->result = !chance(20) ? -28 : r->op == IOSPAN_OP_WRITE ? (int64_t)chance(8 << chance(12)) : 0;
	c->fate = (struct iospan_durability){
		.state = all_settle || chance(2) ? IOSPAN_STATE_DURABLE : chance(__IOSPAN_STATE_MAX),
		.n_stages = 1, .stages = &c->wait,
	};
	r->durability = r->result > 0 ? &c->fate : NULL;
	c->culprit = (struct iospan_culprit){
		.task = { 7 + chance(2), "backup" }, .how = names[chance(2)], .link = chance(2),
		.self = chance(2), .stage = c->stages[1].id, .for_ns = c->stages[1].value,
	};
	r->culprit = chance(3) ? NULL : &c->culprit;
}

static bool same(const char *a, const char *b)
{
	return a && b && !strcmp(a, b);
}

static bool belongs(const struct iospan_row *row, const struct iospan_request *r)
{
	const struct iospan_culprit *c = r->culprit;

	switch (row->key) {
	case IOSPAN_KEY_BAND:
		return r->latency_ns >= row->buckets->low_ns && r->latency_ns < row->buckets->high_ns;
	case IOSPAN_KEY_PROCESS:
		return row->task.pid == r->task.pid;
	case IOSPAN_KEY_CGROUP:
		return same(row->task.cgroup, r->task.cgroup);
	case IOSPAN_KEY_FILE:
		return row->inode == r->inode && row->dev == r->dev;
	case IOSPAN_KEY_DEVICE:
		return same(row->device, r->device);
	case IOSPAN_KEY_OP:
		return row->op == r->op;
	case IOSPAN_KEY_SPAN:
		return same(row->name, r->span_name);
	case IOSPAN_KEY_CULPRIT:
		return c && row->task.pid == c->task.pid && same(row->how, c->how) &&
		       row->link == c->link && row->self == c->self;
	default:
		return true;
	}
}

struct sample {
	uint64_t ns, weight;
	bool pending;
};

static struct sample samples[CALLS_MAX];

static int rising(const void *a, const void *b)
{
	const struct sample *x = a, *y = b;

	return (x->ns > y->ns) - (x->ns < y->ns);
}

static uint64_t true_percentile(size_t n, unsigned int part)
{
	uint64_t all = 0, seen = 0;
	size_t i;

	qsort(samples, n, sizeof(*samples), rising);
	for (i = 0; i < n; i++)
		all += samples[i].weight;
	for (i = 0; (seen += samples[i].weight) * 10000 < all * part; i++)
		;
	return samples[i].ns;
}

static bool near(uint64_t got, uint64_t truth, double by)
{
	return fabs((double)got - (double)truth) <= by * (double)truth;
}

static void check_row(struct __test_metadata *_metadata, const struct iospan_row *row)
{
	bool blame = row->key == IOSPAN_KEY_CULPRIT;
	struct iospan_row sum = { };

	for_each_call(c) {
		const struct iospan_request *r = &c->request;
		uint64_t ns = blame ? c->culprit.for_ns : r->latency_ns;

		if (!belongs(row, r))
			continue;
		samples[sum.calls++] = (struct sample){ .ns = ns, .weight = 1 };
		sum.latency_ns += ns;
		sum.max_ns = ns > sum.max_ns ? ns : sum.max_ns;
		sum.errors += !blame && r->result < 0;
		sum.bytes += !blame && r->result > 0 ? r->result : 0;
		for (size_t i = blame; i < 2; i++)
			sum.stages[c->stages[i].id] += c->stages[i].value;
	}
	ASSERT_EQ(sum.calls, row->calls);
	ASSERT_EQ(sum.bytes, row->bytes);
	ASSERT_EQ(sum.errors, row->errors);
	ASSERT_EQ(sum.latency_ns, row->latency_ns);
	ASSERT_EQ(sum.max_ns, row->max_ns);
	ASSERT_EQ(0, memcmp(sum.stages, row->stages, sizeof(sum.stages)));
	for (size_t i = 0; i < ARRAY_SIZE(per_10000); i++) {
		struct iospan_estimate got = iospan_percentile(row, per_10000[i] / 10000.0);

		ASSERT_EQ(IOSPAN_BOUND_NONE, got.bound);
		ASSERT_TRUE(near(got.ns, true_percentile(sum.calls, per_10000[i]), 0.05));
	}
}

static void check_calls(struct __test_metadata *_metadata, const struct iospan_totals *totals)
{
	uint64_t counted[__IOSPAN_KEY_MAX] = { }, spanned = 0, blamed = 0, tail_ns = 0;
	uint64_t stages[IOSPAN_STAGES_MAX];

	for (size_t i = 0; i < totals->n_rows; i++) {
		if (totals->rows[i]->key <= IOSPAN_KEY_CULPRIT)
			check_row(_metadata, totals->rows[i]);
		counted[totals->rows[i]->key] += totals->rows[i]->calls;
	}
	for_each_call(c) {
		samples[c - calls] = (struct sample){ .ns = c->request.latency_ns };
		spanned += !!c->request.span_name;
		blamed += !!c->request.culprit;
	}
	for (uint32_t key = IOSPAN_KEY_ALL; key <= IOSPAN_KEY_OP; key++)
		ASSERT_EQ(n_calls, counted[key]);
	ASSERT_EQ(spanned, counted[IOSPAN_KEY_SPAN]);
	ASSERT_EQ(blamed, counted[IOSPAN_KEY_CULPRIT]);

	qsort(samples, n_calls, sizeof(*samples), rising);
	for (size_t i = 0; i * 100 < n_calls; i++)
		tail_ns += samples[n_calls - 1 - i].ns;
	ASSERT_TRUE(near(iospan_slowest(totals, 0.01, stages), tail_ns, 0.05));
}

/* What is at risk counts once, however often it was written. */
static uint64_t true_bytes(uint32_t state, bool once)
{
	static bool seen[FILES][FILE_BYTES];
	uint64_t bytes = 0;

	memset(seen, 0, sizeof(seen));
	for_each_call(c) {
		const struct iospan_request *r = &c->request;
		bool *at = &seen[(r->inode - 1) * 2 + r->dev][r->offset];

		for (int64_t i = 0; r->durability && c->fate.state == state && i < r->result; i++) {
			bytes += !once || !at[i];
			at[i] = true;
		}
	}
	return bytes;
}

static void check_data(struct __test_metadata *_metadata, const struct iospan_totals *totals)
{
	const struct iospan_row *settled = iospan_totals_row(totals, IOSPAN_KEY_DURABILITY);
	const struct iospan_row *risk = iospan_totals_row(totals, IOSPAN_KEY_RISK);
	uint64_t longest[2] = { };
	size_t n = 0;

	for (uint32_t state = 0; state < __IOSPAN_STATE_MAX; state++)
		ASSERT_EQ(true_bytes(state, state == IOSPAN_STATE_DIRTY || state == IOSPAN_STATE_WRITTEN),
			  settled->state_bytes[state] + risk->state_bytes[state]);
	for_each_call(c) {
		bool pending = c->fate.state == IOSPAN_STATE_DIRTY || c->fate.state == IOSPAN_STATE_WRITTEN;

		if (!c->request.durability || (!pending && c->fate.state != IOSPAN_STATE_DURABLE))
			continue;
		samples[n++] = (struct sample){ c->wait.value, c->request.result, pending };
		longest[pending] = c->wait.value > longest[pending] ? c->wait.value : longest[pending];
	}
	ASSERT_EQ(longest[false], settled->max_ns);
	ASSERT_EQ(longest[true], risk->max_ns);
	for (size_t i = 0; n && i < ARRAY_SIZE(per_10000); i++) {
		struct iospan_estimate got = iospan_durable_percentile(totals, per_10000[i] / 10000.0);
		uint64_t truth = true_percentile(n, per_10000[i]);

		ASSERT_TRUE(near(got.ns, truth, got.bound ? 0.07 : 0.05));
		for (size_t j = 0; j < n && samples[j].ns <= truth; j++)
			ASSERT_TRUE(!samples[j].pending || got.bound == IOSPAN_BOUND_AT_LEAST);
		ASSERT_TRUE(longest[true] || !got.bound);
	}
}

static struct iospan_totals *count(size_t from, size_t to)
{
	struct iospan_tally *tally = iospan_tally_new(IOSPAN_KEYS_ALL);
	struct iospan_totals *totals;

	for (size_t i = from; i < to; i++)
		if (iospan_tally_add(&calls[i].request, tally))
			abort();
	totals = iospan_tally_totals(tally);
	iospan_tally_free(tally);
	return totals;
}

static void invent_all(size_t n, bool all_settle)
{
	for (n_calls = 0; n_calls < n; n_calls++)
		invent(&calls[n_calls], all_settle);
}

TEST(a_tally_agrees_with_a_recount)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct iospan_totals *totals;

		invent_all(1 + chance(CALLS_MAX >> chance(6)), round % 2);
		totals = count(0, n_calls);
		check_calls(_metadata, totals);
		check_data(_metadata, totals);
		iospan_totals_free(totals);
	}
}

/* As the module may give them: right in every sum, but with times to durable that are far out. */
static struct iospan_totals *estimate_session(void)
{
	struct iospan_totals *totals;

	for (size_t i = 0; i < n_calls; i++)
		calls[i].wait.value *= 5;
	totals = count(0, n_calls);
	for (size_t i = 0; i < n_calls; i++)
		calls[i].wait.value /= 5;
	return totals;
}

TEST(requests_correct_the_estimates_of_their_session)
{
	for (int round = 0; round < 8; round++) {
		struct iospan_totals *session, *counted, *totals;
		bool chosen = round % 2, part = round % 4 == 3;

		invent_all(CALLS_MAX / 2, round >= 4);
		session = estimate_session();
		n_calls /= part ? 2 : 1;
		counted = count(0, n_calls);
		totals = iospan_totals_refine(session, counted, chosen);
		check_calls(_metadata, totals);
		check_data(_metadata, totals);
		iospan_totals_free(totals);
		iospan_totals_free(counted);
		iospan_totals_free(session);
	}
}

TEST(a_sample_of_requests_does_not_stand_for_its_session)
{
	struct iospan_totals *session, *counted, *totals;

	invent_all(CALLS_MAX / 2, false);
	session = count(0, n_calls);
	counted = count(0, n_calls / 3);
	totals = iospan_totals_refine(session, counted, false);
	check_calls(_metadata, totals);
	check_data(_metadata, totals);
	iospan_totals_free(totals);
	iospan_totals_free(counted);
	iospan_totals_free(session);
}

TEST_HARNESS_MAIN
