/* SPDX-License-Identifier: GPL-2.0 */
/* Adding a request to its sessions' totals.  Every call comes this way, so it is inline. */
#ifndef IOSPAN_COUNT_H
#define IOSPAN_COUNT_H

#include "call/call.h"
#include "session.h"

/* The target remembers where its row was last time, which is nearly always where it is. */
static __always_inline struct iospan_row *count_row(struct iospan_totals *totals,
						    enum iospan_table table, u64 key, u32 *place,
						    const struct iospan_request *req)
{
	struct iospan_row *row = (void *)totals->rows + *place;

	if (likely(row->key == key))
		return row;
	/* Its one session turned it away.  It asks again when slow, or with its next target. */
	if (table == TABLE_FILE && row == iospan_other_row(totals, table) &&
	    req->cursor - req->start < SLOW_NS && is_power_of_2(req->sessions))
		return row;
	row = iospan_totals_admit(totals, table, key, req);
	if (row->key == key || table == TABLE_FILE)
		*place = (void *)row - (void *)totals->rows;
	return row;
}

static __always_inline void count_call(struct iospan_row *row, u64 now, u64 latency,
				       unsigned int band, s64 result, bool succeeded)
{
	row->used = now;
	row->sums.bands[band]++;
	if (unlikely(latency > row->sums.max))
		row->sums.max = latency;
	if (succeeded || likely(result >= 0))
		row->sums.bytes += result;
	else
		row->sums.errors++;
}

static __always_inline void count_in(struct iospan_totals *totals, struct iospan_request *req,
				     u64 latency, s64 result, bool plain)
{
	struct iospan_target *target = &req->target;
	u64 op = plain ? IOSPAN_OP_WRITE : req->op;
	struct iospan_row *who, *file;
	const u64 *segment, *end;
	unsigned int bucket;
	u64 *band_stages, now;

	who = count_row(totals, TABLE_WHO, target->row_key + (op << (64 - OP_BITS)),
			&target->row_places[!!op], req);
	file = count_row(totals, TABLE_FILE, target->file_key, &target->file_place, req);
	bucket = iospan_bucket_of(latency);
	now = req->cursor;
	totals->fine[bucket]++;
	count_call(who, now, latency, bucket >> FINE_SHIFT, result, plain);
	count_call(file, now, latency, bucket >> FINE_SHIFT, result, plain);

	band_stages = totals->band_stages[bucket >> FINE_SHIFT];
	for (segment = req->segments, end = segment + req->nr_segments; segment != end; segment++) {
		unsigned int stage = segment_stage(*segment);
		u64 ns = segment_ns(*segment);

		band_stages[stage] += ns;
		who->sums.stages[stage] += ns;
		file->sums.stages[stage] += ns;
	}
	if (!plain && unlikely((req->state & RQ_SPANNED) || req->blamed.suspects || req->submit_ns))
		iospan_totals_add_unusual(totals, req);
}

/**
 * iospan_count_request() - add a request to its sessions' totals, with interrupts off
 * @req: the request
 * @result: what the caller gets
 * @plain: a constant: it is a successful write with nothing RQ_UNUSUAL
 *
 * Return: a bit for each session that retains it.
 */
static __always_inline unsigned long iospan_count_request(struct iospan_request *req, s64 result,
							  bool plain)
{
	unsigned long left = req->sessions, retaining = 0;
	struct iospan_session *session;
	u64 latency;

	for (; left; left &= left - 1) {
		session = iospan_session_of_hook(__ffs(left));
		if (unlikely(!session || req->start < READ_ONCE(session->born))) {
			/* Its data is not for a later session with the same number either. */
			if (__ffs(left) == TRACE_SESSION)
				retaining |= BIT(TRACE_SESSION);
			else
				req->sessions &= ~BIT(__ffs(left));
			continue;
		}
		latency = req->cursor - req->start;
		if (unlikely(latency >= READ_ONCE(session->slower)))
			retaining |= BIT(__ffs(left));
		count_in(session->totals[raw_smp_processor_id()], req, latency, result, plain);
	}
	return retaining;
}

#endif /* IOSPAN_COUNT_H */
