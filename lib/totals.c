// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdlib.h>

#include "attribute.h"
#include "connection.h"
#include "decode.h"
#include "pool.h"
#include "totals.h"

struct totals {
	struct iospan_totals public;
	size_t room;
	struct pool pool;
};

struct iospan_totals *iospan_totals_new(void)
{
	struct totals *totals = calloc(1, sizeof(*totals));

	return totals ? &totals->public : NULL;
}

void iospan_totals_free(struct iospan_totals *totals)
{
	if (!totals)
		return;
	pool_release(&((struct totals *)totals)->pool);
	free(totals->rows);
	free(totals);
}

struct iospan_row *totals_add(struct iospan_totals *public, const struct iospan_row *row)
{
	struct totals *totals = (struct totals *)public;
	struct pool *pool = &totals->pool;
	struct iospan_row *copy;

	if (public->n_rows == totals->room) {
		void *rows = reallocarray(public->rows, 2 * totals->room + 64, sizeof(void *));

		if (!rows)
			return NULL;
		public->rows = rows;
		totals->room = 2 * totals->room + 64;
	}
	copy = pool_copy(pool, row, sizeof(*row));
	if (!copy)
		return NULL;
	copy->task.comm = pool_string(pool, row->task.comm);
	copy->task.cgroup = pool_string(pool, row->task.cgroup);
	copy->path = pool_string(pool, row->path);
	copy->device = pool_string(pool, row->device);
	copy->name = pool_string(pool, row->name);
	copy->how = pool_string(pool, row->how);
	copy->buckets = pool_copy(pool, row->buckets, row->n_buckets * sizeof(*row->buckets));
	if (pool->failed)
		return NULL;
	public->rows[public->n_rows++] = copy;
	return copy;
}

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

static void decode_field(struct iospan_row *row, struct attributes *walk)
{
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
	case IOSPAN_A_STAGE:
		amount = attribute_amount(walk, IOSPAN_STAGES_MAX);
		row->stages[amount.id] += amount.value;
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

#define compare(a, b)	(((a) > (b)) - ((a) < (b)))

static int bucket_compare(const void *a, const void *b)
{
	return compare(((const struct iospan_bucket *)a)->low_ns,
		       ((const struct iospan_bucket *)b)->low_ns);
}

int iospan_totals_decode(const void *message, size_t size, void *totals)
{
	struct iospan_row row = { .buckets = malloc(size + 1), .link = IOSPAN_LINK_INFERRED };
	struct attributes walk = attributes_in(message, size);

	if (!row.buckets)
		return -ENOMEM;
	while (attribute_next(&walk))
		decode_field(&row, &walk);
	qsort(row.buckets, row.n_buckets, sizeof(*row.buckets), bucket_compare);
	if (row.key == IOSPAN_KEY_BAND && row.n_buckets)
		row.calls = row.buckets[0].count;
	if (!walk.error && !totals_add(totals, &row))
		walk.error = -ENOMEM;
	free(row.buckets);
	return walk.error;
}

int iospan_totals_get(struct iospan *io, uint32_t keys, struct iospan_totals **totals)
{
	int error;

	*totals = iospan_totals_new();
	if (!*totals)
		return iospan_fail(io, -ENOMEM, "out of memory");
	error = iospan_query(io, IOSPAN_CMD_TOTALS_GET, keys, iospan_totals_decode, *totals);
	if (error) {
		iospan_totals_free(*totals);
		*totals = NULL;
	}
	return error;
}

const struct iospan_row *iospan_totals_row(const struct iospan_totals *totals, uint32_t key)
{
	static const struct iospan_row none;

	for (size_t i = 0; i < totals->n_rows; i++)
		if (totals->rows[i]->key == key)
			return totals->rows[i];
	return &none;
}

uint64_t row_population(const struct iospan_row *row)
{
	uint64_t count = 0;

	for (size_t i = 0; i < row->n_buckets; i++)
		count += row->buckets[i].count;
	return count;
}

static int string_compare(const char *a, const char *b)
{
	return strcmp(a ?: "", b ?: "");
}

/* A process is named after any one of its threads, and not always the same one. */
static int task_compare(uint32_t key, const struct iospan_task *a, const struct iospan_task *b)
{
	if (a->pid != b->pid || key == IOSPAN_KEY_PROCESS)
		return compare(a->pid, b->pid);
	return string_compare(a->comm, b->comm) ?: string_compare(a->cgroup, b->cgroup);
}

static uint64_t band_of(const struct iospan_row *row)
{
	return row->key == IOSPAN_KEY_BAND && row->n_buckets ? row->buckets[0].low_ns : 0;
}

static uint32_t link_of(const struct iospan_row *row)
{
	return row->key == IOSPAN_KEY_CULPRIT ? row->link : 0;
}

int row_compare(const struct iospan_row *a, const struct iospan_row *b)
{
	return compare(a->key, b->key) ?: compare(a->other, b->other) ?:
	       compare(band_of(a), band_of(b)) ?: compare(a->inode, b->inode) ?:
	       compare(a->dev, b->dev) ?: compare(a->op, b->op) ?: compare(a->self, b->self) ?:
	       task_compare(a->key, &a->task, &b->task) ?: string_compare(a->name, b->name) ?:
	       string_compare(a->how, b->how) ?: compare(link_of(a), link_of(b)) ?:
	       string_compare(a->device, b->device);
}
