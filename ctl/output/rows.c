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

struct long_text text_process(const struct iospan_task *task)
{
	return text_task(&(struct iospan_task){ .pid = task->pid, .comm = task->comm });
}

struct long_text row_label(const struct iospan_row *row)
{
	struct long_text label;

	iospan_row_label(row, label.s, sizeof(label.s));
	return text_escape(label.s);
}

struct rows rows_of(const struct iospan_totals *totals, uint32_t key, enum iospan_order order)
{
	struct rows found;
	int n = iospan_totals_list(totals, key, order, &found.rows);

	if (n < 0)
		die("out of memory");
	found.n = n;
	return found;
}
