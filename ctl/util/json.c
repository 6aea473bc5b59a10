// SPDX-License-Identifier: GPL-2.0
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
