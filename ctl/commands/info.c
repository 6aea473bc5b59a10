// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include "cli/command.h"
#include "offline/playback.h"
#include "output/jsonl.h"
#include "output/render.h"
#include "output/settings.h"
#include "output/table.h"
#include "util/clock.h"

static uint64_t duration_of(const struct iospan_recording *recording)
{
	return recording->totals ? recording->session->now_ns - recording->session->start_ns : 0;
}

static struct text text_date(uint64_t unix_ns)
{
	time_t seconds = (time_t)(unix_ns / NS_PER_S);
	struct text text;
	struct tm utc;

	strftime(text.s, sizeof(text.s), "%F %T UTC", gmtime_r(&seconds, &utc));
	return text;
}

static void print_facts(FILE *file, const struct iospan_recording *recording)
{
	static const struct column columns[] = { { "SETTING", 0 }, { "VALUE", 0 } };
	struct libscols_table *table = table_new(columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < recording->n_facts; i++) {
		struct libscols_line *line = table_line(table, NULL);

		table_cell(line, 0, "%s", text_escape(recording->facts[i].name).s);
		table_cell(line, 1, "%s", text_escape(recording->facts[i].value).s);
	}
	fputc('\n', file);
	table_print(table, file);
}

static void info_text(FILE *file, const struct playback *playback)
{
	const struct iospan_recording *recording = playback->recording;
	const struct iospan_session *session = recording->session;
	const struct iospan_status *status = recording->status;
	struct iospan_counts counts = *iospan_source_counts(playback->source);
	struct view view = view_of(file, recording->model);

	fprintf(file, "Format:     %u.%u, %s%s\n", recording->major, recording->minor,
		text_bytes(recording->bytes_read).s, recording->cut_short ? ", cut short" : "");
	fprintf(file, "Began:      %s\n", text_date(session->start_ns + recording->unix_offset_ns).s);
	if (recording->totals)
		fprintf(file, "Lasted:     %s\n", text_time(duration_of(recording)).s);
	fputs("Session:   ", file);
	print_settings(file, session->settings);
	fprintf(file, "\nRequests:   %s, of which %s retained and %s lost\n",
		text_count(counts.requests).s, text_count(counts.retained).s,
		recording->totals ? text_count(counts.lost).s : "an unknown number");
	if (recording->events || recording->events_lost)
		fprintf(file, "Events:     %s, and %s lost\n", text_count(recording->events).s,
			text_count(recording->events_lost).s);
	for (size_t i = 0; i < recording->n_attachments; i++) {
		const struct iospan_attachment *attachment = &recording->attachments[i];

		fprintf(file, "Attachment: %s (%s, %s)\n", text_escape(attachment->name).s,
			text_escape(attachment->format).s, text_bytes(attachment->bytes).s);
	}
	for (size_t i = 0; status && i < status->n_hooks; i++)
		if (status->hooks[i]->state == IOSPAN_HOOK_MISSING)
			fprintf(file, "No hook:    %s (%s)\n", text_escape(status->hooks[i]->name).s,
				text_escape(status->hooks[i]->meaning).s);
	render_losses(&view, session->losses, session->n_losses);
	print_facts(file, recording);
}

static void put_lists(struct json *json, const struct iospan_recording *recording)
{
	json_array(json, "attachments");
	for (size_t i = 0; i < recording->n_attachments; i++) {
		json_object(json, NULL);
		json_string(json, "name", recording->attachments[i].name);
		json_string(json, "format", recording->attachments[i].format);
		json_u64(json, "bytes", recording->attachments[i].bytes);
		json_object_end(json);
	}
	json_array_end(json);
	json_object(json, "settings");
	for (size_t i = 0; i < recording->n_facts; i++) {
		json_untrusted_key(json, recording->facts[i].name);
		json_string(json, NULL, recording->facts[i].value);
	}
	json_object_end(json);
	json_array(json, "fields");
	for (size_t i = 0; i < recording->n_fields; i++) {
		json_object(json, NULL);
		json_u64(json, "number", recording->fields[i].number);
		json_string(json, "name", recording->fields[i].name);
		json_string(json, "type", recording->fields[i].type);
		json_string(json, "meaning", recording->fields[i].meaning);
		json_object_end(json);
	}
	json_array_end(json);
}

static void info_json(FILE *file, const struct playback *playback)
{
	const struct iospan_recording *recording = playback->recording;
	struct iospan_counts counts = *iospan_source_counts(playback->source);
	struct jsonl *jsonl = jsonl_new(file, recording->model);
	struct json *json = &jsonl->json;

	json_object(json, NULL);
	json_string(json, "format", text_format("%u.%u", recording->major, recording->minor).s);
	json_bool(json, "cut_short", recording->cut_short);
	json_u64(json, "start_ns", recording->session->start_ns);
	json_u64(json, "start_unix_ns", recording->session->start_ns + recording->unix_offset_ns);
	json_u64(json, "retained", counts.retained);
	json_u64(json, "events", recording->events);
	if (recording->totals) {
		json_u64(json, "interval_ns", duration_of(recording));
		json_u64(json, "requests", counts.requests);
		json_u64(json, "lost", counts.lost);
		json_u64(json, "events_lost", recording->events_lost);
	}
	put_lists(json, recording);
	json_object_end(json);
	json_newline(json);
	jsonl_close(jsonl);
}

static int info_main(struct options *options, char **operands)
{
	struct playback *playback = playback_open(operands[0], true);
	struct output *output = playback_output(playback, options->output);

	playback_walk(playback, NULL, NULL);
	(options->json ? info_json : info_text)(output->file, playback);
	output_commit(output);
	playback_close(playback);
	return 0;
}

DEFINE_COMMAND(info) = {
	.name = "info",
	.group = GROUP_RECORDINGS,
	.summary = "check a recording, and list its contents and its machine's settings",
	.operands = "FILE",
	.min_operands = 1,
	.max_operands = 1,
	.shared = OPT_JSON | OPT_OUTPUT,
	.examples = "iospan info night.iospan\n",
	.main = info_main,
};
