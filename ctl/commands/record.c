// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "live/capture.h"
#include "live/writer.h"
#include "util/fail.h"
#include "util/interrupt.h"
#include "util/parse.h"
#include "util/text.h"

#define GATHER_NS	(100 * NS_PER_MS)
#define FLUSH_NS	(500 * NS_PER_MS)	/* the most that killing the recorder loses */
#define MAX_SIZE_MIN	(64 << 10)

struct record {
	struct writer writer;
	uint64_t gather_ns;
	uint64_t flush_ns;
	bool unflushed;
};

static uint64_t max_bytes;

/* The last eighth is for what the kernel still holds, and for the totals. */
static bool is_full(const struct record *record)
{
	return max_bytes &&
	       iospan_recorder_size(record->writer.recorder) >= max_bytes - max_bytes / 8;
}

/* An error stays with the recorder, and is told once the capture has wound up. */
static int take_batch(const void *batch, size_t size, void *arg)
{
	struct record *record = arg;

	record->unflushed = true;
	return iospan_recorder_feed(batch, size, record->writer.recorder) || is_full(record);
}

static int tick(void *arg, uint64_t *due_ns)
{
	struct record *record = arg;
	uint64_t now = now_ns();
	int error = 0;

	output_keep(record->writer.output);
	if (now >= record->gather_ns) {
		error = iospan_recorder_gather(record->writer.recorder);
		record->gather_ns = now + GATHER_NS;
	}
	if (!error && now >= record->flush_ns) {
		error = iospan_recorder_flush(record->writer.recorder);
		record->flush_ns = now + FLUSH_NS;
		record->unflushed = false;
	}
	/* Tracepoints give no notice. */
	if (writer_has_events())
		*due_ns = record->gather_ns;
	else if (record->unflushed)
		*due_ns = record->flush_ns;
	return error || is_full(record);
}

static void note_context(struct writer *writer, const char *command)
{
	const char *traceparent = getenv("TRACEPARENT");
	uint8_t trace_id[IOSPAN_TRACE_ID_SIZE];
	uint64_t parent;

	/* Its arguments may hold secrets. */
	if (command)
		iospan_recorder_fact(writer->recorder, "run.command", basename(command));
	if (command && traceparent && !iospan_traceparent_parse(traceparent, trace_id, &parent))
		iospan_recorder_fact(writer->recorder, "run.traceparent", traceparent);
}

static void tell(const struct record *record, struct iospan *io)
{
	struct iospan_session *session;

	if (is_full(record))
		note("the recording has reached --max-size, and ends here");
	if (!isatty(STDERR_FILENO) || iospan_session_get(io, &session))
		return;
	note("recorded %s request%s; \"iospan report %s\" explains them", text_count(session->calls).s,
	     plural(session->calls), record->writer.output->name);
	iospan_session_free(session);
}

static int record_main(struct options *options, char **command)
{
	struct record record = { };
	const struct capture_consumer consumer = {
		.batch = take_batch, .tick = tick, .arg = &record,
	};
	struct capture capture;
	bool whole;
	int status;

	writer_open(&record.writer, options, *command);
	capture_open(&capture, options, command, SESSION_OWN);
	interrupt_catch();
	writer_arm(&record.writer, capture.session.io, max_bytes);
	note_context(&record.writer, *command);
	writer_begin(&record.writer);
	if (!*command && isatty(STDERR_FILENO))
		note("recording; Ctrl-C stops");
	capture_run(&capture, &consumer);

	tell(&record, capture.session.io);
	whole = writer_finish(&record.writer);
	status = capture_close(&capture);
	return whole ? status : failure_status;
}

static const char *parse_max_size(const char *text, void *target)
{
	return parse_size(text, target) ?: max_bytes < MAX_SIZE_MIN ? "expected 64K or more" : NULL;
}

static const struct flag flags[] = {
	{ "max-size", "SIZE", "stop before the file passes SIZE", parse_max_size, &max_bytes, 0 },
	EVENT_FLAG,
	ATTACH_FLAG,
	{ }
};

DEFINE_COMMAND(record) = {
	.name = "record",
	.group = GROUP_RECORDINGS,
	.summary = "write every request to a file, to explain later or elsewhere",
	.operands = "-o FILE [-- COMMAND [ARG...]]",
	.max_operands = OPERANDS_COMMAND,
	.shared = OPT_OUTPUT | OPT_SESSION | OPT_SETTINGS | OPT_RING | OPT_DURATION | OPT_LINGER,
	.flags = flags,
	.examples = "iospan record -o ingest.iospan -- ./ingest\n"
		    "iospan record -o db.iospan --cgroup /db --duration 1min --max-size 100M\n"
		    "iospan record -o app.iospan --event sched:sched_waking --attach jvm=app.jfr -- ./app\n",
	.main = record_main,
};
