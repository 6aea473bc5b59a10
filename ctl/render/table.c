// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "render/table.h"

struct libscols_table *table_new(const struct column *columns, size_t n)
{
	struct libscols_table *table = must(scols_new_table());

	/* Cells are escaped already, and a narrow terminal must not cut a figure short. */
	scols_table_enable_noencoding(table, true);
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(table, "  ");
	for (size_t i = 0; i < n; i++)
		must(scols_table_new_column(table, columns[i].title, 0, columns[i].flags));
	return table;
}

struct libscols_line *table_line(struct libscols_table *table, struct libscols_line *parent)
{
	return must(scols_table_new_line(table, parent));
}

void table_cell(struct libscols_line *line, size_t column, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	scols_line_refer_data(line, column, must(text));
}

/* libsmartcols pads a line whose last cells are empty. */
void table_print(struct libscols_table *table, FILE *file)
{
	char *text = NULL, *rest, *line;

	if (scols_print_table_to_string(table, &text))
		die("cannot lay out a table");
	for (rest = text; (line = strsep(&rest, "\n"));) {
		size_t length = strlen(line);

		while (length && line[length - 1] == ' ')
			length--;
		if (length || rest)
			fprintf(file, "%.*s\n", (int)length, line);
	}
	free(text);
	scols_unref_table(table);
}
