// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "output/render.h"
#include "util/fail.h"

/* Bytes stand for columns: a line with wider characters only breaks early. */
static size_t line_length(const char *text, size_t room)
{
	const char *space;

	if (strnlen(text, room + 1) <= room)
		return strlen(text);
	space = memrchr(text, ' ', room + 1);
	return space && space > text ? (size_t)(space - text) : 1 + strcspn(text + 1, " ");
}

void render_paragraph(const struct view *view, const char *colour, const char *format, ...)
{
	size_t room = view->style.bars && view->style.columns > 20 ? view->style.columns : 1 << 30;
	const char *indent = "";
	va_list args;
	char *text;

	va_start(args, format);
	text = must_format(format, args);
	va_end(args);
	for (const char *at = text; *at; indent = "  ") {
		size_t length = line_length(at, room - strlen(indent));

		fprintf(view->file, "%s%s%.*s%s\n", indent, colour, (int)length, at,
			*colour ? view->style.plain : "");
		at += length + strspn(at + length, " ");
	}
	free(text);
}
