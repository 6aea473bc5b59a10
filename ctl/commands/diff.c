// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "cli/command.h"
#include "offline/playback.h"
#include "output/comparison.h"
#include "util/fail.h"
#include "util/interrupt.h"

static struct time_range range;
static double tolerance = 0.5;
static bool strict;

struct input {
	struct playback *playback;
	struct selection selection;
	struct summary summary;
};

static struct side read_side(struct input *input, const struct options *options)
{
	struct playback *playback = input->playback;
	struct summary *summary = &input->summary;

	selection_init(&input->selection, options, &range, playback);
	playback_summarise(playback, &input->selection, IOSPAN_KEYS_JUDGE, summary);
	/* A gate must not pass a run that did nothing. */
	if (!iospan_totals_row(summary->totals, IOSPAN_KEY_ALL)->calls)
		die("%s has no request to compare", playback->name);
	if (summary->counts.sample)
		note("%s: %s They alone are compared.", playback->name, playback_sample(playback).s);
	return (struct side){
		playback->recording, playback_run(playback, &input->selection, summary),
		summary->counts.lost,
	};
}

static void close_input(struct input *input)
{
	survey_release(&input->summary.survey);
	selection_release(&input->selection);
	playback_close(input->playback);
}

static int diff_main(struct options *options, char **operands)
{
	struct diff diff = { .tolerance = tolerance };
	struct input old, new;
	struct output *output;
	int status = 0;

	if (!strcmp(operands[0], "-") && !strcmp(operands[1], "-"))
		die_usage("only one of the recordings can be standard input");
	old.playback = playback_open(operands[0], false);
	new.playback = playback_open(operands[1], false);
	playback_protect(old.playback, options->output);
	output = playback_output(new.playback, options->output);
	diff.old = read_side(&old, options);
	diff.new = read_side(&new, options);
	iospan_judge(&diff.old.run, &diff.new.run, tolerance, &diff.judgement);

	if (diff.judgement.comparison.outcome == IOSPAN_SLOWER)
		status = STATUS_REGRESSED;
	else if (diff.judgement.comparison.outcome == IOSPAN_INCONCLUSIVE && strict)
		status = STATUS_INCONCLUSIVE;
	/* A regression fails the gate, however little of the report is read. */
	closed_pipe_status = status;
	(options->json ? json_diff : render_diff)(output->file, &diff);
	output_commit(output);
	close_input(&old);
	close_input(&new);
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
