/* SPDX-License-Identifier: GPL-2.0 */
/* The source that is a recording.  Everything here dies with one line on failure. */
#ifndef CTL_PLAYBACK_H
#define CTL_PLAYBACK_H

#include "offline/survey.h"
#include "output/jsonl.h"
#include "util/output.h"

struct playback {
	struct source source;
	const struct iospan_recording *recording;
	const struct iospan_session *ended;	/* NULL until a walk has found the totals */
	const char *name;		/* for messages */
	struct iospan_reader *reader;
	int fd;
	uint64_t size;			/* 0 for a pipe */
	bool warned;
};

/* "-" is standard input.  To be walked more than once, a pipe is first copied to a file. */
struct playback *playback_open(const char *path, bool walk_once);
/* Either may be NULL; the visitor's "batch" is not used.  Returns what a callback stopped with. */
int playback_walk(struct playback *playback, const struct iospan_handlers *handlers,
		  const struct iospan_visitor *visitor);
/* Die if "path", which may be NULL, is the recording itself. */
void playback_protect(const struct playback *playback, const char *path);
/* The same, and then output_open(), with standard output as the default. */
struct output *playback_output(const struct playback *playback, const char *path);
void playback_close(struct playback *playback);

/* The best totals that a recording has for a selection. */
struct summary {
	struct survey survey;
	const struct iospan_totals *totals;
	struct counts counts;
};

/* Release its survey afterwards. */
void playback_summarise(struct playback *playback, const struct selection *selection, uint32_t keys,
			struct summary *summary);
/* A summary, as one side of a comparison. */
struct iospan_run playback_run(const struct playback *playback, const struct selection *selection,
			       const struct summary *summary);
/* Once it has been walked, of which "taken" requests were selected. */
struct counts playback_counts(const struct playback *playback, const struct selection *selection,
			      uint64_t taken);
/* Why the file does not hold every request, as a sentence. */
struct text playback_sample(const struct playback *playback);

#endif /* CTL_PLAYBACK_H */
