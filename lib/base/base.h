/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What every part of the library may use, and that uses no other: pools of memory,
 * messages, netlink attributes, option structures, and the table of ops.
 *
 * Each folder uses only those before it:
 *
 *	base, span, totals, stream, machine, session, recording, analysis, source
 */
#ifndef IOSPAN_BASE_H
#define IOSPAN_BASE_H

#include <string.h>

#include "iospan.h"

#define compare(a, b)		(((a) > (b)) - ((a) < (b)))
#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#endif

/* The library's own stage numbers stay below this, whatever a file says. */
#define STAGE_IDS	512

/* The module's numbers, with a gap made for IOSPAN_STAGE_LATER.  They are below STAGE_IDS - 1. */
static inline uint32_t stage_from_module(uint32_t id)
{
	return id + (id >= IOSPAN_STAGE_LATER);
}

/* The text, less a prefix if it has that. */
static inline const char *without(const char *prefix, const char *text)
{
	return strncmp(text, prefix, strlen(prefix)) ? text : text + strlen(prefix);
}

/* Whether a request has a durability clock. */
static inline bool request_wrote(const struct iospan_request *request)
{
	return request->op == IOSPAN_OP_WRITE && request->result > 0;
}

#endif /* IOSPAN_BASE_H */
