// SPDX-License-Identifier: LGPL-2.1-or-later
/* One row of totals, and the rows of a key in order. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/analysis.h"

#define LABEL_SIZE	(PATH_MAX + 64)

uint64_t iospan_row_stage(const struct iospan_row *row, uint32_t id)
{
	return row_stage(row, id);
}

uint32_t iospan_row_largest_stage(const struct iospan_row *row)
{
	uint32_t largest = 0;

	for (uint32_t id = 1; id < row_limit(row); id++)
		if (row_stage(row, id) > row_stage(row, largest))
			largest = id;
	return largest;
}

uint64_t iospan_row_time(const struct iospan_row *row)
{
	uint64_t sum = 0;

	if (!is_culprit_key(row->key))
		return row->latency_ns;
	for (size_t i = 0; i < IOSPAN_STAGES_MAX; i++)
		sum += row->stages[i];
	return sum;
}

uint64_t iospan_row_at_risk(const struct iospan_row *row)
{
	return row->state_bytes[IOSPAN_STATE_DIRTY] + row->state_bytes[IOSPAN_STATE_WRITTEN];
}

double iospan_row_utilisation(const struct iospan_row *row, uint64_t interval_ns)
{
	/* A disk's row is read a moment after the clock. */
	return row->busy_ns < interval_ns ? (double)row->busy_ns / interval_ns : 1;
}

static const char *name_of(const struct iospan_row *row)
{
	if (row->other)
		return "(other)";
	switch (row->key) {
	case IOSPAN_KEY_PROCESS:
	case IOSPAN_KEY_CULPRIT:
	case IOSPAN_KEY_THREAD_CULPRIT:
		return row->task.comm;
	case IOSPAN_KEY_LIMIT:
	case IOSPAN_KEY_THREAD:
		return row->name;
	case IOSPAN_KEY_CGROUP:
		return row->task.cgroup;
	case IOSPAN_KEY_DEVICE:
	case IOSPAN_KEY_DISK:
		return row->device;
	case IOSPAN_KEY_OP:
		return iospan_op_name(row->op);
	case IOSPAN_KEY_SPAN:
		return row->name ?: "(no span)";
	default:
		return row->path;
	}
}

void iospan_row_label(const struct iospan_row *row, char *label, size_t size)
{
	bool culprit = !row->other && is_culprit_key(row->key);
	bool placed = culprit && row->task.cgroup && strcmp(row->task.cgroup, "/");
	char pid[sizeof("[4294967295]")] = "";

	if (row->task.pid && (culprit || (!row->other && row->key == IOSPAN_KEY_PROCESS)))
		snprintf(pid, sizeof(pid), "[%u]", row->task.pid);
	snprintf(label, size, "%s%s%s%s", name_of(row) ?: "?", pid, placed ? " in " : "",
		 placed ? row->task.cgroup : "");
}

static bool same(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

/* Short-lived processes of one name and parent share a row. */
static bool is_culprit(const struct iospan_row *row, const struct iospan_culprit *culprit)
{
	const struct iospan_detail *ours = row->detail, *its = culprit->detail;

	if (row->link != culprit->link || row->self != culprit->self)
		return false;
	if (ours && its && !same(ours->thread, its->thread))
		return false;
	return row->task.pid == culprit->task.pid ||
	       (ours && its && ours->spawner.pid && ours->spawner.pid == its->spawner.pid);
}

bool iospan_row_counts(const struct iospan_row *row, const struct iospan_request *request)
{
	if (row->other)
		return false;
	switch (row->key) {
	case IOSPAN_KEY_PROCESS:
		return row->task.pid == request->task.pid;
	case IOSPAN_KEY_CULPRIT:
		return request->culprit && is_culprit(row, request->culprit);
	case IOSPAN_KEY_THREAD:
		return same(row->name, request->task.comm);
	case IOSPAN_KEY_THREAD_CULPRIT:
		return same(row->name, request->task.comm) && request->culprit &&
		       is_culprit(row, request->culprit);
	case IOSPAN_KEY_CGROUP:
		return same(row->task.cgroup, request->task.cgroup);
	case IOSPAN_KEY_FILE:
		return row->dev == request->dev && row->inode == request->inode;
	case IOSPAN_KEY_DEVICE:
		return same(row->device, request->device);
	case IOSPAN_KEY_OP:
		return row->op == request->op;
	case IOSPAN_KEY_SPAN:
		return same(row->name, request->span_name);
	default:
		return false;
	}
}

static uint64_t weight(const struct iospan_row *row, enum iospan_order order)
{
	switch (order) {
	case IOSPAN_ORDER_TIME:
		return iospan_row_time(row);
	case IOSPAN_ORDER_CALLS:
		return row->calls;
	case IOSPAN_ORDER_BYTES:
		return row->bytes + iospan_row_at_risk(row);
	case IOSPAN_ORDER_ERRORS:
		return row->errors;
	case IOSPAN_ORDER_MAX:
		return row->max_ns;
	default:
		return 0;
	}
}

static int by_weight(const void *left, const void *right, void *arg)
{
	const struct iospan_row *a = *(void *const *)left, *b = *(void *const *)right;
	enum iospan_order order = *(enum iospan_order *)arg;
	int result = compare(a->other, b->other) ?: compare(weight(b, order), weight(a, order));
	char first[LABEL_SIZE], second[LABEL_SIZE];

	if (result)
		return result;
	iospan_row_label(a, first, sizeof(first));
	iospan_row_label(b, second, sizeof(second));
	return strverscmp(first, second);
}

int iospan_totals_list(const struct iospan_totals *totals, uint32_t key, enum iospan_order order,
		       const struct iospan_row ***rows)
{
	int n = 0;

	*rows = calloc(totals->n_rows + 1, sizeof(void *));
	if (!*rows)
		return -ENOMEM;
	for (size_t i = 0; i < totals->n_rows; i++) {
		const struct iospan_row *row = totals->rows[i];

		if (row->key == key &&
		    (row->calls || row->bytes || row->busy_ns || iospan_row_at_risk(row)))
			(*rows)[n++] = row;
	}
	qsort_r(*rows, n, sizeof(void *), by_weight, &order);
	return n;
}
