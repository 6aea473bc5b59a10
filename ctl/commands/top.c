// SPDX-License-Identifier: GPL-2.0
/* Live totals in a terminal: what is read when, and what each key does. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "top/top.h"
#include "util/fail.h"
#include "util/interrupt.h"
#include "util/parse.h"

#define INTERVAL_MIN_NS	(100 * NS_PER_MS)
#define LISTED_MAX	200

static uint32_t by = BY_FIRST;
static enum iospan_order order;

/* A cursor that was moved stays on its row as the order changes; one at the top stays there. */
static void list_rows(struct top *top, bool fresh)
{
	struct cursor *cursor = &top->cursors[LEVEL_ROWS];
	struct long_text chosen = { "" };

	if (cursor->line && top_row(top))
		chosen = row_label(top_row(top));
	if (fresh) {
		top->sampler.keys = IOSPAN_KEYS_VERDICT | BY_ALL | IOSPAN_KEY_BIT(DISK) |
				    IOSPAN_KEY_BIT(RISK_FILE);
		sampler_read(&top->sampler);
	}
	free(top->rows.rows);
	top->rows = rows_of(top_sample(top).totals, top->key, top->order);
	for (size_t i = 0; *chosen.s && i < top->rows.n; i++)
		if (!strcmp(row_label(top->rows.rows[i]).s, chosen.s))
			cursor->line = i;
}

static int add_if_counted(const struct iospan_request *request, void *arg)
{
	struct top *top = arg;

	if (top->opened && !iospan_row_counts(top->opened, request))
		return 0;
	return iospan_ranking_add(request, top->requests);
}

static void list_requests(struct top *top)
{
	uint64_t chosen = top_request(top) ? top_request(top)->id : 0;
	struct iospan *io = top->session.io;

	iospan_ranking_free(top->requests);
	top->requests = must(iospan_ranking_new(LISTED_MAX, 0));
	/* In this order, a call that returns in between is not listed twice. */
	if (top->opened)
		session_check(io, iospan_requests(io, add_if_counted, top));
	session_check(io, iospan_inflight(io, add_if_counted, top));
	iospan_ranking_sort(top->requests);
	for (size_t i = 0; i < top->requests->n_requests; i++)
		if (top->requests->requests[i]->id == chosen)
			top->cursors[LEVEL_REQUESTS].line = i;
}

static int add_sharer(const struct iospan_request *other, void *arg)
{
	struct top *top = arg;

	sharers_add(&top->sharers, top_request(top), other);
	return 0;
}

static void enter(struct top *top, enum level level)
{
	top->level = level;
	top->cursors[level] = (struct cursor){ 0 };
}

static void open_requests(struct top *top, const struct iospan_row *row)
{
	enter(top, LEVEL_REQUESTS);
	top->opened = row;
	iospan_ranking_free(top->requests);
	top->requests = NULL;
	list_requests(top);
}

static void open_chosen(struct top *top)
{
	struct iospan *io = top->session.io;

	if (top->level == LEVEL_ROWS && top_row(top)) {
		open_requests(top, top_row(top));
	} else if (top->level == LEVEL_REQUESTS && top_request(top)) {
		enter(top, LEVEL_REQUEST);
		top->sharers = (struct sharers){ 0 };
		session_check(io, iospan_requests(io, add_sharer, top));
	}
}

static void rearrange(struct top *top, int key)
{
	if (key == 's')
		top->order = (top->order + 1) % N_ORDERS;
	else if (key == 'c')
		top->cumulative = !top->cumulative;
	else
		top->key = top->key == BY_LAST ? BY_FIRST : top->key + 1;
	enter(top, LEVEL_ROWS);
	list_rows(top, false);
}

static void press(struct top *top, int key)
{
	switch (key) {
	case PRESS_OPEN:
		open_chosen(top);
		break;
	case PRESS_BACK:
		top->level = top->level == LEVEL_REQUEST ? LEVEL_REQUESTS : LEVEL_ROWS;
		break;
	case 'b':
	case '\t':
	case 's':
	case 'c':
		rearrange(top, key);
		break;
	case 'i':
		open_requests(top, NULL);
		break;
	case 'v':
		enter(top, LEVEL_SUMMARY);
		break;
	case '?':
	case 'h':
		enter(top, LEVEL_HELP);
		break;
	case ' ':
		top->paused = !top->paused;
		break;
	default:
		screen_move(key, &top->cursors[top->level]);
	}
}

static void update(struct top *top)
{
	if (top->paused || top->level == LEVEL_REQUEST)
		return;
	if (top->level == LEVEL_REQUESTS)
		list_requests(top);
	else
		list_rows(top, true);
}

static void watch(struct top *top, uint64_t interval_ns, uint64_t end_ns)
{
	uint64_t due_ns = now_ns() + interval_ns;

	top_draw(top);
	while (!interrupted() && now_ns() < end_ns) {
		int key = screen_key(due_ns);

		if (key == 'q')
			break;
		if (key != PRESS_NONE) {
			press(top, key);
		} else if (now_ns() >= due_ns) {
			update(top);
			due_ns = now_ns() + interval_ns;
		} else {
			continue;
		}
		top_draw(top);
	}
}

static int top_main(struct options *options, char **operands)
{
	struct top top = { .key = by, .order = order };
	uint64_t interval_ns = NS_PER_S;
	const char *fault = operands[0] ? parse_seconds(operands[0], &interval_ns) : NULL;

	if (fault || interval_ns < INTERVAL_MIN_NS)
		die_usage("interval '%s': %s", operands[0], fault ?: "the least is 100ms");
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		die("top needs a terminal; 'iospan stat 1' does not");

	session_open(&top.session, options, SESSION_SLOW);
	top.sampler.io = top.session.io;
	list_rows(&top, true);
	interrupt_catch();
	screen_open();
	watch(&top, interval_ns, options->duration_ns ? now_ns() + options->duration_ns : UINT64_MAX);
	screen_close();

	iospan_ranking_free(top.requests);
	free(top.rows.rows);
	sampler_close(&top.sampler);
	session_close(&top.session);
	return 0;
}

static const struct flag flags[] = {
	{ "by", "KEY", "process (default), cgroup, file, device, op, span or culprit", parse_key,
	  &by, 0 },
	{ "sort", "ORDER", "time (default), calls, bytes, errors, max or name", parse_order, &order, 0 },
	{ 0 },
};

DEFINE_COMMAND(top) = {
	.name = "top",
	.group = GROUP_ALWAYS_ON,
	.summary = "watch the totals, and drill down to one request",
	.operands = "[INTERVAL]",
	.max_operands = 1,
	.shared = OPT_SESSION | OPT_SETTINGS | OPT_DURATION,
	.flags = flags,
	.examples = "iospan top\n"
		    "iospan top --by file --path /data 5\n",
	.main = top_main,
};
