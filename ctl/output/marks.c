// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "output/marks.h"
#include "util/check.h"
#include "util/text.h"

#define MARKS_MAX	30

struct marks {
	const struct iospan_request *request;
	uint64_t seen;
	struct kept_mark {
		uint64_t rank;		/* the lower, the more telling */
		uint64_t time_ns;
		uint32_t tid;
		struct text name;
		char text[512];
	} kept[MARKS_MAX];
};

static bool names_thread(const char *text, uint32_t tid)
{
	for (const char *at = text; (at = strstr(at, "pid=")); at++)
		if (strtoul(at + strlen("pid="), NULL, 10) == tid)
			return true;
	return false;
}

/* First the events of and about the caller, and then those nearest to where a stage changes. */
static uint64_t rank_of(const struct iospan_request *request, const struct iospan_event *event)
{
	uint64_t at_ns = event->time_ns - request->start_ns, distance = request->latency_ns - at_ns;
	bool own = event->tid == request->tid || names_thread(event->text, request->tid);

	for (size_t i = 0; i < request->n_segments; i++) {
		uint64_t edge_ns = request->segments[i].at_ns;

		distance = MIN(distance, MAX(edge_ns, at_ns) - MIN(edge_ns, at_ns));
	}
	return distance + (own ? 0 : request->latency_ns);
}

static int consider(const struct iospan_event *event, void *arg)
{
	struct marks *marks = arg;
	struct kept_mark *place = &marks->kept[marks->seen < MARKS_MAX ? marks->seen : 0];
	uint64_t rank = rank_of(marks->request, event);

	if (marks->seen++ >= MARKS_MAX) {
		for (size_t i = 1; i < MARKS_MAX; i++)
			place = marks->kept[i].rank > place->rank ? &marks->kept[i] : place;
		if (rank >= place->rank)
			return 0;
	}
	*place = (struct kept_mark){ rank, event->time_ns, event->tid, text_format("%s", event->name), "" };
	snprintf(place->text, sizeof(place->text), "%s", event->text);
	return 0;
}

static int by_time(const void *a, const void *b)
{
	const struct kept_mark *x = a, *y = b;

	return (x->time_ns > y->time_ns) - (x->time_ns < y->time_ns);
}

uint64_t marks_give(struct iospan_source *source, const struct iospan_request *request, mark_fn fn,
		    void *arg)
{
	const struct iospan_recording *recording = iospan_source_recording(source);
	struct marks marks = { .request = request };
	size_t n;

	if (!recording || !recording->events)
		return 0;
	source_check(source, iospan_source_walk(source, NULL, &(struct iospan_visitor){
		.size = sizeof(struct iospan_visitor), .event = consider, .arg = &marks,
		.events_from_ns = request->start_ns,
		.events_to_ns = request->start_ns + request->latency_ns,
	}));
	n = MIN(marks.seen, MARKS_MAX);
	qsort(marks.kept, n, sizeof(*marks.kept), by_time);
	for (const struct kept_mark *kept = marks.kept; kept < marks.kept + n; kept++)
		fn(&(struct iospan_event){
			.time_ns = kept->time_ns, .tid = kept->tid,
			.name = kept->name.s, .text = kept->text,
		}, arg);
	return marks.seen - n;
}
