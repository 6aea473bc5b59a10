/* SPDX-License-Identifier: GPL-2.0 */
/*
 * export/ has the formats of other tools, a file each.  All but the HTML page are exporters:
 * requests stream into one, and it holds nothing that grows with their number.
 */
#ifndef CTL_EXPORT_EXPORTER_H
#define CTL_EXPORT_EXPORTER_H

#include "output/jsonl.h"
#include "output/render.h"

struct exporter {
	unsigned int join;		/* enum iospan_join_flags */
	/* Returns what the others are given. */
	void *(*open)(FILE *file, const struct iospan_recording *recording);
	iospan_request_fn request;
	iospan_span_fn span;						/* optional */
	int (*event)(const struct iospan_event *event, void *state);	/* optional */
	void (*close)(void *state, struct iospan_counts counts);
};

extern const struct exporter chrome_exporter, csv_exporter, folded_exporter, jsonl_exporter,
			     otlp_exporter;

#endif /* CTL_EXPORT_EXPORTER_H */
