/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What every part of the library may use, and that uses no other: pools of memory,
 * netlink attributes, option structures, and the names of ops and states.
 *
 * Each folder uses only those before it:
 *
 *	base, span, totals, stream, machine, session, recording, analysis, source
 */
#ifndef IOSPAN_BASE_H
#define IOSPAN_BASE_H

#include "iospan.h"

#define compare(a, b)	(((a) > (b)) - ((a) < (b)))

/* Whether a request has a durability clock. */
static inline bool request_wrote(const struct iospan_request *request)
{
	return request->op == IOSPAN_OP_WRITE && request->result > 0;
}

#endif /* IOSPAN_BASE_H */
