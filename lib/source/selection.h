/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A filter, applied to requests and spans that are past. */
#ifndef IOSPAN_SELECTION_H
#define IOSPAN_SELECTION_H

#include "base/filter.h"
#include "source/devices.h"

#define SAMPLES_MAX	8

/* Some of the values that one field has had. */
struct samples {
	size_t n;
	const char *values[SAMPLES_MAX + 1];	/* the last only shows that there are more */
};

struct selection {
	struct iospan_filter filter;
	struct pool pool;
	uint64_t start_ns;		/* points in time */
	uint64_t from_ns;
	uint64_t to_ns;
	struct devices *devices;	/* NULL takes any */

	/* What the requests are like, for as long as none has matched. */
	bool matched;
	uint64_t longest_ns;
	uint64_t end_ns;
	uint32_t last_pid;
	struct samples pids, comms, cgroups, paths, ops;
	struct iospan_unmatched unmatched;
};

void selection_free(struct selection *selection);
bool selection_takes(struct selection *selection, const struct iospan_request *request);
/* Only the filters of tasks and time apply to spans. */
bool selection_takes_span(const struct selection *selection, const struct iospan_span_record *span);
/* As iospan_source_unmatched(). */
const struct iospan_unmatched *selection_unmatched(struct selection *selection);

#endif /* IOSPAN_SELECTION_H */
