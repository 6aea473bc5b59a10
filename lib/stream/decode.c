// SPDX-License-Identifier: LGPL-2.1-or-later
/* CALL, DURABILITY and SPAN records.  Nothing here allocates, or copies a string. */
#include <stdlib.h>

#include "base/detail.h"
#include "stream/decode.h"

/* Well above what the module puts in a record.  Segments and I/Os beyond count as omitted. */
#define SEGMENTS_MAX	512
#define IOS_MAX		256
#define FRAMES_MAX	64
#define COUNTERS_MAX	32
#define OTHER_WAITS_MAX	16

struct iospan_decoder {
	uint32_t stage_limit;

	struct iospan_request request;
	struct iospan_amount stages[STAGE_IDS + 1];	/* the last is one too many */
	struct iospan_segment segments[SEGMENTS_MAX];
	struct iospan_task wakers[SEGMENTS_MAX];
	struct iospan_io ios[IOS_MAX];
	const struct iospan_io *io_list[IOS_MAX];
	const char *frames[FRAMES_MAX];
	struct iospan_amount counters[COUNTERS_MAX];
	struct iospan_amount current;
	struct iospan_culprit culprit;
	struct detail detail;
	struct iospan_amount other_waits[OTHER_WAITS_MAX];

	struct iospan_durability durability;
	struct iospan_amount durability_stages[STAGE_IDS];
	struct iospan_segment durability_segments[SEGMENTS_MAX];
	struct iospan_task triggered_by;
	struct iospan_task committer;

	struct iospan_span_record span;
	struct iospan_argument args[IOSPAN_SPAN_ARGS_MAX];
};

struct iospan_decoder *iospan_decoder_new(void)
{
	struct iospan_decoder *decoder = malloc(sizeof(*decoder));

	if (!decoder)
		return NULL;
	decoder->stage_limit = IOSPAN_STAGES_MAX;
	for (size_t i = 0; i < IOS_MAX; i++)
		decoder->io_list[i] = &decoder->ios[i];
	return decoder;
}

void iospan_decoder_limit(struct iospan_decoder *decoder, uint32_t limit)
{
	decoder->stage_limit = limit;
}

void iospan_decoder_free(struct iospan_decoder *decoder)
{
	free(decoder);
}

static inline const uint8_t *trace_id(struct attributes *walk)
{
	if (walk->size == IOSPAN_TRACE_ID_SIZE)
		return (const uint8_t *)walk->data;
	walk->error = -EBADMSG;
	return NULL;
}

static inline void add_counter(struct iospan_decoder *decoder, size_t *n, struct attributes *walk)
{
	if (*n < COUNTERS_MAX)
		decoder->counters[(*n)++] = attribute_amount(walk, UINT32_MAX);
}

static inline bool add_segment(struct iospan_segment *segments, size_t *n,
			       struct iospan_amount amount)
{
	if (*n == SEGMENTS_MAX)
		return false;
	segments[*n] = (struct iospan_segment){
		.stage = amount.id,
		.at_ns = *n ? segments[*n - 1].at_ns + segments[*n - 1].for_ns : 0,
		.for_ns = amount.value,
	};
	++*n;
	return true;
}

static int decode_task(struct iospan_task *task, uint32_t *index, const void *nest, size_t size)
{
	struct attributes walk = attributes_in(nest, size);

	*task = (struct iospan_task){ };
	while (attribute_next(&walk)) {
		if (walk.type == IOSPAN_A_INDEX && index)
			*index = attribute_u32(&walk);
		else
			attribute_task(&walk, task);
	}
	return walk.error;
}

/* A waker may come before its segment, so they are matched once the record is read. */
static int decode_wakers(struct iospan_decoder *decoder, const void *call, size_t size)
{
	struct attributes walk = attributes_in(call, size);

	while (attribute_next(&walk)) {
		uint32_t index = UINT32_MAX;
		struct iospan_task waker;

		if (walk.type != IOSPAN_A_WAKER)
			continue;
		if (decode_task(&waker, &index, walk.data, walk.size))
			return -EBADMSG;
		if (index < decoder->request.n_segments) {
			decoder->wakers[index] = waker;
			decoder->segments[index].waker = &decoder->wakers[index];
		}
	}
	return 0;
}

static int decode_culprit(struct iospan_decoder *decoder, const void *nest, size_t size)
{
	struct iospan_culprit *culprit = &decoder->culprit;
	struct attributes walk = attributes_in(nest, size);
	struct iospan_amount wait;

	*culprit = (struct iospan_culprit){ .link = IOSPAN_LINK_INFERRED };
	decoder->detail = (struct detail){ };
	while (attribute_next(&walk)) {
		switch (walk.type) {
		case IOSPAN_A_HOW:
			culprit->how = attribute_string(&walk);
			break;
		case IOSPAN_A_LINK:
			culprit->link = attribute_u32(&walk);
			break;
		case IOSPAN_A_SELF:
			culprit->self = true;
			break;
		case IOSPAN_A_STAGE:
			wait = attribute_stage(&walk, decoder->stage_limit);
			culprit->stage = wait.id;
			culprit->for_ns = wait.value;
			break;
		case IOSPAN_A_OTHER_WAIT:
			wait = attribute_stage(&walk, decoder->stage_limit);
			culprit->other_waits = decoder->other_waits;
			if (culprit->n_other_waits < OTHER_WAITS_MAX)
				decoder->other_waits[culprit->n_other_waits++] = wait;
			break;
		default:
			if (!detail_decode(&decoder->detail, &walk))
				attribute_task(&walk, &culprit->task);
		}
	}
	culprit->detail = detail_of(&decoder->detail);
	return walk.error;
}

/* The later account of an I/O is the fuller one. */
static void add_io(struct iospan_decoder *decoder, const struct iospan_io *io)
{
	struct iospan_request *request = &decoder->request;
	size_t i = io->id ? 0 : request->n_ios;

	while (i < request->n_ios && decoder->ios[i].id != io->id)
		i++;
	if (i == IOS_MAX) {
		request->ios_omitted++;
		return;
	}
	decoder->ios[i] = *io;
	request->n_ios += i == request->n_ios;
}

static int decode_io(struct iospan_decoder *decoder, const void *nest, size_t size)
{
	struct iospan_io io = { .sector = IOSPAN_UNKNOWN, .link = IOSPAN_LINK_INFERRED };
	struct attributes walk = attributes_in(nest, size);

	while (attribute_next(&walk)) {
		switch (walk.type) {
		case IOSPAN_A_ID:
			io.id = attribute_u64(&walk);
			break;
		case IOSPAN_A_IO_OP:
			io.op = attribute_u32(&walk);
			break;
		case IOSPAN_A_FUA:
			io.fua = true;
			break;
		case IOSPAN_A_DEVICE:
			io.device = attribute_string(&walk);
			break;
		case IOSPAN_A_TOP_DEVICE:
			io.top_device = attribute_string(&walk);
			break;
		case IOSPAN_A_SECTOR:
			io.sector = attribute_u64(&walk);
			break;
		case IOSPAN_A_BYTES:
			io.bytes = attribute_u64(&walk);
			break;
		case IOSPAN_A_LINK:
			io.link = attribute_u32(&walk);
			break;
		case IOSPAN_A_QUEUED_NS:
			io.queued_ns = attribute_u64(&walk);
			break;
		case IOSPAN_A_ISSUED_NS:
			io.issued_ns = attribute_u64(&walk);
			break;
		case IOSPAN_A_COMPLETED_NS:
			io.completed_ns = attribute_u64(&walk);
			break;
		case IOSPAN_A_ERROR:
			io.error = attribute_u32(&walk);
			break;
		default:
			attribute_task(&walk, &io.submitter);
		}
	}
	add_io(decoder, &io);
	return walk.error;
}

void iospan_decode_unknown_durability(struct iospan_decoder *decoder)
{
	decoder->durability = (struct iospan_durability){
		.state = IOSPAN_STATE_UNKNOWN,
		.link = IOSPAN_LINK_INFERRED,
		.segments = decoder->durability_segments,
		.stages = decoder->durability_stages,
	};
	decoder->request.durability = &decoder->durability;
}

/* The list has each stage once. */
static inline void sum_into(struct iospan_amount *stages, size_t *n, uint32_t id, uint64_t ns)
{
	size_t i = 0;

	while (i < *n && stages[i].id != id)
		i++;
	if (i < *n)
		stages[i].value += ns;
	else
		stages[(*n)++] = (struct iospan_amount){ id, ns };
}

/* The module names each stage once, but many of them may count as the later one. */
static inline int add_stage(struct iospan_decoder *decoder, struct iospan_amount amount)
{
	size_t *n = &decoder->request.n_stages;

	if (amount.id == IOSPAN_STAGE_LATER)
		sum_into(decoder->stages, n, amount.id, amount.value);
	else
		decoder->stages[(*n)++] = (struct iospan_amount){ amount.id, amount.value };
	return *n > decoder->stage_limit ? -EBADMSG : 0;
}

static void add_durability_segment(struct iospan_decoder *decoder, struct iospan_amount amount)
{
	struct iospan_durability *durability = &decoder->durability;

	add_segment(decoder->durability_segments, &durability->n_segments, amount);
	sum_into(decoder->durability_stages, &durability->n_stages, amount.id, amount.value);
}

int iospan_decode_durability(struct iospan_decoder *decoder, const void *record, size_t size)
{
	struct iospan_durability *durability = &decoder->durability;
	struct attributes walk = attributes_in(record, size);
	uint32_t omitted = 0;
	int error = 0;

	iospan_decode_unknown_durability(decoder);
	while (!error && attribute_next(&walk)) {
		switch (walk.type) {
		case IOSPAN_A_STATE:
			durability->state = attribute_u32(&walk);
			if (durability->state >= __IOSPAN_STATE_MAX)
				durability->state = IOSPAN_STATE_UNKNOWN;
			break;
		case IOSPAN_A_ERROR:
			durability->error = attribute_u32(&walk);
			break;
		case IOSPAN_A_LINK:
			durability->link = attribute_u32(&walk);
			break;
		case IOSPAN_A_WRITTEN_NS:
			durability->written_ns = attribute_u64(&walk);
			break;
		case IOSPAN_A_DURABLE_NS:
			durability->durable_ns = attribute_u64(&walk);
			break;
		case IOSPAN_A_SEGMENT:
			add_durability_segment(decoder,
					       attribute_stage(&walk, decoder->stage_limit));
			break;
		case IOSPAN_A_TRIGGER:
			durability->trigger = attribute_u32(&walk);
			break;
		case IOSPAN_A_TRIGGERED_BY:
			error = decode_task(&decoder->triggered_by, NULL, walk.data, walk.size);
			durability->triggered_by = &decoder->triggered_by;
			break;
		case IOSPAN_A_COMMITTER:
			error = decode_task(&decoder->committer, NULL, walk.data, walk.size);
			durability->committer = &decoder->committer;
			break;
		case IOSPAN_A_IO:
			error = decode_io(decoder, walk.data, walk.size);
			break;
		case IOSPAN_A_IOS_OMITTED:
			omitted = attribute_u32(&walk);
			break;
		}
	}
	/* The two records may leave out the same I/Os. */
	if (omitted > decoder->request.ios_omitted)
		decoder->request.ios_omitted = omitted;
	return error ?: walk.error;
}

static inline void decode_call_field(struct iospan_request *request, struct attributes *walk)
{
	switch (walk->type) {
	case IOSPAN_A_ID:
		request->id = attribute_u64(walk);
		break;
	case IOSPAN_A_OP:
		request->op = attribute_u32(walk);
		break;
	case IOSPAN_A_FLAGS:
		request->flags = attribute_u32(walk);
		break;
	case IOSPAN_A_TID:
		request->tid = attribute_u32(walk);
		break;
	case IOSPAN_A_NS_PID:
		request->ns_pid = attribute_u32(walk);
		break;
	case IOSPAN_A_PATH:
		request->path = attribute_string(walk);
		break;
	case IOSPAN_A_DEVICE:
		request->device = attribute_string(walk);
		break;
	case IOSPAN_A_FILESYSTEM:
		request->filesystem = attribute_string(walk);
		break;
	case IOSPAN_A_DEV:
		request->dev = attribute_u32(walk);
		break;
	case IOSPAN_A_INODE:
		request->inode = attribute_u64(walk);
		break;
	case IOSPAN_A_OFFSET:
		request->offset = attribute_u64(walk);
		break;
	case IOSPAN_A_BYTES:
		request->bytes = attribute_u64(walk);
		break;
	case IOSPAN_A_RESULT:
		request->result = attribute_u64(walk);
		break;
	case IOSPAN_A_START_NS:
		request->start_ns = attribute_u64(walk);
		break;
	case IOSPAN_A_LATENCY_NS:
		request->latency_ns = attribute_u64(walk);
		break;
	case IOSPAN_A_SEGMENTS_OMITTED:
		request->segments_omitted += attribute_u32(walk);
		break;
	case IOSPAN_A_IOS_OMITTED:
		request->ios_omitted += attribute_u32(walk);
		break;
	case IOSPAN_A_SUBMIT_NS:
		request->submit_ns = attribute_u64(walk);
		break;
	case IOSPAN_A_SPAN_ID:
		request->span_id = attribute_u64(walk);
		break;
	case IOSPAN_A_TRACE_ID:
		request->trace_id = trace_id(walk);
		break;
	case IOSPAN_A_NAME:
		request->span_name = attribute_string(walk);
		break;
	default:
		attribute_task(walk, &request->task);
	}
}

int iospan_decode_call(struct iospan_decoder *decoder, const void *call, size_t size,
		       struct iospan_request **result)
{
	struct iospan_request *request = &decoder->request;
	struct attributes walk = attributes_in(call, size);
	const void *durability = NULL;
	size_t durability_size = 0;
	bool woken = false;
	int error = 0;

	*result = request;
	*request = (struct iospan_request){
		.offset = IOSPAN_UNKNOWN,
		.bytes = IOSPAN_UNKNOWN,
		.stages = decoder->stages,
		.segments = decoder->segments,
		.ios = decoder->io_list,
		.frames = decoder->frames,
		.counters = decoder->counters,
	};
	while (!error && attribute_next(&walk)) {
		switch (walk.type) {
		case IOSPAN_A_STAGE:
			error = add_stage(decoder, attribute_stage(&walk, decoder->stage_limit));
			break;
		case IOSPAN_A_SEGMENT:
			if (!add_segment(decoder->segments, &request->n_segments,
					 attribute_stage(&walk, decoder->stage_limit)))
				request->segments_omitted++;
			break;
		case IOSPAN_A_WAKER:
			woken = true;
			break;
		case IOSPAN_A_CULPRIT:
			error = decode_culprit(decoder, walk.data, walk.size);
			request->culprit = &decoder->culprit;
			break;
		case IOSPAN_A_IO:
			error = decode_io(decoder, walk.data, walk.size);
			break;
		case IOSPAN_A_FRAME:
			if (request->n_frames < FRAMES_MAX)
				decoder->frames[request->n_frames++] = attribute_string(&walk);
			break;
		case IOSPAN_A_COUNTER:
			add_counter(decoder, &request->n_counters, &walk);
			break;
		case IOSPAN_A_CURRENT:
			decoder->current = attribute_stage(&walk, decoder->stage_limit);
			request->current = &decoder->current;
			break;
		case IOSPAN_A_DURABILITY:
			durability = walk.data;
			durability_size = walk.size;
			break;
		default:
			decode_call_field(request, &walk);
		}
	}
	error = error ?: walk.error;
	if (!error && woken)
		error = decode_wakers(decoder, call, size);
	if (!error && durability)
		error = iospan_decode_durability(decoder, durability, durability_size);
	return error;
}

static int decode_argument(struct iospan_argument *argument, const void *nest, size_t size)
{
	struct attributes walk = attributes_in(nest, size);

	*argument = (struct iospan_argument){ "", "" };
	while (attribute_next(&walk)) {
		if (walk.type == IOSPAN_A_NAME)
			argument->name = attribute_string(&walk);
		else if (walk.type == IOSPAN_A_VALUE)
			argument->value = attribute_string(&walk);
	}
	return walk.error;
}

int iospan_decode_span(struct iospan_decoder *decoder, const void *record, size_t size,
		       struct iospan_span_record **result)
{
	struct attributes walk = attributes_in(record, size);
	struct iospan_span_record *span = &decoder->span;

	*result = span;
	*span = (struct iospan_span_record){ .args = decoder->args, .counters = decoder->counters };
	while (attribute_next(&walk)) {
		switch (walk.type) {
		case IOSPAN_A_SPAN_ID:
			span->span_id = attribute_u64(&walk);
			break;
		case IOSPAN_A_PARENT_SPAN_ID:
			span->parent_span_id = attribute_u64(&walk);
			break;
		case IOSPAN_A_TRACE_ID:
			span->trace_id = trace_id(&walk);
			break;
		case IOSPAN_A_NAME:
			span->name = attribute_string(&walk);
			break;
		case IOSPAN_A_CATEGORY:
			span->category = attribute_string(&walk);
			break;
		case IOSPAN_A_ARG:
			if (span->n_args < IOSPAN_SPAN_ARGS_MAX &&
			    decode_argument(&decoder->args[span->n_args++], walk.data, walk.size))
				return -EBADMSG;
			break;
		case IOSPAN_A_TID:
			span->tid = attribute_u32(&walk);
			break;
		case IOSPAN_A_START_NS:
			span->start_ns = attribute_u64(&walk);
			break;
		case IOSPAN_A_LATENCY_NS:
			span->latency_ns = attribute_u64(&walk);
			break;
		case IOSPAN_A_SELF_NS:
			span->self_ns = attribute_u64(&walk);
			break;
		case IOSPAN_A_CALLS:
			span->calls = attribute_u64(&walk);
			break;
		case IOSPAN_A_BYTES:
			span->bytes = attribute_u64(&walk);
			break;
		case IOSPAN_A_COUNTER:
			add_counter(decoder, &span->n_counters, &walk);
			break;
		default:
			attribute_task(&walk, &span->task);
		}
	}
	return walk.error;
}
