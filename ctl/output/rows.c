// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "output/rows.h"
#include "util/fail.h"
#include "util/parse.h"

static const char *by_name(unsigned int index)
{
	static const char *const names[BY_LAST - BY_FIRST + 1] = {
		"process", "cgroup", "file", "device", "op", "span", "culprit",
	};

	return index < ARRAY_SIZE(names) ? names[index] : NULL;
}

const char *key_name(uint32_t key)
{
	return by_name(key - BY_FIRST);
}

const char *order_name(unsigned int order)
{
	static const char *const names[N_ORDERS] = {
		"time", "calls", "bytes", "errors", "max", "name",
	};

	return order < N_ORDERS ? names[order] : NULL;
}

const char *parse_keys(const char *text, void *target)
{
	uint32_t bits = 0;
	const char *fault = parse_names(text, by_name, &bits);

	*(uint32_t *)target |= bits << BY_FIRST;
	return fault;
}

const char *parse_key(const char *text, void *target)
{
	unsigned int index;
	const char *fault = parse_choice(text, by_name, &index);

	*(uint32_t *)target = BY_FIRST + index;
	return fault;
}

const char *parse_order(const char *text, void *target)
{
	return parse_choice(text, order_name, target);
}

uint64_t row_time(const struct iospan_row *row)
{
	uint64_t sum = 0;

	if (row->key != IOSPAN_KEY_CULPRIT)
		return row->latency_ns;
	for (size_t i = 0; i < IOSPAN_STAGES_MAX; i++)
		sum += row->stages[i];
	return sum;
}

uint64_t row_at_risk(const struct iospan_row *row)
{
	return row->state_bytes[IOSPAN_STATE_DIRTY] + row->state_bytes[IOSPAN_STATE_WRITTEN];
}

double row_utilisation(const struct iospan_row *row, uint64_t interval_ns)
{
	/* A disk's row is read a moment after the clock. */
	return row->busy_ns < interval_ns ? (double)row->busy_ns / interval_ns : 1;
}

uint32_t row_largest_stage(const struct iospan_row *row)
{
	uint32_t largest = 0;

	for (uint32_t i = 1; i < IOSPAN_STAGES_MAX; i++)
		if (row->stages[i] > row->stages[largest])
			largest = i;
	return largest;
}

struct long_text text_process(const struct iospan_task *task)
{
	return text_task(&(struct iospan_task){ .pid = task->pid, .comm = task->comm });
}

struct long_text row_label(const struct iospan_row *row)
{
	if (row->other)
		return text_escape("(other)");
	switch (row->key) {
	case IOSPAN_KEY_PROCESS:
		return text_process(&row->task);
	case IOSPAN_KEY_CULPRIT:
		return text_task(&row->task);
	case IOSPAN_KEY_CGROUP:
		return text_escape(row->task.cgroup);
	case IOSPAN_KEY_DEVICE:
	case IOSPAN_KEY_DISK:
		return text_escape(row->device);
	case IOSPAN_KEY_OP:
		return text_escape(iospan_op_name(row->op));
	case IOSPAN_KEY_SPAN:
		return text_escape(row->name ?: "(no span)");
	default:
		return text_escape(row->path);
	}
}

static bool same(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

bool row_counts(const struct iospan_row *row, const struct iospan_request *request)
{
	if (row->other)
		return false;
	switch (row->key) {
	case IOSPAN_KEY_PROCESS:
		return row->task.pid == request->task.pid;
	case IOSPAN_KEY_CULPRIT:
		return request->culprit && row->task.pid == request->culprit->task.pid;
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

static uint64_t weight(const struct iospan_row *row, enum row_order order)
{
	switch (order) {
	case ORDER_TIME:
		return row_time(row);
	case ORDER_CALLS:
		return row->calls;
	case ORDER_BYTES:
		return row->bytes + row_at_risk(row);
	case ORDER_ERRORS:
		return row->errors;
	case ORDER_MAX:
		return row->max_ns;
	default:
		return 0;
	}
}

static int compare(const void *left, const void *right, void *arg)
{
	const struct iospan_row *a = *(void *const *)left, *b = *(void *const *)right;
	enum row_order order = *(enum row_order *)arg;

	if (a->other != b->other)
		return a->other - b->other;
	if (weight(a, order) != weight(b, order))
		return weight(a, order) < weight(b, order) ? 1 : -1;
	return strverscmp(row_label(a).s, row_label(b).s);
}

struct rows rows_of(const struct iospan_totals *totals, uint32_t key, enum row_order order)
{
	struct rows found = { .rows = must(calloc(totals->n_rows + 1, sizeof(void *))) };

	for (size_t i = 0; i < totals->n_rows; i++) {
		const struct iospan_row *row = totals->rows[i];

		if (row->key == key && (row->calls || row->bytes || row->busy_ns || row_at_risk(row)))
			found.rows[found.n++] = row;
	}
	qsort_r(found.rows, found.n, sizeof(void *), compare, &order);
	return found;
}
