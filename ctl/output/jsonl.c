// SPDX-License-Identifier: GPL-2.0
/* Requests and spans as JSON.  This runs ten million times in an export. */
#include <endian.h>
#include <stdlib.h>

#include "output/jsonl.h"
#include "util/fail.h"
#include "util/text.h"

static bool needs_no_escape(const char *name)
{
	return !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789._-")];
}

struct jsonl *jsonl_new(FILE *file, const struct iospan_model *model)
{
	uint32_t limit = iospan_model_limit(model);
	struct jsonl *jsonl = must(calloc(1, sizeof(*jsonl) + limit * sizeof(*jsonl->names)));

	json_init(&jsonl->json, file);
	jsonl->model = model;
	for (uint32_t id = 0; id < limit; id++) {
		const char *name = iospan_model_stage(model, id)->name;
		struct quoted_name *quoted = &jsonl->names[id];
		size_t length = snprintf(quoted->text, sizeof(quoted->text), "\"%s\"", name);

		if (length < sizeof(quoted->text) && needs_no_escape(name))
			quoted->length = length;
	}
	return jsonl;
}

void jsonl_keep_count(struct jsonl *jsonl)
{
	jsonl->tally = must(iospan_tally_new(IOSPAN_KEYS_GROUPS));
}

void jsonl_close(struct jsonl *jsonl)
{
	json_flush(&jsonl->json);
	iospan_tally_free(jsonl->tally);
	free(jsonl);
}

static __always_inline void put_if_set(struct json *json, const char *key, uint64_t value)
{
	if (value)
		json_u64(json, key, value);
}

static __always_inline void put_if_known(struct json *json, const char *key, uint64_t value)
{
	if (value != IOSPAN_UNKNOWN)
		json_u64(json, key, value);
}

/* An I/O that was under way when the call began has times below zero. */
static __always_inline void put_time(struct json *json, const char *key, uint64_t ns, uint64_t start_ns)
{
	if (ns)
		json_s64(json, key, (int64_t)(ns - start_ns));
}

static __always_inline void put_flag(struct json *json, const char *key, bool set)
{
	if (set)
		json_bool(json, key, true);
}

static void put_error(struct json *json, uint32_t error)
{
	if (error) {
		json_string(json, "error", text_errno((int)error).s);
		json_u64(json, "errno", error);
	}
}

static void put_span_id(struct json *json, const char *key, uint64_t id)
{
	uint64_t bytes = htobe64(id);

	if (id)
		json_string(json, key, text_hex((const uint8_t *)&bytes, sizeof(bytes)).s);
}

static void put_trace_id(struct jsonl *jsonl, const uint8_t *id)
{
	id = id ?: jsonl->trace_id;
	if (id)
		json_string(&jsonl->json, "trace_id", text_hex(id, IOSPAN_TRACE_ID_SIZE).s);
}

void json_task_members(struct json *json, const struct iospan_task *task)
{
	put_if_set(json, "pid", task->pid);
	json_string(json, "comm", task->comm);
	json_string(json, "cgroup", task->cgroup);
}

static __always_inline void put_task(struct json *json, const char *key, const struct iospan_task *task)
{
	if (task && (task->pid || task->comm)) {
		json_object(json, key);
		json_task_members(json, task);
		json_object_end(json);
	}
}

static void put_stages(struct jsonl *jsonl, const struct iospan_amount *stages, size_t n)
{
	struct json *json = &jsonl->json;

	json_object(json, "stages");
	for (size_t i = 0; i < n; i++) {
		if (!stages[i].value)
			continue;
		jsonl_stage_name(jsonl, NULL, stages[i].id);
		*json->at = ':';
		json->at = put_decimal(json->at + 1, stages[i].value);
	}
	json_object_end(json);
}

static void put_segments(struct jsonl *jsonl, const struct iospan_segment *segments, size_t n)
{
	struct json *json = &jsonl->json;

	json_array(json, "segments");
	for (const struct iospan_segment *segment = segments; segment < segments + n; segment++) {
		json_object(json, NULL);
		jsonl_stage_name(jsonl, "stage", segment->stage);
		json_u64(json, "at_ns", segment->at_ns);
		json_u64(json, "for_ns", segment->for_ns);
		if (segment->waker) {
			json_string(json, "waker", segment->waker->comm);
			put_if_set(json, "waker_pid", segment->waker->pid);
		}
		json_object_end(json);
	}
	json_array_end(json);
}

static void put_counters(struct json *json, const struct iospan_amount *counters, size_t n)
{
	if (!n)
		return;
	json_object(json, "counters");
	for (size_t i = 0; i < n; i++)
		if (iospan_counter_name(counters[i].id))
			json_u64(json, iospan_counter_name(counters[i].id), counters[i].value);
	json_object_end(json);
}

void json_detail_members(struct json *json, const struct iospan_detail *detail)
{
	if (!detail)
		return;
	put_if_set(json, "tid", detail->tid);
	json_string(json, "thread", detail->thread);
	if (detail->op) {
		json_object(json, "doing");
		json_string(json, "op", detail->op);
		json_string(json, "path", detail->path);
		json_object_end(json);
	}
	put_task(json, "parent", &detail->spawner);
	if (!detail->via)
		return;
	json_array(json, "via");
	for (const struct iospan_via *via = detail->via; via; via = via->next) {
		json_object(json, NULL);
		json_task_members(json, &via->task);
		json_string(json, "how", via->how);
		json_object_end(json);
	}
	json_array_end(json);
}

static void put_culprit(struct jsonl *jsonl, const struct iospan_culprit *culprit)
{
	struct json *json = &jsonl->json;

	json_object(json, culprit->self ? "self_inflicted" : "culprit");
	json_task_members(json, &culprit->task);
	json_string(json, "how", culprit->how);
	json_string(json, "link", iospan_link_name(culprit->link));
	json_detail_members(json, culprit->detail);
	if (culprit->for_ns) {
		jsonl_stage_name(jsonl, "stage", culprit->stage);
		json_u64(json, "for_ns", culprit->for_ns);
	}
	json_object_end(json);
}

static void put_durability(struct jsonl *jsonl, const struct iospan_request *request)
{
	const struct iospan_durability *durability = request->durability;
	struct json *json = &jsonl->json;

	json_object(json, "durability");
	json_string(json, "state", iospan_state_name(durability->state));
	put_error(json, durability->error);
	put_time(json, "written_ns", durability->written_ns, request->start_ns);
	put_time(json, "durable_ns", durability->durable_ns, request->start_ns);
	if (durability->n_segments) {
		json_string(json, "link", iospan_link_name(durability->link));
		put_stages(jsonl, durability->stages, durability->n_stages);
		put_segments(jsonl, durability->segments, durability->n_segments);
	}
	if (durability->trigger)
		json_string(json, "trigger", iospan_trigger_name(durability->trigger));
	put_task(json, "triggered_by", durability->triggered_by);
	put_task(json, "committer", durability->committer);
	json_object_end(json);
}

static void put_io(struct json *json, const struct iospan_io *io, uint64_t start_ns)
{
	json_object(json, NULL);
	put_if_set(json, "id", io->id);
	json_string(json, "op", iospan_io_op_name(io->op));
	json_string(json, "device", io->device);
	json_string(json, "top_device", io->top_device);
	put_if_known(json, "sector", io->sector);
	json_u64(json, "bytes", io->bytes);
	put_flag(json, "fua", io->fua);
	json_string(json, "link", iospan_link_name(io->link));
	put_time(json, "queued_ns", io->queued_ns, start_ns);
	put_time(json, "issued_ns", io->issued_ns, start_ns);
	put_time(json, "completed_ns", io->completed_ns, start_ns);
	put_error(json, io->error);
	put_task(json, "submitter", &io->submitter);
	json_object_end(json);
}

static void put_call(struct json *json, const struct iospan_request *request)
{
	json_u64(json, "id", request->id);
	json_string(json, "op", iospan_op_name(request->op) ?: "unknown");
	json_task_members(json, &request->task);
	put_if_set(json, "tid", request->tid);
	put_if_set(json, "ns_pid", request->ns_pid);
	json_string(json, "path", request->path);
	json_string(json, "device", request->device);
	json_string(json, "filesystem", request->filesystem);
	put_if_set(json, "inode", request->inode);
	put_if_known(json, "offset", request->offset);
	put_if_known(json, "bytes", request->bytes);
	if (!request->current)
		json_s64(json, "result", request->result);
	if (request->result < 0)
		put_error(json, -(uint32_t)request->result);
	put_flag(json, "direct", request->flags & IOSPAN_CALL_DIRECT);
	put_flag(json, "dsync", request->flags & IOSPAN_CALL_DSYNC);
	if (request->flags & (IOSPAN_CALL_IO_URING | IOSPAN_CALL_AIO))
		json_string(json, "interface", request->flags & IOSPAN_CALL_AIO ? "aio" : "io_uring");
	json_u64(json, "start_ns", request->start_ns);
	json_u64(json, "latency_ns", request->latency_ns);
}

void jsonl_request_members(struct jsonl *jsonl, const struct iospan_request *request)
{
	struct json *json = &jsonl->json;

	put_call(json, request);
	put_stages(jsonl, request->stages, request->n_stages);
	put_segments(jsonl, request->segments, request->n_segments);
	put_if_set(json, "segments_omitted", request->segments_omitted);
	put_if_set(json, "submit_ns", request->submit_ns);
	if (request->current) {
		jsonl_stage_name(jsonl, "stage", request->current->id);
		json_u64(json, "stage_ns", request->current->value);
	}
	if (request->culprit)
		put_culprit(jsonl, request->culprit);
	if (request->durability)
		put_durability(jsonl, request);
	if (request->n_ios) {
		json_array(json, "ios");
		for (size_t i = 0; i < request->n_ios; i++)
			put_io(json, request->ios[i], request->start_ns);
		json_array_end(json);
	}
	put_if_set(json, "ios_omitted", request->ios_omitted);
	if (request->n_frames) {
		json_array(json, "stack");
		for (size_t i = 0; i < request->n_frames; i++)
			json_string(json, NULL, request->frames[i]);
		json_array_end(json);
	}
	put_counters(json, request->counters, request->n_counters);
	json_string(json, "span", request->span_name);
	put_span_id(json, "span_id", request->span_id);
	put_trace_id(jsonl, request->trace_id);
}

int jsonl_request(const struct iospan_request *request, void *arg)
{
	struct jsonl *jsonl = arg;
	struct json *json = &jsonl->json;

	json_object(json, NULL);
	json_string(json, "type", "request");
	jsonl_request_members(jsonl, request);
	json_object_end(json);
	json_newline(json);
	jsonl->requests++;
	if (jsonl->tally && iospan_tally_add(request, jsonl->tally))
		die("out of memory");
	return 0;
}

int jsonl_span(const struct iospan_span_record *span, void *arg)
{
	struct jsonl *jsonl = arg;
	struct json *json = &jsonl->json;

	json_object(json, NULL);
	json_string(json, "type", "span");
	json_string(json, "name", span->name);
	json_string(json, "category", span->category);
	put_span_id(json, "span_id", span->span_id);
	put_span_id(json, "parent_span_id", span->parent_span_id);
	put_trace_id(jsonl, span->trace_id);
	json_task_members(json, &span->task);
	put_if_set(json, "tid", span->tid);
	json_u64(json, "start_ns", span->start_ns);
	json_u64(json, "latency_ns", span->latency_ns);
	json_u64(json, "self_ns", span->self_ns);
	json_u64(json, "requests", span->calls);
	json_u64(json, "bytes", span->bytes);
	if (span->n_args) {
		json_object(json, "args");
		for (size_t i = 0; i < span->n_args; i++) {
			json_untrusted_key(json, span->args[i].name);
			json_string(json, NULL, span->args[i].value);
		}
		json_object_end(json);
	}
	put_counters(json, span->counters, span->n_counters);
	json_object_end(json);
	json_newline(json);
	return 0;
}
