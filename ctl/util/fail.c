// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdlib.h>

#include "util/fail.h"
#include "util/progress.h"
#include "util/text.h"

int failure_status = STATUS_FAILED;

static void __printf(1, 0) say(const char *format, va_list args)
{
	char message[4096];

	vsnprintf(message, sizeof(message), format, args);
	progress_end();
	fprintf(stderr, "iospan: %s\n", text_escape(message).s);
}

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
	exit(failure_status);
}

void die_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
	exit(STATUS_USAGE);
}

void *must(void *object)
{
	if (!object)
		die("out of memory");
	return object;
}

char *must_format(const char *format, va_list args)
{
	char *text;

	return must(vasprintf(&text, format, args) < 0 ? NULL : text);
}
