// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/clock.h"
#include "util/parse.h"

#define DIGITS	"0123456789"
#define SPACES	" \t\r\n"

struct unit {
	const char *names;	/* between spaces */
	uint64_t scale;
};

static const struct unit times[] = {
	{ "ns nsec", 1 },
	{ "us usec \u00b5s \u03bcs", NS_PER_US },
	{ "ms msec", NS_PER_MS },
	{ "s sec secs second seconds", NS_PER_S },
	{ "m min mins minute minutes", 60 * NS_PER_S },
	{ "h hour hours", 3600 * NS_PER_S },
	{ "d day days", 86400 * NS_PER_S },
	{ }
};

static const struct unit sizes[] = {
	{ "b byte bytes", 1 },
	{ "k kb kib", UINT64_C(1) << 10 },
	{ "m mb mib", UINT64_C(1) << 20 },
	{ "g gb gib", UINT64_C(1) << 30 },
	{ "t tb tib", UINT64_C(1) << 40 },
	{ }
};

static bool is_blank(const char *text)
{
	return !text[strspn(text, SPACES)];
}

static bool is_among(const char *word, size_t length, const char *names)
{
	while (*names) {
		size_t size = strcspn(names, " ");

		if (size == length && !strncasecmp(word, names, length))
			return true;
		names += size + !!names[size];
	}
	return false;
}

static uint64_t scale_of(const char *text, const struct unit *units)
{
	size_t length = strcspn(text, SPACES);

	for (; units->names && is_blank(text + length); units++)
		if (is_among(text, length, units->names))
			return units->scale;
	return 0;
}

/* "bare" is the scale of a number with no unit, or 0 if that is ambiguous. */
static const char *parse_quantity(const char *text, const struct unit *units, uint64_t bare,
				  const char *expected, uint64_t *target)
{
	long double value;
	uint64_t scale;
	char *end;

	text += strspn(text, SPACES);
	if (*text == '-')
		return "it cannot be negative";
	value = strtold(text, &end);
	if (end == text || end > text + strspn(text, DIGITS ".eE+-"))
		return expected;
	end += strspn(end, SPACES);
	if (!*end && !bare && value)
		return "it needs a unit, as in 500us, 10ms or 2s";
	scale = *end ? scale_of(end, units) : bare ?: 1;
	if (!scale)
		return expected;
	if (value * scale >= INT64_MAX)
		return "it is too large";
	*target = value * scale + 0.5L;
	return value && !*target ? "it is too small" : NULL;
}

#define EXPECTED_TIME	"expected a time, such as 500us, 10ms, 0.5s or 2min"

const char *parse_time(const char *text, void *target)
{
	return parse_quantity(text, times, 0, EXPECTED_TIME, target);
}

const char *parse_seconds(const char *text, void *target)
{
	return parse_quantity(text, times, NS_PER_S, EXPECTED_TIME, target);
}

const char *parse_duration(const char *text, void *target)
{
	return parse_seconds(text, target) ?: *(uint64_t *)target ? NULL : "it cannot be zero";
}

const char *parse_size(const char *text, void *target)
{
	return parse_quantity(text, sizes, 1, "expected a size, such as 512K, 64M or 1.5G", target);
}

const char *parse_true(const char *text, void *target)
{
	*(bool *)target = true;
	return NULL;
}

const char *parse_string(const char *text, void *target)
{
	*(const char **)target = text;
	return *text ? NULL : "it is empty";
}

const char *parse_number(const char *text, void *target)
{
	size_t digits;

	text += strspn(text, SPACES);
	digits = strspn(text, DIGITS);
	if (!digits || !is_blank(text + digits))
		return "expected a whole number";
	errno = 0;
	*(uint64_t *)target = strtoull(text, NULL, 10);
	return errno ? "it is too large" : NULL;
}

static int fold(char c)
{
	return c == '_' ? '-' : tolower((unsigned char)c);
}

static bool is_name(const char *word, size_t length, const char *name)
{
	size_t i = 0;

	while (i < length && fold(word[i]) == fold(name[i]))
		i++;
	return i == length && !name[i];
}

bool parse_matches(const char *text, const char *name)
{
	size_t length;

	text += strspn(text, SPACES);
	length = strcspn(text, SPACES);
	return is_name(text, length, name) && is_blank(text + length);
}

static const char *expected_names(const char *how_many, const char *(*name)(unsigned int))
{
	static char message[512];
	size_t at = sprintf(message, "expected %s of ", how_many);

	for (unsigned int i = 0; name(i) && at < sizeof(message); i++)
		at += snprintf(message + at, sizeof(message) - at, "%s%s",
			       i ? ", " : "", name(i));
	return message;
}

const char *parse_names(const char *text, const char *(*name)(unsigned int), uint32_t *bits)
{
	text += strspn(text, "," SPACES);
	do {
		size_t length = strcspn(text, "," SPACES);
		bool all = is_name(text, length, "all");
		uint32_t found = 0;

		for (unsigned int i = 0; name(i); i++)
			if (all || is_name(text, length, name(i)))
				found |= 1U << i;
		if (!found)
			return expected_names("some", name);
		*bits |= found;
		text += length + strspn(text + length, "," SPACES);
	} while (*text);
	return NULL;
}

const char *parse_choice(const char *text, const char *(*name)(unsigned int), unsigned int *index)
{
	for (*index = 0; name(*index); ++*index)
		if (parse_matches(text, name(*index)))
			return NULL;
	return expected_names("one", name);
}
