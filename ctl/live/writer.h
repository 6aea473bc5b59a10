/* SPDX-License-Identifier: GPL-2.0 */
/* A recording in the making, for "record" and "dump".  These die with one line on failure. */
#ifndef CTL_WRITER_H
#define CTL_WRITER_H

#include "cli/options.h"
#include "util/output.h"

#define EVENT_FLAG	{ "event", "SYSTEM:NAME,...", "record these kernel tracepoints too",	\
			  writer_parse_events, NULL, 'e' }
#define ATTACH_FLAG	{ "attach", "NAME[:FORMAT]=FILE", "carry FILE, as it is at the end",	\
			  writer_parse_attachment, NULL, 0 }

const char *writer_parse_events(const char *text, void *unused);
const char *writer_parse_attachment(const char *text, void *unused);
bool writer_has_events(void);

struct writer {
	struct iospan *io;
	struct iospan_recorder *recorder;
	struct output *output;
};

/* Before any session is made.  A command may yet create the files to attach. */
void writer_open(struct writer *writer, const struct options *options, bool has_command);
/* Start gathering tracepoints. */
void writer_arm(struct writer *writer, struct iospan *io, uint64_t max_bytes);
void writer_begin(struct writer *writer);
/* Add totals and attachments, and close.  False, after a message, if anything is missing. */
bool writer_finish(struct writer *writer);

#endif /* CTL_WRITER_H */
