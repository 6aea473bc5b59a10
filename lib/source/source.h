/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The answers that the command line gives.  A source is anything that can give a
 * session's records again from the start: a recording, the session itself, or batches
 * that a program kept.  Only source.c knows which.  walk.c puts a filter in front of it,
 * and summary.c, search.c and diff.c walk it, as often as they need, in bounded memory.
 */
#ifndef IOSPAN_SOURCE_H
#define IOSPAN_SOURCE_H

#include "base/message.h"
#include "source/selection.h"

struct replay;

struct iospan_source {
	char *name;
	struct iospan_source_options options;
	struct message error;

	/* NULL until it is open. */
	int (*give_batches)(struct replay *replay);
	const struct iospan_model *model;
	const struct iospan_session *session;	/* at the end if there are totals */
	/* These are known after the first whole walk. */
	bool walked;
	const struct iospan_totals *totals;	/* may stay NULL */
	uint64_t calls;				/* that are in it */
	bool cut_short;

	struct iospan_reader *reader;
	const struct iospan_recording *recording;
	struct iospan_batches batches;
	struct {
		struct iospan *io;
		struct iospan_model *model;
		struct iospan_session *first, *last;
		struct iospan_totals *totals;
	} live;

	struct selection *selection;		/* NULL takes every request */
	/* Of the last whole walk. */
	struct iospan_counts counts;
	uint64_t unchosen_ns;			/* inside the calls that it left out */
};

struct summary {
	struct iospan_summary public;
	struct iospan_source *source;
	uint32_t keys;
	struct iospan_counts counts;
	struct iospan_totals *totals;
	struct iospan_analysis *analysis;
	struct iospan_request *slowest;
	uint64_t writes[IOSPAN_STATES_MAX];
};

/* As iospan_source_walk(), but past the filter. */
int source_replay(struct iospan_source *source, const struct iospan_handlers *handlers,
		  const struct iospan_visitor *visitor);
/* Whether every request that the filter would take was meant to be in it. */
bool source_holds_all(const struct iospan_source *source);

#endif /* IOSPAN_SOURCE_H */
