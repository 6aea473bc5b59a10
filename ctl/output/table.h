/* SPDX-License-Identifier: GPL-2.0 */
/* Tables and trees, on libsmartcols.  Cells are printed as they are: escape users' text. */
#ifndef CTL_TABLE_H
#define CTL_TABLE_H

#include <libsmartcols.h>

#include "util/fail.h"

struct column {
	const char *title;
	int flags;		/* SCOLS_FL_RIGHT, SCOLS_FL_TREE, SCOLS_FL_HIDDEN */
};

struct libscols_table *table_new(const struct column *columns, size_t n);
struct libscols_line *table_line(struct libscols_table *table, struct libscols_line *parent);
void table_cell(struct libscols_line *line, size_t column, const char *format, ...) __printf(3, 4);
/* Shorten the names in the first column, so that a row fits a line of this width. */
void table_fit(struct libscols_table *table, int width);
/* Print and free. */
void table_print(struct libscols_table *table, FILE *file);

#endif /* CTL_TABLE_H */
