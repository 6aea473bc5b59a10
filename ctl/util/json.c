// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <math.h>

#include "util/fail.h"
#include "util/json.h"
#include "util/text.h"

void json_init(struct json *json, FILE *file)
{
	json->file = file;
	json->at = json->buffer;
	json->comma = false;
}

void json_flush(struct json *json)
{
	size_t size = json->at - json->buffer;

	if (fwrite(json->buffer, 1, size, json->file) != size)
		die("cannot write the output: %m");
	json->at = json->buffer;
}

/*
 * Eight decimal digits, a byte each and the first lowest: halves, quarters and
 * eighths of the number are divided side by side, by reciprocals.
 */
static inline uint64_t eight_digits(uint32_t value)
{
	uint64_t halves = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = (halves * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
	uint64_t quarters = hundreds | (halves - 100 * hundreds) << 16;
	uint64_t tens = (quarters * 103 >> 10) & UINT64_C(0x000f000f000f000f);

	return tens | (quarters - 10 * tens) << 8;
}

static inline char *put_digits(char *at, uint64_t digits, unsigned int skip)
{
	digits = htole64((digits | UINT64_C(0x3030303030303030)) >> 8 * skip);
	memcpy(at, &digits, sizeof(digits));
	return at + sizeof(digits) - skip;
}

static inline char *put_leading(char *at, uint32_t value)
{
	uint64_t digits = eight_digits(value);

	return put_digits(at, digits, __builtin_ctzll(digits | UINT64_C(1) << 56) / 8);
}

char *json_digits(char *at, uint64_t value)
{
	const uint64_t group = 100000000;

	if (value < group)
		return put_leading(at, value);
	if (value < group * group) {
		at = put_leading(at, value / group);
	} else {
		at = put_leading(at, value / group / group);
		at = put_digits(at, eight_digits(value / group % group), 0);
	}
	return put_digits(at, eight_digits(value % group), 0);
}

/* A byte that is not UTF-8 has no place in JSON, so it is spelt out as the text \xNN. */
static const char *put_special(struct json *json, const char *string)
{
	uint32_t c;
	size_t length = utf8_decode(string, &c);

	if (!length)
		json->at += sprintf(json->at, "\\\\x%02x", (unsigned char)*string);
	else if (c == '"' || c == '\\')
		json->at += sprintf(json->at, "\\%c", c);
	else if (c == '<' || is_control(c))
		json->at += sprintf(json->at, "\\u%04x", c);
	else
		json->at = mempcpy(json->at, string, length);
	return string + (length ?: 1);
}

void json_quote(struct json *json, const char *string)
{
	static const bool plain[256] = {
		[' ' ... '!'] = true, ['#' ... ';'] = true, ['=' ... '['] = true,
		[']' ... '~'] = true,
	};
	const char *full = json->buffer + JSON_BUFFER;
	char *at = json->at;

	*at++ = '"';
	for (;;) {
		while (plain[(unsigned char)*string] && at < full)
			*at++ = *string++;
		if (!*string)
			break;
		json->at = at;
		if (at >= full)
			json_flush(json);
		else
			string = put_special(json, string);
		at = json->at;
	}
	*at++ = '"';
	json->at = at;
}

void json_untrusted_key(struct json *json, const char *key)
{
	json_string(json, NULL, key ?: "");
	*json->at++ = ':';
	json->comma = false;
}

void json_raw(struct json *json, const char *key, const char *text, size_t size)
{
	json->at = json_key(json, key);
	while (size) {
		size_t part = size < JSON_SLACK / 2 ? size : JSON_SLACK / 2;

		if (json->at >= json->buffer + JSON_BUFFER)
			json_flush(json);
		json->at = mempcpy(json->at, text, part);
		text += part;
		size -= part;
	}
}

void json_double(struct json *json, const char *key, double value)
{
	if (isfinite(value)) {
		json->at = json_key(json, key);
		json->at += sprintf(json->at, "%.6g", value);
	}
}
