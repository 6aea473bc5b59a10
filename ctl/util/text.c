// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <langinfo.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wctype.h>

#include "util/digits.h"
#include "util/fail.h"
#include "util/text.h"

#define BAR_WIDTH_MAX	40
#define COMM_ROOM	128

struct text text_format(const char *format, ...)
{
	struct text text;
	va_list args;

	va_start(args, format);
	vsnprintf(text.s, sizeof(text.s), format, args);
	va_end(args);
	return text;
}

/* Three figures, less the zeros that end a fraction. */
static struct text measure(double value, const char *unit)
{
	unsigned int scale = value < 9.995 ? 100 : value < 99.95 ? 10 : 1;
	uint64_t rest = (uint64_t)(value * scale + 0.5);
	struct text text;
	char *at = put_decimal(text.s, rest / scale);

	rest %= scale;
	*at = '.';
	for (at += rest != 0; rest; rest %= scale) {
		scale /= 10;
		*at++ = (char)('0' + rest / scale);
	}
	*at++ = ' ';
	stpcpy(at, unit);
	return text;
}

struct text text_time(uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = (double)ns;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	if (value >= 7200)
		return measure(value / 3600, "h");
	return value >= 600 && unit == 3 ? measure(value / 60, "min") : measure(value, units[unit]);
}

struct text text_estimate(struct iospan_estimate estimate)
{
	return text_format("%s%s", estimate.bound == IOSPAN_BOUND_AT_MOST ? "< " :
			   estimate.bound == IOSPAN_BOUND_AT_LEAST ? "> " : "",
			   text_time(estimate.ns).s);
}

struct text text_max(const struct iospan_row *row)
{
	return text_estimate((struct iospan_estimate){
		row->max_ns, row->max_is_bound ? IOSPAN_BOUND_AT_MOST : IOSPAN_BOUND_NONE });
}

struct text text_bytes(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	double value = (double)bytes;
	size_t unit = 0;

	for (; value >= 1024 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1024;
	return measure(value, units[unit]);
}

struct text text_count(uint64_t count)
{
	struct text digits = text_format("%" PRIu64, count), text;
	char *at = text.s;

	for (size_t i = 0, n = strlen(digits.s); i < n; i++) {
		if (i && (n - i) % 3 == 0)
			*at++ = ',';
		*at++ = digits.s[i];
	}
	*at = '\0';
	return text;
}

struct text text_percent(double fraction)
{
	struct text text = { "<1%" };
	double percent = fraction > 0 ? fmin(100 * fraction, 1e18) : 0;

	if (!percent || percent >= 0.5)
		stpcpy(put_decimal(text.s, (uint64_t)(percent + 0.5)), "%");
	return text;
}

struct text text_errno(int error)
{
	const char *name = error > 0 ? strerrorname_np(error) : NULL;

	return name ? text_format("%s", name) : text_format("error %d", error);
}

struct text text_hex(const uint8_t *bytes, size_t size)
{
	struct text text;
	char *at = text.s;

	for (size_t i = 0; i < size && i < sizeof(text.s) / 2 - 1; i++) {
		*at++ = "0123456789abcdef"[bytes[i] >> 4];
		*at++ = "0123456789abcdef"[bytes[i] & 15];
	}
	*at = '\0';
	return text;
}

static bool locale_is_utf8(void)
{
	return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

struct text text_bar(double fraction, int width)
{
	static const char *const eighths[] = {
		"", "\u258f", "\u258e", "\u258d", "\u258c", "\u258b", "\u258a", "\u2589", "\u2588",
	};
	bool utf8 = locale_is_utf8();
	struct text text = { };
	char *at = text.s;
	int left;

	if (!(fraction > 0))
		return text;
	width = width < BAR_WIDTH_MAX ? width : BAR_WIDTH_MAX;
	left = (int)((fraction < 1 ? fraction : 1) * width * 8 + 0.5) ?: 1;
	for (; left >= 8; left -= 8)
		at = stpcpy(at, utf8 ? eighths[8] : "#");
	stpcpy(at, utf8 ? eighths[left] : left >= 4 ? "#" : at == text.s ? "|" : "");
	return text;
}

const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

size_t utf8_decode(const char *string, uint32_t *character)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const void *)string;
	size_t length = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : 2;

	*character = *bytes;
	if (*bytes < 0xc0 || *bytes >= 0xf8)
		return *bytes < 0x80;
	*character &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (bytes[i] & 0x3f);
	}
	if (*character < least[length] || *character > 0x10ffff || *character >> 11 == 0x1b)
		return 0;
	return length;
}

bool is_control(uint32_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0) || c == 0x61c || c == 0x200e || c == 0x200f ||
	       (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

char *escape_into(char *at, size_t room, const char *string)
{
	const char *end = at + room;

	while (*string && end - at > 4) {
		size_t length;
		uint32_t c;

		if (*string >= ' ' && *string <= '~') {
			*at++ = *string++;
			continue;
		}
		length = utf8_decode(string, &c);
		if (length && !is_control(c) && locale_is_utf8() && iswprint(c)) {
			at = mempcpy(at, string, length);
			string += length;
		} else {
			at += sprintf(at, "\\x%02x", (unsigned char)*string++);
		}
	}
	*at = '\0';
	return at;
}

struct long_text text_escape(const char *string)
{
	struct long_text text;

	escape_into(text.s, sizeof(text.s), string ?: "?");
	return text;
}

struct long_text text_task(const struct iospan_task *task)
{
	struct long_text text;
	char *at = escape_into(text.s, COMM_ROOM, task->comm ?: "?");

	if (task->pid)
		at += sprintf(at, "[%u]", task->pid);
	if (task->cgroup && strcmp(task->cgroup, "/"))
		escape_into(stpcpy(at, " in "), sizeof(text.s) - 2 * COMM_ROOM, task->cgroup);
	return text;
}

struct style style_of(FILE *file)
{
	struct style style = { .columns = 80, .bold = "", .dim = "", .alert = "", .plain = "" };
	const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");
	struct winsize size;

	if (!isatty(fileno(file)))
		return style;
	style.bars = true;
	if (!ioctl(fileno(file), TIOCGWINSZ, &size) && size.ws_col)
		style.columns = size.ws_col;
	if ((no_color && *no_color) || !term || !strcmp(term, "dumb"))
		return style;
	style.bold = "\033[1m";
	style.dim = "\033[2m";
	style.alert = "\033[1;31m";
	style.plain = "\033[m";
	return style;
}
