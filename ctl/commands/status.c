// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"
#include "live/session.h"
#include "output/jsonl.h"
#include "output/render.h"
#include "output/settings.h"
#include "output/table.h"
#include "util/output.h"
#include "util/parse.h"

static bool all_hooks;

struct listing {
	const char *only;	/* this session, if set */
	struct view view;
	struct json *json;
	unsigned int sessions;
};

static const char *hook_state(const struct iospan_hook *hook)
{
	static const char *const names[] = { "idle", "attached", "missing" };

	return hook->state < ARRAY_SIZE(names) ? names[hook->state] : "unknown";
}

static void print_session(const struct view *view, const struct iospan_session *session)
{
	fprintf(view->file, "\n%sSession \"%s\"%s, %s for %s:", view->style.bold,
		text_escape(session->name).s, view->style.plain,
		session->settings->persistent ? "running" : "held by a tool",
		text_time(session->now_ns - session->start_ns).s);
	print_settings(view->file, session->settings);
	fprintf(view->file, "\n%s request%s, %s retained, %s awaiting durability; ring of %s.\n",
		text_count(session->calls).s, plural(session->calls), text_count(session->retained).s,
		text_count(session->waiting).s, text_bytes(session->settings->ring_bytes).s);
	render_losses(view, session->losses, session->n_losses);
}

static int list_session(const struct iospan_session *session, void *arg)
{
	struct listing *listing = arg;

	if (listing->only && strcmp(listing->only, session->name))
		return 0;
	listing->sessions++;
	if (listing->json)
		json_session(listing->json, session);
	else
		print_session(&listing->view, session);
	return 0;
}

static void print_hooks(FILE *file, const struct iospan_status *status)
{
	static const struct column columns[] = {
		{ "HOOK", 0 }, { "STATE", 0 }, { "LOST WITHOUT IT", 0 },
	};
	struct libscols_table *table = table_new(columns, ARRAY_SIZE(columns));
	unsigned int in[IOSPAN_HOOK_MISSING + 1] = { };

	for (size_t i = 0; i < status->n_hooks; i++) {
		const struct iospan_hook *hook = status->hooks[i];
		struct libscols_line *line;

		if (hook->state < ARRAY_SIZE(in))
			in[hook->state]++;
		if (!all_hooks && hook->state != IOSPAN_HOOK_MISSING)
			continue;
		line = table_line(table, NULL);
		table_cell(line, 0, "%s", text_escape(hook->name).s);
		table_cell(line, 1, "%s", hook_state(hook));
		table_cell(line, 2, "%s", text_escape(hook->meaning).s);
	}
	fprintf(file, "Hooks: %u attached, %u idle, %u missing.\n", in[IOSPAN_HOOK_ATTACHED],
		in[IOSPAN_HOOK_IDLE], in[IOSPAN_HOOK_MISSING]);
	table_print(table, file);
}

static void status_text(struct iospan *io, const struct iospan_status *status,
			struct listing *listing)
{
	FILE *file = listing->view.file;

	fprintf(file, "Module %s, library %s.  Memory: %s.\n", text_escape(status->version).s,
		iospan_version(), text_bytes(status->memory_bytes).s);
	print_hooks(file, status);
	render_losses(&listing->view, status->losses, status->n_losses);
	session_check(io, iospan_sessions(io, list_session, listing));
	if (!listing->sessions)
		fputs("\nNo session is running; \"iospan start\" starts one.\n", file);
}

static void status_json(struct iospan *io, const struct iospan_status *status,
			struct listing *listing)
{
	static struct json writer;
	struct json *json = &writer;

	listing->json = json;
	json_init(json, listing->view.file);
	json_object(json, NULL);
	json_string(json, "version", status->version);
	json_u64(json, "memory_bytes", status->memory_bytes);
	json_names(json, "categories", status->categories, iospan_category_name);
	json_array(json, "sessions");
	session_check(io, iospan_sessions(io, list_session, listing));
	json_array_end(json);
	json_array(json, "hooks");
	for (size_t i = 0; i < status->n_hooks; i++) {
		json_object(json, NULL);
		json_string(json, "name", status->hooks[i]->name);
		json_string(json, "state", hook_state(status->hooks[i]));
		json_string(json, "meaning", status->hooks[i]->meaning);
		json_object_end(json);
	}
	json_array_end(json);
	json_losses(json, status->losses, status->n_losses);
	json_object_end(json);
	json_newline(json);
	json_flush(json);
}

static int status_main(struct options *options, char **operands)
{
	struct output *output = output_open(options->output, stdout);
	struct listing listing = { .only = options->session, .view = view_of(output->file, NULL) };
	struct iospan *io = session_connect();
	struct iospan_status *status;

	session_check(io, iospan_status_get(io, &status));
	if (options->session)
		session_check(io, iospan_session_use(io, options->session));
	(options->json ? status_json : status_text)(io, status, &listing);
	output_commit(output);
	iospan_status_free(status);
	iospan_free(io);
	return 0;
}

static const struct flag flags[] = {
	{ "hooks", NULL, "list every hook, and not only the missing", parse_true, &all_hooks, 0 },
	{ }
};

DEFINE_COMMAND(status) = {
	.name = "status",
	.group = GROUP_ALWAYS_ON,
	.summary = "show sessions, hooks, memory and losses",
	.shared = OPT_JSON | OPT_OUTPUT | OPT_SESSION,
	.flags = flags,
	.examples = "iospan status\n"
		    "iospan status --json | jq .memory_bytes\n",
	.main = status_main,
};
