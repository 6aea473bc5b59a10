/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How each stage differs between two runs. */
#ifndef IOSPAN_CHANGES_H
#define IOSPAN_CHANGES_H

#include "iospan.h"

#define STANDARD_ERRORS	3

/*
 * Fill in the stages, means and drift.  A call of the later run does the work of "worth"
 * calls of the earlier.  "leeway" is the largest factor that is put down to the machine.
 */
void changes_find(struct iospan_comparison *c, const struct iospan_run *before,
		  const struct iospan_run *after, double worth, double leeway);
/* That which moved most in the direction of "sign"; NULL if none did. */
struct iospan_change *changes_largest(struct iospan_comparison *c, double worth, double sign);
/* The same for the slowest "fraction" of calls. */
const struct iospan_stage *changes_in_tail(const struct iospan_run *before,
					   const struct iospan_run *after, double fraction,
					   double sign);
/* By what factor the calls that have a stage's time differ within a run. */
double changes_deviation(const struct iospan_run *run, const char *name);

#endif /* IOSPAN_CHANGES_H */
