/* SPDX-License-Identifier: GPL-2.0 */
/* A recording in the making, for "record" and "dump".  These die with one line on failure. */
#ifndef CTL_TAPE_H
#define CTL_TAPE_H

#include "options.h"
#include "util/output.h"

#define EVENT_FLAG	{ "event", "SYSTEM:NAME,...", "record these kernel tracepoints too",	\
			  tape_parse_events, NULL, 'e' }
#define ATTACH_FLAG	{ "attach", "NAME[:FORMAT]=FILE", "carry FILE, as it is at the end",	\
			  tape_parse_attachment, NULL, 0 }

const char *tape_parse_events(const char *text, void *unused);
const char *tape_parse_attachment(const char *text, void *unused);
bool tape_has_events(void);

struct tape {
	struct iospan *io;
	struct iospan_recorder *recorder;
	struct output *output;
};

/* Before any session is made.  A command may yet create the files to attach. */
void tape_open(struct tape *tape, const struct options *options, bool has_command);
/* Start gathering tracepoints. */
void tape_arm(struct tape *tape, struct iospan *io, uint64_t max_bytes);
void tape_begin(struct tape *tape);
/* Add totals and attachments, and close.  False, after a message, if anything is missing. */
bool tape_finish(struct tape *tape);

#endif /* CTL_TAPE_H */
