/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How each stage differs between two runs. */
#ifndef IOSPAN_CHANGES_H
#define IOSPAN_CHANGES_H

#include "analysis/analysis.h"

#define STANDARD_ERRORS	3

/* One side of a comparison, as in struct iospan_summary. */
struct run_figures {
	const struct iospan_model *model;
	const struct iospan_totals *totals;
	uint64_t length_ns;
	uint64_t missing_calls;
	uint64_t missing_ns;
	bool cut_short;
};

/* As struct iospan_comparison, with room for every stage. */
struct comparison {
	uint32_t outcome;
	const struct iospan_stage *stage;
	bool in_tail;
	double before_ns;
	double after_ns;
	double drift;
	size_t n_stages;
	struct iospan_change stages[2 * STAGE_IDS];
};

/*
 * Fill in the stages, means and drift.  A call of the later run does the work of "worth"
 * calls of the earlier.  "leeway" is the largest factor that is put down to the machine.
 */
void changes_find(struct comparison *c, const struct run_figures *before,
		  const struct run_figures *after, double worth, double leeway);
/* That which moved most in the direction of "sign"; NULL if none did. */
struct iospan_change *changes_largest(struct comparison *c, double worth, double sign);
/* The same for the slowest "fraction" of calls. */
const struct iospan_stage *changes_in_tail(const struct run_figures *before,
					   const struct run_figures *after, double fraction,
					   double sign);
/* By what factor the calls that have a stage's time differ within a run. */
double changes_deviation(const struct run_figures *run, const char *name);

#endif /* IOSPAN_CHANGES_H */
