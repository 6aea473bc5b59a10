// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writing a recording.  The module's messages go in as they came, never decoded. */
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/attribute.h"
#include "machine/machine.h"
#include "recording/blocks.h"
#include "recording/columns.h"
#include "recording/events.h"
#include "recording/fields.h"
#include "recording/instance.h"
#include "session/connection.h"

#define SUMMARY_ROOM	(16 << 10)	/* kept back from a size limit for the closing notes */
#define CGROUPS_MAX	64		/* whose limits are noted */

/* Attributes that wait to become a block. */
struct pending {
	enum block_kind kind;
	uint8_t *bytes;
	size_t size;
};

struct iospan_recorder {
	struct iospan *io;
	int error;		/* the first; after it nothing more is written */
	bool full;
	uint64_t max_bytes;
	unsigned int n_attachments;
	struct instance *instance;
	struct event_formats *formats;
	uint64_t events_dropped;
	uint64_t events_pending;

	struct pending notes, records, events;
	struct columns record_columns, event_columns;
	struct block_file file;
};

struct iospan_recorder *iospan_recorder_new(struct iospan *io, uint64_t max_bytes)
{
	struct iospan_recorder *r = calloc(1, sizeof(*r));

	if (!r)
		return NULL;
	r->io = io;
	r->max_bytes = max_bytes ?: UINT64_MAX;
	r->file.fd = -1;
	r->notes = (struct pending){ BLOCK_NOTES, malloc(BLOCK_CONTENT_MAX), 0 };
	r->records = (struct pending){ BLOCK_RECORDS, (uint8_t *)r->record_columns.records, 0 };
	r->events = (struct pending){ BLOCK_EVENTS, (uint8_t *)r->event_columns.records, 0 };
	if (r->notes.bytes)
		return r;
	free(r);
	return NULL;
}

void iospan_recorder_free(struct iospan_recorder *r)
{
	if (!r)
		return;
	instance_free(r->instance);
	event_formats_free(r->formats);
	block_file_release(&r->file);
	free(r->notes.bytes);
	free(r);
}

static int check_write(struct iospan_recorder *r, int error)
{
	if (error && !r->error)
		r->error = fail(r->io, error, "cannot write the recording: %s",
				strerror(-error));
	return r->error;
}

static int write_columns(struct iospan_recorder *r, struct pending *pending)
{
	struct columns *columns = pending == &r->records ? &r->record_columns : &r->event_columns;
	uint64_t limit = r->max_bytes > SUMMARY_ROOM ? r->max_bytes - SUMMARY_ROOM : 0;
	ssize_t size = r->full ? 0 : columns_pack(columns, pending->size, (uint8_t *)r->file.content);
	int error = size;

	if (size > 0)
		error = block_write(&r->file, pending->kind, size, pending->size, limit);
	r->full |= error == 1;
	if (pending == &r->events) {
		r->events_dropped += r->full ? r->events_pending : 0;
		r->events_pending = 0;
	}
	return error < 0 ? error : 0;
}

static int flush(struct iospan_recorder *r, struct pending *pending)
{
	if (pending->size && !r->error) {
		if (pending->kind == BLOCK_NOTES) {
			memcpy(r->file.content, pending->bytes, pending->size);
			check_write(r, block_write(&r->file, BLOCK_NOTES, pending->size, 0, UINT64_MAX));
		} else {
			check_write(r, write_columns(r, pending));
		}
	}
	pending->size = 0;
	return r->error;
}

static void *reserve(struct iospan_recorder *r, struct pending *pending, size_t size)
{
	if (pending->size + size > (pending == &r->notes ? BLOCK_CONTENT_MAX : COLUMNS_BYTES))
		flush(r, pending);
	pending->size += size;
	return pending->bytes + pending->size - size;
}

static void *add(struct iospan_recorder *r, struct pending *pending, unsigned int type, size_t size)
{
	return attribute_frame(reserve(r, pending, attribute_room(size)), type, size);
}

struct member {
	unsigned int type;
	const void *data;
	size_t size;
};

#define STRING(type, string)	{ IOSPAN_A_##type, string, strlen(string) + 1 }

/* "members" end at one of type 0. */
static int add_note(struct iospan_recorder *r, enum note type, const struct member *members)
{
	size_t size = 0;
	char *at;

	for (const struct member *m = members; m->type; m++)
		size += attribute_room(m->size);
	if (size > UINT16_MAX - NLA_HDRLEN)
		return fail(r->io, -E2BIG, "a name and its value are past the limit of 64 KiB");
	at = add(r, &r->notes, type, size);
	for (const struct member *m = members; m->type; at += attribute_room(m++->size))
		memcpy(attribute_frame(at, m->type, m->size), m->data, m->size);
	return r->error;
}

int iospan_recorder_fact(struct iospan_recorder *r, const char *name, const char *value)
{
	return add_note(r, NOTE_FACT, (struct member[]){ STRING(NAME, name), STRING(VALUE, value), {} });
}

static void take_fact(const char *name, const char *value, void *r)
{
	iospan_recorder_fact(r, name, value);
}

struct wrapper {
	struct iospan_recorder *recorder;
	struct pending *pending;
	unsigned int type;
};

static int wrap(const void *message, size_t size, void *arg)
{
	const struct wrapper *w = arg;

	memcpy(add(w->recorder, w->pending, w->type, size), message, size);
	return w->recorder->error;
}

static int note_replies(struct iospan_recorder *r, unsigned int command, enum note type)
{
	return iospan_query(r->io, command, command == IOSPAN_CMD_TOTALS_GET ? IOSPAN_KEYS_ALL : 0,
			    wrap, &(struct wrapper){ r, &r->notes, type });
}

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* What is noted both at the start and at the end. */
static int note_present(struct iospan_recorder *r)
{
	struct clock_anchor anchor = {
		read_clock(CLOCK_MONOTONIC), read_clock(CLOCK_REALTIME), read_clock(CLOCK_BOOTTIME),
	};
	int error;

	memcpy(add(r, &r->notes, NOTE_CLOCKS, sizeof(anchor)), &anchor, sizeof(anchor));
	error = note_replies(r, IOSPAN_CMD_SESSION_GET, NOTE_SESSION) ?:
		note_replies(r, IOSPAN_CMD_STATUS_GET, NOTE_STATUS);
	machine_facts(&(struct fact_sink){ take_fact, r });
	return error ?: r->error;
}

static void note_fields(struct iospan_recorder *r)
{
	for (const struct iospan_field *f = recorded_fields; f->name; f++)
		add_note(r, NOTE_FIELD, (struct member[]){
			 { IOSPAN_A_INDEX, &f->number, sizeof(f->number) }, STRING(NAME, f->name),
			 STRING(CATEGORY, f->type), STRING(MEANING, f->meaning), {} });
}

static int note_event_format(const char *system, const char *whole, void *arg)
{
	struct iospan_recorder *r = arg;
	char *text = strndup(whole, EVENT_FORMAT_MAX - 1);
	int error = text ? event_formats_add(r->formats, system, text) : -ENOMEM;

	if (!error)
		error = add_note(r, NOTE_EVENT_FORMAT, (struct member[]){
				 STRING(CATEGORY, system), STRING(VALUE, text), {} });
	free(text);
	return error;
}

int iospan_recorder_trace(struct iospan_recorder *r, const char *event)
{
	r->formats = r->formats ?: event_formats_new();
	if (!r->formats)
		return fail_for_memory(r->io);
	return (r->instance ? 0 : instance_new(r->io, &r->instance)) ?:
	       instance_enable(r->instance, event);
}

const char *iospan_recorder_instance(const struct iospan_recorder *r)
{
	return r->instance ? instance_directory(r->instance) : NULL;
}

int iospan_recorder_begin(struct iospan_recorder *r, int fd)
{
	int error;

	r->file.fd = fd;
	error = check_write(r, block_write_header(&r->file)) ?:
		note_replies(r, IOSPAN_CMD_MODEL_GET, NOTE_STAGE) ?: note_present(r);
	if (error)
		return error;
	note_fields(r);
	return (r->instance ? instance_formats(r->instance, note_event_format, r) : 0) ?:
	       flush(r, &r->notes);
}

int iospan_recorder_feed(const void *batch, size_t size, void *recorder)
{
	struct iospan_recorder *r = recorder;

	if (size % NLA_ALIGNTO || size > COLUMNS_BYTES)
		return fail(r->io, -EINVAL, "that is not a batch of records");
	memcpy(reserve(r, &r->records, size), batch, size);
	return r->error;
}

static int take_spans(const void *batch, size_t size, void *r)
{
	struct attributes walk = attributes_in(batch, size);
	int error = 0;

	while (!error && attribute_next(&walk))
		if (walk.type == IOSPAN_A_SPAN)
			error = wrap(walk.data, walk.size, &(struct wrapper){
				     r, &((struct iospan_recorder *)r)->records, IOSPAN_A_SPAN });
	return error;
}

int iospan_recorder_snapshot(struct iospan_recorder *r)
{
	struct iospan *io = r->io;
	uint64_t before;
	bool more;
	int error;

	/* REQUEST_GET has the writes that still wait, and the slowest that the ring has lost. */
	error = iospan_query(io, IOSPAN_CMD_REQUEST_GET, 0, wrap,
			     &(struct wrapper){ r, &r->records, IOSPAN_A_CALL });
	before = read_clock(CLOCK_MONOTONIC);
	io->cursor = 0;
	io->span_cursor = 0;
	/* Spans come only with the stream, which a busy session never lets end. */
	for (more = true; more && !error && read_clock(CLOCK_MONOTONIC) - before < 2000000000;)
		error = iospan_read(io, take_spans, r, &more);
	return error;
}

static int take_event(const struct event_header *header, const void *payload, size_t size, void *arg)
{
	struct iospan_recorder *r = arg;
	char *record;

	if (size > IOSPAN_MESSAGE_MAX) {
		r->events_dropped++;
		return 0;
	}
	record = add(r, &r->events, EVENT_RECORD, sizeof(*header) + size);
	memcpy(record, header, sizeof(*header));
	if (event_scrub(r->formats, payload, size, record + sizeof(*header)))
		r->events_pending++;
	else
		r->events.size -= attribute_room(sizeof(*header) + size);
	return r->error;
}

int iospan_recorder_gather(struct iospan_recorder *r)
{
	return r->instance ? instance_drain(r->instance, take_event, r) : 0;
}

int iospan_recorder_flush(struct iospan_recorder *r)
{
	return flush(r, &r->records) ?: flush(r, &r->events);
}

uint64_t iospan_recorder_size(const struct iospan_recorder *r)
{
	return r->full ? r->max_bytes : r->file.offset;
}

static bool same_file(int a, int b)
{
	struct stat x, y;

	return !fstat(a, &x) && !fstat(b, &y) && S_ISREG(x.st_mode) && x.st_dev == y.st_dev &&
	       x.st_ino == y.st_ino;
}

int iospan_recorder_attach(struct iospan_recorder *r, const char *name, const char *format, int fd)
{
	ssize_t size = 1;
	int error;

	/* It would grow as fast as it is read. */
	if (same_file(fd, r->file.fd))
		return fail(r->io, -EINVAL, "the attachment \"%s\" is the recording itself", name);
	if (++r->n_attachments > ATTACHMENTS_MAX)
		return fail(r->io, -E2BIG, "a recording has at most %d attachments",
			    ATTACHMENTS_MAX);
	error = add_note(r, NOTE_ATTACHMENT, (struct member[]){
			 STRING(NAME, name), STRING(CATEGORY, format), {} }) ?: flush(r, &r->notes);
	while (!error && size) {
		size = TEMP_FAILURE_RETRY(read(fd, r->file.content, sizeof(r->file.content)));
		if (size < 0)
			return fail(r->io, -errno, "cannot read the attachment \"%s\": %m", name);
		if (size)
			error = check_write(r, block_write(&r->file, BLOCK_DATA, size, 0, UINT64_MAX));
	}
	return error;
}

static int note_cgroups(struct iospan_recorder *r)
{
	struct iospan_totals *totals;
	int error = iospan_totals_get(r->io, IOSPAN_KEY_BIT(CGROUP), &totals);

	for (size_t i = 0; !error && i < totals->n_rows && i < CGROUPS_MAX; i++)
		if (totals->rows[i]->task.cgroup)
			cgroup_facts(&(struct fact_sink){ take_fact, r }, totals->rows[i]->task.cgroup);
	iospan_totals_free(totals);
	return error;
}

int iospan_recorder_summarise(struct iospan_recorder *r)
{
	uint64_t lost = r->instance ? instance_stop(r->instance) : 0;
	int error = note_replies(r, IOSPAN_CMD_TOTALS_GET, NOTE_ROW) ?: note_present(r) ?:
		    note_cgroups(r) ?: iospan_recorder_gather(r) ?: iospan_recorder_flush(r);

	lost += r->events_dropped;
	memcpy(add(r, &r->notes, NOTE_EVENTS_LOST, sizeof(lost)), &lost, sizeof(lost));
	return error ?: flush(r, &r->notes);
}

int iospan_recorder_end(struct iospan_recorder *r)
{
	return iospan_recorder_flush(r) ?: flush(r, &r->notes) ?:
	       check_write(r, block_write(&r->file, BLOCK_END, 0, 0, UINT64_MAX));
}
