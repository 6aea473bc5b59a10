/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Text for people.  A formatter returns its buffer by value, which lasts to the
 * end of the statement: printf("%s", text_time(ns).s).
 */
#ifndef CTL_TEXT_H
#define CTL_TEXT_H

#include <iospan.h>
#include <stdio.h>

struct text {
	char s[168];	/* the widest bar, indented */
};

struct long_text {
	char s[4 * 4096 + 4];
};

struct text text_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
struct text text_time(uint64_t ns);			/* "41 ms", "9.31 s" */
struct text text_estimate(struct iospan_estimate estimate);	/* "> 4 s" */
struct text text_max(const struct iospan_row *row);	/* its slowest call */
struct text text_bytes(uint64_t bytes);			/* "4 KiB" */
struct text text_count(uint64_t count);			/* "12,408" */
struct text text_percent(double fraction);		/* "81%", "<1%" */
struct text text_errno(int error);			/* "ENOSPC" */
struct text text_hex(const uint8_t *bytes, size_t size);
/* Up to "width" columns, at most 40. */
struct text text_bar(double fraction, int width);
/* What the locale cannot print safely becomes \xNN.  NULL gives "?". */
struct long_text text_escape(const char *string);
/* The same, in place and within "room" bytes.  Returns where its NUL is. */
char *escape_into(char *at, size_t room, const char *string);
/* "backup[990] in /batch", escaped. */
struct long_text text_task(const struct iospan_task *task);

/* "" for 1, else "s". */
const char *plural(uint64_t count);
/* The length of the valid UTF-8 character at "string", or 0. */
size_t utf8_decode(const char *string, uint32_t *character);
/* Whether it can move the cursor, break a line or reorder the text around it. */
bool is_control(uint32_t character);

/* How a stream may be decorated.  The strings are empty where there is no colour. */
struct style {
	bool bars;		/* it is a terminal */
	int columns;
	const char *bold;
	const char *dim;
	const char *alert;
	const char *plain;
};

struct style style_of(FILE *file);

#endif /* CTL_TEXT_H */
