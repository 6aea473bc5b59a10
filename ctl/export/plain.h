/* SPDX-License-Identifier: GPL-2.0 */
/* Users' text in a format that has no escapes of its own, whatever the locale. */
#ifndef CTL_EXPORT_PLAIN_H
#define CTL_EXPORT_PLAIN_H

#include "util/json.h"

/*
 * Append to the writer's buffer.  Controls, bytes that are not UTF-8 and "reserved"
 * become \xNN; "doubled", if it is not NUL, is written twice.
 */
void plain_text(struct json *out, const char *text, char reserved, char doubled);

static inline void plain_char(struct json *out, char c)
{
	if (out->at >= out->buffer + JSON_BUFFER)
		json_flush(out);
	*out->at++ = c;
}

#endif /* CTL_EXPORT_PLAIN_H */
