// SPDX-License-Identifier: GPL-2.0
#include "live/sampler.h"
#include "util/fail.h"

void sampler_read(struct sampler *sampler)
{
	struct sampler next = { .io = sampler->io, .keys = sampler->keys };

	session_check(next.io, iospan_totals_get(next.io, next.keys, &next.totals));
	session_check(next.io, iospan_session_get(next.io, &next.session));

	/* A session that was stopped and started again has nothing to subtract. */
	if (sampler->session && sampler->session->start_ns == next.session->start_ns) {
		next.change = must(iospan_totals_since(next.totals, sampler->totals));
		next.newly_unseen = next.session->unseen - sampler->session->unseen;
	}
	sampler_close(sampler);
	*sampler = next;
}

static struct sample sample_of(struct iospan_totals *totals, uint64_t lost)
{
	const struct iospan_row *all = iospan_totals_row(totals, IOSPAN_KEY_ALL);

	return (struct sample){ totals, all->now_ns - all->start_ns, lost };
}

struct sample sampler_whole(const struct sampler *sampler)
{
	return sample_of(sampler->totals, sampler->session->unseen);
}

struct sample sampler_interval(const struct sampler *sampler)
{
	return sampler->change ? sample_of(sampler->change, sampler->newly_unseen) :
				 sampler_whole(sampler);
}

void sampler_close(struct sampler *sampler)
{
	iospan_totals_free(sampler->totals);
	iospan_totals_free(sampler->change);
	iospan_session_free(sampler->session);
}
