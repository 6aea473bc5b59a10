// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <unistd.h>

#include "cli/command.h"
#include "export/exporter.h"
#include "export/html.h"
#include "offline/playback.h"
#include "util/fail.h"

static const struct {
	const char *name;
	const struct exporter *exporter;
} formats[] = {
	{ "jsonl", &jsonl_exporter },
	{ "csv", &csv_exporter },
	{ "chrome", &chrome_exporter },
	{ "otlp", &otlp_exporter },
	{ "folded", &folded_exporter },
	{ "html", NULL },
};

static unsigned int chosen_format = UINT_MAX;
static const char *attachment_name;
static struct time_range range;

static void export_stream(FILE *file, struct playback *playback, const struct exporter *exporter)
{
	void *state = exporter->open(file, playback->recording);
	const struct iospan_handlers handlers = {
		.size = sizeof(handlers), .flags = exporter->join, .arg = state,
		.request = exporter->request, .span = exporter->span,
	};
	const struct iospan_visitor visitor = {
		.size = sizeof(visitor), .event = exporter->event, .arg = state,
	};
	struct iospan_counts counts;

	playback_walk(playback, &handlers, &visitor);
	counts = *iospan_source_counts(playback->source);
	exporter->close(state, counts);
	playback_explain(playback);
	/* Not every format has a place to say these. */
	if (counts.lost)
		note("%s request%s lost while recording", text_count(counts.lost).s, plural(counts.lost));
	else if (counts.sample || counts.retained < counts.requests)
		note("%s", playback_sample(playback).s);
}

static int copy_data(const struct iospan_attachment *attachment, const void *bytes, size_t size,
		     void *arg)
{
	struct output *output = arg;

	if (!strcmp(attachment->name, attachment_name)) {
		fwrite(bytes, 1, size, output->file);
		output_flush(output);
	}
	return 0;
}

static void export_attachment(struct output *output, struct playback *playback)
{
	const struct iospan_recording *recording = playback->recording;
	size_t i = 0;

	playback_walk(playback, NULL, &(struct iospan_visitor){
		.size = sizeof(struct iospan_visitor), .data = copy_data, .arg = output,
	});
	while (i < recording->n_attachments && strcmp(recording->attachments[i].name, attachment_name))
		i++;
	if (i == recording->n_attachments)
		die("%s has no attachment \"%s\"; \"iospan info\" lists them", playback->name,
		    attachment_name);
	if (recording->cut_short && i == recording->n_attachments - 1)
		die("the attachment \"%s\" may be cut short too", attachment_name);
}

static int export_main(struct options *options, char **operands)
{
	const struct exporter *exporter = NULL;
	struct playback *playback;
	struct output *output;

	if ((chosen_format == UINT_MAX) == !attachment_name)
		die_usage("give either --format jsonl, csv, chrome, otlp, folded or html, or --attachment NAME");
	if (!attachment_name)
		exporter = formats[chosen_format].exporter;
	playback = playback_open(operands[0], (exporter || attachment_name) && !options->devices[0]);
	output = playback_output(playback, options->output);
	playback_filter(playback, options, &range);
	if (attachment_name && isatty(fileno(output->file)))
		die_usage("an attachment is not for a terminal; give -o FILE, or a pipe");

	if (attachment_name)
		export_attachment(output, playback);
	else if (exporter)
		export_stream(output->file, playback, exporter);
	else
		export_html(output->file, playback);
	output_commit(output);
	playback_close(playback);
	return 0;
}

static const char *format_name(unsigned int i)
{
	return i < ARRAY_SIZE(formats) ? formats[i].name : NULL;
}

static const char *parse_format(const char *text, void *target)
{
	return parse_choice(text, format_name, target);
}

static const struct flag flags[] = {
	{ "format", "FORMAT", "jsonl, csv, chrome, otlp, folded or html", parse_format,
	  &chosen_format, 'f' },
	{ "attachment", "NAME", "take this attachment out instead", parse_string,
	  &attachment_name, 0 },
	FROM_FLAG(range),
	TO_FLAG(range),
	{ }
};

DEFINE_COMMAND(export) = {
	.name = "export",
	.group = GROUP_RECORDINGS,
	.summary = "turn a recording into what other tools read",
	.operands = "--format FORMAT FILE",
	.min_operands = 1,
	.max_operands = 1,
	.shared = OPT_OUTPUT | SELECTION_OPTIONS,
	.flags = flags,
	.examples = "iospan export --format html -o night.html night.iospan\n"
		    "iospan export --format chrome --from 12s --to 14s -o trace.json night.iospan\n"
		    "iospan export --format folded night.iospan | flamegraph.pl > flames.svg\n"
		    "iospan export --attachment jvm -o app.jfr app.iospan\n",
	.main = export_main,
};
