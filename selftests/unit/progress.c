// SPDX-License-Identifier: GPL-2.0
/* The module's state machine for durability, through every state and every order of evidence. */
#include <stdbool.h>

#include "../../kmod/durable/progress.h"

#include "harness.h"

#define HAS(set, evidence)	((set) & (1U << EVIDENCE_##evidence))

/* Rows are states and columns evidence, both in their enums' order. */
TEST(every_case)
{
	static const char letters[NR_PROGRESS] = "wsmfDXFU";
	static const char *const next[NR_PROGRESS] = {
		[PROGRESS_WRITING]		= "swwwwXFUU",
		[PROGRESS_NEEDS_SIZE]		= "smsfsXFUU",
		[PROGRESS_NEEDS_METADATA]	= "mmffmXFUU",
		[PROGRESS_NEEDS_FLUSH]		= "ffffDXffU",
		[PROGRESS_DURABLE]		= "DDDDDDDDD",
		[PROGRESS_DISCARDED]		= "XXXXXXXXX",
		[PROGRESS_FAILED]		= "FFFFFFFFF",
		[PROGRESS_UNKNOWN]		= "UUUUUUUUU",
	};

	for (int state = 0; state < NR_PROGRESS; state++) {
		ASSERT_EQ(NR_EVIDENCE, strlen(next[state]));
		for (int evidence = 0; evidence < NR_EVIDENCE; evidence++) {
			char got = letters[iospan_progress_next(state, evidence)];

			EXPECT_EQ(next[state][evidence], got)
				TH_LOG("state %d, evidence %d", state, evidence);
		}
	}
}

/* Whether a history has the data written, then its metadata safe, and then a flush. */
static bool proves(const int *history, int length)
{
	bool written = false, sized = false, reachable = false;

	for (int i = 0; i < length; i++) {
		unsigned int seen = 1U << history[i];

		if (HAS(seen, REMOVED) || HAS(seen, LOST) ||
		    (!reachable && (HAS(seen, ERROR) || HAS(seen, FILE_ERROR))))
			return false;
		if (reachable && HAS(seen, FLUSHED))
			return true;
		reachable |= (written && HAS(seen, SYNCED)) || (sized && HAS(seen, COMMITTED));
		sized |= written && HAS(seen, SIZED);
		written |= HAS(seen, WRITTEN);
	}
	return false;
}

TEST(durable_exactly_when_proved)
{
	int history[6], histories = 1, durable = 0;

	for (size_t i = 0; i < ARRAY_SIZE(history); i++)
		histories *= NR_EVIDENCE;
	for (int number = 0; number < histories; number++) {
		enum iospan_progress state = PROGRESS_WRITING;
		int digits = number;

		for (size_t i = 0; i < ARRAY_SIZE(history); i++, digits /= NR_EVIDENCE) {
			history[i] = digits % NR_EVIDENCE;
			state = iospan_progress_next(state, history[i]);
		}
		ASSERT_EQ(proves(history, ARRAY_SIZE(history)), state == PROGRESS_DURABLE)
			TH_LOG("history %d", number);
		durable += state == PROGRESS_DURABLE;
	}
	EXPECT_GT(durable, 1000);
}

TEST_HARNESS_MAIN
