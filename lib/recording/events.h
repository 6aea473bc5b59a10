/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layout of kernel tracepoints, and what can be done to a payload with it. */
#ifndef IOSPAN_RECORDING_EVENTS_H
#define IOSPAN_RECORDING_EVENTS_H

#include <stdbool.h>

#include "iospan.h"

#define EVENT_FORMAT_MAX	32768	/* bytes in a description, with its NUL */

struct event_formats;

struct event_formats *event_formats_new(void);
void event_formats_free(struct event_formats *formats);
/* "text" is the tracepoint's "format" file. */
int event_formats_add(struct event_formats *formats, const char *system, const char *text);

/*
 * Copy a payload without kernel addresses, padding or the tails of strings, which hold
 * whatever was in the buffer before.  False if it has no format.
 */
bool event_scrub(struct event_formats *formats, const void *payload, size_t size, void *copy);
/* Fill in the thread, name and text, which last until the next call.  False as above. */
bool event_decode(struct event_formats *formats, const void *payload, size_t size,
		  struct iospan_event *event);

#endif /* IOSPAN_RECORDING_EVENTS_H */
