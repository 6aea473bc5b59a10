// SPDX-License-Identifier: GPL-2.0
/* The parts that rows of totals share. */
#include "rows.h"

/* Returns their sum. */
void iospan_put_bucket(struct iospan_buffer *out, unsigned int low, unsigned int high, u64 count)
{
	struct iospan_bucket bucket = { iospan_bucket_low(low), iospan_bucket_low(high), count };

	if (count)
		put_bytes(out, IOSPAN_A_BUCKET, &bucket, sizeof(bucket));
}

u64 iospan_put_buckets(struct iospan_buffer *out, const u64 *fine)
{
	unsigned int i;
	u64 sum = 0;

	for (i = 0; i < NR_FINE; i++) {
		iospan_put_bucket(out, i, i + 1, fine[i]);
		sum += fine[i];
	}
	return sum;
}

/* Returns their sum. */
u64 iospan_put_amounts(struct iospan_buffer *out, u16 type, const u64 *values, unsigned int count)
{
	unsigned int i;
	u64 sum = 0;

	for (i = 0; i < count; i++) {
		if (values[i])
			put_amount(out, type, i, values[i]);
		sum += values[i];
	}
	return sum;
}

struct iospan_buffer *iospan_row_begin(struct iospan_replies *replies, enum iospan_key key)
{
	struct iospan_buffer *out = iospan_reply_begin(replies);

	put_u32(out, IOSPAN_A_KEY, key);
	return out;
}
