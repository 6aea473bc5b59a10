// SPDX-License-Identifier: GPL-2.0
/* What the span API does without a module: check its arguments, and read traceparents. */
#include <iospan.h>

#include "harness.h"

#define TRACE	"0af7651916cd43dd8448eb211c80319c"
#define PARENT	"b7ad6b7169203331"

static int parse(const char *text)
{
	uint8_t trace[IOSPAN_TRACE_ID_SIZE];
	char *copy = strdup(text);	/* on the heap, where ASan sees an overrun */
	uint64_t parent;
	int error = iospan_traceparent_parse(copy, trace, &parent);

	free(copy);
	return error ?: trace[0] != 0x0a || trace[15] != 0x9c || parent != 0xb7ad6b7169203331;
}

TEST(traceparents)
{
	EXPECT_EQ(0, parse("00-" TRACE "-" PARENT "-01"));
	EXPECT_EQ(0, parse(" 00-" TRACE "-B7AD6B7169203331-00\r\n"));
	EXPECT_EQ(0, parse("cc-" TRACE "-" PARENT "-01-more"));
	EXPECT_EQ(-EINVAL, parse("00-" TRACE "-" PARENT "-01-more"));
	EXPECT_EQ(-EINVAL, parse("ff-" TRACE "-" PARENT "-01"));
	EXPECT_EQ(-EINVAL, parse("00-" TRACE "-0000000000000000-01"));
	EXPECT_EQ(-EINVAL, parse("00-00000000000000000000000000000000-" PARENT "-01"));
}

TEST(damaged_traceparents)
{
	char text[] = "00-" TRACE "-" PARENT "-01";

	for (size_t i = 0; i < sizeof(text) - 1; i++) {
		char original = text[i];

		for (size_t j = 0; j < 4; j++) {
			text[i] = "g \xe1"[j];
			EXPECT_EQ(-EINVAL, parse(text));
		}
		text[i] = original;
	}
}

TEST(arguments_are_checked)
{
	static const char name[] = "0123456789abcdef0123456789abcdef";
	struct iospan_argument args[IOSPAN_SPAN_ARGS_MAX + 1] = { { name, "" } };
	struct iospan_span_options options = { .size = sizeof(options), .n_args = 1, .args = args };
	uint64_t span = 1;

	EXPECT_EQ(-ENAMETOOLONG, iospan_span_open(&span, name, NULL));
	EXPECT_EQ(0, span);
	EXPECT_EQ(-EINVAL, iospan_span_open(&span, "", NULL));
	EXPECT_EQ(-ENAMETOOLONG, iospan_span_open(&span, "span", &options));
	options.n_args = ARRAY_SIZE(args);
	EXPECT_EQ(-E2BIG, iospan_span_open(&span, "span", &options));
	errno = EIO;
	EXPECT_EQ(0, iospan_span_open(&span, name + 1, NULL));
	iospan_span_close(span);
	EXPECT_EQ(EIO, errno);
}

TEST_HARNESS_MAIN
