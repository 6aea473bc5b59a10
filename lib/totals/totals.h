/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Totals are rows of sums: of all calls, or of one process, file, culprit or band of
 * latency.  The module counts them, and so does a tally, from requests.  This folder
 * holds rows, counts them, subtracts them and merges the two accounts.  It does not
 * know where they came from, or say what they mean.
 */
#ifndef IOSPAN_TOTALS_H
#define IOSPAN_TOTALS_H

#include "base/base.h"

struct iospan_totals *iospan_totals_new(void);
/* Append a copy of a row, its strings and its buckets.  NULL if memory ran out. */
struct iospan_row *totals_add(struct iospan_totals *totals, const struct iospan_row *row);
/* What its buckets count together. */
uint64_t row_population(const struct iospan_row *row);
/* Orders rows by what they count; 0 if that is the same. */
int row_compare(const struct iospan_row *a, const struct iospan_row *b);

#endif /* IOSPAN_TOTALS_H */
