/* SPDX-License-Identifier: GPL-2.0 */
/* A format that requests stream into.  It holds nothing that grows with their number. */
#ifndef CTL_EXPORT_EXPORTER_H
#define CTL_EXPORT_EXPORTER_H

#include "offline/playback.h"

struct exporter {
	unsigned int join;		/* enum iospan_join_flags */
	/* Returns what the others are given. */
	void *(*open)(FILE *file, const struct iospan_recording *recording);
	iospan_request_fn request;
	iospan_span_fn span;						/* optional */
	int (*event)(const struct iospan_event *event, void *state);	/* optional */
	void (*close)(void *state, struct counts counts);
};

extern const struct exporter chrome_exporter, csv_exporter, folded_exporter, jsonl_exporter,
			     otlp_exporter;

/* The page is no stream: it picks what to show in one walk, and shows it in another. */
void export_html(FILE *file, struct playback *playback, const struct selection *selection);

#endif /* CTL_EXPORT_EXPORTER_H */
