// SPDX-License-Identifier: GPL-2.0
/* The bounded structures behind reports and exports, each against a plain count. */
#include "export/heatmap.h"
#include "export/lanes.h"
#include "harness.h"
#include "source/waiting.h"
#include "wire.h"

#define MANY	4000

TEST(waiting_gives_back_each_size)
{
	static uint64_t sizes[MANY], order[MANY];
	struct waiting waiting = { };
	uint64_t next[2] = { 0, MANY / 2 }, bytes;

	/* As from two CPUs, and then in any order. */
	for (size_t i = 0; i < MANY; i++) {
		size_t cpu = next[0] == MANY / 2 || (next[1] < MANY && chance(2)), place = chance(i + 1);
		uint64_t id = next[cpu]++;

		sizes[id] = chance(20) ? 4096 : 1 + chance(9);
		waiting_add(&waiting, id, sizes[id]);
		order[i] = order[place];
		order[place] = id;
	}
	EXPECT_FALSE(waiting_take(&waiting, MANY, &bytes));
	for (size_t i = 0; i < MANY; i++) {
		ASSERT_TRUE(waiting_take(&waiting, order[i], &bytes));
		ASSERT_EQ(sizes[order[i]], bytes);
	}
	EXPECT_EQ(NULL, waiting.tree);
	EXPECT_EQ(0, waiting.writes + waiting.bytes);
}

TEST(slices_on_a_lane_never_meet)
{
	static struct { uint64_t from, to, lane; } slices[MANY];
	static struct lanes lanes;

	for (size_t i = 0; i < MANY; i++) {
		slices[i].from = 1 + 10 * i + chance(300);
		slices[i].to = slices[i].from + chance(50);
		slices[i].lane = lanes_take(&lanes, slices[i].from, slices[i].to);
		for (size_t j = 0; j < i; j++)
			ASSERT_TRUE(slices[j].lane != slices[i].lane || slices[j].to < slices[i].from ||
				    slices[i].to < slices[j].from);
	}
	EXPECT_LT(lanes.count, 30);
}

TEST(each_call_is_in_the_cell_of_its_time_and_latency)
{
	static struct iospan_request calls[MANY];
	static struct heatmap map;
	uint64_t counted = 0;

	for (size_t i = 0; i < MANY; i++) {
		calls[i].id = i;
		calls[i].start_ns = SAMPLE_START + i * i * 1000 - chance(i * 100000 + 1);
		calls[i].latency_ns = 2 + (chance(1000 * MS) >> chance(30));
		heatmap_add(&map, &calls[i]);
	}
	EXPECT_GT((map.last_ns - map.first_ns) >> map.shift, HEAT_COLUMNS / 2 - 2);
	for (size_t x = 0; x < HEAT_COLUMNS; x++) {
		for (size_t y = 0; y < HEAT_ROWS; y++) {
			const struct cell *cell = map.cells[x][y];

			for (size_t i = 0; cell && i < cell->n_picks; i++) {
				const struct iospan_request *call = &calls[cell->picks[i].id];

				ASSERT_EQ(x, (call->start_ns - map.origin_ns) >> map.shift);
				ASSERT_GE(call->latency_ns, heatmap_row_floor(y));
				ASSERT_LT(call->latency_ns, heatmap_row_floor(y + 1));
				ASSERT_LE(call->latency_ns, cell->picks[i ? i - 1 : 0].latency_ns);
			}
			counted += cell ? cell->calls : 0;
		}
	}
	EXPECT_EQ(MANY, counted);
	heatmap_release(&map);
}

/* 2,000 calls of about "ns", of which one in "every" also waits for the journal. */
static struct iospan_totals *run_of(uint64_t ns, uint64_t every, uint64_t wait_ns)
{
	struct iospan_tally *tally = iospan_tally_new(IOSPAN_KEYS_VERDICT);
	struct iospan_totals *totals;

	for (uint64_t i = 1; i <= 2000; i++) {
		struct iospan_amount stages[] = {
			{ CPU, ns / 4 + chance(ns / 4) }, { COMMIT, chance(ns / 2) },
			{ DEVICE, ns / 4 + chance(ns / 4) }, { JOURNAL_START, i % every ? 0 : wait_ns },
		};
		struct iospan_request call = { .n_stages = 4, .stages = stages };

		for (size_t s = 0; s < call.n_stages; s++)
			call.latency_ns += stages[s].value;
		iospan_tally_add(&call, tally);
	}
	totals = iospan_tally_totals(tally);
	iospan_tally_free(tally);
	return totals;
}

/* The outcome, times ten if it is in the tail; -1 if it blames the wrong stage. */
static int judge(struct iospan_totals *before, struct iospan_totals *after)
{
	struct iospan_model *model = sample_model();
	struct iospan_comparison c;
	int result;

	iospan_compare(model, before, model, after, 0.5, &c);
	result = c.stage && c.stage->id != JOURNAL_START ? -1 : (int)c.outcome * (c.in_tail ? 10 : 1);
	iospan_totals_free(before);
	iospan_totals_free(after);
	iospan_model_free(model);
	return result;
}

TEST(noise_is_no_change)
{
	/* The machine's speed wanders, and one call is preempted for up to 40 ms. */
	for (int round = 0; round < 50; round++)
		ASSERT_EQ(IOSPAN_SAME, judge(run_of(20000 + chance(20000), 2000, chance(40 * MS)),
					     run_of(20000 + chance(20000), 2000, chance(40 * MS))));
}

TEST(a_planted_stage_is_named)
{
	EXPECT_EQ(IOSPAN_SLOWER, judge(run_of(20000, 1, 0), run_of(20000, 1, 15000)));
	EXPECT_EQ(IOSPAN_SLOWER, judge(run_of(20000, 1, 0), run_of(30000, 2000, 500 * MS)));
	EXPECT_EQ(IOSPAN_FASTER, judge(run_of(20000, 10, MS), run_of(20000, 1, 0)));
	EXPECT_EQ(10 * IOSPAN_SLOWER, judge(run_of(2 * MS, 1, 0), run_of(2 * MS, 50, 30 * MS)));
}

TEST_HARNESS_MAIN
