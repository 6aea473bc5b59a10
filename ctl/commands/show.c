// SPDX-License-Identifier: GPL-2.0

#include "cli/command.h"
#include "live/session.h"
#include "offline/playback.h"
#include "output/jsonl.h"
#include "output/render.h"
#include "util/fail.h"
#include "util/parse.h"

struct search {
	bool slowest;		/* else by id */
	uint64_t id;
	struct iospan_request *found;
	struct sharers sharers;
};

static int find(struct search *search, struct iospan_source *source)
{
	int error = search->slowest ? iospan_source_slowest(source, &search->found) :
				      iospan_source_request(source, search->id, &search->found);

	if (!error)
		search->sharers = find_sharers(source, search->found);
	return error;
}

static void show_json(FILE *file, const struct iospan_model *model,
		      const struct iospan_request *request, const struct sharers *sharers)
{
	struct jsonl *jsonl = jsonl_new(file, model);
	struct json *json = &jsonl->json;

	json_object(json, NULL);
	json_string(json, "type", "request");
	jsonl_request_members(jsonl, request);
	if (sharers->count) {
		json_u64(json, "shared_with_count", sharers->count);
		json_array(json, "shared_with");
		for (size_t i = 0; i < sharers->count && i < ARRAY_SIZE(sharers->ids); i++)
			json_u64(json, NULL, sharers->ids[i]);
		json_array_end(json);
	}
	json_object_end(json);
	json_newline(json);
	jsonl_close(jsonl);
}

static void show(const struct search *search, struct iospan_source *source,
		 const struct options *options)
{
	struct output *output = output_open(options->output, stdout);
	struct view view = view_of(output->file, iospan_source_model(source));

	if (options->json)
		show_json(output->file, view.model, search->found, &search->sharers);
	else
		render_waterfall(&view, search->found, &search->sharers, source);
	output_commit(output);
}

static void show_recorded(struct search *search, const char *file, const struct options *options)
{
	struct playback *playback = playback_open(file, false);

	playback_protect(playback, options->output);
	playback_check(playback, find(search, playback->source));
	show(search, playback->source, options);
	playback_close(playback);
}

static void show_retained(struct search *search, const struct options *options)
{
	const struct iospan_source_options named = { .size = sizeof(named), .name = "the session" };
	struct iospan_source *source = must(iospan_source_new(&named));
	struct session session;

	session_open(&session, options, SESSION_EXISTING);
	source_check(source,
		     iospan_source_open_session(source, session.io) ?: find(search, source));
	show(search, source, options);
	iospan_source_free(source);
	session_close(&session);
}

static int show_main(struct options *options, char **operands)
{
	const char *file = operands[1] ? operands[0] : NULL, *id = operands[1] ?: operands[0];
	struct search search = { .slowest = parse_matches(id, "slowest") };

	if (!search.slowest && parse_number(id + (*id == '#'), &search.id))
		die_usage("\"%s\" is not a request's id; give a number, or \"slowest\"", id);
	if (file)
		show_recorded(&search, file, options);
	else
		show_retained(&search, options);
	iospan_request_free(search.found);
	return 0;
}

DEFINE_COMMAND(show) = {
	.name = "show",
	.group = GROUP_EXPLAIN,
	.summary = "draw one request, from its call to the disk",
	.operands = "[FILE] ID|slowest",
	.min_operands = 1,
	.max_operands = 2,
	.shared = OPT_JSON | OPT_OUTPUT | OPT_SESSION,
	.examples = "iospan show slowest\n"
		    "iospan show night.iospan 4211\n",
	.main = show_main,
};
