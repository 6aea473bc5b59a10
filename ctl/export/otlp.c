// SPDX-License-Identifier: GPL-2.0
/*
 * OTLP/JSON, a TracesData object a line.
 *
 * A request is a span under the application's, with a child for each segment and
 * one for its durability clock.  A span has one parent and an I/O serves many, so
 * an I/O is a trace of its own, to which requests link.  Ids are derived from the
 * module's, so that no table of them is needed and an export repeats exactly.
 */
#include <endian.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>

#include "export/exporter.h"
#include "export/otlp.h"
#include "export/seen.h"
#include "util/clock.h"
#include "util/fail.h"

#define LINE_SPANS	256	/* keeps a line well below the Collector's limit of 1 MiB */
#define SPANS_PER_ID	2048	/* more than a request's two clocks have segments */
#define KIND_INTERNAL	1
#define STATUS_ERROR	2

struct hex_id {
	char s[16];
};

struct trace_id {
	struct hex_id high, low;
};

/* What spans of one request or I/O have in common. */
struct tree {
	struct trace_id trace;
	uint64_t next;		/* the number of its next span */
};

struct otlp {
	struct jsonl *jsonl;
	struct json *json;
	char host[72];
	uint64_t unix_offset_ns;
	uint64_t salt;			/* tells this session's ids from any other's */
	struct trace_id trace;		/* for whatever has a span, or that parent, but no trace */
	uint64_t parent;		/* from TRACEPARENT, or 0 */
	unsigned int line_spans;	/* 0 if no line is open */
	uint32_t pid;			/* of the open resource */
	struct seen ios;
};

/* A bijection, so that ids that differ stay so. */
static uint64_t scramble(uint64_t x)
{
	x = (x ^ x >> 32) * UINT64_C(0xd6e8feb86659fd93);
	x = (x ^ x >> 32) * UINT64_C(0xd6e8feb86659fd93);
	return x ^ x >> 32;
}

/* Each four bits move to a byte of their own, and become a digit there. */
static inline uint64_t eight_hex_digits(uint32_t value)
{
	uint64_t x = value;

	x = (x | x << 16) & UINT64_C(0x0000ffff0000ffff);
	x = (x | x << 8) & UINT64_C(0x00ff00ff00ff00ff);
	x = (x | x << 4) & UINT64_C(0x0f0f0f0f0f0f0f0f);
	return htobe64(x + UINT64_C(0x3030303030303030) + ('a' - '9' - 1) *
		       ((x + UINT64_C(0x0606060606060606)) >> 4 & UINT64_C(0x0101010101010101)));
}

static inline struct hex_id hex_id(uint64_t id)
{
	uint64_t halves[2] = { eight_hex_digits(id >> 32), eight_hex_digits(id) };
	struct hex_id hex;

	memcpy(&hex, halves, sizeof(hex));
	return hex;
}

static struct trace_id given_trace(const uint8_t *bytes)
{
	uint64_t halves[2];

	memcpy(halves, bytes, sizeof(halves));
	return (struct trace_id){ hex_id(be64toh(halves[0])), hex_id(be64toh(halves[1])) };
}

static struct hex_id next_span(struct tree *tree)
{
	return hex_id(scramble(tree->next++) ?: 1);
}

static struct tree own_tree(uint64_t salt, uint64_t id)
{
	uint64_t first = salt + id * SPANS_PER_ID;

	return (struct tree){ { hex_id(salt), hex_id(scramble(salt + id) ?: 1) }, first };
}

static struct tree io_tree(const struct otlp *o, const struct iospan_io *io)
{
	return own_tree(~o->salt, io_key(io));
}

static __always_inline void put_hex(struct json *json, const char *key, const void *hex, size_t size)
{
	char *at = json_key(json, key);

	*at++ = '"';
	at = mempcpy(at, hex, size);
	*at++ = '"';
	json->at = at;
}

/* 64-bit numbers are strings. */
static __always_inline void put_int64(struct json *json, const char *key, uint64_t value)
{
	char *at = json_key(json, key);

	*at = '"';
	at = put_decimal(at + 1, value);
	*at++ = '"';
	json->at = at;
}

static __always_inline void begin_attribute(struct json *json, const char *key)
{
	json_object(json, NULL);
	json_literal(json, "key", key);
	json_object(json, "value");
}

static __always_inline void end_attribute(struct json *json)
{
	json_object_end(json);
	json_object_end(json);
}

static __always_inline void put_text(struct json *json, const char *key, const char *value)
{
	if (value) {
		begin_attribute(json, key);
		json_string(json, "stringValue", value);
		end_attribute(json);
	}
}

/* Left out if IOSPAN_UNKNOWN. */
static __always_inline void put_count(struct json *json, const char *key, uint64_t value)
{
	if (value <= INT64_MAX) {
		begin_attribute(json, key);
		put_int64(json, "intValue", value);
		end_attribute(json);
	}
}

static void put_error(struct json *json, uint32_t error)
{
	if (error) {
		json_object(json, "status");
		json_u64(json, "code", STATUS_ERROR);
		json_string(json, "message", text_errno((int)error).s);
		json_object_end(json);
	}
}

static void end_resource(struct json *json)
{
	json_array_end(json);
	json_object_end(json);
	json_array_end(json);
	json_object_end(json);
}

static void end_line(struct otlp *o)
{
	if (!o->line_spans)
		return;
	end_resource(o->json);
	json_array_end(o->json);
	json_object_end(o->json);
	json_newline(o->json);
	o->line_spans = 0;
}

/* Make the open resource that of a process, or with a pid of 0 the kernel's. */
static void use_resource(struct otlp *o, uint32_t pid, const char *name)
{
	struct json *json = o->json;

	if (o->line_spans >= LINE_SPANS)
		end_line(o);
	if (o->line_spans && o->pid == pid)
		return;
	if (o->line_spans) {
		end_resource(json);
	} else {
		json_object(json, NULL);
		json_array(json, "resourceSpans");
	}
	o->pid = pid;
	json_object(json, NULL);
	json_object(json, "resource");
	json_array(json, "attributes");
	put_text(json, "service.name", name && *name ? name : "unknown_service");
	put_text(json, "host.name", o->host);
	put_count(json, "process.pid", pid ?: IOSPAN_UNKNOWN);
	json_array_end(json);
	json_object_end(json);
	json_array(json, "scopeSpans");
	json_object(json, NULL);
	json_object(json, "scope");
	json_literal(json, "name", "iospan");
	json_literal(json, "version", IOSPAN_VERSION);
	json_object_end(json);
	json_array(json, "spans");
}

/* "parent" may be NULL. */
static void begin_span(struct otlp *o, const struct trace_id *trace, struct hex_id id,
		       const struct hex_id *parent, uint64_t start_ns, uint64_t for_ns)
{
	struct json *json = o->json;

	o->line_spans++;
	json_object(json, NULL);
	put_hex(json, "traceId", trace, sizeof(*trace));
	put_hex(json, "spanId", &id, sizeof(id));
	if (parent)
		put_hex(json, "parentSpanId", parent, sizeof(*parent));
	json_u64(json, "kind", KIND_INTERNAL);
	put_int64(json, "startTimeUnixNano", start_ns + o->unix_offset_ns);
	put_int64(json, "endTimeUnixNano", start_ns + o->unix_offset_ns + for_ns);
}

static void put_segments(struct otlp *o, struct tree *tree, const struct hex_id *parent,
			 uint64_t start_ns, const struct iospan_segment *segments, size_t n)
{
	for (const struct iospan_segment *s = segments; s < segments + n; s++) {
		begin_span(o, &tree->trace, next_span(tree), parent, start_ns + s->at_ns, s->for_ns);
		jsonl_stage_name(o->jsonl, "name", s->stage);
		if (s->waker) {
			json_array(o->json, "attributes");
			put_text(o->json, "iospan.waker", s->waker->comm);
			json_array_end(o->json);
		}
		json_object_end(o->json);
	}
}

static void put_durability(struct otlp *o, struct tree *tree, const struct hex_id *parent,
			   const struct iospan_request *request)
{
	const struct iospan_durability *durability = request->durability;
	struct hex_id id = next_span(tree);
	struct json *json = o->json;

	begin_span(o, &tree->trace, id, parent, request->start_ns,
		   segments_end(durability->segments, durability->n_segments));
	json_literal(json, "name", "durability");
	json_array(json, "attributes");
	put_text(json, "iospan.state", iospan_state_name(durability->state));
	put_text(json, "iospan.trigger", durability->trigger ? iospan_trigger_name(durability->trigger) : NULL);
	json_array_end(json);
	put_error(json, durability->error);
	json_object_end(json);
	put_segments(o, tree, &id, request->start_ns, durability->segments, durability->n_segments);
}

static void put_stage_sums(struct otlp *o, const struct iospan_request *request)
{
	for (size_t i = 0; i < request->n_stages; i++) {
		const char *name = iospan_model_stage(o->jsonl->model, request->stages[i].id)->name;

		json_object(o->json, NULL);
		json_string(o->json, "key", text_format("iospan.stage_ns.%s", name).s);
		json_object(o->json, "value");
		put_int64(o->json, "intValue", request->stages[i].value & INT64_MAX);
		end_attribute(o->json);
	}
}

static void put_call_attributes(struct otlp *o, const struct iospan_request *request)
{
	const struct iospan_culprit *culprit = request->culprit;
	struct iospan_amount largest = iospan_request_largest_stage(request);
	struct json *json = o->json;

	json_array(json, "attributes");
	put_count(json, "iospan.id", request->id);
	put_count(json, "thread.id", request->tid);
	put_text(json, "file.path", request->path);
	put_text(json, "system.device", request->device);
	put_text(json, "process.linux.cgroup", request->task.cgroup);
	put_count(json, "iospan.offset", request->offset);
	put_count(json, "iospan.bytes", request->op == IOSPAN_OP_WRITE ? request->result : -1);
	if (largest.value) {
		begin_attribute(json, "iospan.bottleneck");
		jsonl_stage_name(o->jsonl, "stringValue", largest.id);
		end_attribute(json);
	}
	if (culprit && !culprit->self) {
		put_count(json, "iospan.culprit.pid", culprit->task.pid);
		put_text(json, "iospan.culprit.comm", culprit->task.comm);
		put_text(json, "iospan.culprit.cgroup", culprit->task.cgroup);
		put_text(json, "iospan.culprit.how", culprit->how);
		put_text(json, "iospan.culprit.link", iospan_link_name(culprit->link));
	}
	/* Its children then do not tell the whole. */
	if (request->segments_omitted)
		put_stage_sums(o, request);
	json_array_end(json);
}

static bool has_times(const struct iospan_io *io)
{
	return (io->queued_ns ?: io->issued_ns) && io->completed_ns >= (io->queued_ns ?: io->issued_ns);
}

static void put_links(struct otlp *o, const struct iospan_request *request)
{
	json_array(o->json, "links");
	for (size_t i = 0; i < request->n_ios; i++) {
		struct tree tree = io_tree(o, request->ios[i]);
		struct hex_id id = next_span(&tree);

		if (!has_times(request->ios[i]))
			continue;
		json_object(o->json, NULL);
		put_hex(o->json, "traceId", &tree.trace, sizeof(tree.trace));
		put_hex(o->json, "spanId", &id, sizeof(id));
		json_object_end(o->json);
	}
	json_array_end(o->json);
}

static void put_io(struct otlp *o, const struct iospan_io *io)
{
	uint64_t start_ns = io->queued_ns ?: io->issued_ns;
	struct tree tree = io_tree(o, io);
	struct json *json = o->json;

	use_resource(o, 0, "kernel");
	begin_span(o, &tree.trace, next_span(&tree), NULL, start_ns, io->completed_ns - start_ns);
	json_string(json, "name", text_format("block %s", iospan_io_op_name(io->op) ?: "I/O").s);
	json_array(json, "attributes");
	put_text(json, "system.device", io->device);
	put_count(json, "iospan.sector", io->sector);
	put_count(json, "iospan.bytes", io->bytes);
	put_count(json, "iospan.device_ns", io->issued_ns ? io->completed_ns - io->issued_ns : IOSPAN_UNKNOWN);
	put_text(json, "iospan.submitter", io->submitter.comm);
	json_array_end(json);
	put_error(json, io->error);
	json_object_end(json);
}

/* The parent of something that gives this trace and span, if it has one. */
static bool find_parent(const struct otlp *o, const uint8_t *trace_id, uint64_t span_id,
			struct hex_id *parent)
{
	uint64_t id = span_id ?: trace_id ? 0 : o->parent;

	*parent = hex_id(id);
	return id;
}

int otlp_request(const struct iospan_request *request, void *state)
{
	struct otlp *o = state;
	struct tree tree = own_tree(o->salt, request->id);
	struct hex_id id = next_span(&tree), parent;
	bool has_parent = find_parent(o, request->trace_id, request->span_id, &parent);

	if (request->trace_id || has_parent)
		tree.trace = request->trace_id ? given_trace(request->trace_id) : o->trace;
	use_resource(o, request->task.pid, request->task.comm);
	begin_span(o, &tree.trace, id, has_parent ? &parent : NULL, request->start_ns,
		   request->latency_ns);
	json_string(o->json, "name", iospan_op_name(request->op) ?: "unknown");
	put_call_attributes(o, request);
	if (request->n_ios)
		put_links(o, request);
	put_error(o->json, request->result < 0 ? -(uint32_t)request->result : 0);
	json_object_end(o->json);

	put_segments(o, &tree, &id, request->start_ns, request->segments, request->n_segments);
	if (request->durability && request->durability->n_segments)
		put_durability(o, &tree, &id, request);
	for (size_t i = 0; i < request->n_ios; i++)
		if (has_times(request->ios[i]) && seen_first(&o->ios, io_key(request->ios[i])))
			put_io(o, request->ios[i]);
	return 0;
}

int otlp_span(const struct iospan_span_record *span, void *state)
{
	struct otlp *o = state;
	struct trace_id trace = span->trace_id ? given_trace(span->trace_id) : o->trace;
	struct json *json = o->json;
	struct hex_id parent;
	bool has_parent = find_parent(o, span->trace_id, span->parent_span_id, &parent);

	use_resource(o, span->task.pid, span->task.comm);
	begin_span(o, &trace, hex_id(span->span_id ?: 1), has_parent ? &parent : NULL, span->start_ns,
		   span->latency_ns);
	json_string(json, "name", span->name ?: "?");
	json_array(json, "attributes");
	put_count(json, "thread.id", span->tid);
	put_text(json, "iospan.category", span->category);
	put_count(json, "iospan.self_ns", span->self_ns);
	for (size_t i = 0; i < span->n_args; i++) {
		json_object(json, NULL);
		json_string(json, "key", span->args[i].name);
		json_object(json, "value");
		json_string(json, "stringValue", span->args[i].value);
		end_attribute(json);
	}
	json_array_end(json);
	json_object_end(json);
	return 0;
}

static struct otlp *otlp_new(FILE *file, const struct iospan_model *model, const char *host,
			     uint64_t unix_offset_ns, uint64_t start_ns, const char *traceparent)
{
	struct otlp *o = must(calloc(1, sizeof(*o)));
	uint8_t trace_id[IOSPAN_TRACE_ID_SIZE];

	o->jsonl = jsonl_new(file, model);
	o->json = &o->jsonl->json;
	snprintf(o->host, sizeof(o->host), "%s", host);
	o->unix_offset_ns = unix_offset_ns;
	o->salt = scramble(scramble(unix_offset_ns) + start_ns) ?: 1;
	o->trace = (struct trace_id){ hex_id(o->salt), hex_id(0) };
	if (traceparent && !iospan_traceparent_parse(traceparent, trace_id, &o->parent))
		o->trace = given_trace(trace_id);
	else
		o->parent = 0;
	return o;
}

static void *otlp_open(FILE *file, const struct iospan_recording *recording)
{
	return otlp_new(file, recording->model, iospan_recording_fact(recording, "host.name") ?: "",
			recording->unix_offset_ns, recording->session->start_ns,
			iospan_recording_fact(recording, "run.traceparent"));
}

void *otlp_open_here(FILE *file, const struct iospan_model *model)
{
	struct utsname names;

	uname(&names);
	return otlp_new(file, model, names.nodename, unix_offset_now(), now_ns(), getenv("TRACEPARENT"));
}

void otlp_flush(void *state)
{
	struct otlp *o = state;

	end_line(o);
	json_flush(o->json);
}

void otlp_close(void *state, struct iospan_counts counts)
{
	struct otlp *o = state;

	end_line(o);
	jsonl_close(o->jsonl);
	free(o);
}

const struct exporter otlp_exporter = {
	.open = otlp_open, .request = otlp_request, .span = otlp_span, .close = otlp_close,
};
