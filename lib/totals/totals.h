/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Totals are rows of sums: of all calls, or of one process, file, culprit or band of
 * latency.  The module counts them, and so does a tally, from requests.  This folder
 * holds rows, counts them, subtracts them and merges the two accounts.  It does not
 * know where they came from, or say what they mean.
 */
#ifndef IOSPAN_TOTALS_H
#define IOSPAN_TOTALS_H

#include "base/base.h"

#define LATER_STAGES	(STAGE_IDS - IOSPAN_STAGE_LATER)

/*
 * The public row has a fixed array, whose last place is the sum of the later stages.
 * The rest is looked at only where that is not zero.
 */
struct row {
	struct iospan_row public;
	size_t n_later;
	uint64_t *later;	/* the first is of IOSPAN_STAGE_LATER itself */
};

/* One that is being summed, with room for every stage. */
struct row_sum {
	struct row row;
	uint64_t later[LATER_STAGES];
};

/* Its stages are below this. */
static inline uint32_t row_limit(const struct iospan_row *row)
{
	return IOSPAN_STAGE_LATER +
	       (row->stages[IOSPAN_STAGE_LATER] ? ((const struct row *)row)->n_later : 0);
}

static inline uint64_t row_stage(const struct iospan_row *row, uint32_t id)
{
	if (id < IOSPAN_STAGE_LATER)
		return row->stages[id];
	return id < row_limit(row) ? ((const struct row *)row)->later[id - IOSPAN_STAGE_LATER] : 0;
}

/* For a later stage, the row must have room for them all. */
static inline void row_add_stage(struct row *row, uint32_t id, uint64_t ns)
{
	if (id < IOSPAN_STAGE_LATER) {
		row->public.stages[id] += ns;
	} else if (ns) {
		size_t place = id < STAGE_IDS ? id - IOSPAN_STAGE_LATER : 0;

		row->public.stages[IOSPAN_STAGE_LATER] += ns;
		row->later[place] += ns;
		if (row->n_later <= place)
			row->n_later = place + 1;
	}
}

/* Make it empty. */
static inline struct row *row_sum_init(struct row_sum *sum)
{
	*sum = (struct row_sum){ .row.later = sum->later };
	return &sum->row;
}

static inline bool is_culprit_key(uint32_t key)
{
	return key == IOSPAN_KEY_CULPRIT || key == IOSPAN_KEY_THREAD_CULPRIT;
}

struct iospan_totals *iospan_totals_new(void);
/* Append a copy of a row, its strings and its buckets.  NULL if memory ran out. */
struct iospan_row *totals_add(struct iospan_totals *totals, const struct iospan_row *row);
/* What its buckets count together. */
uint64_t row_population(const struct iospan_row *row);
/* Orders rows by what they count; 0 if that is the same. */
int row_compare(const struct iospan_row *a, const struct iospan_row *b);

/* Where a write lies whose fate was added to a tally, if at risk: such bytes then count once. */
void tally_add_place(struct iospan_tally *tally, const struct iospan_request *write,
		     uint32_t state);

#endif /* IOSPAN_TOTALS_H */
