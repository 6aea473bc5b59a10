/* SPDX-License-Identifier: GPL-2.0 */
/* Option values.  Each parser returns NULL, or what is wrong with the text. */
#ifndef CTL_PARSE_H
#define CTL_PARSE_H

#include <stdbool.h>
#include <stdint.h>

const char *parse_true(const char *text, void *target);		/* bool, for a bare flag */
const char *parse_string(const char *text, void *target);	/* const char *, not empty */
const char *parse_number(const char *text, void *target);	/* uint64_t */
const char *parse_time(const char *text, void *target);		/* uint64_t ns; needs a unit */
const char *parse_seconds(const char *text, void *target);	/* the same, but "2" is 2 s */
const char *parse_duration(const char *text, void *target);	/* the same, and not zero */
const char *parse_size(const char *text, void *target);		/* uint64_t; K is 1024 */

/* Whether the text is this name, in any case and between any spaces. */
bool parse_matches(const char *text, const char *name);
/* Set a bit for each name in a list such as "write,fsync".  The names end at NULL. */
const char *parse_names(const char *text, const char *(*name)(unsigned int), uint32_t *bits);
/* Just one of them. */
const char *parse_choice(const char *text, const char *(*name)(unsigned int), unsigned int *index);

#endif /* CTL_PARSE_H */
