/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A streaming JSON writer.  It builds no tree and is inline, so that a literal
 * key costs one store: an export writes hundreds of millions of them.
 *
 * A key is trusted and short, or NULL inside an array and at the top.  Strings
 * may hold any bytes, and come out safe for a terminal and for a <script>.
 */
#ifndef CTL_JSON_H
#define CTL_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "util/digits.h"

#define JSON_BUFFER	65536
#define JSON_SLACK	256	/* room for a key and a number */

struct json {
	FILE *file;
	char *at;
	bool comma;		/* a value came before, at this depth */
	char buffer[JSON_BUFFER + JSON_SLACK];
};

void json_init(struct json *json, FILE *file);
/* Hand what is buffered to the FILE.  Dies if it cannot be written. */
void json_flush(struct json *json);

void json_quote(struct json *json, const char *string);
/* Take a key from outside; the value that follows has the key NULL. */
void json_untrusted_key(struct json *json, const char *key);
/* Text that is JSON already, of any length. */
void json_raw(struct json *json, const char *key, const char *text, size_t size);
/* Left out unless finite. */
void json_double(struct json *json, const char *key, double value);

/* Returns where the value goes; the caller then sets json->at. */
static __always_inline char *json_key(struct json *json, const char *key)
{
	char *at;

	if (__builtin_expect(json->at >= json->buffer + JSON_BUFFER, 0))
		json_flush(json);
	at = json->at;
	*at = ',';
	at += json->comma;
	json->comma = true;
	if (key) {
		*at++ = '"';
		at = mempcpy(at, key, strlen(key));
		at = mempcpy(at, "\":", 2);
	}
	return at;
}

static __always_inline void json_open(struct json *json, const char *key, char bracket)
{
	char *at = json_key(json, key);

	*at++ = bracket;
	json->at = at;
	json->comma = false;
}

static __always_inline void json_close(struct json *json, char bracket)
{
	*json->at++ = bracket;
	json->comma = true;
}

#define json_object(json, key)	json_open(json, key, '{')
#define json_object_end(json)	json_close(json, '}')
#define json_array(json, key)	json_open(json, key, '[')
#define json_array_end(json)	json_close(json, ']')

static __always_inline void json_newline(struct json *json)
{
	*json->at++ = '\n';
	json->comma = false;
}

static __always_inline void json_u64(struct json *json, const char *key, uint64_t value)
{
	json->at = put_decimal(json_key(json, key), value);
}

static __always_inline void json_s64(struct json *json, const char *key, int64_t value)
{
	char *at = json_key(json, key);

	*at = '-';
	json->at = put_decimal(at + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static __always_inline void json_bool(struct json *json, const char *key, bool value)
{
	json->at = stpcpy(json_key(json, key), value ? "true" : "false");
}

/* A short string constant that needs no escaping. */
static __always_inline void json_literal(struct json *json, const char *key, const char *text)
{
	char *at = json_key(json, key);

	*at++ = '"';
	at = mempcpy(at, text, strlen(text));
	*at++ = '"';
	json->at = at;
}

/* Left out if NULL. */
static __always_inline void json_string(struct json *json, const char *key, const char *string)
{
	if (string) {
		json->at = json_key(json, key);
		json_quote(json, string);
	}
}

#endif /* CTL_JSON_H */
