// SPDX-License-Identifier: GPL-2.0
/* The text of each page. */
#include <stdlib.h>

#include "top/top.h"
#include "util/fail.h"

struct parts {
	struct view head, body, foot;
};

static void title(const struct top *top, const struct view *view, const char *subject)
{
	fprintf(view->file, " iospan top: %s%s\n", subject, top->paused ? "  [paused]" : "");
}

static void write_bottleneck(const struct view *view, const struct iospan_finding *verdict,
			     uint64_t lost)
{
	if (lost)
		fprintf(view->file, "%s lost.  ", text_count(lost).s);
	if (verdict)
		fprintf(view->file, "Bottleneck: %s (%s)", text_escape(verdict->stage->summary).s,
			text_percent(verdict->share).s);
	if (verdict && verdict->culprit)
		fprintf(view->file, ", behind %s%s",
			verdict->culprit->self ? "itself" : text_process(&verdict->culprit->task).s,
			unless_exact(verdict->culprit->link));
	fputc('\n', view->file);
}

static void write_rows(const struct top *top, const struct parts *parts, struct page *page)
{
	struct sample sample = top_sample(top);
	struct iospan_analysis *analysis;

	title(top, &parts->head,
	      text_format("by %s, sorted by %s, %s", key_name(top->key), order_name(top->order),
			  top->cumulative ? "since the start" : "last interval").s);
	render_rates(&parts->head, &sample);
	page->keys = " q quit  Enter open  b by  s sort  c cumulative  i in flight  v verdict  ? help";
	if (!iospan_totals_row(sample.totals, IOSPAN_KEY_ALL)->calls) {
		fputs("\nNo call returned.  Press i for those in flight.\n", parts->body.file);
		return;
	}
	render_percentiles(&parts->head, &sample);
	analysis = analyse(parts->head.model, sample.totals);
	write_bottleneck(&parts->head, analysis->verdict, sample.lost);
	fputc('\n', parts->head.file);

	page->table = top->rows.n;
	if (page->table)
		render_keyed_rows(&parts->body, top->rows, top->key, sample.interval_ns);
	else
		fprintf(parts->body.file, "No %s to show.\n", key_name(top->key));
	fputc('\n', parts->foot.file);
	render_stage_tree(&parts->foot, analysis);
	iospan_analysis_free(analysis);
}

static void write_requests(const struct top *top, const struct parts *parts, struct page *page)
{
	uint64_t slower_ns = top->sampler.session->settings->slower_ns;

	title(top, &parts->head, top->opened ? row_label(top->opened).s : "calls in flight");
	if (top->opened)
		fprintf(parts->head.file, "Its slowest calls: those in flight, and those retained at %s or more.\n",
			text_time(slower_ns).s);
	fputc('\n', parts->head.file);
	page->keys = " q quit  Enter open  Esc back  Space pause";
	page->table = top->requests->n_requests;
	if (page->table)
		render_request_list(&parts->body, top->requests->requests,
				    top->requests->n_requests);
	else if (top->opened && top->opened->other)
		fputs("This row is the sum of those that the table has no room for.\n",
		      parts->body.file);
	else
		fputs("There are none.\n", parts->body.file);
}

static void write_request(const struct top *top, const struct parts *parts, struct page *page)
{
	const struct iospan_request *request = top_request(top);

	title(top, &parts->head, "one request");
	if (request->current)
		render_inflight(&parts->body, request);
	else
		render_waterfall(&parts->body, request, &top->sharers, NULL);
}

static void write_summary(const struct top *top, const struct parts *parts, struct page *page)
{
	struct sample sample = top_sample(top);
	struct rows disks = rows_of(sample.totals, IOSPAN_KEY_DISK, IOSPAN_ORDER_TIME);
	struct rows files = rows_of(sample.totals, IOSPAN_KEY_RISK_FILE, IOSPAN_ORDER_BYTES);

	title(top, &parts->head, "verdict, disks and data at risk");
	render_top_down(&parts->body, sample.totals, sample.lost);
	if (disks.n) {
		fputc('\n', parts->body.file);
		render_disks(&parts->body, disks, sample.interval_ns);
	}
	if (files.n) {
		fputc('\n', parts->body.file);
		render_files_at_risk(&parts->body, files);
	}
	free(disks.rows);
	free(files.rows);
}

static void write_help(const struct top *top, const struct parts *parts, struct page *page)
{
	title(top, &parts->head, "keys");
	fputs("\n"
	      "  Up, Down, j, k    choose a row, or scroll; also PgUp, PgDn, Home and End\n"
	      "  Enter, Right      open a row's slowest requests, or one request\n"
	      "  Esc, Left         go back\n"
	      "  b, Tab            group by process, cgroup, file, device, op, span or culprit\n"
	      "  s                 sort by time, calls, bytes, errors, max or name\n"
	      "  c                 the last interval, or all since the session started\n"
	      "  i                 the calls in flight\n"
	      "  v                 the verdict with its advice, the disks and the data at risk\n"
	      "  Space             pause\n"
	      "  q                 quit\n", parts->body.file);
}

static struct view open_part(const struct top *top, char **text, size_t *size)
{
	return (struct view){
		.file = must(open_memstream(text, size)),
		.model = top->session.model,
		.style = { .bars = true, .columns = screen_columns(),
			   .bold = "", .dim = "", .alert = "", .plain = "" },
	};
}

void top_draw(struct top *top)
{
	static void (*const writers[N_LEVELS])(const struct top *, const struct parts *,
					       struct page *) = {
		[LEVEL_ROWS] = write_rows,
		[LEVEL_REQUESTS] = write_requests,
		[LEVEL_REQUEST] = write_request,
		[LEVEL_SUMMARY] = write_summary,
		[LEVEL_HELP] = write_help,
	};
	struct page page = { .keys = " q quit  Esc back  Up, Down scroll" };
	size_t sizes[3];
	struct parts parts = {
		.head = open_part(top, &page.head, &sizes[0]),
		.body = open_part(top, &page.body, &sizes[1]),
		.foot = open_part(top, &page.foot, &sizes[2]),
	};

	writers[top->level](top, &parts, &page);
	if (fclose(parts.head.file) || fclose(parts.body.file) || fclose(parts.foot.file))
		die("out of memory");
	screen_draw(&page, &top->cursors[top->level]);
	free(page.head);
	free(page.body);
	free(page.foot);
}
