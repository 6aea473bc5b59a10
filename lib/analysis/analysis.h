/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What totals and requests mean: percentiles, the verdict, the order of rows, and how
 * two runs compare.  All of it is arithmetic on what it is given.  It reads no socket
 * or file, so it cannot tell a live session from a recording.
 */
#ifndef IOSPAN_ANALYSIS_H
#define IOSPAN_ANALYSIS_H

#include "totals/totals.h"

/* The slowest band that is faster than "above", which may be NULL. */
const struct iospan_row *band_below(const struct iospan_totals *totals,
				    const struct iospan_row *above);
/* The latency and stages of the slowest "fraction" of calls together.  It lies in "sum". */
const struct iospan_row *slowest_calls(const struct iospan_totals *totals, double fraction,
				       struct row_sum *sum);
/* Of the stages of "calls", which are some of those in the totals.  All zero if they are. */
struct iospan_finding find_verdict(const struct iospan_model *model,
				   const struct iospan_totals *totals,
				   const struct iospan_row *calls);

#define ADVICE_SIZE	2048

/* Fits a verdict's advice to its culprit or limit, if it has one, using "text" for that. */
void advise(struct iospan_finding *verdict, char text[ADVICE_SIZE]);
/* Whether two verdicts have one stage, device and limit, and name one party or none. */
bool same_verdict(const struct iospan_finding *a, const struct iospan_finding *b);

#define GROUPS_MAX	6

struct groups {
	size_t n;
	const struct iospan_group *list[GROUPS_MAX];
	struct group {
		struct iospan_group public;
		struct iospan_totals *totals;	/* as if there were no other threads */
		struct iospan_finding verdict;
		char name[IOSPAN_NAME_MAX];
		char advice[ADVICE_SIZE];
	} of[GROUPS_MAX];
};

/* Fills in zeroed "groups", unless all share the verdict of the "whole".  False without memory. */
bool find_groups(struct groups *groups, const struct iospan_model *model,
		 const struct iospan_totals *totals, const struct iospan_finding *whole);
void release_groups(struct groups *groups);

#endif /* IOSPAN_ANALYSIS_H */
