// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"
#include "offline/playback.h"
#include "output/explanation.h"
#include "output/jsonl.h"

static struct time_range range;

static void report_text(FILE *file, struct playback *playback, const struct iospan_summary *summary)
{
	const struct iospan_recording *recording = playback->recording;
	struct view view = view_of(file, recording->model);
	struct iospan_counts counts = *summary->counts;

	if (counts.cut_short)
		render_paragraph(&view, view.style.alert,
				 "The recording is cut short: this is of the requests that it holds, and losses are unknown.");
	if (counts.sample)
		render_paragraph(&view, view.style.alert, "%s These figures are of those alone.",
				 playback_sample(playback).s);
	if (counts.cut_short || counts.sample)
		fputc('\n', file);
	if (counts.filtered && !counts.requests)
		fprintf(file, "0 requests match, of %s in the recording.\n", text_count(recording->calls).s);
	else
		render_explanation(&view, summary, playback->source);
	if (recording->events_lost)
		render_paragraph(&view, view.style.alert, "Lost: %s tracepoint event%s",
				 text_count(recording->events_lost).s, plural(recording->events_lost));
}

static void report_json(FILE *file, const struct playback *playback,
			const struct iospan_summary *summary)
{
	struct jsonl *jsonl = jsonl_new(file, summary->model);

	jsonl_summary(jsonl, *summary->counts,
		      playback->recording->totals ? summary->session : NULL, summary->totals);
	jsonl_close(jsonl);
}

static int report_main(struct options *options, char **operands)
{
	struct playback *playback = playback_open(operands[0], false);
	struct output *output = playback_output(playback, options->output);
	struct iospan_summary *summary;

	playback_filter(playback, options, &range);
	summary = playback_summarise(playback, IOSPAN_KEYS_GROUPS);
	if (options->json)
		report_json(output->file, playback, summary);
	else
		report_text(output->file, playback, summary);
	output_commit(output);
	iospan_summary_free(summary);
	playback_close(playback);
	return 0;
}

static const struct flag flags[] = {
	FROM_FLAG(range),
	TO_FLAG(range),
	{ }
};

DEFINE_COMMAND(report) = {
	.name = "report",
	.group = GROUP_RECORDINGS,
	.summary = "explain a recording",
	.operands = "FILE",
	.min_operands = 1,
	.max_operands = 1,
	.shared = OPT_JSON | OPT_OUTPUT | SELECTION_OPTIONS,
	.flags = flags,
	.examples = "iospan report ingest.iospan\n"
		    "iospan report night.iospan --comm postgres --op fdatasync --from 10s --to 25s\n",
	.main = report_main,
};
