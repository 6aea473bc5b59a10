// SPDX-License-Identifier: LGPL-2.1-or-later
/* The three kinds of source, each of which gives batches to a joiner. */
#include <stdlib.h>

#include "base/attribute.h"
#include "base/options.h"
#include "session/connection.h"
#include "source/source.h"

/* One walk. */
struct replay {
	struct iospan_source *source;
	const struct iospan_visitor *visitor;
	struct iospan_joiner *joiner;		/* NULL if no request is wanted */
	uint64_t calls;
};

struct iospan_source *iospan_source_new(const struct iospan_source_options *options)
{
	struct iospan_source *source = calloc(1, sizeof(*source));

	if (!source)
		return NULL;
	if (!options || options_copy(&source->options, sizeof(source->options), options))
		source->name = strdup(source->options.name ?: "the source");
	if (source->name)
		return source;
	free(source);
	return NULL;
}

void iospan_source_free(struct iospan_source *source)
{
	if (!source)
		return;
	selection_free(source->selection);
	iospan_reader_free(source->reader);
	iospan_totals_free(source->live.totals);
	iospan_session_free(source->live.last);
	iospan_session_free(source->live.first);
	iospan_model_free(source->live.model);
	free(source->name);
	free(source);
}

const char *iospan_source_error(const struct iospan_source *source)
{
	return source->error.text;
}

const struct iospan_model *iospan_source_model(const struct iospan_source *source)
{
	return source->model;
}

const struct iospan_recording *iospan_source_recording(const struct iospan_source *source)
{
	return source->recording;
}

static int check_unused(struct iospan_source *source)
{
	if (source->give_batches || source->reader || source->live.io)
		return fail(source, -EINVAL, "%s can be opened only once", source->name);
	return 0;
}

/* A recording */

static void show_progress(const struct iospan_source *source)
{
	if (source->options.progress)
		source->options.progress(source->recording->bytes_read, source->options.arg);
}

static int take_block(const void *batch, size_t size, void *arg)
{
	struct replay *replay = arg;

	show_progress(replay->source);
	return replay->joiner ? iospan_joiner_feed(batch, size, replay->joiner) : 0;
}

static int take_event(const struct iospan_event *event, void *arg)
{
	const struct iospan_visitor *visitor = ((struct replay *)arg)->visitor;

	return visitor->event(event, visitor->arg);
}

static int take_data(const struct iospan_attachment *attachment, const void *bytes, size_t size,
		     void *arg)
{
	const struct replay *replay = arg;

	show_progress(replay->source);
	return replay->visitor->data(attachment, bytes, size, replay->visitor->arg);
}

static int check_reader(struct iospan_source *source, int result)
{
	if (result < 0)
		fail(source, result, "%s: %s", source->name, iospan_reader_error(source->reader));
	return result;
}

static int give_recording(struct replay *replay)
{
	struct iospan_source *source = replay->source;
	const struct iospan_recording *recording = source->recording;
	struct iospan_visitor ours = { };
	int result;

	if (replay->visitor)
		ours = *replay->visitor;
	ours.size = sizeof(ours);
	/* The first walk unpacks the records in any case, and a later one only if asked. */
	ours.batch = replay->joiner || !recording->calls ? take_block : NULL;
	ours.event = ours.event ? take_event : NULL;
	ours.data = ours.data ? take_data : NULL;
	ours.arg = replay;
	result = iospan_reader_walk(source->reader, &ours);
	replay->calls = recording->calls;
	source->session = recording->session;
	source->totals = recording->totals;
	source->cut_short = recording->cut_short;
	return check_reader(source, result);
}

int iospan_source_open_recording(struct iospan_source *source, int fd)
{
	int error = check_unused(source);

	if (error)
		return error;
	source->reader = iospan_reader_new(fd);
	if (!source->reader)
		return fail_for_memory(source);
	error = iospan_reader_open(source->reader, &source->recording);
	if (error)
		return check_reader(source, error);
	source->model = source->recording->model;
	source->session = source->recording->session;
	source->give_batches = give_recording;
	return 0;
}

/* Batches that a program kept */

static int take_batch(const void *batch, size_t size, void *arg)
{
	struct attributes walk = attributes_in(batch, size);
	struct replay *replay = arg;

	while (!replay->source->walked && attribute_next(&walk))
		replay->calls += walk.type == IOSPAN_A_CALL;
	return replay->joiner ? iospan_joiner_feed(batch, size, replay->joiner) : 0;
}

static int give_kept(struct replay *replay)
{
	struct iospan_source *source = replay->source;
	int result = source->batches.replay(take_batch, replay, source->batches.arg);

	if (result < 0)
		fail(source, result, "cannot read %s: %s", source->name, strerror(-result));
	return result;
}

int iospan_source_open_batches(struct iospan_source *source, const struct iospan_batches *batches)
{
	struct iospan_batches *ours = &source->batches;
	int error = check_unused(source);

	if (error)
		return error;
	if (!options_copy(ours, sizeof(*ours), batches) || !ours->model || !ours->session ||
	    !ours->replay)
		return fail(source, -EINVAL, "batches need a size, a model, a session and a replay()");
	source->model = ours->model;
	source->session = ours->session;
	source->totals = ours->totals;
	source->give_batches = give_kept;
	return 0;
}

/* A running session */

/* As a recorder does for a snapshot, so the figures are those of a dump. */
static int take_retained(const void *request, size_t size, void *replay)
{
	uint32_t record[(NLA_HDRLEN + IOSPAN_MESSAGE_MAX) / sizeof(uint32_t)];

	if (attribute_room(size) > sizeof(record))
		return -EBADMSG;
	memcpy(attribute_frame(record, IOSPAN_A_CALL, size), request, size);
	return take_batch(record, attribute_room(size), replay);
}

static int check_connection(struct iospan_source *source, int result)
{
	if (result < 0)
		fail(source, result, "%s", iospan_error(source->live.io));
	return result;
}

/* Once, so that a summary's session outlives any later walk. */
static int read_totals(struct iospan_source *source)
{
	struct iospan *io = source->live.io;
	int error;

	iospan_totals_free(source->live.totals);
	error = iospan_totals_get(io, IOSPAN_KEYS_ALL, &source->live.totals) ?:
		iospan_session_get(io, &source->live.last);
	if (error)
		return error;
	source->totals = source->live.totals;
	source->session = source->live.last;
	return 0;
}

static int give_session(struct replay *replay)
{
	struct iospan_source *source = replay->source;
	int result = iospan_query(source->live.io, IOSPAN_CMD_REQUEST_GET, 0, take_retained,
				  replay);

	if (!result && !source->totals)
		result = read_totals(source);
	return check_connection(source, result);
}

int iospan_source_open_session(struct iospan_source *source, struct iospan *io)
{
	int error = check_unused(source);

	if (error)
		return error;
	source->live.io = io;
	error = iospan_session_get(io, &source->live.first) ?:
		iospan_model_get(io, &source->live.model);
	if (error)
		return check_connection(source, error);
	source->model = source->live.model;
	source->session = source->live.first;
	source->give_batches = give_session;
	return 0;
}

/* Any of them */

static int finish(struct replay *replay)
{
	struct iospan_source *source = replay->source;
	int result = replay->joiner ? iospan_joiner_finish(replay->joiner) : 0;

	if (!source->walked)
		source->calls = replay->calls;
	source->walked = true;
	if (result == -EBADMSG)
		return fail(source, result, "%s: corrupt: a block holds a malformed record",
			    source->name);
	if (result < 0)
		fail(source, result, "%s: %s", source->name, strerror(-result));
	return result;
}

int source_replay(struct iospan_source *source, const struct iospan_handlers *handlers,
		  const struct iospan_visitor *visitor)
{
	struct replay replay = { .source = source, .visitor = visitor };
	int result;

	if (!source->give_batches)
		return fail(source, -EINVAL, "%s is not open", source->name);
	if (handlers) {
		replay.joiner = iospan_joiner_new(handlers);
		if (!replay.joiner)
			return fail_for_memory(source);
		iospan_joiner_use_model(replay.joiner, source->model);
	}
	result = source->give_batches(&replay) ?: finish(&replay);
	iospan_joiner_free(replay.joiner);
	return result;
}
