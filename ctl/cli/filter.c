// SPDX-License-Identifier: GPL-2.0
#include <iospan.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/filter.h"
#include "util/fail.h"
#include "util/parse.h"

#define SEPARATORS	", \t\r\n"
#define TOO_MANY	"a filter takes at most 8 values"

const char *parse_pids(const char *text, void *target)
{
	uint32_t *pids = target;
	size_t n = 0;

	while (n < IOSPAN_FILTER_MAX && pids[n])
		n++;
	text += strspn(text, SEPARATORS);
	do {
		size_t digits = strspn(text, "0123456789");
		unsigned long long pid = digits ? strtoull(text, NULL, 10) : 0;

		if (!pid || pid > INT_MAX || digits != strcspn(text, SEPARATORS))
			return "expected process ids, such as 812 or 812,990";
		if (n == IOSPAN_FILTER_MAX)
			return TOO_MANY;
		pids[n++] = pid;
		text += digits + strspn(text + digits, SEPARATORS);
	} while (*text);
	return NULL;
}

const char *parse_device(const char *text, void *target)
{
	const char **devices = target;

	for (size_t i = 0; i < IOSPAN_FILTER_MAX; i++)
		if (!devices[i])
			return parse_string(text, &devices[i]);
	return TOO_MANY;
}

const char *parse_ops(const char *text, void *target)
{
	return parse_names(text, iospan_op_name, target);
}

static const char *parse_single(const char *text, char *(*tidy)(const char *), char **target)
{
	if (*target)
		return "this filter takes one value, and has one already";
	if (strlen(text) >= PATH_MAX - 1)
		return "it is too long";
	if (!*text)
		return "it is empty";
	*target = must(tidy(text));
	return NULL;
}

const char *parse_comm(const char *text, void *target)
{
	return parse_single(text, iospan_tidy_comm, target);
}

const char *parse_path(const char *text, void *target)
{
	return parse_single(text, iospan_tidy_path, target);
}

const char *parse_cgroup(const char *text, void *target)
{
	return parse_single(text, iospan_tidy_cgroup, target);
}
