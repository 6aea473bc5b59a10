/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether a later run does its work faster or slower than an earlier one. */
#ifndef IOSPAN_COMPARE_H
#define IOSPAN_COMPARE_H

#include "analysis/changes.h"

struct judgement {
	struct comparison comparison;
	uint32_t measure;		/* enum iospan_measure */
	uint32_t doubt;			/* enum iospan_doubt */
	double before_ns;		/* these four as in struct iospan_diff */
	double after_ns;
	double work;
	bool alike;
};

void judge_runs(const struct run_figures *before, const struct run_figures *after, double tolerance,
		struct judgement *judgement);
/* From the OP rows. */
uint64_t count_syncs(const struct iospan_totals *totals);

#endif /* IOSPAN_COMPARE_H */
