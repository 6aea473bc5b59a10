// SPDX-License-Identifier: GPL-2.0
/* More stages than the released structures have room for, and an op of no known kind. */
#include "analysis/compare.h"
#include "harness.h"
#include "wire.h"

#define STAGES	100
/* As the module numbers them. */
#define FIRST	IOSPAN_STAGE_LATER
#define LAST	(STAGES - 1)

FIXTURE(wide) {
	struct iospan_model *model;
	struct iospan_tally *tally;
	struct iospan_totals *totals;
	struct iospan_request *request;
};

FIXTURE_SETUP(wide)
{
	static struct wire wire;
	char name[16];

	self->model = iospan_model_new();
	self->tally = iospan_tally_new(IOSPAN_KEYS_DIFF);
	for (int id = 0; id < STAGES; id++) {
		snprintf(name, sizeof(name), "s%d", id);
		wire.size = 0;
		put_u64(&wire, ID, id);
		put_string(&wire, NAME, name);
		put_u32(&wire, CLOCKS, IOSPAN_CLOCK_CALL);
		ASSERT_EQ(0, iospan_model_decode(wire.bytes, wire.size, self->model));
	}
}

FIXTURE_TEARDOWN(wide)
{
	iospan_request_free(self->request);
	iospan_totals_free(self->totals);
	iospan_tally_free(self->tally);
	iospan_model_free(self->model);
}

static int take(const struct iospan_request *request, void *arg)
{
	FIXTURE_DATA(wide) * self = arg;

	iospan_request_free(self->request);
	self->request = iospan_request_copy(request);
	return iospan_tally_add(request, self->tally);
}

/* A call of 10 ms: 4 in the first stage, and 1 and 5 in two later ones. */
static void call(FIXTURE_DATA(wide) * self, bool use_model, uint32_t op)
{
	const struct iospan_handlers handlers = { sizeof(handlers), .request = take, .arg = self };
	struct iospan_joiner *joiner = iospan_joiner_new(&handlers);
	static struct wire wire;
	struct nlattr *record;

	wire.size = 0;
	record = nest(&wire, CALL);
	put_u32(&wire, OP, op);
	put_u64(&wire, LATENCY_NS, 10 * MS);
	put_amount(&wire, STAGE, 0, 4 * MS);
	put_amount(&wire, STAGE, FIRST, MS);
	put_amount(&wire, STAGE, LAST, 5 * MS);
	put_amount(&wire, SEGMENT, LAST, 5 * MS);
	nest_end(&wire, record);
	if (use_model)
		iospan_joiner_use_model(joiner, self->model);
	if (iospan_joiner_feed(wire.bytes, wire.size, joiner))
		abort();
	iospan_joiner_free(joiner);
	iospan_totals_free(self->totals);
	self->totals = iospan_tally_totals(self->tally);
}

TEST_F(wide, the_fixed_list_ends_in_one_stage_for_the_rest)
{
	ASSERT_EQ(IOSPAN_STAGES_MAX, self->model->n_stages);
	for (size_t i = 0; i < self->model->n_stages; i++)
		EXPECT_EQ(i, self->model->stages[i]->id);
	EXPECT_STREQ("later", self->model->stages[IOSPAN_STAGE_LATER]->name);
	EXPECT_STREQ("s99", iospan_model_at(self->model, LAST)->name);
	EXPECT_EQ(NULL, iospan_model_at(self->model, STAGES));
	EXPECT_EQ(iospan_model_find(self->model, "s99")->id + 1, iospan_model_limit(self->model));
}

TEST_F(wide, a_released_program_sees_no_number_past_its_arrays)
{
	const struct iospan_row *all;

	call(self, false, IOSPAN_OP_FSYNC);
	ASSERT_EQ(2, self->request->n_stages);
	EXPECT_EQ(IOSPAN_STAGE_LATER, (uint32_t)self->request->stages[1].id);
	EXPECT_EQ(6 * MS, (uint64_t)self->request->stages[1].value);
	EXPECT_EQ(IOSPAN_STAGE_LATER, self->request->segments[0].stage);
	all = iospan_totals_row(self->totals, IOSPAN_KEY_ALL);
	EXPECT_EQ(6 * MS, all->stages[IOSPAN_STAGE_LATER]);
	EXPECT_STREQ("later", iospan_verdict(self->model, self->totals, all->stages).stage->name);
}

TEST_F(wide, with_the_model_each_stage_has_its_own_time)
{
	uint32_t last = iospan_model_find(self->model, "s99")->id;
	struct iospan_totals *before, *since;
	struct iospan_analysis *analysis;

	call(self, true, IOSPAN_OP_FSYNC);
	before = iospan_tally_totals(self->tally);
	call(self, true, IOSPAN_OP_FSYNC);
	call(self, true, IOSPAN_OP_FSYNC);
	EXPECT_EQ(last, (uint32_t)iospan_request_largest_stage(self->request).id);
	since = iospan_totals_since(self->totals, before);
	analysis = iospan_analysis_new(self->model, since);
	EXPECT_EQ(10 * MS, iospan_row_stage(analysis->all, last));
	EXPECT_EQ(2 * MS,
		  iospan_row_stage(analysis->all, iospan_model_find(self->model, "s63")->id));
	EXPECT_EQ(0, iospan_row_stage(analysis->all, IOSPAN_STAGE_LATER));
	EXPECT_EQ(12 * MS, analysis->all->stages[IOSPAN_STAGE_LATER]);
	EXPECT_STREQ("s99", analysis->verdict->stage->name);
	EXPECT_STREQ("s99", analysis->slowest_verdict->stage->name);
	iospan_analysis_free(analysis);
	iospan_totals_free(since);
	iospan_totals_free(before);
}

TEST_F(wide, an_unknown_op_is_no_sync)
{
	call(self, true, IOSPAN_OP_MSYNC);
	call(self, true, IOSPAN_OP_WRITE);
	call(self, true, __IOSPAN_OP_MAX);
	EXPECT_EQ(1, count_syncs(self->totals));
}

TEST_HARNESS_MAIN
