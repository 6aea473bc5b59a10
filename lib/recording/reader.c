// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading a recording, which may be cut short, damaged or hostile, a block at a time. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/attribute.h"
#include "base/message.h"
#include "base/options.h"
#include "recording/blocks.h"
#include "recording/columns.h"
#include "recording/events.h"
#include "recording/notes.h"

struct iospan_reader {
	struct iospan_visitor visitor;
	uint64_t block_offset;		/* of the present block */
	uint64_t body_offset;		/* of the second block; 0 until the first is read */
	uint32_t blocks_seen;		/* their notes and counts are taken once */
	bool first_sight;		/* of the present block */
	size_t n_attachments;		/* so far in this walk */
	struct message error;

	struct notes notes;
	struct columns columns;
	struct block_file file;
};

struct iospan_reader *iospan_reader_new(int fd)
{
	struct iospan_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return NULL;
	reader->file.fd = fd;
	if (!notes_init(&reader->notes))
		return reader;
	iospan_reader_free(reader);
	return NULL;
}

void iospan_reader_free(struct iospan_reader *reader)
{
	if (!reader)
		return;
	notes_release(&reader->notes);
	block_file_release(&reader->file);
	free(reader);
}

const char *iospan_reader_error(const struct iospan_reader *reader)
{
	return reader->error.text;
}

static int explain(struct iospan_reader *reader, int error)
{
	switch (error) {
	case -EBADMSG:
		return fail(reader, error, "corrupt at byte %" PRIu64 ": %s", reader->block_offset,
			    reader->file.fault ?: "a block holds a malformed record");
	case -E2BIG:
		return fail(reader, error,
			    "past a limit: %d notes, %d MiB of notes, %d event formats or %d attachments",
			    NOTES_MAX, NOTES_BYTES_MAX >> 20, EVENT_FORMATS_MAX, ATTACHMENTS_MAX);
	case -ENODATA:
		return fail(reader, error, "%s", reader->file.offset ?
			    "cut short before the end of its first block" :
			    "empty: cut short, or not an iospan recording");
	case -EMEDIUMTYPE:
		return fail(reader, error, "not an iospan recording");
	case -EPROTOTYPE:
		return fail(reader, error, "recorded on a machine of the other byte order");
	default:
		return error < 0 ? fail(reader, error, "%s", strerror(-error)) : error;
	}
}

static ssize_t unpack(struct iospan_reader *reader, const struct block *block)
{
	ssize_t size = block_expand(&reader->file, block);

	if (size >= 0)
		size = columns_unpack(&reader->columns, (uint8_t *)reader->file.content, size);
	return size < 0 ? size : block_check_expansion(&reader->file, block, size) ?: size;
}

static int take_records(struct iospan_reader *reader, const struct block *block)
{
	const struct iospan_visitor *visitor = &reader->visitor;
	struct attributes walk;
	ssize_t size;

	if (!visitor->batch && !reader->first_sight)
		return 0;
	size = unpack(reader, block);
	if (size < 0)
		return size;
	walk = attributes_in(reader->columns.records, size);
	while (reader->first_sight && attribute_next(&walk))
		reader->notes.public.calls += walk.type == IOSPAN_A_CALL;
	if (walk.error || !visitor->batch)
		return walk.error;
	return visitor->batch(reader->columns.records, size, visitor->arg);
}

static int take_event(struct iospan_reader *reader, const char *record, size_t size)
{
	const struct iospan_visitor *visitor = &reader->visitor;
	struct event_header header;
	struct iospan_event event;

	if (size < sizeof(header))
		return -EBADMSG;
	memcpy(&header, record, sizeof(header));
	reader->notes.public.events += reader->first_sight;
	if (!visitor->event || header.time_ns < visitor->events_from_ns ||
	    header.time_ns > (visitor->events_to_ns ?: UINT64_MAX))
		return 0;
	event = (struct iospan_event){ header.time_ns, header.cpu, .name = "unknown", .text = "" };
	if (reader->notes.formats)
		event_decode(reader->notes.formats, record + sizeof(header), size - sizeof(header),
			     &event);
	return visitor->event(&event, visitor->arg);
}

static int take_events(struct iospan_reader *reader, const struct block *block)
{
	struct attributes walk;
	int result = 0;
	ssize_t size;

	if (!reader->visitor.event && !reader->first_sight)
		return 0;
	size = unpack(reader, block);
	if (size < 0)
		return size;
	walk = attributes_in(reader->columns.records, size);
	while (!result && attribute_next(&walk))
		if (walk.type == EVENT_RECORD)
			result = take_event(reader, walk.data, walk.size);
	return result ?: walk.error;
}

static int take_notes(struct iospan_reader *reader, const struct block *block)
{
	ssize_t size = block_expand(&reader->file, block);
	struct attributes walk;

	if (size < 0)
		return size;
	walk = attributes_in(reader->file.content, size);
	while (attribute_next(&walk))
		reader->n_attachments += walk.type == NOTE_ATTACHMENT;
	return reader->first_sight ? notes_add(&reader->notes, reader->file.content, size) : 0;
}

static int take_data(struct iospan_reader *reader, const struct block *block)
{
	const struct iospan_visitor *visitor = &reader->visitor;
	ssize_t size = block_expand(&reader->file, block);
	struct iospan_attachment *attachment;

	if (size < 0)
		return size;
	if (!reader->n_attachments || reader->n_attachments > reader->notes.public.n_attachments)
		return -EBADMSG;
	attachment = &reader->notes.attachments[reader->n_attachments - 1];
	attachment->bytes += reader->first_sight ? size : 0;
	return visitor->data ? visitor->data(attachment, reader->file.content, size, visitor->arg) : 0;
}

/* The last block, or one of a later version: only checked. */
static int take_other(struct iospan_reader *reader, const struct block *block)
{
	ssize_t size = block_expand(&reader->file, block);

	return size < 0 ? size : 0;
}

static int take_block(struct iospan_reader *reader, struct block *block)
{
	int error;

	reader->block_offset = reader->file.offset;
	error = block_read(&reader->file, block);
	if (error)
		return error;
	reader->first_sight = reader->file.sequence > reader->blocks_seen;
	reader->blocks_seen += reader->first_sight;
	reader->notes.public.bytes_read = reader->file.offset;
	switch (block->kind) {
	case BLOCK_NOTES:
		return take_notes(reader, block);
	case BLOCK_RECORDS:
		return take_records(reader, block);
	case BLOCK_EVENTS:
		return take_events(reader, block);
	case BLOCK_DATA:
		return take_data(reader, block);
	default:
		return take_other(reader, block);
	}
}

int iospan_reader_open(struct iospan_reader *reader, const struct iospan_recording **recording)
{
	struct iospan_recording *public = &reader->notes.public;
	struct file_header header;
	struct block block;
	int error = block_read_header(&reader->file, &header);

	if (error == -EPROTONOSUPPORT)
		return fail(reader, error,
			    "its format version is %u, and this iospan reads version %u; use a newer iospan",
			    header.major, FORMAT_MAJOR);
	error = error ?: take_block(reader, &block);
	if (!error && (block.kind != BLOCK_NOTES || reader->n_attachments))
		error = -EBADMSG;
	if (error)
		return explain(reader, error);
	notes_settle(&reader->notes);
	reader->body_offset = reader->file.offset;
	public->major = header.major;
	public->minor = header.minor;
	*recording = public;
	return 0;
}

static int rewind_to_body(struct iospan_reader *reader)
{
	off_t back = reader->file.offset - reader->body_offset;

	if (back && lseek(reader->file.fd, -back, SEEK_CUR) < 0)
		return -errno;
	reader->file.offset = reader->body_offset;
	reader->file.sequence = 1;
	reader->n_attachments = 0;
	return 0;
}

int iospan_reader_walk(struct iospan_reader *reader, const struct iospan_visitor *visitor)
{
	struct iospan_recording *public = &reader->notes.public;
	struct block block = {};
	int result;

	if (!reader->body_offset || !options_copy(&reader->visitor, sizeof(*visitor), visitor))
		return fail(reader, -EINVAL, "the reader is not open, or the visitor has no size");
	result = rewind_to_body(reader);
	while (!result && block.kind != BLOCK_END)
		result = take_block(reader, &block);
	notes_settle(&reader->notes);
	if (result == -ENODATA) {
		public->cut_short = true;
		return 0;
	}
	if (!result) {
		reader->block_offset = reader->file.offset;
		result = block_expect_eof(&reader->file);
	}
	if (!result && !public->totals)
		notes_complete(&reader->notes);
	return explain(reader, result);
}
