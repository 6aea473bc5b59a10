/* SPDX-License-Identifier: GPL-2.0 */
/* The keyed rows of totals: choosing, naming and ordering them. */
#ifndef CTL_ROWS_H
#define CTL_ROWS_H

#include "util/text.h"

/* The keys that --by takes lie between these two. */
#define BY_FIRST	IOSPAN_KEY_PROCESS
#define BY_LAST		IOSPAN_KEY_CULPRIT
#define BY_ALL		((2U << BY_LAST) - (1U << BY_FIRST))

enum row_order {
	ORDER_TIME,
	ORDER_CALLS,
	ORDER_BYTES,
	ORDER_ERRORS,
	ORDER_MAX,
	ORDER_NAME,

	N_ORDERS,
};

struct rows {
	size_t n;
	const struct iospan_row **rows;		/* to free() */
};

const char *key_name(uint32_t key);
const char *order_name(unsigned int order);
/* Option parsers: a list of keys as uint32_t bits, one uint32_t key, and an enum row_order. */
const char *parse_keys(const char *text, void *target);
const char *parse_key(const char *text, void *target);
const char *parse_order(const char *text, void *target);

/* The rows of a key that have something to show, the largest first and "other" last. */
struct rows rows_of(const struct iospan_totals *totals, uint32_t key, enum row_order order);
/* Its time in calls; for a culprit, the time that it made others wait. */
uint64_t row_time(const struct iospan_row *row);
uint64_t row_at_risk(const struct iospan_row *row);
/* The share of the interval in which a disk had I/O. */
double row_utilisation(const struct iospan_row *row, uint64_t interval_ns);
uint32_t row_largest_stage(const struct iospan_row *row);
/* "backup[990]", escaped. */
struct long_text text_process(const struct iospan_task *task);
/* What it counts, escaped. */
struct long_text row_label(const struct iospan_row *row);
/* Whether a request is one of those that a row counts.  Never so for "other". */
bool row_counts(const struct iospan_row *row, const struct iospan_request *request);

#endif /* CTL_ROWS_H */
