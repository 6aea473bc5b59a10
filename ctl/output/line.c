// SPDX-License-Identifier: GPL-2.0
/* It has to keep up with a program that does nothing but write, which printf() cannot. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "output/line.h"
#include "output/render.h"
#include "util/clock.h"
#include "util/digits.h"
#include "util/fail.h"

#define NAME_ROOM	128

struct lines {
	FILE *file;
	const struct iospan_model *model;
	uint64_t epoch_ns;		/* the wall clock less the monotonic */
	time_t second;
	char clock[sizeof("00:00:00.")];	/* of that second */
	char line[2 * sizeof(struct long_text) + 1024];
};

/* Where each column starts, or for a figure ends. */
enum { ID = 13, COMM = 22, PID = 38, OP = 46, SIZE = 64, LATENCY = 73, MOSTLY = 75, PATH = 104 };

void *lines_open(FILE *file, const struct iospan_model *model)
{
	struct lines *lines = must(calloc(1, sizeof(*lines)));

	lines->epoch_ns = unix_offset_now();
	lines->second = -1;
	lines->file = file;
	lines->model = model;
	fprintf(file, "%-*s%-*s%-*s%-*s%s%*s%*s  %-*sPATH\n", ID, "TIME", COMM - ID, "ID", PID - COMM,
		"COMM", OP - PID, "PID", "OP", SIZE - OP - 2, "SIZE", LATENCY - SIZE, "LATENCY",
		PATH - MOSTLY, "MOSTLY");
	return lines;
}

void lines_close(void *lines)
{
	free(lines);
}

static char *put_time_of_day(struct lines *lines, uint64_t ns)
{
	time_t second = (time_t)(ns / NS_PER_S);
	char *at;

	if (second != lines->second) {
		struct tm local;

		strftime(lines->clock, sizeof(lines->clock), "%T.", localtime_r(&second, &local));
		lines->second = second;
	}
	/* The leading 1 keeps the zeros, and the point then takes its place. */
	at = put_decimal(lines->line + sizeof(lines->clock) - 2, 1000 + ns % NS_PER_S / NS_PER_MS);
	memcpy(lines->line, lines->clock, sizeof(lines->clock) - 1);
	return at;
}

/* At least one space. */
static char *pad(char *at, const char *column)
{
	size_t spaces = column > at ? column - at : 1;

	return (char *)memset(at, ' ', spaces) + spaces;
}

static char *put_right(char *at, const char *end, const char *text)
{
	return stpcpy(pad(at, end - strlen(text)), text);
}

static struct text text_size(const struct iospan_request *request)
{
	if (request->result < 0)
		return text_errno((int)-(uint32_t)request->result);
	return request->op == IOSPAN_OP_WRITE ? text_bytes(request->result) : (struct text){ "-" };
}

int lines_request(const struct iospan_request *request, void *arg)
{
	const struct iospan_culprit *culprit = request->culprit;
	struct iospan_amount largest = iospan_request_largest_stage(request);
	struct lines *lines = arg;
	char *line = lines->line, *at = put_time_of_day(lines, lines->epoch_ns + request->start_ns);

	at = put_decimal(pad(at, line + ID), request->id);
	at = escape_into(pad(at, line + COMM), NAME_ROOM, request->task.comm ?: "?");
	at = put_decimal(pad(at, line + PID), request->task.pid);
	at = stpcpy(pad(at, line + OP), iospan_op_name(request->op) ?: "?");
	at = put_right(at, line + SIZE, text_size(request).s);
	at = put_right(at, line + LATENCY, text_time(request->latency_ns).s);
	if (largest.value) {
		at = escape_into(pad(at, line + MOSTLY), NAME_ROOM,
				 iospan_model_stage(lines->model, largest.id)->name);
		at = stpcpy(pad(at, at),
			    text_percent((double)largest.value / (double)request->latency_ns).s);
	}
	at = escape_into(pad(at, line + PATH), sizeof(struct long_text), request->path ?: "-");
	if (culprit)
		at = stpcpy(stpcpy(stpcpy(at, "  behind "),
				   culprit->self ? "itself" : text_task(&culprit->task).s),
			    unless_exact(culprit->link));
	*at++ = '\n';
	fwrite(line, 1, at - line, lines->file);
	return 0;
}
