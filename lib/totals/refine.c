// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Two accounts of one session, and the better of them for each figure.
 *
 * The module sees every call and knows the state of every block, but it keeps only
 * sums of the writes behind a block, and coarse histograms.  A request has its own
 * times, but one state for all its bytes, and names only its culprit's longest wait.
 */
#include <string.h>

#include "totals/totals.h"

#define TIMED_SHARE_MIN	0.99	/* with less, the requests may lack the whole of the tail */

static bool has_key(const struct iospan_totals *totals, uint32_t key)
{
	for (size_t i = 0; i < totals->n_rows; i++)
		if (totals->rows[i]->key == key)
			return true;
	return false;
}

static double timed_bytes(const struct iospan_totals *totals)
{
	return (double)row_population(iospan_totals_row(totals, IOSPAN_KEY_DURABILITY)) +
	       (double)row_population(iospan_totals_row(totals, IOSPAN_KEY_RISK));
}

static bool add_rows(struct iospan_totals *to, const struct iospan_totals *from, uint32_t key)
{
	for (size_t i = 0; i < from->n_rows; i++)
		if (from->rows[i]->key == key && !totals_add(to, from->rows[i]))
			return false;
	return true;
}

static bool add_fates(struct iospan_totals *to, uint32_t key, const struct iospan_totals *times,
		      const struct iospan_totals *states)
{
	struct iospan_row *row = totals_add(to, iospan_totals_row(times, key));

	if (!row)
		return false;
	row->key = key;
	memcpy(row->state_bytes, iospan_totals_row(states, key)->state_bytes,
	       sizeof(row->state_bytes));
	return true;
}

struct iospan_totals *iospan_totals_refine(const struct iospan_totals *session,
					   const struct iospan_totals *counted, bool chosen)
{
	const struct iospan_row *all = iospan_totals_row(session, IOSPAN_KEY_ALL);
	const struct iospan_row *part = iospan_totals_row(counted, IOSPAN_KEY_ALL);
	bool every_call = part->calls == all->calls;
	/* Whether the session's totals are of the same calls, and of the same data. */
	bool calls = !chosen || every_call;
	bool data = (!chosen || part->bytes == all->bytes) && has_key(session, IOSPAN_KEY_DURABILITY);
	bool timed = timed_bytes(counted) >= TIMED_SHARE_MIN * timed_bytes(session);
	struct iospan_totals *totals = iospan_totals_new();
	bool ok = totals;

	for (uint32_t key = 0; ok && key < __IOSPAN_KEY_MAX; key++) {
		bool finer = every_call && !is_culprit_key(key) && has_key(counted, key);

		if (key == IOSPAN_KEY_DURABILITY || key == IOSPAN_KEY_RISK)
			ok = add_fates(totals, key, data && !timed ? session : counted,
				       data ? session : counted);
		else if (calls && !finer && has_key(session, key))
			ok = add_rows(totals, session, key);
		else if (chosen || every_call)
			ok = add_rows(totals, counted, key);
	}
	if (ok)
		return totals;
	iospan_totals_free(totals);
	return NULL;
}
