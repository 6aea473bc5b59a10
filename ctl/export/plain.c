// SPDX-License-Identifier: GPL-2.0
#include "export/plain.h"
#include "util/text.h"

void plain_text(struct json *out, const char *text, char reserved, char doubled)
{
	const char *full = out->buffer + JSON_BUFFER;

	while (*text) {
		char *at = out->at;
		size_t length;
		uint32_t c;

		while (*text >= ' ' && *text <= '~' && *text != reserved && *text != doubled && at < full)
			*at++ = *text++;
		out->at = at;
		if (at >= full)
			json_flush(out);
		if (!*text)
			return;
		length = utf8_decode(text, &c);
		if (!length || is_control(c) || *text == reserved) {
			out->at += sprintf(out->at, "\\x%02x", (unsigned char)*text++);
			continue;
		}
		if (*text == doubled)
			*out->at++ = doubled;
		out->at = mempcpy(out->at, text, length);
		text += length;
	}
}
