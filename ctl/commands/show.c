// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "cli/command.h"
#include "offline/playback.h"
#include "output/render.h"
#include "util/fail.h"
#include "util/parse.h"

struct search {
	bool slowest;		/* else by id */
	uint64_t id;
	uint64_t longest_ns;
	struct iospan_request *found;
	struct sharers sharers;
};

static bool is_candidate(const struct iospan_request *request, void *arg)
{
	struct search *search = arg;

	if (search->slowest && request->latency_ns > search->longest_ns) {
		search->longest_ns = request->latency_ns;
		search->id = request->id;
	}
	return request->id == search->id;
}

static int find_request(const struct iospan_request *request, void *arg)
{
	struct search *search = arg;

	if (!is_candidate(request, search))
		return 0;
	iospan_request_free(search->found);
	search->found = must(iospan_request_copy(request));
	return !search->slowest;
}

static void search_source(struct search *search, struct source *source, const char *where)
{
	struct iospan_handlers handlers = {
		.size = sizeof(handlers), .request = find_request, .arg = search,
		.select = is_candidate,
	};

	source->walk(source, &handlers);
	if (!search->found && search->slowest)
		die("%s retains no request", where);
	if (!search->found)
		die("%s does not retain request %" PRIu64, where, search->id);
	search->sharers = find_sharers(source, search->found);
}

static void show_json(FILE *file, const struct iospan_model *model, const struct search *search)
{
	struct jsonl *jsonl = jsonl_new(file, model);
	const struct sharers *sharers = &search->sharers;
	struct json *json = &jsonl->json;

	json_object(json, NULL);
	json_string(json, "type", "request");
	jsonl_request_members(jsonl, search->found);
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

static struct source *open_recording(const char *file, const char *output)
{
	struct playback *playback = playback_open(file, false);

	playback_protect(playback, output);
	return &playback->source;
}

static int show_main(struct options *options, char **operands)
{
	const char *file = operands[1] ? operands[0] : NULL, *id = operands[1] ?: operands[0];
	struct search search = { .slowest = parse_matches(id, "slowest") };
	struct source *source;
	struct output *output;
	struct view view;

	if (!search.slowest && parse_number(id + (*id == '#'), &search.id))
		die_usage("\"%s\" is not a request's id; give a number, or \"slowest\"", id);
	source = file ? open_recording(file, options->output) : source_open_session(options);
	search_source(&search, source, file ?: "the session");

	output = output_open(options->output, stdout);
	view = view_of(output->file, source->model);
	if (options->json)
		show_json(output->file, source->model, &search);
	else
		render_waterfall(&view, search.found, &search.sharers, source);
	output_commit(output);
	iospan_request_free(search.found);
	source->close(source);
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
