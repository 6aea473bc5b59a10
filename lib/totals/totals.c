// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdlib.h>
#include <string.h>

#include "base/detail.h"
#include "totals/totals.h"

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
	struct row *whole;

	if (public->n_rows == totals->room) {
		void *rows = reallocarray(public->rows, 2 * totals->room + 64, sizeof(void *));

		if (!rows)
			return NULL;
		public->rows = rows;
		totals->room = 2 * totals->room + 64;
	}
	whole = pool_alloc(pool, sizeof(*whole));
	if (!whole)
		return NULL;
	whole->public = *row;
	whole->n_later = row_limit(row) - IOSPAN_STAGE_LATER;
	if (whole->n_later)
		whole->later = pool_copy(pool, ((const struct row *)row)->later,
					 whole->n_later * sizeof(*whole->later));
	copy = &whole->public;
	copy->task.comm = pool_string(pool, row->task.comm);
	copy->task.cgroup = pool_string(pool, row->task.cgroup);
	copy->path = pool_string(pool, row->path);
	copy->device = pool_string(pool, row->device);
	copy->name = pool_string(pool, row->name);
	copy->how = pool_string(pool, row->how);
	copy->detail = detail_copy(pool, row->detail);
	copy->buckets = pool_copy(pool, row->buckets, row->n_buckets * sizeof(*row->buckets));
	if (pool->failed)
		return NULL;
	public->rows[public->n_rows++] = copy;
	return copy;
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

/* Short processes of one name and parent are one culprit, which is named after any of them. */
static int party_compare(const struct iospan_row *a, const struct iospan_row *b)
{
	static const struct iospan_detail none;
	const struct iospan_detail *x = a->detail ?: &none, *y = b->detail ?: &none;
	struct iospan_task first = a->task, second = b->task;

	if (x->spawner.pid && x->spawner.pid == y->spawner.pid)
		second.pid = first.pid;
	return compare(x->spawner.pid, y->spawner.pid) ?: task_compare(a->key, &first, &second) ?:
	       string_compare(x->thread, y->thread);
}

static uint64_t band_of(const struct iospan_row *row)
{
	return row->key == IOSPAN_KEY_BAND && row->n_buckets ? row->buckets[0].low_ns : 0;
}

static uint32_t link_of(const struct iospan_row *row)
{
	return is_culprit_key(row->key) ? row->link : 0;
}

int row_compare(const struct iospan_row *a, const struct iospan_row *b)
{
	return compare(a->key, b->key) ?: compare(a->other, b->other) ?:
	       compare(band_of(a), band_of(b)) ?: compare(a->inode, b->inode) ?:
	       compare(a->dev, b->dev) ?: compare(a->op, b->op) ?: compare(a->self, b->self) ?:
	       party_compare(a, b) ?: string_compare(a->name, b->name) ?:
	       string_compare(a->how, b->how) ?: compare(link_of(a), link_of(b)) ?:
	       string_compare(a->device, b->device);
}
