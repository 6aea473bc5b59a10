/* SPDX-License-Identifier: GPL-2.0 */
/* A session's totals, interval by interval.  Everything here dies on failure. */
#ifndef CTL_SAMPLER_H
#define CTL_SAMPLER_H

#include "live/session.h"
#include "output/activity.h"

struct sampler {
	struct iospan *io;
	uint32_t keys;
	/* The last reading; NULL before the first. */
	struct iospan_totals *totals;
	struct iospan_session *session;
	/* From the reading before it, or from the start of the session. */
	struct iospan_totals *change;
	uint64_t newly_unseen;
};

void sampler_read(struct sampler *sampler);
/* These last until the next reading. */
struct sample sampler_interval(const struct sampler *sampler);
struct sample sampler_whole(const struct sampler *sampler);
void sampler_close(struct sampler *sampler);

#endif /* CTL_SAMPLER_H */
