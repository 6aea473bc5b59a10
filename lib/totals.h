/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef IOSPAN_TOTALS_H
#define IOSPAN_TOTALS_H

#include "iospan.h"

/* Append a copy of a row, its strings and its buckets.  NULL if memory ran out. */
struct iospan_row *totals_add(struct iospan_totals *totals, const struct iospan_row *row);
/* What its buckets count together. */
uint64_t row_population(const struct iospan_row *row);
/* Orders rows by what they count; 0 if that is the same. */
int row_compare(const struct iospan_row *a, const struct iospan_row *b);

#endif /* IOSPAN_TOTALS_H */
