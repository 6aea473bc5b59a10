/* SPDX-License-Identifier: GPL-2.0 */
/*
 * offline/ is what the tool does around a recording: opening the file, showing progress,
 * and saying what it lacks.  The answers are those of its iospan_source.  Everything here
 * dies with one line on failure.
 */
#ifndef CTL_PLAYBACK_H
#define CTL_PLAYBACK_H

#include "cli/options.h"
#include "util/output.h"
#include "util/parse.h"
#include "util/text.h"

/* Counted from the start of the recording.  A "to_ns" of 0 is its end. */
struct time_range {
	uint64_t from_ns;
	uint64_t to_ns;
};

#define SELECTION_OPTIONS	(OPT_SLOWER | OPT_PID | OPT_FILTER)
#define FROM_FLAG(range)	{ "from", "TIME", "only calls from this long after the start",	\
				  parse_seconds, &(range).from_ns, 0 }
#define TO_FLAG(range)		{ "to", "TIME", "only calls until this long after the start",	\
				  parse_duration, &(range).to_ns, 0 }

struct playback {
	struct iospan_source *source;
	const struct iospan_recording *recording;
	const char *name;		/* for messages */
	int fd;
	uint64_t size;			/* 0 for a pipe */
	bool warned;
};

/* "-" is standard input.  To be walked more than once, a pipe is first copied to a file. */
struct playback *playback_open(const char *path, bool walk_once);
/* Die if "path", which may be NULL, is the recording itself. */
void playback_protect(const struct playback *playback, const char *path);
/* The same, and then output_open(), with standard output as the default. */
struct output *playback_output(const struct playback *playback, const char *path);
void playback_close(struct playback *playback);

/* As source_check(), and the first time it says so if the recording is cut short. */
int playback_check(struct playback *playback, int result);
/* The library's calls, checked. */
void playback_filter(struct playback *playback, const struct options *options,
		     const struct time_range *range);
void playback_walk(struct playback *playback, const struct iospan_handlers *handlers,
		   const struct iospan_visitor *visitor);
struct iospan_summary *playback_summarise(struct playback *playback, uint32_t keys);

/* After a walk: if the filter took nothing, say so on standard error, and what there was. */
void playback_explain(struct playback *playback);
/* Why the file does not hold every request, as a sentence. */
struct text playback_sample(const struct playback *playback);

#endif /* CTL_PLAYBACK_H */
