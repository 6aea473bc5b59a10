/* SPDX-License-Identifier: GPL-2.0 */
/* The keyed rows of totals, and the words for their keys and orders. */
#ifndef CTL_ROWS_H
#define CTL_ROWS_H

#include "util/text.h"

/* The keys that --by takes lie between these two. */
#define BY_FIRST	IOSPAN_KEY_PROCESS
#define BY_LAST		IOSPAN_KEY_CULPRIT
#define BY_ALL		((2U << BY_LAST) - (1U << BY_FIRST))

#define N_ORDERS	(IOSPAN_ORDER_NAME + 1)

struct rows {
	size_t n;
	const struct iospan_row **rows;		/* to free() */
};

const char *key_name(uint32_t key);
const char *order_name(unsigned int order);
/* Option parsers: a list of keys as uint32_t bits, one uint32_t key, and an enum iospan_order. */
const char *parse_keys(const char *text, void *target);
const char *parse_key(const char *text, void *target);
const char *parse_order(const char *text, void *target);

/* As iospan_totals_list(). */
struct rows rows_of(const struct iospan_totals *totals, uint32_t key, enum iospan_order order);
/* "backup[990]", escaped. */
struct long_text text_process(const struct iospan_task *task);
/* What it counts, escaped. */
struct long_text row_label(const struct iospan_row *row);

#endif /* CTL_ROWS_H */
