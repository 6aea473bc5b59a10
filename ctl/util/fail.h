/* SPDX-License-Identifier: GPL-2.0 */
/*
 * util/ is what any command needs and that knows nothing of the others: messages, text,
 * JSON, output files, signals.  The library returns errors, and the tool ends on them.
 * Its messages are one line on standard error, escaped, so they may quote anything.
 */
#ifndef CTL_FAIL_H
#define CTL_FAIL_H

#include <stdarg.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define __printf(text, first)	__attribute__((format(printf, text, first)))
#define __noreturn		__attribute__((noreturn))

enum exit_status {
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_REGRESSED = 3,		/* from diff */
	STATUS_INCONCLUSIVE = 4,	/* from diff --strict */
	STATUS_TRACER_FAILED = 125,	/* in place of 1, where a command's status is passed on */
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
};

/* What die() exits with. */
extern int failure_status;

void note(const char *format, ...) __printf(1, 2);
void die(const char *format, ...) __printf(1, 2) __noreturn;
void die_usage(const char *format, ...) __printf(1, 2) __noreturn;
/* Return a new object, or die because there was no memory for it. */
void *must(void *object) __attribute__((returns_nonnull));
/* A new string, to free(), on the same terms. */
char *must_format(const char *format, va_list args) __printf(1, 0);

#endif /* CTL_FAIL_H */
