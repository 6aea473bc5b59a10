// SPDX-License-Identifier: GPL-2.0
/* One request, in words, around its waterfall. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "output/render.h"
#include "output/waterfall.h"
#include "util/check.h"
#include "util/fail.h"

void render_request_title(const struct view *view, const struct iospan_request *request)
{
	FILE *file = view->file;

	fprintf(file, "#%" PRIu64 " %s", request->id, iospan_op_name(request->op) ?: "request");
	if (request->bytes != IOSPAN_UNKNOWN && (request->bytes || request->op == IOSPAN_OP_WRITE))
		fprintf(file, " %s", text_bytes(request->bytes).s);
	if (request->path)
		fprintf(file, " %s", text_escape(request->path).s);
	fprintf(file, ", %s%s", text_time(request->latency_ns).s, request->current ? " so far" : "");
	if (request->result < 0)
		fprintf(file, ", failed with %s", text_errno((int)-(uint32_t)request->result).s);
	else if (request->op == IOSPAN_OP_WRITE && !request->current &&
		 request->bytes != IOSPAN_UNKNOWN && (uint64_t)request->result < request->bytes)
		fprintf(file, ", wrote only %s", text_bytes(request->result).s);
}

static void render_caller(FILE *file, const struct iospan_request *request)
{
	static const char *const flags[] = { "direct", "dsync", "io_uring", "AIO" };

	fprintf(file, "By %s", text_task(&request->task).s);
	if (request->tid && request->tid != request->task.pid)
		fprintf(file, ", thread %u", request->tid);
	if (request->span_name)
		fprintf(file, ", span \"%s\"", text_escape(request->span_name).s);
	if (request->offset != IOSPAN_UNKNOWN && request->op == IOSPAN_OP_WRITE)
		fprintf(file, ", at offset %" PRIu64, request->offset);
	if (request->filesystem)
		fprintf(file, ", on %s", text_escape(request->filesystem).s);
	if (request->device && strcmp(request->device, request->filesystem ?: ""))
		fprintf(file, " (%s)", text_escape(request->device).s);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (request->flags & 1U << i)
			fprintf(file, ", %s", flags[i]);
	fputs(".\n", file);
}

static void render_fate(const struct view *view, const struct iospan_request *request)
{
	static const char *const fates[__IOSPAN_STATE_MAX] = {
		[IOSPAN_STATE_UNKNOWN] = "The fate of its data is unknown",
		[IOSPAN_STATE_DIRTY] = "Its data was still dirty",
		[IOSPAN_STATE_WRITTEN] = "Its data was not yet durable",
		[IOSPAN_STATE_DURABLE] = "Its data was durable",
		[IOSPAN_STATE_DISCARDED] = "Its data was discarded before it was durable",
		[IOSPAN_STATE_FAILED] = "Its data failed to reach the disk",
		[IOSPAN_STATE_VOLATILE] = "Its data is in memory only",
	};
	const struct iospan_durability *durability = request->durability;
	struct text when = { }, written = { };

	if (durability->error)
		when = text_format(" (%s)", text_errno((int)durability->error).s);
	else if (durability->state == IOSPAN_STATE_DURABLE && durability->durable_ns)
		when = text_format(" after %s", text_time(durability->durable_ns - request->start_ns).s);
	if (durability->written_ns)
		written = text_format("; it was written after %s",
				      text_time(durability->written_ns - request->start_ns).s);
	render_paragraph(view, durability->state == IOSPAN_STATE_FAILED ? view->style.alert : "",
			 "%s%s%s.", fates[durability->state], when.s, written.s);
}

static void render_trigger(const struct view *view, const struct iospan_durability *durability)
{
	static const char *const triggers[] = {
		[IOSPAN_TRIGGER_SYNC] = "a sync",
		[IOSPAN_TRIGGER_PERIODIC] = "the periodic flush",
		[IOSPAN_TRIGGER_DIRTY_LIMIT] = "the dirty limits",
		[IOSPAN_TRIGGER_RECLAIM] = "memory reclaim",
		[IOSPAN_TRIGGER_JOURNAL] = "a journal commit",
		[IOSPAN_TRIGGER_OTHER_CALL] = "another call",
	};
	const struct iospan_task *by = durability->triggered_by;

	if (durability->trigger < ARRAY_SIZE(triggers) && triggers[durability->trigger])
		render_paragraph(view, "", "Writeback was started by %s%s%s.",
				 triggers[durability->trigger], by ? ", from " : "",
				 by ? text_task(by).s : "");
}

static int count_sharer(const struct iospan_request *other, void *arg)
{
	struct sharers *sharers = arg;

	if (sharers->count < ARRAY_SIZE(sharers->ids))
		sharers->ids[sharers->count] = other->id;
	sharers->count++;
	return 0;
}

void sharers_add(struct sharers *sharers, const struct iospan_request *request,
		 const struct iospan_request *other)
{
	if (iospan_requests_share_io(request, other))
		count_sharer(other, sharers);
}

struct sharers find_sharers(struct iospan_source *source, const struct iospan_request *request)
{
	struct sharers sharers = { };

	source_check(source, iospan_source_sharers(source, request, count_sharer, &sharers));
	return sharers;
}

static void render_sharers(const struct view *view, const struct sharers *sharers)
{
	char list[ARRAY_SIZE(sharers->ids) * sizeof(" #18446744073709551615")], *at = list;

	for (size_t i = 0; i < sharers->count && i < ARRAY_SIZE(sharers->ids); i++)
		at += sprintf(at, " #%" PRIu64, sharers->ids[i]);
	render_paragraph(view, "", "It shared I/O with %s other request%s:%s%s",
			 text_count(sharers->count).s, plural(sharers->count), list,
			 sharers->count > ARRAY_SIZE(sharers->ids) ? " ..." : "");
}

static void render_counters(FILE *file, const struct iospan_request *request)
{
	for (size_t i = 0; i < request->n_counters; i++)
		fprintf(file, "%s %s %s%s", i ? "," : "Counters:",
			text_count(request->counters[i].value).s,
			iospan_counter_name(request->counters[i].id) ?: "unknown",
			i + 1 == request->n_counters ? ".\n" : "");
}

static void render_stack(const struct view *view, const struct iospan_request *request)
{
	char *stack = NULL;
	size_t size;
	FILE *file = must(open_memstream(&stack, &size));

	for (size_t i = 0; i < request->n_frames; i++)
		fprintf(file, "%s%s", i ? " < " : "Asleep in: ", text_escape(request->frames[i]).s);
	fclose(file);
	render_paragraph(view, view->style.dim, "%s", (char *)must(stack));
	free(stack);
}

void render_waterfall(const struct view *view, const struct iospan_request *request,
		      const struct sharers *sharers, struct iospan_source *source)
{
	const struct iospan_culprit *culprit = request->culprit;

	fputs(view->style.bold, view->file);
	render_request_title(view, request);
	fprintf(view->file, "%s\n", view->style.plain);
	render_caller(view->file, request);
	if (culprit)
		render_paragraph(view, culprit->self ? "" : view->style.alert, "%s: %s.",
				 culprit->self ? "The program was slowing itself" : "Behind",
				 text_culprit(&culprit->task, culprit->how, culprit->link).s);
	if (culprit)
		render_detail(view, &culprit->task, culprit->detail);
	if (request->submit_ns)
		render_paragraph(view, "", "Submitting it blocked the caller for %s.",
				 text_time(request->submit_ns).s);
	if (request->durability) {
		render_fate(view, request);
		render_trigger(view, request->durability);
	}
	if (sharers && sharers->count)
		render_sharers(view, sharers);
	fputc('\n', view->file);
	draw_waterfall(view, request, source);
	render_counters(view->file, request);
	render_stack(view, request);
}
