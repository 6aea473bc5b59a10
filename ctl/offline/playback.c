// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/marks.h"
#include "offline/playback.h"
#include "util/check.h"
#include "util/fail.h"
#include "util/progress.h"
#include "util/scratch.h"

static void show_progress(uint64_t bytes_read, void *playback)
{
	progress("Reading the recording", bytes_read, ((struct playback *)playback)->size);
}

static int copy_to_file(const struct playback *playback)
{
	int fd = scratch_open("/tmp");
	FILE *copy = fdopen(dup(fd), "w");
	char buffer[1 << 16];
	ssize_t size = 0;

	while (copy && (size = TEMP_FAILURE_RETRY(read(playback->fd, buffer, sizeof(buffer)))) > 0)
		if (!fwrite(buffer, size, 1, copy))
			break;
	if (!copy || size || fclose(copy) || lseek(fd, 0, SEEK_SET))
		die("cannot copy %s to $TMPDIR or /tmp: %m", playback->name);
	close(playback->fd);
	return fd;
}

struct playback *playback_open(const char *path, bool walk_once)
{
	struct playback *playback = must(calloc(1, sizeof(*playback)));
	bool standard = !strcmp(path, "-");
	struct stat status;

	playback->name = standard ? "standard input" : path;
	playback->fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	if (playback->fd < 0)
		die("cannot open %s: %m", path);
	if (isatty(playback->fd))
		die("%s is a terminal, and not a recording", playback->name);
	if (!walk_once && lseek(playback->fd, 0, SEEK_CUR) < 0)
		playback->fd = copy_to_file(playback);
	if (!fstat(playback->fd, &status))
		playback->size = status.st_size;

	playback->source = must(iospan_source_new(&(struct iospan_source_options){
		.size = sizeof(struct iospan_source_options), .name = playback->name,
		.progress = show_progress, .arg = playback,
	}));
	source_check(playback->source,
		     iospan_source_open_recording(playback->source, playback->fd));
	playback->recording = iospan_source_recording(playback->source);
	return playback;
}

void playback_protect(const struct playback *playback, const char *path)
{
	struct stat input, output;

	if (path && !stat(path, &output) && !fstat(playback->fd, &input) &&
	    input.st_dev == output.st_dev && input.st_ino == output.st_ino)
		die_usage("the output would replace the recording %s", playback->name);
}

struct output *playback_output(const struct playback *playback, const char *path)
{
	playback_protect(playback, path);
	return output_open(path, stdout);
}

void playback_close(struct playback *playback)
{
	iospan_source_free(playback->source);
	close(playback->fd);
	free(playback);
}

int playback_check(struct playback *playback, int result)
{
	const struct iospan_recording *recording = playback->recording;

	if (recording->cut_short && !playback->warned)
		note("%s is cut short; its whole blocks hold %s request%s", playback->name,
		     text_count(recording->calls).s, plural(recording->calls));
	playback->warned = recording->cut_short;
	return source_check(playback->source, result);
}

void playback_filter(struct playback *playback, const struct options *options,
		     const struct time_range *range)
{
	struct iospan_filter filter = options_filter(options);
	int error;

	filter.from_ns = range->from_ns;
	filter.to_ns = range->to_ns;
	error = iospan_source_filter(playback->source, &filter);
	if (error == -EINVAL)
		die_usage("%s", iospan_source_error(playback->source));
	playback_check(playback, error);
}

void playback_walk(struct playback *playback, const struct iospan_handlers *handlers,
		   const struct iospan_visitor *visitor)
{
	playback_check(playback, iospan_source_walk(playback->source, handlers, visitor));
}

struct iospan_summary *playback_summarise(struct playback *playback, uint32_t keys)
{
	struct iospan_summary *summary;

	playback_check(playback, iospan_summary_new(playback->source, keys, &summary));
	playback_explain(playback);
	return summary;
}

static void put_clause(FILE *file, const char *words, const char *value)
{
	if (value)
		fprintf(file, "; its %s %s", words, value);
}

void playback_explain(struct playback *playback)
{
	const struct iospan_unmatched *seen = iospan_source_unmatched(playback->source);
	char *text;
	size_t size;
	FILE *file;

	if (!seen)
		return;
	file = must(open_memstream(&text, &size));
	put_clause(file, "pids:", seen->pids);
	put_clause(file, "comms:", seen->comms);
	put_clause(file, "cgroups:", seen->cgroups);
	put_clause(file, "paths:", seen->paths);
	put_clause(file, "ops:", seen->ops);
	put_clause(file, "requests' devices:", seen->devices);
	put_clause(file, "slowest call took",
		   seen->longest_ns ? text_time(seen->longest_ns).s : NULL);
	put_clause(file, "last call ended after",
		   seen->last_ns ? text_time(seen->last_ns).s : NULL);
	fclose(file);
	note("no request in %s matches the filters%s", playback->name, (char *)must(text));
	free(text);
}

struct text playback_sample(const struct playback *playback)
{
	const struct iospan_recording *recording = playback->recording;
	const struct iospan_session *session = recording->session;
	struct text share = { }, bound = { };

	if (recording->totals)
		share = text_format(": %s of %s", text_count(recording->calls).s,
				    text_count(session->calls).s);
	if (session->settings->slower_ns)
		bound = text_format(" of %s or more", text_time(session->settings->slower_ns).s);
	return text_format("Only %scalls%s were retained%s.",
			   session->retained > recording->calls || !*bound.s ? "some " : "", bound.s,
			   share.s);
}
