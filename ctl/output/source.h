/* SPDX-License-Identifier: GPL-2.0 */
/* Joined requests, from a session or from a recording.  Everything here dies on failure. */
#ifndef CTL_SOURCE_H
#define CTL_SOURCE_H

#include "cli/options.h"

/* Something else that happened, to lay on a waterfall. */
struct mark {
	uint64_t time_ns;
	uint32_t tid;
	const char *name;
	const char *text;
};

typedef void (*mark_fn)(const struct mark *mark, void *arg);

struct source {
	const struct iospan_model *model;
	const struct iospan_totals *totals;	/* the session's, once walked; may be NULL */

	/* Walk from the start.  Returns what a handler stopped with, or 0. */
	int (*walk)(struct source *source, const struct iospan_handlers *handlers);
	/* Optional: the most telling events inside a call, in order.  Returns how many it left out. */
	uint64_t (*marks)(struct source *source, const struct iospan_request *request,
			  mark_fn fn, void *arg);
	void (*close)(struct source *source);
};

/* What --session, or "default", retains now. */
struct source *source_open_session(const struct options *options);

#endif /* CTL_SOURCE_H */
