/* SPDX-License-Identifier: GPL-2.0 */
/* What an explanation needs beside the totals, found without holding the writes that wait. */
#ifndef CTL_SURVEY_H
#define CTL_SURVEY_H

#include "offline/selection.h"
#include "output/render.h"

struct survey {
	/* Given. */
	const struct selection *selection;	/* NULL takes every request */
	uint32_t keys;				/* of the totals to count */

	/* Found. */
	uint64_t requests;
	uint64_t length_ns;			/* from the first of them to the last */
	uint64_t unchosen_ns;			/* inside the calls that it did not take */
	uint64_t writes[__IOSPAN_STATE_MAX];
	struct iospan_request *slowest;
	struct iospan_totals *totals;
};

/* The source must honour a handler's "select" and "fate", as a joiner does. */
void survey_take(struct survey *survey, struct source *source);
void survey_release(struct survey *survey);

struct sharers find_sharers(struct source *source, const struct iospan_request *request);

#endif /* CTL_SURVEY_H */
