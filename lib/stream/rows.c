// SPDX-License-Identifier: LGPL-2.1-or-later
/* The rows of totals, as the module sends them. */
#include <stdlib.h>

#include "base/detail.h"
#include "stream/decode.h"
#include "totals/totals.h"

static void decode_identity(struct iospan_row *row, struct attributes *walk)
{
	switch (walk->type) {
	case IOSPAN_A_KEY:
		row->key = attribute_u32(walk);
		break;
	case IOSPAN_A_OTHER:
		row->other = true;
		break;
	case IOSPAN_A_SELF:
		row->self = true;
		break;
	case IOSPAN_A_PATH:
		row->path = attribute_string(walk);
		break;
	case IOSPAN_A_DEVICE:
		row->device = attribute_string(walk);
		break;
	case IOSPAN_A_NAME:
		row->name = attribute_string(walk);
		break;
	case IOSPAN_A_HOW:
		row->how = attribute_string(walk);
		break;
	case IOSPAN_A_LINK:
		row->link = attribute_u32(walk);
		break;
	case IOSPAN_A_OP:
		row->op = attribute_u32(walk);
		break;
	case IOSPAN_A_TRIGGER:
		row->trigger = attribute_u32(walk);
		break;
	case IOSPAN_A_DEV:
		row->dev = attribute_u32(walk);
		break;
	case IOSPAN_A_INODE:
		row->inode = attribute_u64(walk);
		break;
	case IOSPAN_A_OFFSET:
		row->offset = attribute_u64(walk);
		break;
	default:
		attribute_task(walk, &row->task);
	}
}

static void decode_field(struct row *whole, struct attributes *walk)
{
	struct iospan_row *row = &whole->public;
	struct iospan_amount amount;
	struct iospan_bucket bucket;

	switch (walk->type) {
	case IOSPAN_A_START_NS:
		row->start_ns = attribute_u64(walk);
		break;
	case IOSPAN_A_NOW_NS:
		row->now_ns = attribute_u64(walk);
		break;
	case IOSPAN_A_CALLS:
		row->calls = attribute_u64(walk);
		break;
	case IOSPAN_A_BYTES:
		row->bytes = attribute_u64(walk);
		break;
	case IOSPAN_A_ERRORS:
		row->errors = attribute_u64(walk);
		break;
	case IOSPAN_A_LATENCY_NS:
		row->latency_ns = attribute_u64(walk);
		break;
	case IOSPAN_A_MAX_NS:
		row->max_ns = attribute_u64(walk);
		break;
	case IOSPAN_A_BUSY_NS:
		row->busy_ns = attribute_u64(walk);
		break;
	case IOSPAN_A_QUEUE_NS:
		row->queue_ns = attribute_u64(walk);
		break;
	case IOSPAN_A_SUBMIT_NS:
		row->submit_ns = attribute_u64(walk);
		break;
	case IOSPAN_A_STAGE:
		amount = attribute_stage(walk, STAGE_IDS);
		row_add_stage(whole, amount.id, amount.value);
		break;
	case IOSPAN_A_STATE_BYTES:
		amount = attribute_amount(walk, IOSPAN_STATES_MAX);
		row->state_bytes[amount.id] += amount.value;
		break;
	case IOSPAN_A_BUCKET:
		attribute_copy(walk, &bucket, sizeof(bucket));
		if (bucket.low_ns < bucket.high_ns)
			row->buckets[row->n_buckets++] = bucket;
		else
			walk->error = -EBADMSG;
		break;
	default:
		decode_identity(row, walk);
	}
}

static int bucket_compare(const void *a, const void *b)
{
	return compare(((const struct iospan_bucket *)a)->low_ns,
		       ((const struct iospan_bucket *)b)->low_ns);
}

int iospan_totals_decode(const void *message, size_t size, void *totals)
{
	struct attributes walk = attributes_in(message, size);
	struct detail detail = { };
	struct row_sum sum;
	struct iospan_row *row = &row_sum_init(&sum)->public;

	row->link = IOSPAN_LINK_INFERRED;
	row->buckets = malloc(size + 1);
	if (!row->buckets)
		return -ENOMEM;
	while (attribute_next(&walk))
		if (!detail_decode(&detail, &walk))
			decode_field(&sum.row, &walk);
	row->detail = detail_of(&detail);
	qsort(row->buckets, row->n_buckets, sizeof(*row->buckets), bucket_compare);
	if (row->key == IOSPAN_KEY_BAND && row->n_buckets)
		row->calls = row->buckets[0].count;
	if (!walk.error && !totals_add(totals, row))
		walk.error = -ENOMEM;
	free(row->buckets);
	return walk.error;
}
