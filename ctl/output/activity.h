/* SPDX-License-Identifier: GPL-2.0 */
/* What a running session is doing, for people and as JSON.  Each table has one line of titles. */
#ifndef CTL_ACTIVITY_H
#define CTL_ACTIVITY_H

#include "output/render.h"
#include "output/rows.h"
#include "util/json.h"

/* What a report covers. */
struct sample {
	struct iospan_totals *totals;
	uint64_t interval_ns;
	uint64_t lost;
};

/* "In 5 s: 2,481 calls/s, 9.7 MiB/s, no errors." */
void render_rates(const struct view *view, const struct sample *sample);
/* p50 to p99.99, and the maximum. */
void render_percentiles(const struct view *view, const struct sample *sample);
/* Both, and then the top-down view. */
void render_sample(const struct view *view, const struct sample *sample);

/* On a terminal, these leave out columns and shorten names so that a row fits a line. */
void render_keyed_rows(const struct view *view, struct rows rows, uint32_t key, uint64_t interval_ns);
void render_disks(const struct view *view, struct rows rows, uint64_t interval_ns);
void render_files_at_risk(const struct view *view, struct rows rows);
void render_ranges(const struct view *view, struct rows rows);
void render_request_list(const struct view *view, struct iospan_request *const *requests, size_t n);

/* A call that has not returned: its age, stage, culprit and stack. */
void render_inflight(const struct view *view, const struct iospan_request *request);

/* An array of the rows of any key but ALL, BAND, DURABILITY and RISK. */
void json_rows(struct json *json, const char *key, const struct iospan_model *model,
	       struct rows rows, uint64_t interval_ns);

#endif /* CTL_ACTIVITY_H */
