// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "offline/marks.h"
#include "offline/playback.h"
#include "util/fail.h"
#include "util/progress.h"
#include "util/scratch.h"

struct walk {
	struct playback *playback;
	const struct iospan_visitor *visitor;
	struct iospan_joiner *joiner;
};

static void show_progress(const struct walk *walk)
{
	progress("Reading the recording", walk->playback->recording->bytes_read, walk->playback->size);
}

static int take_batch(const void *batch, size_t size, void *arg)
{
	struct walk *walk = arg;

	show_progress(walk);
	return walk->joiner ? iospan_joiner_feed(batch, size, walk->joiner) : 0;
}

static int take_event(const struct iospan_event *event, void *arg)
{
	const struct iospan_visitor *visitor = ((struct walk *)arg)->visitor;

	return visitor->event(event, visitor->arg);
}

static int take_data(const struct iospan_attachment *attachment, const void *bytes, size_t size,
		     void *arg)
{
	const struct iospan_visitor *visitor = ((struct walk *)arg)->visitor;

	show_progress(arg);
	return visitor->data(attachment, bytes, size, visitor->arg);
}

int playback_walk(struct playback *playback, const struct iospan_handlers *handlers,
		  const struct iospan_visitor *visitor)
{
	const struct iospan_recording *recording = playback->recording;
	struct walk walk = { playback, visitor, handlers ? must(iospan_joiner_new(handlers)) : NULL };
	struct iospan_visitor ours = visitor ? *visitor : (struct iospan_visitor){ };
	int result;

	ours.size = sizeof(ours);
	/* The first walk unpacks the records in any case, and a later one only if asked. */
	ours.batch = handlers || !recording->calls ? take_batch : NULL;
	ours.event = ours.event ? take_event : NULL;
	ours.data = ours.data ? take_data : NULL;
	ours.arg = &walk;
	result = iospan_reader_walk(playback->reader, &ours);
	progress_end();
	if (result < 0)
		die("%s: %s", playback->name, iospan_reader_error(playback->reader));
	if (!result && handlers)
		result = iospan_joiner_finish(walk.joiner);
	if (result == -ENOMEM)
		die("out of memory");
	if (result < 0)
		die("%s: corrupt: a block holds a malformed record", playback->name);
	iospan_joiner_free(walk.joiner);

	if (recording->cut_short && !playback->warned)
		note("%s is cut short; its whole blocks hold %s request%s", playback->name,
		     text_count(recording->calls).s, plural(recording->calls));
	playback->warned = recording->cut_short;
	playback->ended = recording->totals ? recording->session : NULL;
	playback->source.totals = recording->totals;
	return result;
}

static int walk_source(struct source *source, const struct iospan_handlers *handlers)
{
	return playback_walk((struct playback *)source, handlers, NULL);
}

static uint64_t give_marks(struct source *source, const struct iospan_request *request, mark_fn fn,
			   void *arg)
{
	struct marks marks = { .request = request };

	playback_walk((struct playback *)source, NULL, &(struct iospan_visitor){
		.event = marks_consider, .arg = &marks, .events_from_ns = request->start_ns,
		.events_to_ns = request->start_ns + request->latency_ns,
	});
	return marks_give(&marks, fn, arg);
}

static void close_source(struct source *source)
{
	playback_close((struct playback *)source);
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

	playback->reader = must(iospan_reader_new(playback->fd));
	if (iospan_reader_open(playback->reader, &playback->recording))
		die("%s: %s", playback->name, iospan_reader_error(playback->reader));
	playback->source = (struct source){
		.model = playback->recording->model,
		.walk = walk_source, .marks = give_marks, .close = close_source,
	};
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
	iospan_reader_free(playback->reader);
	close(playback->fd);
	free(playback);
}

/* Whether every request that the selection would take was meant to be in the file. */
static bool holds_all(const struct iospan_recording *recording, const struct selection *selection)
{
	const struct iospan_session *session = recording->session;

	if (recording->totals && recording->calls >= session->calls)
		return true;
	/* A flight recorder overwrites, and its threshold may have been another. */
	return !session->settings->persistent &&
	       session->settings->slower_ns <= (selection ? selection->settings->slower_ns : 0);
}

struct counts playback_counts(const struct playback *playback, const struct selection *selection,
			      uint64_t taken)
{
	const struct iospan_recording *recording = playback->recording;
	const struct iospan_session *session = playback->ended;
	struct counts counts = counts_of(session, recording->calls);

	/* A flight recorder is meant to overwrite. */
	if (session && session->settings->persistent)
		counts.lost = session->unseen;
	if (!session || (selection && selection->narrows)) {
		counts.requests = taken;
		counts.retained = taken;
		counts.sample = !holds_all(recording, selection);
	}
	counts.filtered = selection && selection->narrows;
	counts.cut_short = recording->cut_short;
	return counts;
}

void playback_summarise(struct playback *playback, const struct selection *selection, uint32_t keys,
			struct summary *summary)
{
	struct survey *survey = &summary->survey;

	*survey = (struct survey){ .selection = selection, .keys = keys };
	survey_take(survey, &playback->source);
	summary->totals = survey->totals;
	summary->counts = playback_counts(playback, selection, survey->requests);
	if (selection && !survey->requests)
		selection_explain(selection, playback->name);
}

struct iospan_run playback_run(const struct playback *playback, const struct selection *selection,
			       const struct summary *summary)
{
	const struct iospan_recording *recording = playback->recording;
	const struct iospan_row *all = iospan_totals_row(summary->totals, IOSPAN_KEY_ALL), *whole;
	struct iospan_run run = {
		.size = sizeof(run), .model = recording->model, .totals = summary->totals,
		.length_ns = holds_all(recording, selection) ? summary->survey.length_ns : 0,
		.cut_short = recording->cut_short,
	};
	uint64_t read_ns = all->latency_ns + summary->survey.unchosen_ns;

	if (!playback->ended || !all->calls)
		return run;
	run.missing_calls = playback->ended->unseen;
	run.missing_ns = all->latency_ns / all->calls * run.missing_calls;

	/* The totals have every call.  A filter has only the file's, and any other may be its own. */
	whole = iospan_totals_row(recording->totals, IOSPAN_KEY_ALL);
	if (selection->narrows && whole->calls > recording->calls &&
	    (summary->counts.sample || summary->counts.lost > run.missing_calls)) {
		run.missing_calls += summary->counts.sample ? whole->calls - recording->calls :
				     summary->counts.lost - run.missing_calls;
		run.missing_ns += whole->latency_ns > read_ns ? whole->latency_ns - read_ns : 0;
	}
	return run;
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
