/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A recording is the module's own messages, never decoded on the way in, and so it is
 * read by the code that reads a session.  recorder.c and reader.c deal in checked and
 * compressed blocks (blocks.c) of notes (notes.c), of records set out in columns
 * (columns.c), and of tracepoints' events (instance.c, events.c).
 *
 * These are the numbers of Documentation/recording-format.rst.  They are only ever appended.
 */
#ifndef IOSPAN_RECORDING_FORMAT_H
#define IOSPAN_RECORDING_FORMAT_H

#include <stdint.h>

#define FORMAT_MAJOR		1
#define FORMAT_MINOR		1
#define FORMAT_SIGNATURE	"iospan\r\n"

/* Headers are frames that zstd skips, so that "zstd --test" can check a recording. */
#define FILE_MAGIC		0x184d2a5a
#define BLOCK_MAGIC		0x184d2a5b
#define SKIPPABLE_HEADER	8

/* Limits, which a reader enforces and a writer keeps to. */
#define BLOCK_CONTENT_MAX	(2 << 20)
#define BLOCK_STORED_MAX	(3 << 20)
#define BLOCK_EXPANSION_MAX	1024
#define NOTES_MAX		65536
#define NOTES_BYTES_MAX		(32 << 20)
#define EVENT_FORMATS_MAX	4096
#define ATTACHMENTS_MAX		256

struct file_header {
	uint32_t magic;
	uint32_t rest;		/* of this header, in bytes */
	char signature[8];
	uint16_t major;
	uint16_t minor;
	uint32_t check;
};

struct block_header {
	uint32_t magic;
	uint32_t rest;		/* of this header, and the padding that follows it */
	uint32_t kind;
	uint32_t sequence;
	uint32_t stored;	/* bytes in the zstd frame */
	uint32_t check;
};

enum block_kind {
	BLOCK_NOTES = 1,	/* attributes of enum note */
	BLOCK_RECORDS,		/* in columns: what RECORD_GET gave */
	BLOCK_EVENTS,		/* in columns: attributes of type EVENT_RECORD */
	BLOCK_DATA,		/* more of the last attachment */
	BLOCK_END,
};

enum note {
	NOTE_STAGE = 1,		/* a MODEL_GET message */
	NOTE_SESSION,		/* a SESSION_GET message */
	NOTE_STATUS,		/* a STATUS_GET message */
	NOTE_ROW,		/* a TOTALS_GET message */
	NOTE_CLOCKS,		/* struct clock_anchor */
	NOTE_FACT,		/* NAME, VALUE */
	NOTE_FIELD,		/* INDEX, NAME, CATEGORY (its type), MEANING */
	NOTE_EVENT_FORMAT,	/* CATEGORY (its system), VALUE */
	NOTE_EVENTS_LOST,	/* u64 */
	NOTE_ATTACHMENT,	/* NAME, CATEGORY (its format) */
};

struct clock_anchor {
	uint64_t monotonic_ns;
	uint64_t realtime_ns;
	uint64_t boottime_ns;
};

#define EVENT_RECORD		1

/* The tracepoint's payload follows. */
struct event_header {
	uint64_t time_ns;
	uint32_t cpu;
} __attribute__((packed));

#endif /* IOSPAN_RECORDING_FORMAT_H */
