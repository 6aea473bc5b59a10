// SPDX-License-Identifier: GPL-2.0
/*
 * The iospan:* tracepoints.  Enabling any of them attaches the hooks, as a
 * session would.  A request's stages are all reported as it ends, so that they
 * fire in its own task and perf sees them when it follows one process.
 */
#include <linux/trace_events.h>

#include "control.h"
#include "request.h"
#include "trace.h"
#include "waiter.h"

static atomic_t enabled;

/* These run under tracepoints_mutex, which attaching needs too. */
static int iospan_trace_enabled(void)
{
	if (atomic_inc_return(&enabled) == 1)
		iospan_control_review();
	return 0;
}

static void iospan_trace_disabled(void)
{
	if (atomic_dec_and_test(&enabled))
		iospan_control_review();
}

#define CREATE_TRACE_POINTS
#include "events.h"

bool iospan_trace_wanted(void)
{
	return atomic_read(&enabled);
}

/* perf starts its command as soon as this returns, so the hooks must be in place by then. */
static int register_event(struct trace_event_call *call, enum trace_reg type, void *data)
{
	int err = trace_event_reg(call, type, data);

#ifdef CONFIG_PERF_EVENTS
	if (type == TRACE_REG_PERF_REGISTER)
		iospan_control_settle();
#endif
	if (type == TRACE_REG_REGISTER)
		iospan_control_settle();
	return err;
}

#ifdef CONFIG_PERF_EVENTS
/* perf lets anyone count an event in their own process, but ours hook everyone's. */
static int permit_event(struct trace_event_call *call, struct perf_event *event)
{
	return event->parent || perfmon_capable() ? 0 : -EPERM;
}
#endif

static void adapt(struct trace_event_call *call)
{
	call->class->reg = register_event;
#ifdef CONFIG_PERF_EVENTS
	call->perf_perm = permit_event;
#endif
}

void iospan_trace_init(void)
{
	adapt(&event_iospan_request_begin);
	adapt(&event_iospan_request_stage);
	adapt(&event_iospan_request_end);
	adapt(&event_iospan_request_link);
	adapt(&event_iospan_request_durable);
}

void iospan_trace_begin(const struct iospan_request *req)
{
	trace_iospan_request_begin(req->id, req->op);
}

void iospan_trace_end(const struct iospan_request *req)
{
	const struct iospan_name *name = req->target.name;
	unsigned int i;
	u64 at = 0;

	for (i = 0; i < req->nr_segments; i++) {
		trace_iospan_request_stage(req->id,
					   iospan_model[segment_stage(req->segments[i])].name, at,
					   segment_ns(req->segments[i]));
		at += segment_ns(req->segments[i]);
	}
	trace_iospan_request_end(req->id, req->op, name ? name->text : "",
				 req->state & RQ_PLACED ? req->offset : -1, req->result, at);
}

void iospan_trace_link(u64 id, const struct iospan_io *io)
{
	trace_iospan_request_link(id, io->id, io->op, io->disk->whole->dev, io->sector, io->bytes);
}

void iospan_trace_durable(const struct iospan_waiter *waiter)
{
	struct iospan_fate fate;
	u64 durable = 0;

	iospan_waiter_fate(waiter, &fate);
	if (fate.state == IOSPAN_STATE_DURABLE)
		durable = iospan_batch_durable_at(fate.last);
	trace_iospan_request_durable(waiter->id, fate.state, elapsed(waiter->start, fate.written),
				     elapsed(waiter->start, durable));
}
