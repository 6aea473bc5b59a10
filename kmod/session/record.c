// SPDX-License-Identifier: GPL-2.0
/*
 * Records, as the netlink attributes that uapi/linux/iospan.h describes.  They
 * keep that form in the ring, so reading one is a copy.
 */
#include "session.h"

#define OUTCOME_MAX	(128 + (REQUEST_SEGMENTS + NR_CALL_STAGES) * sizeof(struct amount_attr))

/**
 * iospan_put_process_info() - put the attributes of a process
 * @out: where to put it
 * @who: a copy of it
 */
void iospan_put_process_info(struct iospan_buffer *out, const struct iospan_process_info *who)
{
	put_u32(out, IOSPAN_A_PID, who->pid);
	if (who->ns_pid != who->pid)
		put_u32(out, IOSPAN_A_NS_PID, who->ns_pid);
	put_text(out, IOSPAN_A_COMM, who->comm, sizeof(who->comm));
	put_text(out, IOSPAN_A_CGROUP, who->cgroup, sizeof(who->cgroup));
}

/**
 * iospan_put_process() - put the attributes of a process
 * @out: where to put it
 * @process: the process
 *
 * Return: false if it has been forgotten, which leaves nothing.
 */
bool iospan_put_process(struct iospan_buffer *out, process_t process)
{
	const struct iospan_process_info *who = iospan_process_peek(process);
	char *start = out->at;

	if (!who)
		return false;
	iospan_put_process_info(out, who);
	if (likely(iospan_process_peeked(process)))
		return true;
	out->at = start;
	return false;
}

static void put_nested_process(struct iospan_buffer *out, u16 type, process_t process)
{
	struct nlattr *nest = process ? put_nest(out, type) : NULL;

	if (nest && iospan_put_process(out, process))
		put_nest_end(out, nest);
	else if (nest)
		out->at = (char *)nest;
}

/**
 * iospan_put_path() - put a path and its inode
 * @out: where to put it
 * @name: the path, or NULL for nothing
 */
void iospan_put_path(struct iospan_buffer *out, const struct iospan_name *name)
{
	if (!name)
		return;
	put_bytes(out, IOSPAN_A_PATH, name->text, name->len + 1);
	put_u64(out, IOSPAN_A_INODE, name->inode);
}

/* A STAGE or SEGMENT attribute.  The write_*() functions need the room to be there. */
struct amount_attr {
	struct nlattr header;
	struct iospan_amount amount;
};

static __always_inline struct amount_attr amount_attr(u16 type, u64 segment)
{
	return (struct amount_attr){ { sizeof(struct amount_attr), type },
				     { segment_stage(segment), segment_ns(segment) } };
}

static __always_inline char *write_segments(char *at, const u64 *segments, unsigned int count)
{
	struct amount_attr *attr = (void *)at;

	while (count--)
		*attr++ = amount_attr(IOSPAN_A_SEGMENT, *segments++);
	return (char *)attr;
}

static __always_inline char *write_stages(char *at, const u64 *segments, unsigned int count)
{
	struct amount_attr *attr = (void *)at, *earlier;
	u64 seen = 0;

	for (; count--; segments++) {
		if (likely(!(seen & BIT_ULL(segment_stage(*segments))))) {
			seen |= BIT_ULL(segment_stage(*segments));
			*attr++ = amount_attr(IOSPAN_A_STAGE, *segments);
			continue;
		}
		for (earlier = (void *)at; earlier->amount.id != segment_stage(*segments);)
			earlier++;
		earlier->amount.value += segment_ns(*segments);
	}
	return (char *)attr;
}

static void put_segments(struct iospan_buffer *out, const u64 *segments, unsigned int count)
{
	if (likely(count * sizeof(struct amount_attr) <= out->end - out->at))
		out->at = write_segments(out->at, segments, count);
}

/**
 * iospan_put_stages() - put the sum of each stage
 * @out: where to put it
 * @segments: what to sum
 * @count: their number
 */
void iospan_put_stages(struct iospan_buffer *out, const u64 *segments, unsigned int count)
{
	if (count * sizeof(struct amount_attr) <= out->end - out->at)
		out->at = write_stages(out->at, segments, count);
}

static void put_counts(struct iospan_buffer *out, const struct iospan_counts *counts,
		       const struct iospan_session *session)
{
	unsigned long wanted = counts->valid & READ_ONCE(session->counters);
	unsigned int counter;

	for_each_set_bit(counter, &wanted, __IOSPAN_COUNTER_MAX)
		put_amount(out, IOSPAN_A_COUNTER, counter, counts->values[counter]);
}

static void put_tag(struct iospan_buffer *out, const struct iospan_tag *tag)
{
	put_u64(out, IOSPAN_A_SPAN_ID, tag->id);
	if (memchr_inv(tag->trace, 0, sizeof(tag->trace)))
		put_bytes(out, IOSPAN_A_TRACE_ID, tag->trace, sizeof(tag->trace));
	put_text(out, IOSPAN_A_NAME, tag->name, sizeof(tag->name));
}

static bool put_rich(struct iospan_buffer *out, const struct iospan_request *req,
		     const struct iospan_session *session, bool ended)
{
	u32 categories = READ_ONCE(session->categories);
	const struct iospan_waker *waker;
	struct nlattr *nest;

	if (req->segments_omitted)
		put_u32(out, IOSPAN_A_SEGMENTS_OMITTED, req->segments_omitted);
	for (waker = req->wakers; waker < req->wakers + req->nr_wakers; waker++) {
		nest = put_nest(out, IOSPAN_A_WAKER);
		put_u32(out, IOSPAN_A_INDEX, waker->segment);
		put_u32(out, IOSPAN_A_PID, waker->pid);
		put_text(out, IOSPAN_A_COMM, waker->comm, sizeof(waker->comm));
		put_nest_end(out, nest);
	}
	if (req->blamed.has_culprit)
		iospan_put_culprit(out, req->blames.suspects, req->blamed.suspects);
	if (req->submit_ns)
		put_u64(out, IOSPAN_A_SUBMIT_NS, req->submit_ns);
	if (ended && (categories & IOSPAN_CATEGORY_BLOCK))
		iospan_put_call_ios(out, req);

	if (!req->nr_frames || !(categories & IOSPAN_CATEGORY_STACKS))
		return false;
	put_bytes(out, RECORD_RAW_FRAMES, req->frames, req->nr_frames * sizeof(*req->frames));
	return true;
}

static u32 call_flags(u32 state)
{
	return ((state & RQ_WRITING) == RQ_DIRECT ? IOSPAN_CALL_DIRECT : 0) |
	       (state & RQ_DSYNC ? IOSPAN_CALL_DSYNC : 0) |
	       (state & RQ_IO_URING ? IOSPAN_CALL_IO_URING : 0) |
	       (state & RQ_AIO ? IOSPAN_CALL_AIO : 0);
}

/* What a thread's calls on one file have in common. */
static noinline void put_subject(struct iospan_buffer *out, const struct iospan_request *req)
{
	const struct iospan_volume *volume = req->target.volume;

	put_u32(out, IOSPAN_A_TID, req->tid);
	if (unlikely(!iospan_put_process(out, req->target.process)))
		put_u32(out, IOSPAN_A_PID, req->pid);
	iospan_put_path(out, req->target.name);
	if (volume) {
		put_u32(out, IOSPAN_A_DEV, new_encode_dev(volume->dev));
		put_text(out, IOSPAN_A_DEVICE, volume->id, sizeof(volume->id));
		put_text(out, IOSPAN_A_FILESYSTEM, volume->type, sizeof(volume->type));
	}
}

static noinline bool put_unusual(struct iospan_buffer *out, const struct iospan_request *req,
				 const struct iospan_session *session, bool ended)
{
	if (req->state & RQ_SPANNED)
		put_tag(out, &req->tag);
	if (ended && (req->state & RQ_COUNTING))
		put_counts(out, &req->counts, session);
	return (req->state & RQ_RICH) && put_rich(out, req, session, ended);
}

/* The rest of a CALL.  Returns whether it includes raw frames. */
static __always_inline bool put_outcome(struct iospan_buffer *to, const struct iospan_request *req,
					const struct iospan_session *session, u32 flags, bool ended)
{
	/* With room for all, and nothing to alias it, this needs no more checks. */
	struct iospan_buffer out = { to->at, to->at + OUTCOME_MAX };

	if (unlikely(to->end - to->at < OUTCOME_MAX))
		return false;
	put_u32(&out, IOSPAN_A_OP, req->op);
	put_u32(&out, IOSPAN_A_FLAGS, flags | call_flags(req->state));
	if (ended)
		put_u64(&out, IOSPAN_A_RESULT, req->result);
	put_u64(&out, IOSPAN_A_START_NS, req->start);
	put_u64(&out, IOSPAN_A_LATENCY_NS, req->cursor - req->start);
	if (likely(req->state & RQ_SIZED))
		put_u64(&out, IOSPAN_A_BYTES, req->bytes);
	else if (ended && iospan_op_writes(req->op))
		put_u64(&out, IOSPAN_A_BYTES, max_t(s64, req->result, 0));
	if (likely(req->state & RQ_PLACED))
		put_u64(&out, IOSPAN_A_OFFSET, req->offset);

	out.at = write_stages(out.at, req->segments, req->nr_segments);
	to->at = write_segments(out.at, req->segments,
				min_t(u8, req->nr_segments, REQUEST_SEGMENTS));
	return unlikely(req->state & RQ_UNUSUAL) && put_unusual(to, req, session, ended);
}

/**
 * iospan_put_call() - put the attributes of a call that has not ended
 * @out: where to put it
 * @req: the request
 * @session: who asks
 */
void iospan_put_call(struct iospan_buffer *out, const struct iospan_request *req,
		     const struct iospan_session *session)
{
	put_u64(out, IOSPAN_A_ID, req->id);
	put_subject(out, req);
	put_outcome(out, req, session, 0, false);
}

/* Makes a CALL record in @draft. */
void iospan_record_call(struct iospan_draft *draft, const struct iospan_request *req,
			const struct iospan_session *session, u32 flags)
{
	struct iospan_buffer out = { draft->data, draft->data + sizeof(draft->data) };
	struct nlattr *nest = put_nest(&out, IOSPAN_A_CALL);

	put_u64(&out, IOSPAN_A_ID, req->id);
	/* A new inode may have all the addresses of the one before it. */
	if (unlikely(draft->key != req->target.key || draft->file_key != req->target.file_key ||
		     draft->tid != req->tid || !draft->key)) {
		put_subject(&out, req);
		draft->key = req->target.key;
		draft->file_key = req->target.file_key;
		draft->tid = req->tid;
		draft->subject_end = out.at;
	}
	out.at = draft->subject_end;
	if (put_outcome(&out, req, session, flags, true))
		nest->nla_type |= RECORD_HAS_FRAMES;
	put_nest_end(&out, nest);
}

void iospan_record_volatile(struct iospan_buffer *out, u64 id)
{
	struct nlattr *nest = put_nest(out, IOSPAN_A_DURABILITY);

	put_u64(out, IOSPAN_A_ID, id);
	put_u32(out, IOSPAN_A_STATE, IOSPAN_STATE_VOLATILE);
	put_nest_end(out, nest);
}

/**
 * iospan_record_fate() - put a DURABILITY record, under the worker's lock
 * @out: where to put it
 * @tracked: the tracked write
 * @now: the time
 *
 * Return: the write's state.
 */
enum iospan_state iospan_record_fate(struct iospan_buffer *out,
				     const struct iospan_tracked_write *tracked, u64 now)
{
	struct nlattr *nest = put_nest(out, IOSPAN_A_DURABILITY);
	static u64 segments[EXTENT_SEGMENTS];
	const struct iospan_writeback_extent *last;
	struct iospan_fate fate;

	iospan_tracked_fate(tracked, &fate);
	last = fate.last;
	put_u64(out, IOSPAN_A_ID, tracked->id);
	put_u32(out, IOSPAN_A_STATE, fate.state);
	if (fate.error)
		put_u32(out, IOSPAN_A_ERROR, fate.error);
	if (fate.written) {
		put_u32(out, IOSPAN_A_LINK,
			fate.inferred ? IOSPAN_LINK_INFERRED : IOSPAN_LINK_EXACT);
		put_u64(out, IOSPAN_A_WRITTEN_NS, max(fate.written, tracked->start));
	}
	if (fate.state == IOSPAN_STATE_DURABLE)
		put_u64(out, IOSPAN_A_DURABLE_NS,
			max(iospan_extent_durable_at(last), tracked->start));

	if (fate.state != IOSPAN_STATE_UNKNOWN)
		put_segments(out, segments,
			     iospan_extent_segments(last, tracked->start, tracked->returned, now,
						    segments));
	if (last && (last->io || last->progress != PROGRESS_DISCARDED)) {
		if (last->trigger)
			put_u32(out, IOSPAN_A_TRIGGER, last->trigger);
		put_nested_process(out, IOSPAN_A_TRIGGERED_BY, last->triggered_by);
		put_nested_process(out, IOSPAN_A_COMMITTER, last->commit.thread);
	}
	if (tracked->pieces)
		iospan_put_carriers(out, tracked);
	put_nest_end(out, nest);
	return fate.state;
}

/* In the span's own process. */
void iospan_record_span(struct iospan_buffer *out, const struct iospan_span *span,
			const struct iospan_session *session, u64 now)
{
	struct nlattr *nest = put_nest(out, IOSPAN_A_SPAN), *arg;
	unsigned int i;

	put_tag(out, &span->tag);
	if (span->parent_id)
		put_u64(out, IOSPAN_A_PARENT_SPAN_ID, span->parent_id);
	if (span->category[0])
		put_text(out, IOSPAN_A_CATEGORY, span->category, sizeof(span->category));
	for (i = 0; i < span->nr_args; i++) {
		arg = put_nest(out, IOSPAN_A_ARG);
		put_text(out, IOSPAN_A_NAME, span->args[i].name, sizeof(span->args[i].name));
		put_text(out, IOSPAN_A_VALUE, span->args[i].value, sizeof(span->args[i].value));
		put_nest_end(out, arg);
	}
	iospan_put_process(out, iospan_process_of(current));
	put_u32(out, IOSPAN_A_TID, span->tid);
	put_u64(out, IOSPAN_A_START_NS, span->start);
	put_u64(out, IOSPAN_A_LATENCY_NS, max(elapsed(span->start, now), span->self_ns));
	put_u64(out, IOSPAN_A_SELF_NS, span->self_ns);
	put_u64(out, IOSPAN_A_CALLS, span->calls);
	put_u64(out, IOSPAN_A_BYTES, span->bytes);
	put_counts(out, &span->counts, session);
	put_nest_end(out, nest);
}

static void export_frames(struct iospan_buffer *out, const struct nlattr *attr)
{
	char name[STACK_NAME_MAX];
	unsigned long frame;
	bool started = false;
	int at;

	for (at = 0; at < nla_len(attr); at += sizeof(frame)) {
		memcpy(&frame, nla_data(attr) + at, sizeof(frame));
		iospan_stack_symbol(frame, name);
		/* The way from the scheduler to our own hook is of no interest. */
		started |= !str_has_prefix(name, "__traceiter_");
		if (started)
			put_string(out, IOSPAN_A_FRAME, name);
	}
}

/**
 * iospan_records_fitting() - measure records for iospan_record_export()
 * @records: some whole records
 * @len: in bytes
 * @room: for the exported ones
 * @left: gets how many do not fit
 *
 * Return: the size of those that do.
 */
size_t iospan_records_fitting(const void *records, size_t len, size_t room, u64 *left)
{
	size_t at, need = 0, fitting = 0;
	const struct nlattr *record;

	for (*left = 0, at = 0; at < len; at += record->nla_len) {
		record = records + at;
		need += record->nla_len + (record->nla_type & RECORD_HAS_FRAMES ? FRAMES_MAX : 0);
		if (need <= room)
			fitting += record->nla_len;
		else
			++*left;
	}
	return fitting;
}

/**
 * iospan_record_export() - copy attributes or records, with names in place of addresses
 * @out: where to put it
 * @attrs: what to copy
 * @len: in bytes
 */
void iospan_record_export(struct iospan_buffer *out, const void *attrs, size_t len)
{
	const void *run = attrs, *end = attrs + len;
	const struct nlattr *attr;
	struct nlattr *nest;

	for (attr = attrs; (void *)attr < end; attr = (void *)attr + NLA_ALIGN(attr->nla_len)) {
		if (attr->nla_type != RECORD_RAW_FRAMES && !(attr->nla_type & RECORD_HAS_FRAMES))
			continue;
		put_raw(out, run, (void *)attr - run);
		run = (void *)attr + NLA_ALIGN(attr->nla_len);
		if (attr->nla_type == RECORD_RAW_FRAMES) {
			export_frames(out, attr);
		} else {
			nest = put_nest(out, nla_type(attr));
			iospan_record_export(out, nla_data(attr), nla_len(attr));
			put_nest_end(out, nest);
		}
	}
	put_raw(out, run, end - run);
}
