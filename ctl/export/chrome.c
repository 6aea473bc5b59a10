// SPDX-License-Identifier: GPL-2.0
/*
 * The Trace Event Format, for Perfetto and Chrome's DevTools.
 *
 * A call is a slice on its thread, and again an asynchronous one that lasts until
 * its data is safe.  Writeback, devices and commits serve many calls at once, so
 * each is a process of lanes, with arrows from the calls.
 */
#include <stdlib.h>

#include "export/exporter.h"
#include "export/lanes.h"
#include "export/seen.h"
#include "util/fail.h"

#define DEVICES_MAX	61
#define FIRST_PID	(1 << 23)	/* above any real one */

/* DevTools ties an arrow only to slices of its own category, and only at their starts. */
#define LINKED		"io"

enum { EVENTS, WRITEBACK, COMMITS, FIRST_DEVICE, GROUPS = FIRST_DEVICE + DEVICES_MAX };

/* What a track belongs to. */
struct thread {
	uint32_t pid, tid;
};

/* Where an arrow may end.  Its pid is 0 if there is no such slice. */
struct place {
	struct thread track;
	uint64_t ns;
};

struct chrome {
	struct jsonl *jsonl;
	struct json *json;
	const struct iospan_recording *recording;
	uint64_t origin_ns;
	uint64_t arrows;
	uint64_t slices_omitted;
	bool *is_commit;		/* by stage */
	size_t n_devices;
	char devices[DEVICES_MAX][32];
	struct seen named, ios, commits;
	struct lanes lanes[GROUPS];
};

/* Microseconds, to the nanosecond. */
static __always_inline void put_micros(struct json *json, const char *key, int64_t signed_ns)
{
	uint64_t ns = signed_ns < 0 ? -(uint64_t)signed_ns : (uint64_t)signed_ns;
	unsigned int rest = ns % 1000;
	char *at = json_key(json, key);

	*at = '-';
	at = put_decimal(at + (signed_ns < 0), ns / 1000);
	at[0] = '.';
	at[1] = '0' + rest / 100;
	at[2] = '0' + rest / 10 % 10;
	at[3] = '0' + rest % 10;
	json->at = at + 4;
}

static __always_inline void begin(struct chrome *c, const char *phase, const char *category,
				  struct thread track, uint64_t ns)
{
	json_object(c->json, NULL);
	json_literal(c->json, "ph", phase);
	json_literal(c->json, "cat", category);
	json_u64(c->json, "pid", track.pid);
	json_u64(c->json, "tid", track.tid);
	put_micros(c->json, "ts", ns - c->origin_ns);
}

static __always_inline void end(struct chrome *c)
{
	json_object_end(c->json);
	*c->json->at++ = '\n';
}

static void put_name(struct chrome *c, const char *kind, struct thread track, const char *name)
{
	begin(c, "M", "__metadata", track, c->origin_ns);
	json_string(c->json, "name", kind);
	json_object(c->json, "args");
	json_string(c->json, "name", name ?: "?");
	json_object_end(c->json);
	end(c);
}

static bool is_new_track(struct chrome *c, struct thread track)
{
	return seen_first(&c->named, (uint64_t)track.pid << 32 | track.tid);
}

static void name_track(struct chrome *c, struct thread track, const char *process, const char *thread)
{
	put_name(c, "thread_name", track, thread);
	if (is_new_track(c, (struct thread){ track.pid, UINT32_MAX }))
		put_name(c, "process_name", track, process);
}

static struct thread thread_track(struct chrome *c, const struct iospan_task *task, uint32_t tid)
{
	struct thread track = { task->pid, tid };

	if (is_new_track(c, track))
		name_track(c, track, task->comm, task->comm);
	return track;
}

/* Thread ids are the machine's, and not each process's. */
static struct thread lane_track(unsigned int group, uint32_t lane)
{
	uint32_t pid = FIRST_PID + group * (LANES_MAX + 1);

	return (struct thread){ pid, pid + 1 + lane };
}

/* Begins a slice on a free lane, for the caller to name and end, unless it returns LANES_MAX. */
static uint32_t begin_on_lane(struct chrome *c, unsigned int group, const char *title,
			      uint64_t from_ns, uint64_t to_ns)
{
	uint32_t lane = lanes_take(&c->lanes[group], from_ns, to_ns);
	struct thread track = lane_track(group, lane);

	if (lane == LANES_MAX) {
		c->slices_omitted++;
		return lane;
	}
	if (is_new_track(c, track))
		name_track(c, track, title, text_format("%s %u", title, lane).s);
	begin(c, "X", LINKED, track, from_ns);
	put_micros(c->json, "dur", to_ns - from_ns);
	return lane;
}

static __always_inline void put_arrow(struct chrome *c, const char *name, struct place from,
				      struct place to)
{
	if (!to.track.pid || to.ns < from.ns)
		return;
	begin(c, "s", LINKED, from.track, from.ns);
	json_literal(c->json, "name", name);
	json_u64(c->json, "id", ++c->arrows);
	end(c);
	begin(c, "f", LINKED, to.track, to.ns);
	json_literal(c->json, "name", name);
	json_u64(c->json, "id", c->arrows);
	json_literal(c->json, "bp", "e");
	end(c);
}

static struct place place_on(unsigned int group, uint32_t lane, uint64_t ns)
{
	return lane < LANES_MAX ? (struct place){ lane_track(group, lane), ns } : (struct place){ };
}

/* The last group takes every device that has none of its own. */
static unsigned int device_group(struct chrome *c, const char *name)
{
	size_t i = 0;

	while (i < c->n_devices && strncmp(c->devices[i], name, sizeof(*c->devices) - 1))
		i++;
	if (i == c->n_devices && i < DEVICES_MAX)
		snprintf(c->devices[c->n_devices++], sizeof(*c->devices), "%s",
			 i < DEVICES_MAX - 1 ? name : "(others)");
	return FIRST_DEVICE + (i < DEVICES_MAX ? i : DEVICES_MAX - 1);
}

static void end_io(struct chrome *c, const struct iospan_io *io, const char *name)
{
	struct json *json = c->json;

	json_string(json, "name", name);
	json_object(json, "args");
	json_u64(json, "io", io->id);
	json_string(json, "device", io->device);
	if (io->sector != IOSPAN_UNKNOWN)
		json_u64(json, "sector", io->sector);
	json_u64(json, "bytes", io->bytes);
	json_string(json, "submitter", io->submitter.comm);
	json_string(json, "error", io->error ? text_errno((int)io->error).s : NULL);
	json_object_end(json);
	end(c);
}

/* From submission until the driver has it, and then in the device.  Returns the first's lane. */
static uint32_t put_io(struct chrome *c, const struct iospan_io *io, uint64_t queued_ns)
{
	uint64_t issued_ns = io->issued_ns > queued_ns ? io->issued_ns : queued_ns;
	uint32_t lane = begin_on_lane(c, WRITEBACK, "writeback", queued_ns, issued_ns), in_device;
	unsigned int group = device_group(c, io->device ?: "?");

	if (lane == LANES_MAX)
		return lane;
	end_io(c, io, io->op == IOSPAN_IO_WRITE ? "writeback" : "submission");
	if (io->completed_ns < issued_ns)
		return lane;
	in_device = begin_on_lane(c, group,
				  text_format("device %s", c->devices[group - FIRST_DEVICE]).s,
				  issued_ns, io->completed_ns);
	if (in_device < LANES_MAX)
		end_io(c, io, text_format("device %s", iospan_io_op_name(io->op) ?: "I/O").s);
	put_arrow(c, "device", place_on(WRITEBACK, lane, queued_ns),
		  place_on(group, in_device, issued_ns));
	return lane;
}

static void link_io(struct chrome *c, struct place call, const struct iospan_io *io)
{
	uint64_t queued_ns = io->queued_ns ?: io->issued_ns;
	struct sighting *sighting;

	if (!queued_ns)
		return;
	sighting = seen_find(&c->ios, io_key(io));
	if (!sighting->value)
		sighting->value = 1 + put_io(c, io, queued_ns);
	put_arrow(c, "writeback", call, place_on(WRITEBACK, sighting->value - 1, queued_ns));
}

/* Writes see one commit begin at different times, and end at the same. */
static void link_commit(struct chrome *c, struct place call, const struct iospan_request *request,
			const struct iospan_segment *segment)
{
	const struct iospan_task *committer = request->durability->committer;
	uint64_t from_ns = request->start_ns + segment->at_ns, to_ns = from_ns + segment->for_ns;
	struct sighting *sighting = seen_find(&c->commits, to_ns);
	uint32_t lane;

	if (!sighting->value) {
		lane = begin_on_lane(c, COMMITS, "journal", from_ns, to_ns);
		sighting->value = segment->for_ns * (LANES_MAX + 1) + lane;
		if (lane < LANES_MAX) {
			json_literal(c->json, "name", "commit");
			json_object(c->json, "args");
			json_string(c->json, "committer", committer ? committer->comm : NULL);
			json_object_end(c->json);
			end(c);
		}
	}
	put_arrow(c, "commit", call, place_on(COMMITS, sighting->value % (LANES_MAX + 1),
					      to_ns - sighting->value / (LANES_MAX + 1)));
}

static void put_call_arguments(struct chrome *c, const struct iospan_request *request)
{
	struct json *json = c->json;

	json_object(json, "args");
	json_u64(json, "id", request->id);
	json_string(json, "path", request->path);
	if (request->offset != IOSPAN_UNKNOWN)
		json_u64(json, "offset", request->offset);
	json_s64(json, "result", request->result);
	if (request->durability)
		json_string(json, "state", iospan_state_name(request->durability->state));
	if (request->culprit)
		json_string(json, request->culprit->self ? "self_inflicted" : "culprit",
			    text_culprit(&request->culprit->task, request->culprit->how,
					 request->culprit->link).s);
	json_string(json, "span", request->span_name);
	/* The slices below it then do not tell the whole. */
	for (size_t i = 0; request->segments_omitted && i < request->n_stages; i++) {
		json_untrusted_key(json, iospan_model_stage(c->jsonl->model, request->stages[i].id)->name);
		put_micros(json, NULL, request->stages[i].value);
	}
	json_object_end(json);
}

static void put_call(struct chrome *c, struct thread track, const struct iospan_request *request,
		     bool blocking)
{
	begin(c, "X", LINKED, track, request->start_ns);
	put_micros(c->json, "dur", blocking ? request->latency_ns : 0);
	json_string(c->json, "name", iospan_op_name(request->op) ?: "unknown");
	put_call_arguments(c, request);
	end(c);
}

static void put_stages(struct chrome *c, struct thread track, const struct iospan_request *request)
{
	for (size_t i = 0; i < request->n_segments; i++) {
		const struct iospan_segment *segment = &request->segments[i];

		begin(c, "X", "stage", track, request->start_ns + segment->at_ns);
		put_micros(c->json, "dur", segment->for_ns);
		jsonl_stage_name(c->jsonl, "name", segment->stage);
		if (segment->waker) {
			json_object(c->json, "args");
			json_string(c->json, "waker", segment->waker->comm);
			json_object_end(c->json);
		}
		end(c);
	}
}

static __always_inline void begin_async(struct chrome *c, const char *phase, struct thread track,
					const struct iospan_request *request, uint64_t at_ns)
{
	begin(c, phase, "request", track, request->start_ns + at_ns);
	json_u64(c->json, "id", request->id);
}

static void put_async_segments(struct chrome *c, struct thread track,
			       const struct iospan_request *request,
			       const struct iospan_segment *segments, size_t n, uint64_t from_ns)
{
	for (const struct iospan_segment *s = segments; s < segments + n; s++) {
		if (s->at_ns + s->for_ns <= from_ns)
			continue;
		begin_async(c, "b", track, request, s->at_ns > from_ns ? s->at_ns : from_ns);
		jsonl_stage_name(c->jsonl, "name", s->stage);
		end(c);
		begin_async(c, "e", track, request, s->at_ns + s->for_ns);
		jsonl_stage_name(c->jsonl, "name", s->stage);
		end(c);
	}
}

/* A call that did not block its thread has its stages here, and the data's follow them. */
static void put_async(struct chrome *c, struct thread track, const struct iospan_request *request,
		      bool blocking)
{
	const struct iospan_durability *durability = request->durability;
	uint64_t end_ns = durability ? segments_end(durability->segments, durability->n_segments) : 0;
	const char *name = iospan_op_name(request->op) ?: "unknown";

	begin_async(c, "b", track, request, 0);
	json_string(c->json, "name", name);
	end(c);
	if (!blocking)
		put_async_segments(c, track, request, request->segments, request->n_segments, 0);
	if (durability)
		put_async_segments(c, track, request, durability->segments, durability->n_segments,
				   blocking ? 0 : request->latency_ns);
	begin_async(c, "e", track, request, end_ns > request->latency_ns ? end_ns : request->latency_ns);
	json_string(c->json, "name", name);
	end(c);
}

static int chrome_request(const struct iospan_request *request, void *state)
{
	bool blocking = !(request->flags & (IOSPAN_CALL_IO_URING | IOSPAN_CALL_AIO));
	const struct iospan_durability *durability = request->durability;
	struct chrome *c = state;
	struct place call = { thread_track(c, &request->task, request->tid), request->start_ns };

	put_call(c, call.track, request, blocking);
	for (size_t i = 0; i < request->n_ios; i++)
		link_io(c, call, request->ios[i]);
	for (size_t i = 0; durability && i < durability->n_segments; i++)
		if (c->is_commit[durability->segments[i].stage] && durability->segments[i].for_ns)
			link_commit(c, call, request, &durability->segments[i]);
	/* After the arrows, which Perfetto ties to the innermost slice so far. */
	if (blocking)
		put_stages(c, call.track, request);
	put_async(c, call.track, request, blocking);
	return 0;
}

/* A span may move between threads, so it is asynchronous too. */
static int chrome_span(const struct iospan_span_record *span, void *state)
{
	struct chrome *c = state;
	struct thread track = thread_track(c, &span->task, span->tid);
	struct text id = text_format("0x%llx", (unsigned long long)span->span_id);

	begin(c, "b", "span", track, span->start_ns);
	json_string(c->json, "id", id.s);
	json_string(c->json, "name", span->name ?: "?");
	json_object(c->json, "args");
	json_string(c->json, "iospan.category", span->category);
	json_u64(c->json, "iospan.requests", span->calls);
	for (size_t i = 0; i < span->n_args; i++) {
		json_untrusted_key(c->json, span->args[i].name);
		json_string(c->json, NULL, span->args[i].value);
	}
	json_object_end(c->json);
	end(c);
	begin(c, "e", "span", track, span->start_ns + span->latency_ns);
	json_string(c->json, "id", id.s);
	json_string(c->json, "name", span->name ?: "?");
	end(c);
	return 0;
}

static int chrome_event(const struct iospan_event *event, void *state)
{
	struct thread track = lane_track(EVENTS, event->cpu % LANES_MAX);
	struct chrome *c = state;

	if (is_new_track(c, track))
		name_track(c, track, "kernel events", text_format("CPU %u", event->cpu).s);
	begin(c, "I", "event", track, event->time_ns);
	json_literal(c->json, "s", "t");
	json_string(c->json, "name", event->name);
	json_object(c->json, "args");
	json_u64(c->json, "tid", event->tid);
	json_string(c->json, "fields", event->text);
	json_object_end(c->json);
	end(c);
	return 0;
}

static void *chrome_open(FILE *file, const struct iospan_recording *recording)
{
	struct chrome *c = must(calloc(1, sizeof(*c)));

	c->jsonl = jsonl_new(file, recording->model);
	c->json = &c->jsonl->json;
	c->recording = recording;
	c->origin_ns = recording->session->start_ns;
	c->is_commit = must(calloc(iospan_model_limit(recording->model), sizeof(*c->is_commit)));
	for (uint32_t id = 0; id < iospan_model_limit(recording->model); id++)
		c->is_commit[id] = strstr(iospan_model_stage(recording->model, id)->name, ".commit");
	json_object(c->json, NULL);
	json_array(c->json, "traceEvents");
	return c;
}

static void chrome_close(void *state, struct iospan_counts counts)
{
	struct chrome *c = state;
	struct json *json = c->json;

	json_array_end(json);
	json_literal(json, "displayTimeUnit", "ns");
	json_object(json, "otherData");
	json_u64(json, "start_ns", c->origin_ns);
	json_u64(json, "start_unix_ns", c->origin_ns + c->recording->unix_offset_ns);
	json_counts_members(json, counts);
	json_u64(json, "slices_omitted", c->slices_omitted);
	json_object_end(json);
	json_object_end(json);
	json_newline(json);
	jsonl_close(c->jsonl);
	free(c->is_commit);
	free(c);
}

const struct exporter chrome_exporter = {
	.join = IOSPAN_JOIN_STRICT, .open = chrome_open, .request = chrome_request,
	.span = chrome_span, .event = chrome_event, .close = chrome_close,
};
