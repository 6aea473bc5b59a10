/* SPDX-License-Identifier: GPL-2.0 */
/* The filters of a session, and a range of time, applied to a recording's requests. */
#ifndef CTL_SELECTION_H
#define CTL_SELECTION_H

#include "cli/options.h"
#include "util/parse.h"

struct playback;

/* Counted from the start of the recording.  A "to_ns" of 0 is its end. */
struct time_range {
	uint64_t from_ns;
	uint64_t to_ns;
};

#define SELECTION_OPTIONS	(OPT_SLOWER | OPT_PID | OPT_FILTER)
#define FROM_FLAG(range)	{ "from", "TIME", "only calls from this long after the start",	\
				  parse_seconds, &(range).from_ns, 0 }
#define TO_FLAG(range)		{ "to", "TIME", "only calls until this long after the start",	\
				  parse_duration, &(range).to_ns, 0 }

struct selection {
	bool narrows;		/* else it takes every request */
	const struct iospan_settings *settings;
	uint64_t start_ns;	/* points in time */
	uint64_t from_ns;
	uint64_t to_ns;
	struct iospan_devices *devices;		/* NULL takes any */
	struct census *census;
};

/* Dies if a filter makes no sense for this recording.  A filter of devices walks it. */
void selection_init(struct selection *selection, const struct options *options,
		    const struct time_range *range, struct playback *playback);
void selection_release(struct selection *selection);
/* After a walk: if it took nothing, say so on standard error, and what there was. */
void selection_explain(const struct selection *selection, const char *file_name);
bool selection_takes(const struct selection *selection, const struct iospan_request *request);
/* Only the filters of tasks and time apply to spans. */
bool selection_takes_span(const struct selection *selection, const struct iospan_span_record *span);

#endif /* CTL_SELECTION_H */
