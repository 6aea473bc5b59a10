// SPDX-License-Identifier: GPL-2.0
/* Top-down totals, once or at intervals. */
#include <stdlib.h>

#include "cli/command.h"
#include "live/sampler.h"
#include "output/activity.h"
#include "output/jsonl.h"
#include "util/fail.h"
#include "util/interrupt.h"
#include "util/output.h"
#include "util/parse.h"

#define INTERVAL_MIN_NS		(10 * NS_PER_MS)
/* How long a temporary session measures, unless told. */
#define GLANCE_NS		NS_PER_S
#define KEYED_ROWS		20
#define OTHER_ROWS		5

static uint32_t by;
static enum iospan_order order;
static uint64_t limit;

/* The tables, in the order in which they are printed. */
static const struct section {
	uint32_t key;
	const char *member;
} sections[] = {
	{ IOSPAN_KEY_PROCESS, "by_process" },
	{ IOSPAN_KEY_CGROUP, "by_cgroup" },
	{ IOSPAN_KEY_FILE, "by_file" },
	{ IOSPAN_KEY_DEVICE, "by_device" },
	{ IOSPAN_KEY_OP, "by_op" },
	{ IOSPAN_KEY_SPAN, "by_span" },
	{ IOSPAN_KEY_CULPRIT, "by_culprit" },
	{ IOSPAN_KEY_DISK, "disks" },
	{ IOSPAN_KEY_RISK_FILE, "files_at_risk" },
	{ IOSPAN_KEY_RANGE, "slowest_ranges" },
};

static uint32_t keys_shown(void)
{
	return by | IOSPAN_KEY_BIT(DISK) | IOSPAN_KEY_BIT(RISK_FILE) | IOSPAN_KEY_BIT(RANGE);
}

static struct rows section_rows(const struct sample *sample, uint32_t key)
{
	if (key <= BY_LAST)
		return rows_of(sample->totals, key, order);
	return rows_of(sample->totals, key,
		       key == IOSPAN_KEY_RISK_FILE ? IOSPAN_ORDER_BYTES : IOSPAN_ORDER_TIME);
}

static void print_section(const struct view *view, const struct sample *sample, uint32_t key)
{
	struct rows rows = section_rows(sample, key);
	size_t room = limit ?: key <= IOSPAN_KEY_DISK ? KEYED_ROWS : OTHER_ROWS;
	size_t omitted = rows.n > room ? rows.n - room : 0;

	rows.n -= omitted;
	if (rows.n) {
		fputc('\n', view->file);
		if (key == IOSPAN_KEY_DISK)
			render_disks(view, rows, sample->interval_ns);
		else if (key == IOSPAN_KEY_RISK_FILE)
			render_files_at_risk(view, rows);
		else if (key == IOSPAN_KEY_RANGE)
			render_ranges(view, rows);
		else
			render_keyed_rows(view, rows, key, sample->interval_ns);
	} else if (key <= BY_LAST) {
		fprintf(view->file, "\nNo %s to show.\n", key_name(key));
	}
	if (omitted)
		fprintf(view->file, "and %zu more; see --limit\n", omitted);
	free(rows.rows);
}

static void print_text(const struct view *view, const struct sampler *sampler)
{
	struct sample sample = sampler_interval(sampler);

	render_sample(view, &sample);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (keys_shown() & 1U << sections[i].key)
			print_section(view, &sample, sections[i].key);
	render_losses(view, sampler->session->losses, sampler->session->n_losses);
}

static void print_json(const struct view *view, const struct sampler *sampler)
{
	struct sample sample = sampler_interval(sampler);
	const struct iospan_row *all = iospan_totals_row(sample.totals, IOSPAN_KEY_ALL);
	static struct json json;

	json_init(&json, view->file);
	json_object(&json, NULL);
	json_row_members(&json, view->model, all);
	json_u64(&json, "start_ns", all->start_ns);
	json_u64(&json, "interval_ns", sample.interval_ns);
	json_u64(&json, "lost", sample.lost);
	json_analysis_members(&json, view->model, sample.totals);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		struct rows rows;

		if (!(keys_shown() & 1U << sections[i].key))
			continue;
		rows = section_rows(&sample, sections[i].key);
		if (limit && rows.n > limit)
			rows.n = limit;
		json_rows(&json, sections[i].member, view->model, rows, sample.interval_ns);
		free(rows.rows);
	}
	json_losses(&json, sampler->session->losses, sampler->session->n_losses);
	json_object_end(&json);
	json_newline(&json);
	json_flush(&json);
}

struct schedule {
	uint64_t interval_ns;
	uint64_t count;
	uint64_t end_ns;		/* of --duration */
	bool from_start;		/* the first report is of all the time before us */
};

static struct schedule parse_schedule(char **operands)
{
	struct schedule plan = { .count = operands[0] ? UINT64_MAX : 1, .end_ns = UINT64_MAX };
	const char *fault;

	if (!operands[0])
		return plan;
	fault = parse_seconds(operands[0], &plan.interval_ns);
	if (fault || plan.interval_ns < INTERVAL_MIN_NS)
		die_usage("interval '%s': %s", operands[0], fault ?: "the least is 10ms");
	fault = operands[1] ? parse_number(operands[1], &plan.count) : NULL;
	if (fault || !plan.count)
		die_usage("count '%s': %s", operands[1], fault ?: "the least is 1");
	return plan;
}

static void start_schedule(struct schedule *plan, const struct options *options, bool own)
{
	plan->from_start = !own && (plan->interval_ns || !options->duration_ns);
	if (options->duration_ns)
		plan->end_ns = now_ns() + options->duration_ns;
	if (!plan->interval_ns && !options->duration_ns && own)
		note("measuring for one second; see --duration, or keep totals with 'iospan start'");
	plan->interval_ns = plan->interval_ns ?: options->duration_ns ?: GLANCE_NS;
}

/* Intervals keep their rhythm, but those that were slept through are not made up for. */
static uint64_t await_next(const struct schedule *plan, uint64_t previous_ns)
{
	uint64_t due = previous_ns + plan->interval_ns;

	if (due < now_ns())
		due = now_ns() + plan->interval_ns;
	if (due > plan->end_ns)
		due = plan->end_ns;
	while (!interrupted() && now_ns() < due)
		wait_until(-1, due);
	return due;
}

static int stat_main(struct options *options, char **operands)
{
	struct schedule plan = parse_schedule(operands);
	struct output *output = output_open(options->output, stdout);
	struct sampler sampler = { .keys = IOSPAN_KEYS_GROUPS | keys_shown() };
	struct session session;
	struct view view;
	uint64_t at_ns;

	session_open(&session, options, SESSION_TOTALS);
	view = view_of(output->file, session.model);
	sampler.io = session.io;
	if (plan.count > 1) {
		session_follow(&session, IOSPAN_FOLLOW_FROM_NOW);
		output_publish(output);
	}
	interrupt_catch();
	start_schedule(&plan, options, session.own);
	at_ns = now_ns();
	if (!plan.from_start && !session.own)
		sampler_read(&sampler);

	for (uint64_t i = 0; i < plan.count; i++) {
		if (i || !plan.from_start)
			at_ns = await_next(&plan, at_ns);
		sampler_read(&sampler);
		if (i && !options->json)
			fputc('\n', view.file);
		(options->json ? print_json : print_text)(&view, &sampler);
		output_flush(output);
		if (interrupted() || at_ns >= plan.end_ns)
			break;
	}
	sampler_close(&sampler);
	session_close(&session);
	output_commit(output);
	return 0;
}

static const struct flag flags[] = {
	{ "by", "KEY,...", "process, cgroup, file, device, op, span or culprit", parse_keys, &by, 0 },
	{ "sort", "ORDER", "time (default), calls, bytes, errors, max or name", parse_order, &order, 0 },
	{ "limit", "N", "rows of each table (default: a screenful; all in JSON)", parse_number,
	  &limit, 0 },
	{ 0 },
};

DEFINE_COMMAND(stat) = {
	.name = "stat",
	.group = GROUP_ALWAYS_ON,
	.summary = "break down all calls, from the session's totals",
	.operands = "[INTERVAL [COUNT]]",
	.max_operands = 2,
	.shared = OPT_JSON | OPT_OUTPUT | OPT_SESSION | OPT_PID | OPT_FILTER | OPT_HOOKS |
		  OPT_DURATION,
	.flags = flags,
	.examples = "iospan stat\n"
		    "iospan stat --by process,file 5\n"
		    "iospan stat --cgroup /db --duration 30s --json\n",
	.main = stat_main,
};
