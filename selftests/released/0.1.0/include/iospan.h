/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libiospan: control the iospan module, and read and analyse what it saw.
 *
 * Errors.  A function that returns int gives a negative errno on failure, and
 * one that returns a new object gives NULL when memory runs out.  After a
 * failure on a connection, iospan_error() says why.  The library never prints.
 *
 * Callbacks return 0 to go on.  Any other value ends the walk, and is returned
 * from it.  What a callback is given lives until it returns, and it must not
 * use the connection that called it.
 *
 * Threads.  An object belongs to one thread at a time; objects share nothing.
 *
 * Growth.  Set an options structure's "size" to its sizeof, and zero what you do
 * not use.  Results are allocated by the library and only ever grow at the end.
 *
 * Times are nanoseconds, and points in time are CLOCK_MONOTONIC.  An unknown
 * string is NULL and an unknown time is 0.  Strings may hold any bytes.
 */
#ifndef LIBIOSPAN_H
#define LIBIOSPAN_H

#include <linux/iospan.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Connections */

struct iospan;

const char *iospan_version(void);

/* The first use connects, and loads the module if it is installed and absent. */
struct iospan *iospan_new(void);
void iospan_free(struct iospan *io);
const char *iospan_error(const struct iospan *io);

/* Names, as in JSON.  NULL for a value that this library does not know. */
const char *iospan_op_name(unsigned int op);
const char *iospan_io_op_name(unsigned int op);
const char *iospan_link_name(unsigned int link);
const char *iospan_state_name(unsigned int state);
const char *iospan_trigger_name(unsigned int trigger);
const char *iospan_counter_name(unsigned int counter);
const char *iospan_category_name(unsigned int bit);

/* The model */

struct iospan_stage {
	uint32_t id;
	uint32_t clocks;		/* enum iospan_clocks; 0 if it only groups */
	const struct iospan_stage *parent;
	const char *name;		/* none of the strings is NULL */
	const char *summary;
	const char *meaning;
	const char *events;
	const char *advice;
	bool at_device;			/* the wait ends at a device */
};

struct iospan_model {
	size_t n_stages;
	const struct iospan_stage *stages[IOSPAN_STAGES_MAX];	/* parents first */
};

int iospan_model_get(struct iospan *io, struct iospan_model **model);
void iospan_model_free(struct iospan_model *model);
/* Never NULL: a number that the model lacks gives a stage such as "stage41". */
const struct iospan_stage *iospan_model_stage(const struct iospan_model *model, uint32_t id);
const struct iospan_stage *iospan_model_find(const struct iospan_model *model, const char *name);

/* Sessions.  A connection speaks of one session, at first "default". */

enum iospan_settings_given {
	IOSPAN_GIVEN_SLOWER	= 1 << 0,
	IOSPAN_GIVEN_CATEGORIES	= 1 << 1,
	IOSPAN_GIVEN_COUNTERS	= 1 << 2,
};

/* Whatever is zero keeps its value, unless "given" names it. */
struct iospan_settings {
	size_t size;
	uint64_t slower_ns;
	uint32_t given;			/* enum iospan_settings_given */
	uint32_t categories;		/* enum iospan_categories */
	uint32_t counters;		/* bits of enum iospan_counter */
	uint32_t ops;			/* bits of enum iospan_op */
	const char *comm;
	const char *cgroup;
	const char *path;
	uint32_t pids[IOSPAN_FILTER_MAX];	/* lists end at the first 0 */
	uint32_t devs[IOSPAN_FILTER_MAX];
	uint32_t mute_pids[IOSPAN_FILTER_MAX];	/* for a new session */
	uint32_t ring_bytes;			/* for a new session */
	bool persistent;			/* for a new session */
	bool clear_filters;			/* for a change */
};

struct iospan_loss {
	const char *name;
	const char *meaning;
	uint64_t count;
};

struct iospan_session {
	const char *name;
	const struct iospan_settings *settings;
	uint64_t start_ns;
	uint64_t now_ns;
	uint64_t calls;			/* that matched */
	uint64_t retained;		/* ever, including those overwritten */
	uint64_t waiting;		/* retained writes whose fate is open */
	uint64_t unseen;		/* calls that the module could not follow */
	size_t n_losses;
	const struct iospan_loss *const *losses;
};

typedef int (*iospan_session_fn)(const struct iospan_session *session, void *arg);

/*
 * Unless persistent, the session ends with the connection, which follows it,
 * and "name" may be NULL.
 */
int iospan_session_new(struct iospan *io, const char *name, const struct iospan_settings *settings);
/* -ESRCH if there is none of that name. */
int iospan_session_use(struct iospan *io, const char *name);
int iospan_session_set(struct iospan *io, const struct iospan_settings *settings);
int iospan_session_delete(struct iospan *io);
/* Take no more requests, and report each waiting write as it stands. */
int iospan_session_finish(struct iospan *io);
int iospan_session_get(struct iospan *io, struct iospan_session **session);
void iospan_session_free(struct iospan_session *session);
int iospan_sessions(struct iospan *io, iospan_session_fn fn, void *arg);

struct iospan_hook {
	const char *name;
	const char *meaning;		/* what is lost without it */
	uint32_t state;			/* enum iospan_hook_state */
};

struct iospan_status {
	const char *version;
	uint64_t memory_bytes;
	uint32_t categories;
	size_t n_hooks;
	const struct iospan_hook *const *hooks;
	size_t n_losses;
	const struct iospan_loss *const *losses;
};

int iospan_status_get(struct iospan *io, struct iospan_status **status);
void iospan_status_free(struct iospan_status *status);

/* Requests */

#define IOSPAN_UNKNOWN		UINT64_MAX	/* an offset, sector or byte count */
#define IOSPAN_TRACE_ID_SIZE	16

/* These two never grow. */
struct iospan_task {
	uint32_t pid;
	const char *comm;
	const char *cgroup;
};

struct iospan_segment {
	uint32_t stage;
	uint64_t at_ns;			/* from the request's start */
	uint64_t for_ns;
	const struct iospan_task *waker;
};

struct iospan_culprit {
	struct iospan_task task;
	const char *how;
	uint32_t link;			/* enum iospan_link */
	bool self;			/* the program is slowing itself */
	uint32_t stage;			/* the wait that it caused */
	uint64_t for_ns;		/* 0 if the stage is unknown */
};

struct iospan_io {
	uint64_t id;
	uint32_t op;			/* enum iospan_io_op */
	uint32_t link;
	uint32_t error;
	bool fua;
	const char *device;		/* at the bottom */
	const char *top_device;		/* if it differs */
	uint64_t sector;
	uint64_t bytes;
	uint64_t queued_ns;
	uint64_t issued_ns;
	uint64_t completed_ns;
	struct iospan_task submitter;
};

struct iospan_durability {
	uint32_t state;			/* enum iospan_state */
	uint32_t error;
	uint32_t link;
	uint32_t trigger;		/* enum iospan_trigger */
	uint64_t written_ns;
	uint64_t durable_ns;
	const struct iospan_task *triggered_by;
	const struct iospan_task *committer;
	size_t n_segments;
	const struct iospan_segment *segments;
	size_t n_stages;		/* the segments, summed by stage */
	const struct iospan_amount *stages;
};

struct iospan_request {
	uint64_t id;
	uint32_t op;			/* enum iospan_op */
	uint32_t flags;			/* enum iospan_call_flags */
	struct iospan_task task;
	uint32_t tid;
	uint32_t ns_pid;
	const char *path;
	const char *device;
	const char *filesystem;
	uint32_t dev;
	uint64_t inode;
	uint64_t offset;
	uint64_t bytes;			/* asked for */
	int64_t result;
	uint64_t start_ns;
	uint64_t latency_ns;		/* its age, while in flight */
	size_t n_stages;
	const struct iospan_amount *stages;
	size_t n_segments;
	const struct iospan_segment *segments;
	size_t n_ios;			/* of both clocks, each once */
	const struct iospan_io *const *ios;
	uint32_t segments_omitted;
	uint32_t ios_omitted;
	size_t n_frames;
	const char *const *frames;
	size_t n_counters;
	const struct iospan_amount *counters;
	const struct iospan_culprit *culprit;
	/* NULL unless it wrote some bytes, and under IOSPAN_JOIN_CALLS_ONLY. */
	const struct iospan_durability *durability;
	const struct iospan_amount *current;	/* NULL once it has returned */
	uint64_t span_id;
	const char *span_name;
	const uint8_t *trace_id;
};

/* This never grows. */
struct iospan_argument {
	const char *name;
	const char *value;
};

/* An application's span, once closed.  Self time and counts leave out its children. */
struct iospan_span_record {
	uint64_t span_id;
	uint64_t parent_span_id;
	const uint8_t *trace_id;
	const char *name;
	const char *category;
	size_t n_args;
	const struct iospan_argument *args;
	struct iospan_task task;
	uint32_t tid;
	uint64_t start_ns;
	uint64_t latency_ns;
	uint64_t self_ns;
	uint64_t calls;
	uint64_t bytes;
	size_t n_counters;
	const struct iospan_amount *counters;
};

typedef int (*iospan_request_fn)(const struct iospan_request *request, void *arg);
typedef int (*iospan_span_fn)(const struct iospan_span_record *span, void *arg);

/* What the session retains now, both clocks joined.  -ENOENT for an id that it lacks. */
int iospan_requests(struct iospan *io, iospan_request_fn fn, void *arg);
int iospan_request_get(struct iospan *io, uint64_t id, iospan_request_fn fn, void *arg);
int iospan_inflight(struct iospan *io, iospan_request_fn fn, void *arg);

/* A request that outlives its callback. */
struct iospan_request *iospan_request_copy(const struct iospan_request *request);
void iospan_request_free(struct iospan_request *copy);

/*
 * The record stream.  Call iospan_read() until it brings nothing, then poll
 * iospan_fd().  A batch is opaque bytes, aligned to four and at most
 * IOSPAN_MESSAGE_MAX long.  Batches may be stored and concatenated, and a joiner
 * turns them into requests.
 */

typedef int (*iospan_batch_fn)(const void *batch, size_t size, void *arg);

enum iospan_follow_flags {
	IOSPAN_FOLLOW_FROM_NOW	= 1 << 0,	/* skip what it already retains */
};

/* Follow a session made elsewhere.  It then ignores this process and "mute_pids". */
int iospan_follow(struct iospan *io, unsigned int flags, const uint32_t *mute_pids, size_t n);
/* Readable when there may be records, or when the session has ended. */
int iospan_fd(const struct iospan *io);
/* One bounded read that never waits.  Sets "more" if it brought any record. */
int iospan_read(struct iospan *io, iospan_batch_fn fn, void *arg, bool *more);

enum iospan_join_flags {
	/* Give each call at once, with no durability clock. */
	IOSPAN_JOIN_CALLS_ONLY	= 1 << 0,
	/* Keep the order of return, as far as holding back 16,384 requests allows. */
	IOSPAN_JOIN_ORDERED	= 1 << 1,
};

struct iospan_handlers {
	size_t size;
	unsigned int flags;		/* enum iospan_join_flags */
	iospan_request_fn request;
	iospan_span_fn span;		/* either may be NULL */
	void *arg;
	/*
	 * Optional, to hold fewer writes: sees each call as it comes, and says whether
	 * "request" is to have it.  The DURABILITY records of the others go to "fate",
	 * as requests with only an id, a durability clock and its I/Os.
	 */
	bool (*select)(const struct iospan_request *call, void *arg);
	iospan_request_fn fate;
};

struct iospan_joiner;

struct iospan_joiner *iospan_joiner_new(const struct iospan_handlers *handlers);
/* An iospan_batch_fn.  -EBADMSG if the batch is malformed. */
int iospan_joiner_feed(const void *batch, size_t size, void *joiner);
/* Give out the writes that still wait, in state "unknown". */
int iospan_joiner_finish(struct iospan_joiner *joiner);
/* Records of all kinds that were overwritten before they were read. */
uint64_t iospan_joiner_missed(const struct iospan_joiner *joiner);
void iospan_joiner_free(struct iospan_joiner *joiner);

/* Totals */

#define IOSPAN_STATES_MAX	16
#define IOSPAN_KEY_BIT(key)	(1U << IOSPAN_KEY_##key)
#define IOSPAN_KEYS_ALL		((1U << __IOSPAN_KEY_MAX) - 1)
/* What the analysis below uses. */
#define IOSPAN_KEYS_VERDICT	(IOSPAN_KEY_BIT(ALL) | IOSPAN_KEY_BIT(BAND) |		\
				 IOSPAN_KEY_BIT(CULPRIT) | IOSPAN_KEY_BIT(DEVICE) |	\
				 IOSPAN_KEY_BIT(DURABILITY) | IOSPAN_KEY_BIT(RISK))

/* enum iospan_key says which fields each kind of row fills. */
struct iospan_row {
	uint32_t key;
	bool other;
	bool self;
	struct iospan_task task;
	const char *path;
	const char *device;
	const char *name;
	const char *how;
	uint32_t link;
	uint32_t op;
	uint32_t trigger;
	uint32_t dev;
	uint64_t inode;
	uint64_t offset;
	uint64_t start_ns;
	uint64_t now_ns;
	uint64_t calls;
	uint64_t bytes;
	uint64_t errors;
	uint64_t latency_ns;
	uint64_t max_ns;
	bool max_is_bound;		/* the true maximum is no larger */
	uint64_t busy_ns;
	uint64_t queue_ns;
	uint64_t stages[IOSPAN_STAGES_MAX];
	uint64_t state_bytes[IOSPAN_STATES_MAX];
	size_t n_buckets;
	struct iospan_bucket *buckets;	/* rising */
};

struct iospan_totals {
	size_t n_rows;
	struct iospan_row **rows;	/* yours to reorder */
};

int iospan_totals_get(struct iospan *io, uint32_t keys, struct iospan_totals **totals);
void iospan_totals_free(struct iospan_totals *totals);
/* The first row of a kind; never NULL, but all zero if there is none. */
const struct iospan_row *iospan_totals_row(const struct iospan_totals *totals, uint32_t key);
/* What happened in between.  Rows of the present (RISK, RISK_FILE, RANGE) are those of "now". */
struct iospan_totals *iospan_totals_since(const struct iospan_totals *now,
					  const struct iospan_totals *before);

/*
 * Totals of a stream of requests, in bounded memory: every key but DISK,
 * RISK_FILE and RANGE.  A write's age is as far as its durability clock has come.
 */
struct iospan_tally;

struct iospan_tally *iospan_tally_new(uint32_t keys);
/* An iospan_request_fn. */
int iospan_tally_add(const struct iospan_request *request, void *tally);
/* The durability clock of so many bytes, whose request was added without one. */
void iospan_tally_add_fate(struct iospan_tally *tally, const struct iospan_durability *durability,
			   uint64_t bytes);
struct iospan_totals *iospan_tally_totals(const struct iospan_tally *tally);
void iospan_tally_free(struct iospan_tally *tally);

/* Analysis.  These structures never grow. */

enum iospan_bound {
	IOSPAN_BOUND_NONE,		/* within 5% */
	IOSPAN_BOUND_AT_MOST,
	IOSPAN_BOUND_AT_LEAST,
};

struct iospan_estimate {
	uint64_t ns;
	uint32_t bound;			/* enum iospan_bound */
};

/* "fraction" is 0.99 for p99.  Zero for a row with no calls. */
struct iospan_estimate iospan_percentile(const struct iospan_row *row, double fraction);
/* Time to durable, by bytes.  Data still at risk counts with its age, as a lower bound. */
struct iospan_estimate iospan_durable_percentile(const struct iospan_totals *totals,
						 double fraction);
/* Time by stage in the slowest "fraction" of calls, from the BAND rows.  Returns its sum. */
uint64_t iospan_slowest(const struct iospan_totals *totals, double fraction,
			uint64_t stages[IOSPAN_STAGES_MAX]);

struct iospan_verdict {
	const struct iospan_stage *stage;	/* the largest; NULL if there was no time */
	double share;				/* of all the time, 0 to 1 */
	double gain;				/* times faster without it; may be infinite */
	const char *device;			/* where the wait ends at one */
	const struct iospan_row *culprit;	/* if it explains a good part of the stage */
	double culprit_share;			/* of the stage */
};

/* Judge "stages": those of a row, or of iospan_slowest().  It points into its arguments. */
struct iospan_verdict iospan_verdict(const struct iospan_model *model,
				     const struct iospan_totals *totals,
				     const uint64_t stages[IOSPAN_STAGES_MAX]);

/*
 * Application spans.  These need no privilege and no connection, may be called
 * from any thread, and leave errno alone.  With no module or no session they do
 * nothing, and look again once a second.  A forked child starts with no span.
 */

struct iospan_span_options {
	size_t size;
	const char *category;
	/*
	 * A W3C header.  If it is NULL or invalid, the span continues the trace of
	 * the one around it, and an outermost span that of $TRACEPARENT.
	 */
	const char *traceparent;
	size_t n_args;			/* at most IOSPAN_SPAN_ARGS_MAX */
	const struct iospan_argument *args;	/* values are cut to IOSPAN_SPAN_VALUE_MAX */
};

/*
 * Open a span on this thread, inside those that are open.  "options" may be NULL.
 * It fails only for its arguments, whether or not anyone listens: -EINVAL,
 * -E2BIG, or -ENAMETOOLONG past IOSPAN_NAME_MAX.  "span" gets the id, or 0,
 * which the other functions accept and ignore.
 */
int iospan_span_open(uint64_t *span, const char *name, const struct iospan_span_options *options);
/* Close it, and any still open inside it. */
void iospan_span_close(uint64_t span);
/* Take the innermost span off this thread, for any thread of the process to attach. */
void iospan_span_detach(uint64_t span);
void iospan_span_attach(uint64_t span);

/* -EINVAL unless "text" is a W3C traceparent header. */
int iospan_traceparent_parse(const char *text, uint8_t trace_id[IOSPAN_TRACE_ID_SIZE],
			     uint64_t *parent_id);

enum iospan_outcome {
	IOSPAN_SAME,
	IOSPAN_SLOWER,
	IOSPAN_FASTER,
};

/* One stage's mean time a call, in two runs. */
struct iospan_change {
	const struct iospan_stage *stage;
	double before_ns;
	double after_ns;
	double noise_ns;		/* what chance and the machine's speed could explain */
	bool clear;			/* the change is more than noise */
};

struct iospan_comparison {
	uint32_t outcome;			/* enum iospan_outcome */
	const struct iospan_stage *stage;	/* that explains it; NULL if the same */
	bool in_tail;				/* p99 changed, and the mean did not */
	double before_ns;			/* the mean call */
	double after_ns;
	double drift;				/* how much longer the typical stage took */
	size_t n_stages;			/* the largest change first */
	struct iospan_change stages[2 * IOSPAN_STAGES_MAX];
};

/* Stages are matched by name.  A "tolerance" of 0.5 lets one mean be 1.5 times the other. */
void iospan_compare(const struct iospan_model *before_model, const struct iospan_totals *before,
		    const struct iospan_model *after_model, const struct iospan_totals *after,
		    double tolerance, struct iospan_comparison *comparison);

/*
 * Writing a recording of a connection's session, whose iospan_error() explains a
 * failure.  Call these in this order; all but new, begin and end are optional.
 */

struct iospan_recorder;

/* Records and events that would take the file past "max_bytes" are left out; 0 is no limit. */
struct iospan_recorder *iospan_recorder_new(struct iospan *io, uint64_t max_bytes);
/* Gather a tracepoint from now on: "system:event", "system:*" or "event". */
int iospan_recorder_trace(struct iospan_recorder *recorder, const char *event);
/* Its directory in tracefs, or NULL.  If the process dies, that stops and awaits an rmdir(). */
const char *iospan_recorder_instance(const struct iospan_recorder *recorder);
int iospan_recorder_fact(struct iospan_recorder *recorder, const char *name, const char *value);
/* The descriptor stays the caller's, and may be a pipe. */
int iospan_recorder_begin(struct iospan_recorder *recorder, int fd);
/* An iospan_batch_fn. */
int iospan_recorder_feed(const void *batch, size_t size, void *recorder);
/* In place of batches: what the session retains now. */
int iospan_recorder_snapshot(struct iospan_recorder *recorder);
/* Take the tracepoints' events from the kernel.  Call it ten times a second. */
int iospan_recorder_gather(struct iospan_recorder *recorder);
/* Write out what is pending, so that it outlives the process. */
int iospan_recorder_flush(struct iospan_recorder *recorder);
/* Bytes written; "max_bytes" once something has been left out. */
uint64_t iospan_recorder_size(const struct iospan_recorder *recorder);
/* Add the session's totals and losses.  After this the session is no longer needed. */
int iospan_recorder_summarise(struct iospan_recorder *recorder);
/* Carry what can be read from "fd". */
int iospan_recorder_attach(struct iospan_recorder *recorder, const char *name, const char *format,
			   int fd);
int iospan_recorder_end(struct iospan_recorder *recorder);
void iospan_recorder_free(struct iospan_recorder *recorder);

/* Reading a recording, which needs no module and no privilege.  These three never grow. */

struct iospan_fact {
	const char *name;		/* such as "vm.dirty_ratio" */
	const char *value;
};

struct iospan_field {
	uint32_t number;		/* enum iospan_attribute */
	const char *name;
	const char *type;
	const char *meaning;
};

struct iospan_attachment {
	const char *name;
	const char *format;
	uint64_t bytes;
};

struct iospan_event {
	uint64_t time_ns;
	uint32_t cpu;
	uint32_t tid;
	const char *name;		/* "sched:sched_waking" */
	const char *text;		/* "comm=dd pid=812 prio=120 target_cpu=1" */
};

/* It belongs to the reader, and fills in as the first walk goes on. */
struct iospan_recording {
	uint32_t major;
	uint32_t minor;
	const struct iospan_model *model;
	const struct iospan_session *session;	/* at the end if there are totals, else at the start */
	const struct iospan_status *status;	/* these two are NULL until the last block */
	const struct iospan_totals *totals;
	uint64_t unix_offset_ns;		/* add it to a point in time */
	bool cut_short;
	uint64_t bytes_read;			/* by this walk, in whole blocks */
	uint64_t calls;				/* in the file */
	uint64_t events;
	uint64_t events_lost;
	size_t n_facts;				/* by name */
	const struct iospan_fact *facts;
	size_t n_fields;
	const struct iospan_field *fields;
	size_t n_attachments;
	const struct iospan_attachment *attachments;
};

/* Any callback may be NULL. */
struct iospan_visitor {
	size_t size;
	iospan_batch_fn batch;		/* for a joiner; up to 1 MiB at a time */
	/* In order of time on each CPU. */
	int (*event)(const struct iospan_event *event, void *arg);
	uint64_t events_from_ns;
	uint64_t events_to_ns;		/* 0 is the end */
	int (*data)(const struct iospan_attachment *attachment, const void *bytes, size_t size,
		    void *arg);
	void *arg;
};

struct iospan_reader;

/* The descriptor stays the caller's.  A pipe can be walked once. */
struct iospan_reader *iospan_reader_new(int fd);
int iospan_reader_open(struct iospan_reader *reader, const struct iospan_recording **recording);
/* A recording that is cut short is no error: its whole blocks are visited, and it is marked. */
int iospan_reader_walk(struct iospan_reader *reader, const struct iospan_visitor *visitor);
const char *iospan_reader_error(const struct iospan_reader *reader);
void iospan_reader_free(struct iospan_reader *reader);
/* NULL if there is none of that name. */
const char *iospan_recording_fact(const struct iospan_recording *recording, const char *name);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* LIBIOSPAN_H */
