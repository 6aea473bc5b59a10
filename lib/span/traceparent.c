// SPDX-License-Identifier: LGPL-2.1-or-later
/* The W3C traceparent header: VERSION-TRACE_ID-PARENT_ID-FLAGS, in hexadecimal. */
#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <string.h>

#include "iospan.h"

static int nibble(char digit)
{
	if (digit >= '0' && digit <= '9')
		return digit - '0';
	digit |= 0x20;
	return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

/* Reads a field of "len" bytes, and returns what follows it or NULL. */
static const char *field(const char *text, void *out, size_t len)
{
	for (uint8_t *byte = out; len; len--, text += 2) {
		if (nibble(text[0]) < 0 || nibble(text[1]) < 0)
			return NULL;
		*byte++ = nibble(text[0]) << 4 | nibble(text[1]);
	}
	return text;
}

static const char *next_field(const char *text, void *out, size_t len)
{
	return text && *text == '-' ? field(text + 1, out, len) : NULL;
}

static const char *skip_spaces(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

int iospan_traceparent_parse(const char *text, uint8_t trace_id[IOSPAN_TRACE_ID_SIZE],
			     uint64_t *parent_id)
{
	uint64_t trace[2], parent;
	uint8_t version, flags;

	text = field(skip_spaces(text), &version, 1);
	text = next_field(text, trace, sizeof(trace));
	text = next_field(text, &parent, sizeof(parent));
	text = next_field(text, &flags, 1);
	if (!text || version == 0xff || !(trace[0] | trace[1]) || !parent)
		return -EINVAL;
	/* Later versions may append fields. */
	if (*skip_spaces(text) && !(version && *text == '-'))
		return -EINVAL;

	memcpy(trace_id, trace, sizeof(trace));
	*parent_id = be64toh(parent);
	return 0;
}
