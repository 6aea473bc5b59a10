/* SPDX-License-Identifier: GPL-2.0 */
/* The iospan:* tracepoints.  Only the files that fire one include this. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM iospan

#if !defined(IOSPAN_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define IOSPAN_EVENTS_H

#include <linux/tracepoint.h>

#include "op.h"

#define OP_VALUE(op, ...)		TRACE_DEFINE_ENUM(op);
#define OP_SYMBOL(op, name, ...) \
	, { op, name }
#define show_symbol(...)		__print_symbolic(__VA_ARGS__)
#define show_op(op)			show_symbol(op IOSPAN_OPS(OP_SYMBOL))

IOSPAN_OPS(OP_VALUE)

#define show_io_op(op) __print_symbolic(op,					\
	{ 0, "write" }, { 1, "read" }, { 2, "flush" }, { 3, "other" })

#define show_state(state) __print_symbolic(state,				\
	{ 0, "unknown" }, { 1, "dirty" }, { 2, "written" }, { 3, "durable" },	\
	{ 4, "discarded" }, { 5, "failed" }, { 6, "volatile" })

TRACE_EVENT_FN(iospan_request_begin,
	TP_PROTO(u64 id, u32 op),
	TP_ARGS(id, op),
	TP_STRUCT__entry(
		__field(u64, id)
		__field(u32, op)
	),
	TP_fast_assign(
		__entry->id = id;
		__entry->op = op;
	),
	TP_printk("id=%llu op=%s", __entry->id, show_op(__entry->op)),
	iospan_trace_enabled, iospan_trace_disabled
);

TRACE_EVENT_FN(iospan_request_stage,
	TP_PROTO(u64 id, const char *stage, u64 at_ns, u64 for_ns),
	TP_ARGS(id, stage, at_ns, for_ns),
	TP_STRUCT__entry(
		__field(u64, id)
		__field(u64, at_ns)
		__field(u64, for_ns)
		__array(char, stage, 32)
	),
	TP_fast_assign(
		__entry->id = id;
		__entry->at_ns = at_ns;
		__entry->for_ns = for_ns;
		strscpy_pad(__entry->stage, stage, sizeof(__entry->stage));
	),
	TP_printk("id=%llu stage=%s at_ns=%llu for_ns=%llu", __entry->id, __entry->stage,
		  __entry->at_ns, __entry->for_ns),
	iospan_trace_enabled, iospan_trace_disabled
);

TRACE_EVENT_FN(iospan_request_end,
	TP_PROTO(u64 id, u32 op, const char *path, s64 offset, s64 result, u64 latency_ns),
	TP_ARGS(id, op, path, offset, result, latency_ns),
	TP_STRUCT__entry(
		__field(u64, id)
		__field(s64, offset)
		__field(s64, result)
		__field(u64, latency_ns)
		__field(u32, op)
		__dynamic_array(char, path, strnlen(path, 1023) + 1)
	),
	TP_fast_assign(
		__entry->id = id;
		__entry->offset = offset;
		__entry->result = result;
		__entry->latency_ns = latency_ns;
		__entry->op = op;
		strscpy(__get_dynamic_array(path), path, __get_dynamic_array_len(path));
	),
	TP_printk("id=%llu op=%s offset=%lld result=%lld latency_ns=%llu path=%s", __entry->id,
		  show_op(__entry->op), __entry->offset, __entry->result, __entry->latency_ns,
		  __get_str(path)),
	iospan_trace_enabled, iospan_trace_disabled
);

TRACE_EVENT_FN(iospan_request_link,
	TP_PROTO(u64 id, u64 io, u32 op, u32 dev, u64 sector, u32 bytes),
	TP_ARGS(id, io, op, dev, sector, bytes),
	TP_STRUCT__entry(
		__field(u64, id)
		__field(u64, io)
		__field(u64, sector)
		__field(u32, bytes)
		__field(u32, dev)
		__field(u32, op)
	),
	TP_fast_assign(
		__entry->id = id;
		__entry->io = io;
		__entry->sector = sector;
		__entry->bytes = bytes;
		__entry->dev = dev;
		__entry->op = op;
	),
	TP_printk("id=%llu io=%llu op=%s dev=%u,%u sector=%llu bytes=%u", __entry->id, __entry->io,
		  show_io_op(__entry->op), MAJOR(__entry->dev), MINOR(__entry->dev),
		  __entry->sector, __entry->bytes),
	iospan_trace_enabled, iospan_trace_disabled
);

TRACE_EVENT_FN(iospan_request_durable,
	TP_PROTO(u64 id, u32 state, u64 written_ns, u64 durable_ns),
	TP_ARGS(id, state, written_ns, durable_ns),
	TP_STRUCT__entry(
		__field(u64, id)
		__field(u64, written_ns)
		__field(u64, durable_ns)
		__field(u32, state)
	),
	TP_fast_assign(
		__entry->id = id;
		__entry->written_ns = written_ns;
		__entry->durable_ns = durable_ns;
		__entry->state = state;
	),
	TP_printk("id=%llu state=%s written_ns=%llu durable_ns=%llu", __entry->id,
		  show_state(__entry->state), __entry->written_ns, __entry->durable_ns),
	iospan_trace_enabled, iospan_trace_disabled
);

#endif /* IOSPAN_EVENTS_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH base
#define TRACE_INCLUDE_FILE events
#include <trace/define_trace.h>
