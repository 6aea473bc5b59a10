/* SPDX-License-Identifier: GPL-2.0 */
/* The Prometheus text format.  Begin a family; then for each sample, add labels and a value. */
#ifndef CTL_SERVE_EXPOSITION_H
#define CTL_SERVE_EXPOSITION_H

#include <iospan.h>
#include <stdio.h>

struct exposition {
	FILE *file;
	char family[96];
	const char *suffix;	/* of the next sample, in a histogram */
	bool labelled;		/* a sample is begun */
};

/* Each power of two from 2^first to 2^last ns. */
struct powers {
	int first, last;
};

/* "name" follows "iospan_".  It is a counter if it ends in "_total", and otherwise a gauge. */
void metric(struct exposition *out, const char *name, const char *help);
void metric_histogram(struct exposition *out, const char *name, const char *help);

/* A value may hold any bytes.  NULL adds no label. */
void metric_label(struct exposition *out, const char *name, const char *value);
void metric_number_label(struct exposition *out, const char *name, uint64_t value);

void metric_count(struct exposition *out, uint64_t value);
void metric_seconds(struct exposition *out, uint64_t ns);
void metric_real(struct exposition *out, double value);
/* A histogram's samples. */
void metric_buckets(struct exposition *out, const char *label, const char *value,
		    const struct iospan_row *row, struct powers bounds, double sum);

#endif /* CTL_SERVE_EXPOSITION_H */
