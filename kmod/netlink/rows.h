/* SPDX-License-Identifier: GPL-2.0 */
/* The parts that rows of totals share. */
#ifndef IOSPAN_ROWS_H
#define IOSPAN_ROWS_H

#include "netlink.h"

struct iospan_buffer *iospan_row_begin(struct iospan_replies *replies, enum iospan_key key);
void iospan_put_bucket(struct iospan_buffer *out, unsigned int low, unsigned int high, u64 count);
u64 iospan_put_buckets(struct iospan_buffer *out, const u64 *fine);
u64 iospan_put_amounts(struct iospan_buffer *out, u16 type, const u64 *values, unsigned int count);
void iospan_put_durability(struct iospan_replies *replies, const struct iospan_session *session,
			   u32 keys);

#endif /* IOSPAN_ROWS_H */
