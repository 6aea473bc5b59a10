// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "output/table.h"

#define NAME_COLUMNS_MIN	12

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
	text = must_format(format, args);
	va_end(args);
	scols_line_refer_data(line, column, text);
}

/* The width of the character at "*text", which it then passes.  Escaped text is printable. */
static int step(const char **text)
{
	wchar_t character = L'?';
	int size = mbtowc(&character, *text, strnlen(*text, 6));

	*text += size > 0 ? size : 1;
	return wcwidth(character);
}

static int width_of(const char *text)
{
	int width = 0;

	while (text && *text)
		width += step(&text);
	return width;
}

static int column_width(struct libscols_table *table, size_t index)
{
	struct libscols_column *column = scols_table_get_column(table, index);
	int width = width_of(scols_cell_get_data(scols_column_get_header(column)));
	struct libscols_iter *iter = must(scols_new_iter(SCOLS_ITER_FORWARD));
	struct libscols_line *line;

	while (!scols_table_next_line(table, iter, &line)) {
		int cell = width_of(scols_cell_get_data(scols_line_get_cell(line, index)));

		width = cell > width ? cell : width;
	}
	scols_free_iter(iter);
	return width;
}

/* The names are in the first column.  They lose their start, as a path's end says most. */
static void shorten_names(struct libscols_table *table, int room)
{
	struct libscols_iter *iter = must(scols_new_iter(SCOLS_ITER_FORWARD));
	struct libscols_line *line;

	while (!scols_table_next_line(table, iter, &line)) {
		const char *name = scols_cell_get_data(scols_line_get_cell(line, 0));
		int width = width_of(name);

		if (width <= room)
			continue;
		while (width > room - 2)
			width -= step(&name);
		table_cell(line, 0, "..%s", name);
	}
	scols_free_iter(iter);
}

void table_fit(struct libscols_table *table, int width)
{
	int separator = width_of(scols_table_get_column_separator(table));

	for (size_t i = 1; i < scols_table_get_ncols(table); i++)
		if (!scols_column_is_hidden(scols_table_get_column(table, i)))
			width -= column_width(table, i) + separator;
	shorten_names(table, width > NAME_COLUMNS_MIN ? width : NAME_COLUMNS_MIN);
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
