// SPDX-License-Identifier: GPL-2.0
/*
 * Both clocks of a request, its I/Os and what else happened, from one origin.  The
 * call has an axis of its own: beside seconds in the page cache it would be a sliver.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "output/marks.h"
#include "output/table.h"
#include "output/waterfall.h"

#define OTHER_COLUMNS	76
#define BAR_COLUMNS_MIN	10
#define BAR_COLUMNS_MAX	40

enum { STAGE, AT, FOR, BAR, WHO };

struct waterfall {
	const struct view *view;
	const struct iospan_request *request;
	struct libscols_table *table;
	struct libscols_line *section;
	uint64_t axis_ns;
	uint64_t marks;
};

static struct text span_bar(const struct waterfall *fall, int64_t at_ns, uint64_t for_ns)
{
	int width = MIN(MAX(fall->view->style.columns - OTHER_COLUMNS, BAR_COLUMNS_MIN),
			BAR_COLUMNS_MAX);
	double axis = (double)(fall->axis_ns ?: 1);
	double from = MIN(MAX((double)at_ns / axis, 0), 1);
	double to = MIN(((double)at_ns + (double)for_ns) / axis, 1);
	int indent = MIN((int)(from * width + 0.5), width - 1);
	double length = MIN(MAX(to - from, 1e-9), 1 - (double)indent / width);

	return text_format("%*s%s", indent, "", text_bar(length, width).s);
}

static struct libscols_line *add_span(struct waterfall *fall, const char *name, int64_t at_ns,
				      uint64_t for_ns)
{
	struct libscols_line *line = table_line(fall->table, fall->section);

	table_cell(line, STAGE, "%s", text_escape(name).s);
	table_cell(line, AT, "%s%s", at_ns < 0 ? "-" : "",
		   at_ns ? text_time(at_ns < 0 ? -(uint64_t)at_ns : (uint64_t)at_ns).s : "0");
	table_cell(line, FOR, "%s", for_ns ? text_time(for_ns).s : "");
	table_cell(line, BAR, "%s", span_bar(fall, at_ns, for_ns).s);
	return line;
}

static struct libscols_line *add_segment(struct waterfall *fall,
					 const struct iospan_segment *segment)
{
	return add_span(fall, iospan_model_stage(fall->view->model, segment->stage)->name,
			(int64_t)segment->at_ns, segment->for_ns);
}

static void begin_section(struct waterfall *fall, const char *title, uint64_t for_ns)
{
	fall->section = table_line(fall->table, NULL);
	table_cell(fall->section, STAGE, "%s", title);
	table_cell(fall->section, FOR, "%s", for_ns ? text_time(for_ns).s : "");
}

/* What the omitted segments held is known by stage, though not in order. */
static void draw_rest(struct waterfall *fall)
{
	const struct iospan_request *request = fall->request;
	uint64_t end = segments_end(request->segments, request->n_segments);
	struct libscols_line *rest;

	if (end >= request->latency_ns)
		return;
	rest = add_span(fall, request->segments_omitted ?
			text_format("%s more", text_count(request->segments_omitted).s).s : "the rest",
			(int64_t)end, request->latency_ns - end);
	for (size_t i = 0; i < request->n_stages; i++) {
		struct iospan_amount left = request->stages[i];
		struct libscols_line *line;

		for (size_t j = 0; j < request->n_segments; j++)
			if (request->segments[j].stage == left.id)
				left.value -= MIN(left.value, request->segments[j].for_ns);
		if (!left.value)
			continue;
		line = table_line(fall->table, rest);
		table_cell(line, STAGE, "%s",
			   text_escape(iospan_model_stage(fall->view->model, left.id)->name).s);
		table_cell(line, FOR, "%s", text_time(left.value).s);
	}
}

static void draw_call(struct waterfall *fall)
{
	const struct iospan_request *request = fall->request;

	fall->axis_ns = request->latency_ns;
	begin_section(fall, "until it returned", request->latency_ns);
	if (request->current)
		table_cell(fall->section, STAGE, "until now");
	table_cell(fall->section, WHO, "caller %s", text_escape(request->task.comm).s);
	for (size_t i = 0; i < request->n_segments; i++) {
		struct iospan_segment run = request->segments[i];
		struct libscols_line *line;

		while (!run.waker && i + 1 < request->n_segments &&
		       request->segments[i + 1].stage == run.stage) {
			run.for_ns += request->segments[++i].for_ns;
			run.waker = request->segments[i].waker;
		}
		line = add_segment(fall, &run);
		if (run.waker)
			table_cell(line, WHO, "woken by %s", text_escape(run.waker->comm).s);
	}
	draw_rest(fall);
}

/* The I/O that was under way at a time, the furthest along first; or NULL. */
static const struct iospan_io *io_at(const struct iospan_request *request, uint64_t ns)
{
	const struct iospan_io *found = NULL;

	for (size_t i = 0; i < request->n_ios; i++) {
		const struct iospan_io *io = request->ios[i];

		if ((io->queued_ns ?: io->issued_ns) <= ns && ns < (io->completed_ns ?: UINT64_MAX) &&
		    (!found || io->completed_ns > found->completed_ns))
			found = io;
	}
	return found;
}

/* Who had the data in the middle of a segment of the durability clock. */
static void name_holder(struct libscols_line *line, const struct waterfall *fall,
			const struct iospan_segment *segment)
{
	const struct iospan_stage *stage = iospan_model_stage(fall->view->model, segment->stage);
	const struct iospan_request *request = fall->request;
	const struct iospan_task *committer = request->durability->committer;
	uint64_t ns = request->start_ns + segment->at_ns + segment->for_ns / 2;
	uint64_t written = request->durability->written_ns;
	const struct iospan_io *io = io_at(request, ns);

	if (strstr(stage->name, "journal"))
		table_cell(line, WHO, "journal %s", committer ? text_escape(committer->comm).s : "");
	else if (io && io->issued_ns && io->issued_ns <= ns)
		table_cell(line, WHO, "device %s", text_escape(io->device).s);
	else if (io)
		table_cell(line, WHO, "%s %s",
			   ns < request->start_ns + request->latency_ns ? "caller" : "flusher",
			   io->submitter.comm ? text_escape(io->submitter.comm).s : "");
	else if (!segment->at_ns)
		table_cell(line, WHO, "caller %s", text_escape(request->task.comm).s);
	else if (written && ns >= written && stage->at_device)
		table_cell(line, WHO, "device %s",
			   text_escape(request->n_ios ? request->ios[0]->device : request->device).s);
}

static void draw_durability(struct waterfall *fall)
{
	const struct iospan_durability *durability = fall->request->durability;
	uint64_t end = segments_end(durability->segments, durability->n_segments);

	fall->axis_ns = MAX(end, fall->axis_ns);
	begin_section(fall, durability->state == IOSPAN_STATE_DURABLE ? "until it was durable" :
			    "towards the disk", end);
	for (size_t i = 0; i < durability->n_segments; i++)
		name_holder(add_segment(fall, &durability->segments[i]), fall,
			    &durability->segments[i]);
}

static void draw_io(struct waterfall *fall, const struct iospan_io *io)
{
	uint64_t from = io->queued_ns ?: io->issued_ns ?: io->completed_ns ?: fall->request->start_ns;
	struct text name = text_format("%s %s%s", iospan_io_op_name(io->op) ?: "other",
				       io->bytes ? text_bytes(io->bytes).s : "", io->fua ? " FUA" : "");
	struct libscols_line *line = add_span(fall, name.s, (int64_t)(from - fall->request->start_ns),
					      io->completed_ns > from ? io->completed_ns - from : 0);
	bool placed = io->bytes && io->sector != IOSPAN_UNKNOWN;

	table_cell(line, WHO, "%s%s%s%s%s%s%s%s%s", io->top_device ? text_escape(io->top_device).s : "",
		   io->top_device ? " > " : "", text_escape(io->device).s,
		   placed ? text_format(" sector %" PRIu64, io->sector).s : "",
		   io->submitter.comm ? ", from " : "",
		   io->submitter.comm ? text_escape(io->submitter.comm).s : "",
		   io->error ? ", " : "", io->error ? text_errno((int)io->error).s : "",
		   io->link == IOSPAN_LINK_EXACT ? "" : " (inferred)");
}

static void draw_more(struct waterfall *fall, uint64_t count)
{
	if (count)
		table_cell(table_line(fall->table, fall->section), STAGE, "%s more",
			   text_count(count).s);
}

static void draw_mark(const struct iospan_event *mark, void *arg)
{
	struct waterfall *fall = arg;

	if (!fall->marks++)
		begin_section(fall, "events", 0);
	table_cell(add_span(fall, mark->name, (int64_t)(mark->time_ns - fall->request->start_ns), 0),
		   WHO, "[%u] %s", mark->tid, text_escape(mark->text ?: "").s);
}

void draw_waterfall(const struct view *view, const struct iospan_request *request,
		    struct iospan_source *source)
{
	const struct column columns[] = {
		[STAGE] = { "STAGE", SCOLS_FL_TREE },
		[AT] = { "AT", SCOLS_FL_RIGHT },
		[FOR] = { "FOR", SCOLS_FL_RIGHT },
		[BAR] = { "", view->style.bars ? 0 : SCOLS_FL_HIDDEN },
		[WHO] = { "WHO", 0 },
	};
	struct waterfall fall = {
		.view = view, .request = request, .table = table_new(columns, ARRAY_SIZE(columns)),
	};

	draw_call(&fall);
	if (request->durability && request->durability->n_segments)
		draw_durability(&fall);
	if (request->n_ios || request->ios_omitted) {
		begin_section(&fall, "I/O", 0);
		for (size_t i = 0; i < request->n_ios; i++)
			draw_io(&fall, request->ios[i]);
		draw_more(&fall, request->ios_omitted);
	}
	if (source)
		draw_more(&fall, marks_give(source, request, draw_mark, &fall));
	table_print(fall.table, view->file);
}
