/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a command writes.  A regular file is made 0600 and replaces the old one
 * only in output_commit(), so a failure destroys nothing.  These die on failure.
 */
#ifndef CTL_OUTPUT_H
#define CTL_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

struct output {
	FILE *file;
	const char *name;	/* for messages */
	char *target;		/* NULL if the file is written in place */
	char *temporary;
	int directory;		/* of both; only the last parts of their paths are used */
	bool kept;
	struct output *next;	/* among the unpublished */
};

/* "-" is standard output, and NULL is "fallback". */
struct output *output_open(const char *path, FILE *fallback);
/* For a stream that others follow as it grows: it replaces the old file now. */
void output_publish(struct output *output);
/*
 * For a stream whose beginning is worth having: a failure leaves it behind, under its
 * own name if that is free, or else beside the old file as "temporary".
 */
void output_keep(struct output *output);
/* Flush, and die if any write has failed. */
void output_flush(struct output *output);
/* Publish, close and free. */
void output_commit(struct output *output);

/* Remove every file that is not yet published.  Safe in a signal handler. */
void output_abandon_all(void);

#endif /* CTL_OUTPUT_H */
