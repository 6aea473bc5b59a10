// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "offline/playback.h"
#include "output/comparison.h"
#include "util/fail.h"
#include "util/interrupt.h"

static struct time_range range;
static double tolerance = 0.5;
static bool strict;

static struct iospan_summary *read_side(struct playback *playback, const struct options *options)
{
	struct iospan_summary *summary;

	playback_filter(playback, options, &range);
	summary = playback_summarise(playback, IOSPAN_KEYS_DIFF);
	/* Without reading the other one first. */
	if (!summary->analysis->all->calls)
		die("%s has no request to compare", playback->name);
	if (summary->counts->sample)
		note("%s: %s They alone are compared.", playback->name, playback_sample(playback).s);
	return summary;
}

static int diff_main(struct options *options, char **operands)
{
	struct iospan_summary *before, *after;
	struct playback *old, *new;
	struct iospan_diff *diff;
	struct output *output;
	int status = 0;

	if (!strcmp(operands[0], "-") && !strcmp(operands[1], "-"))
		die_usage("only one of the recordings can be standard input");
	old = playback_open(operands[0], false);
	new = playback_open(operands[1], false);
	playback_protect(old, options->output);
	output = playback_output(new, options->output);
	before = read_side(old, options);
	after = read_side(new, options);
	playback_check(new, iospan_diff_new(before, after, tolerance, &diff));

	if (diff->outcome == IOSPAN_SLOWER)
		status = STATUS_REGRESSED;
	else if (diff->outcome == IOSPAN_INCONCLUSIVE && strict)
		status = STATUS_INCONCLUSIVE;
	/* A regression fails the gate, however little of the report is read. */
	closed_pipe_status = status;
	(options->json ? json_diff : render_diff)(output->file, diff);
	output_commit(output);
	iospan_diff_free(diff);
	iospan_summary_free(after);
	iospan_summary_free(before);
	playback_close(new);
	playback_close(old);
	return status;
}

/* A bare 0.5 could be half or a two-hundredth, so a fraction needs its sign. */
static const char *parse_tolerance(const char *text, void *target)
{
	char *end;
	double percent = strtod(text, &end);
	const char *sign = end + strspn(end, " \t"), *rest = sign + (*sign == '%');

	if (end == text || !(percent >= 0 && percent <= 1e6) || rest[strspn(rest, " \t\r\n")] ||
	    (*sign != '%' && percent > 0 && percent <= 1))
		return "expected a percentage, such as 20%";
	*(double *)target = percent / 100;
	return NULL;
}

static const struct flag flags[] = {
	{ "tolerance", "PERCENT", "a change in the time taken that is no news (50%)", parse_tolerance,
	  &tolerance, 0 },
	{ "strict", NULL, "exit 4 if it is inconclusive", parse_true, &strict, 0 },
	FROM_FLAG(range),
	TO_FLAG(range),
	{ }
};

DEFINE_COMMAND(diff) = {
	.name = "diff",
	.group = GROUP_RECORDINGS,
	.summary = "say which stage changed between two recordings; exits 3 if slower",
	.operands = "OLD NEW",
	.min_operands = 2,
	.max_operands = 2,
	.shared = OPT_JSON | OPT_OUTPUT | SELECTION_OPTIONS,
	.flags = flags,
	.examples = "iospan diff before.iospan after.iospan\n"
		    "iospan diff --op fdatasync --tolerance 10% main.iospan branch.iospan\n",
	.main = diff_main,
};
