/* SPDX-License-Identifier: GPL-2.0 */
/*
 * top/ is the screen of "iospan top".  This is what it knows: the command changes it,
 * pages.c turns it into text, and screen.c, which alone uses ncurses, draws that.
 */
#ifndef CTL_TOP_H
#define CTL_TOP_H

#include "live/sampler.h"
#include "output/activity.h"
#include "top/screen.h"

enum level {
	LEVEL_ROWS,
	LEVEL_REQUESTS,		/* of one row, or those in flight */
	LEVEL_REQUEST,
	LEVEL_SUMMARY,
	LEVEL_HELP,

	N_LEVELS,
};

struct top {
	struct session session;
	struct sampler sampler;
	enum level level;
	struct cursor cursors[N_LEVELS];
	bool cumulative;
	bool paused;

	uint32_t key;
	enum iospan_order order;
	struct rows rows;

	/* Totals are not read below LEVEL_ROWS, so that this stays valid.  NULL is "in flight". */
	const struct iospan_row *opened;
	struct iospan_ranking *requests;
	struct sharers sharers;		/* of the chosen request */
};

static inline struct sample top_sample(const struct top *top)
{
	return top->cumulative ? sampler_whole(&top->sampler) : sampler_interval(&top->sampler);
}

/* The one under the cursor, or NULL. */
static inline const struct iospan_row *top_row(const struct top *top)
{
	size_t line = top->cursors[LEVEL_ROWS].line;

	return line < top->rows.n ? top->rows.rows[line] : NULL;
}

static inline const struct iospan_request *top_request(const struct top *top)
{
	size_t line = top->cursors[LEVEL_REQUESTS].line;

	return top->requests && line < top->requests->n_requests ?
	       top->requests->requests[line] : NULL;
}

void top_draw(struct top *top);

#endif /* CTL_TOP_H */
