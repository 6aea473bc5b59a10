/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libiospan: control the iospan module, and read and analyse what it saw.
 *
 * Errors.  A function that returns int gives a negative errno on failure, and
 * one that returns a new object gives NULL when memory runs out.  After a
 * failure, iospan_error() says why for a connection, and iospan_source_error()
 * for a source.  The library never prints or exits.
 *
 * Callbacks return 0 to go on.  Any other value ends the walk, and is returned
 * from it.  What a callback is given lives until it returns, and it must not
 * use the connection that called it.
 *
 * Threads.  An object belongs to one thread at a time; objects share nothing.
 *
 * Growth.  Set an options structure's "size" to its sizeof, and zero what you do
 * not use.  Results are allocated by the library and only ever grow at the end,
 * so keep pointers to them and not copies.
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

/* More kinds may come, so test for the one that you mean. */
enum iospan_call_kind {
	IOSPAN_KIND_UNKNOWN,		/* an op that this library does not know */
	IOSPAN_KIND_WRITE,
	IOSPAN_KIND_SYNC,
};

enum iospan_call_kind iospan_op_call_kind(unsigned int op);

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

/*
 * Arrays of IOSPAN_STAGES_MAX have no room for every stage of a large model.  In them
 * this number stands for all the stages past it, and holds the sum of their time.
 */
#define IOSPAN_STAGE_LATER	(IOSPAN_STAGES_MAX - 1)

struct iospan_model {
	size_t n_stages;		/* iospan_model_at() has the later ones too */
	const struct iospan_stage *stages[IOSPAN_STAGES_MAX];	/* parents first */
};

int iospan_model_get(struct iospan *io, struct iospan_model **model);
void iospan_model_free(struct iospan_model *model);
/* Never NULL: a number that the model lacks gives a stage such as "stage41". */
const struct iospan_stage *iospan_model_stage(const struct iospan_model *model, uint32_t id);
const struct iospan_stage *iospan_model_find(const struct iospan_model *model, const char *name);
/* Every stage in turn, parents first.  NULL past the last. */
const struct iospan_stage *iospan_model_at(const struct iospan_model *model, size_t index);
/* The numbers of its stages are below this, which is at least IOSPAN_STAGES_MAX. */
uint32_t iospan_model_limit(const struct iospan_model *model);
/* From now on the connection's requests may have any stage number below the model's limit. */
void iospan_use_model(struct iospan *io, const struct iospan_model *model);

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
	uint32_t ring_bytes;			/* for a new session; else it may grow */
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

/* Which calls to look at: those that pass all that is set, each by any one of its values. */
struct iospan_filter {
	size_t size;
	uint64_t slower_ns;
	uint64_t ops;			/* bits of enum iospan_op */
	size_t n_pids;
	const uint32_t *pids;
	const char *comm;
	const char *cgroup;		/* and those below it */
	const char *path;		/* a file, or those below a directory */
	/* Each a node, a kernel or mapper name, LVM's "vg/lv" or a mount point. */
	size_t n_devices;
	const char *const *devices;
	/* Only for a source: the calls that overlap this time, from the session's start. */
	uint64_t from_ns;
	uint64_t to_ns;			/* 0 is the end */

	/* Optional: what messages put before a filter's name, such as "--". */
	const char *prefix;
	/* Optional: told of a filter that is valid, but can match nothing yet. */
	void (*warn)(const char *message, void *arg);
	void *arg;
};

/*
 * Look up a filter's names on this machine, and put the result in place of the filters of
 * "settings", whose strings then last until the next such call or iospan_free().  A device
 * brings all that is built on it.  -EINVAL if something does not exist.  It needs no module.
 */
int iospan_filter_resolve(struct iospan *io, const struct iospan_filter *filter,
			  struct iospan_settings *settings);

/* A name as a filter compares it, to free(): "/sys/fs/cgroup/db/" gives "/db". */
char *iospan_tidy_cgroup(const char *typed);
char *iospan_tidy_comm(const char *typed);
char *iospan_tidy_path(const char *typed);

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

/* A link in the chain from a caller to its culprit. */
struct iospan_via {
	struct iospan_task task;
	const char *how;
	const struct iospan_via *next;	/* further from the caller, or NULL */
};

/* What a culprit was up to.  Any of it may be unknown, and is then 0 or NULL. */
struct iospan_detail {
	uint32_t cause;			/* enum iospan_cause */
	uint32_t tid;
	const char *thread;
	const char *op;			/* the work that was in the way: an op, "read", ... */
	const char *path;
	const char *device;		/* the disk on which it was */
	uint32_t dev;
	uint64_t bytes_per_second;	/* that it moved there */
	const struct iospan_via *via;	/* the nearest to the caller */
	struct iospan_task spawner;	/* the parent of a short-lived process */
	uint32_t traits;		/* enum iospan_traits */
};

struct iospan_culprit {
	struct iospan_task task;
	const char *how;
	uint32_t link;			/* enum iospan_link */
	bool self;			/* the program is slowing itself */
	uint32_t stage;			/* the wait that it caused */
	uint64_t for_ns;		/* 0 if the stage is unknown */
	const struct iospan_detail *detail;	/* NULL if the module gave none */
	size_t n_other_waits;
	const struct iospan_amount *other_waits;	/* the shorter ones that it caused */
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
	uint64_t submit_ns;		/* that io_uring or AIO kept its submitter asleep */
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

/* The stage that took the most of a call.  Its value is 0 if there is none. */
struct iospan_amount iospan_request_largest_stage(const struct iospan_request *request);
/* Whether one I/O carried data of both.  A request does not share with itself. */
bool iospan_requests_share_io(const struct iospan_request *a, const struct iospan_request *b);

/* The slowest requests of a walk, copied. */
struct iospan_ranking {
	size_t n_requests;
	struct iospan_request *const *requests;
};

/* It keeps "limit" requests, or all for 0, of those that took "slower_ns" or more. */
struct iospan_ranking *iospan_ranking_new(size_t limit, uint64_t slower_ns);
/* An iospan_request_fn. */
int iospan_ranking_add(const struct iospan_request *request, void *ranking);
/* After the walk: the slowest first, and no more than the limit. */
void iospan_ranking_sort(struct iospan_ranking *ranking);
void iospan_ranking_free(struct iospan_ranking *ranking);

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
	/* Keep the order of return.  A write that 16,384 wait behind loses its place, alone. */
	IOSPAN_JOIN_ORDERED	= 1 << 1,
	/* The same, but none does: for a stream that ends.  The excess waits in $TMPDIR. */
	IOSPAN_JOIN_STRICT	= 1 << 2,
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
/* From now on its requests may have any stage number below the model's limit. */
void iospan_joiner_use_model(struct iospan_joiner *joiner, const struct iospan_model *model);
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
/* The same, and what it needs to judge each group of threads. */
#define IOSPAN_KEYS_GROUPS	(IOSPAN_KEYS_VERDICT | IOSPAN_KEY_BIT(THREAD) |		\
				 IOSPAN_KEY_BIT(THREAD_CULPRIT))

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
	uint64_t stages[IOSPAN_STAGES_MAX];	/* iospan_row_stage() has the later ones too */
	uint64_t state_bytes[IOSPAN_STATES_MAX];
	size_t n_buckets;
	struct iospan_bucket *buckets;	/* rising */
	const struct iospan_detail *detail;	/* of a culprit; may be NULL */
	uint64_t submit_ns;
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

/* Its time in one stage, for any number below the model's limit. */
uint64_t iospan_row_stage(const struct iospan_row *row, uint32_t id);
uint32_t iospan_row_largest_stage(const struct iospan_row *row);
/* Its time inside calls; for a culprit, the time that it made others wait. */
uint64_t iospan_row_time(const struct iospan_row *row);
/* Bytes that are dirty, or written and not yet durable. */
uint64_t iospan_row_at_risk(const struct iospan_row *row);
/* The share of an interval, from 0 to 1, in which a disk had I/O. */
double iospan_row_utilisation(const struct iospan_row *row, uint64_t interval_ns);
/* What it counts, such as "backup[990] in /batch".  It is cut to "size", and not escaped. */
void iospan_row_label(const struct iospan_row *row, char *label, size_t size);
/* Whether a request is one of those that a row counts.  Never so for "other". */
bool iospan_row_counts(const struct iospan_row *row, const struct iospan_request *request);

enum iospan_order {
	IOSPAN_ORDER_TIME,
	IOSPAN_ORDER_CALLS,
	IOSPAN_ORDER_BYTES,
	IOSPAN_ORDER_ERRORS,
	IOSPAN_ORDER_MAX,		/* by the slowest call */
	IOSPAN_ORDER_NAME,
};

/*
 * The rows of one key that have something to show, the largest first and "other" last.
 * Returns how many there are.  The array is yours to free(), and points into the totals.
 */
int iospan_totals_list(const struct iospan_totals *totals, uint32_t key, enum iospan_order order,
		       const struct iospan_row ***rows);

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

/*
 * The best figures from a session's totals and a tally of its requests.  They are of the
 * whole session, unless the requests were "chosen" by a filter, which is then their subject.
 */
struct iospan_totals *iospan_totals_refine(const struct iospan_totals *session,
					   const struct iospan_totals *counted, bool chosen);

/* Analysis */

/* The bottleneck of some calls, who was behind it, and what to try. */
struct iospan_finding {
	const struct iospan_stage *stage;
	double share;				/* of all their time, 0 to 1 */
	double gain;				/* times faster without it; may be infinite */
	const char *device;			/* where the wait ends at one */
	const struct iospan_row *culprit;	/* if it is behind a quarter of the time */
	double culprit_share;			/* of the stage */
	const char *advice;			/* never NULL, but may be empty */
	/* Whom to name: the culprit's task, or the parent of many short processes like it. */
	const struct iospan_task *party;
	uint64_t without_ns;			/* the calls' time without the culprit, or 0 */
	const struct iospan_row *limit;		/* the callers' own, if the stage is due to one */
};

/* Threads or processes of one name, but for a number at its end. */
struct iospan_group {
	const char *name;			/* with "*" for that number, if it varies */
	const struct iospan_row *calls;		/* their count, time, maximum and stages */
	const struct iospan_finding *verdict;
	bool like_all;				/* it has the stage and culprit of the whole */
};

/* What totals with IOSPAN_KEYS_VERDICT mean.  It points into them, and into the model. */
struct iospan_analysis {
	const struct iospan_totals *totals;
	/* None of these three is NULL.  The last two have only "latency_ns" and stages. */
	const struct iospan_row *all;
	const struct iospan_row *slowest;	/* the slowest 1% of calls together */
	const struct iospan_row *to_durable;	/* the mean byte that became durable */
	/* Of the same three; NULL where there was no time. */
	const struct iospan_finding *verdict;
	const struct iospan_finding *slowest_verdict;
	const struct iospan_finding *durable_verdict;
	const uint64_t *state_bytes;		/* written data, by enum iospan_state */
	uint64_t at_risk_bytes;			/* that a power cut could lose */
	uint64_t oldest_ns;			/* the age of the oldest of those */
	/* With IOSPAN_KEYS_GROUPS, if they wait for different things.  The largest is first. */
	size_t n_groups;
	const struct iospan_group *const *groups;
};

struct iospan_analysis *iospan_analysis_new(const struct iospan_model *model,
					    const struct iospan_totals *totals);
void iospan_analysis_free(struct iospan_analysis *analysis);

/* The parts of an analysis, one by one.  These structures never grow. */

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

enum iospan_outcome {
	IOSPAN_SAME,
	IOSPAN_SLOWER,
	IOSPAN_FASTER,
	IOSPAN_INCONCLUSIVE,		/* only from iospan_diff_new() */
};

/* One stage's mean time a call, in two runs.  This and the next never grow. */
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
	bool in_tail;				/* p99 or p95 changed, and the mean did not */
	double before_ns;			/* the mean call */
	double after_ns;
	double drift;				/* how much longer the typical stage took */
	size_t n_stages;			/* the largest change first */
	struct iospan_change stages[2 * IOSPAN_STAGES_MAX];
};

/* As iospan_diff_new(), from totals alone.  What is inconclusive counts as the same. */
void iospan_compare(const struct iospan_model *before_model, const struct iospan_totals *before,
		    const struct iospan_model *after_model, const struct iospan_totals *after,
		    double tolerance, struct iospan_comparison *comparison);

/*
 * Application spans.  These need no privilege and no connection, may be called
 * from any thread, and leave errno alone.  With no module or no session they do
 * nothing, and look again once a second.  A forked child starts with no span.
 * libiospan-span has these five functions alone, and needs only the C library.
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

/*
 * Sources: the answers of "iospan report", "show" and "diff".  A source is a recording,
 * a running session or batches that you kept, and the rest cannot tell which.  Its
 * requests may have any stage number below its model's limit.
 */

struct iospan_source;

struct iospan_source_options {
	size_t size;
	const char *name;		/* for messages, such as that of the file */
	/* Optional: called often as a recording is walked. */
	void (*progress)(uint64_t bytes_read, void *arg);
	void *arg;
};

/* What iospan_read() gave.  All of it stays yours, and must outlive the source. */
struct iospan_batches {
	size_t size;
	const struct iospan_model *model;
	const struct iospan_session *session;	/* these two as they were at the end */
	const struct iospan_totals *totals;	/* may be NULL */
	/* Give every batch to "fn", from the first, until it returns other than 0. */
	int (*replay)(iospan_batch_fn fn, void *fn_arg, void *arg);
	void *arg;
};

/* "options" may be NULL.  Then open it once, in one of the three ways. */
struct iospan_source *iospan_source_new(const struct iospan_source_options *options);
/* The descriptor stays yours.  A pipe can be walked once, which is too few for a summary. */
int iospan_source_open_recording(struct iospan_source *source, int fd);
/* What the connection's session retains at each walk, with its totals as of the first. */
int iospan_source_open_session(struct iospan_source *source, struct iospan *io);
int iospan_source_open_batches(struct iospan_source *source, const struct iospan_batches *batches);
const char *iospan_source_error(const struct iospan_source *source);
void iospan_source_free(struct iospan_source *source);

const struct iospan_model *iospan_source_model(const struct iospan_source *source);
/* NULL unless it is one. */
const struct iospan_recording *iospan_source_recording(const struct iospan_source *source);

/*
 * From now on it has only the calls that pass, and the spans and events of those tasks and
 * times.  Names are those of the machine that was recorded, and a pid brings no descendants.
 * Devices take a walk to find.  -ENODEV for one that is not there, and else -EINVAL.
 */
int iospan_source_filter(struct iospan_source *source, const struct iospan_filter *filter);
/* From the start.  Either may be NULL.  The visitor is for a recording's events and data. */
int iospan_source_walk(struct iospan_source *source, const struct iospan_handlers *handlers,
		       const struct iospan_visitor *visitor);

/* These give a copy, for iospan_request_free(), or -ENOENT. */
int iospan_source_request(struct iospan_source *source, uint64_t id,
			  struct iospan_request **request);
int iospan_source_slowest(struct iospan_source *source, struct iospan_request **request);
/* The others that its I/Os carried, whatever the filter.  Only their id and I/Os are sure. */
int iospan_source_sharers(struct iospan_source *source, const struct iospan_request *request,
			  iospan_request_fn fn, void *arg);

struct iospan_counts {
	uint64_t requests;		/* that matched */
	uint64_t retained;		/* that are in the source */
	uint64_t lost;			/* that should have been */
	bool cut_short;			/* so more may be lost */
	bool filtered;
	bool sample;			/* the figures are of the retained requests alone */
};

/* What there was instead, of each thing that is filtered: a list for people, or NULL. */
struct iospan_unmatched {
	const char *pids;
	const char *comms;
	const char *cgroups;
	const char *paths;
	const char *ops;
	const char *devices;
	uint64_t longest_ns;		/* if there is a "slower_ns" */
	uint64_t last_ns;		/* if there is a time: when the last call ended */
};

/* These two are of the last whole walk, and belong to the source. */
const struct iospan_counts *iospan_source_counts(const struct iospan_source *source);
/* NULL unless there were requests, and the filter took none. */
const struct iospan_unmatched *iospan_source_unmatched(struct iospan_source *source);
/* How many calls a reader lacks that has had "received" of all that a session retained. */
uint64_t iospan_session_lost(const struct iospan_session *session, uint64_t received);

/* It must not outlive its source. */
struct iospan_summary {
	const struct iospan_model *model;
	const struct iospan_session *session;
	const struct iospan_counts *counts;
	const struct iospan_totals *totals;	/* the best that there are for the filter */
	const struct iospan_analysis *analysis;
	const struct iospan_request *slowest;	/* of the retained; NULL if there is none */
	const uint64_t *writes;			/* retained, by enum iospan_state */
	uint64_t syncs;				/* 0 without IOSPAN_KEYS_DIFF */
	uint64_t length_ns;			/* from the first call to the last; 0 if unknown */
	uint64_t bytes_per_second;		/* over that time */
	uint64_t missing_calls;			/* that may belong in the totals, and are not */
	uint64_t missing_ns;			/* inside those */
	bool data_is_partial;			/* the filter may match writes that were not kept */
};

#define IOSPAN_KEYS_DIFF	(IOSPAN_KEYS_VERDICT | IOSPAN_KEY_BIT(OP))

/* Its totals have rows of IOSPAN_KEYS_VERDICT, and of any other "keys". */
int iospan_summary_new(struct iospan_source *source, uint32_t keys,
		       struct iospan_summary **summary);
void iospan_summary_free(struct iospan_summary *summary);

enum iospan_measure {
	IOSPAN_MEASURE_MEAN,		/* the mean call, where the runs' calls are alike */
	IOSPAN_MEASURE_WORK,		/* time inside calls, for the same work */
	IOSPAN_MEASURE_THROUGHPUT,	/* the run's length for the same work, where calls overlap */
	IOSPAN_MEASURE_P95,
	IOSPAN_MEASURE_P99,
};

/* Why a comparison is inconclusive. */
enum iospan_doubt {
	IOSPAN_DOUBT_NONE,
	IOSPAN_DOUBT_FEW_CALLS,
	IOSPAN_DOUBT_NOISE,
	IOSPAN_DOUBT_OTHER_WORK,
	IOSPAN_DOUBT_MIXED,
	IOSPAN_DOUBT_OUTSIDE_CALLS,
	IOSPAN_DOUBT_ERRORS,
	IOSPAN_DOUBT_MISSING,
};

/* As in JSON.  NULL for IOSPAN_DOUBT_NONE. */
const char *iospan_outcome_name(unsigned int outcome);
const char *iospan_measure_name(unsigned int measure);
const char *iospan_doubt_name(unsigned int doubt);

/* A fact that differs between two recordings.  A value is NULL where it is absent. */
struct iospan_setting_change {
	const char *name;
	const char *before;
	const char *after;
};

/* It must not outlive its summaries. */
struct iospan_diff {
	const struct iospan_summary *before;
	const struct iospan_summary *after;
	double tolerance;
	uint32_t outcome;			/* enum iospan_outcome */
	uint32_t doubt;				/* enum iospan_doubt */
	const char *why;			/* the doubt in words, or NULL */
	uint32_t measure;			/* enum iospan_measure */
	double before_ns;			/* by that measure, and for the later run's work */
	double after_ns;
	double work;				/* of the later run, where the earlier did 1 */
	bool alike;				/* calls of one size, with as many syncs */
	const struct iospan_stage *stage;	/* that explains it; NULL unless slower or faster */
	const char *device;			/* the slower run's in that stage, or NULL */
	const struct iospan_row *culprit;	/* likewise */
	size_t n_changes;			/* the largest first */
	const struct iospan_change *const *changes;
	size_t n_settings;			/* by name; none unless both are recordings */
	const struct iospan_setting_change *const *settings;
};

/*
 * Whether the later run does its work faster or slower.  Stages are matched by name.  A
 * "tolerance" of 0.5 lets one take 1.5 times as long as the other.  -EINVAL unless both have
 * IOSPAN_KEYS_DIFF, and -ENODATA if one has no call.  The source of "after" says why.
 */
int iospan_diff_new(const struct iospan_summary *before, const struct iospan_summary *after,
		    double tolerance, struct iospan_diff **diff);
void iospan_diff_free(struct iospan_diff *diff);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* LIBIOSPAN_H */
