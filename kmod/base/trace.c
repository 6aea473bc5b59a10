// SPDX-License-Identifier: GPL-2.0
/*
 * The iospan:* tracepoints.  Enabling any of them attaches the hooks, as a
 * session would.  A request's stages are all reported as it ends, so that they
 * fire in its own task and perf sees them when it follows one process.
 */
#include <linux/trace_events.h>
#include <linux/workqueue.h>

#include "trace.h"

static atomic_t enabled;
static struct work_struct *watcher;

static void changed(void)
{
	struct work_struct *work = READ_ONCE(watcher);

	if (work)
		queue_work(system_long_wq, work);
}

static void await_watcher(void)
{
	struct work_struct *work = READ_ONCE(watcher);

	if (work)
		flush_work(work);
}

/**
 * iospan_trace_watch() - learn when the first tracepoint is enabled and the last disabled
 * @work: queued then, and awaited before the enabling returns; NULL to stop
 */
void iospan_trace_watch(struct work_struct *work)
{
	WRITE_ONCE(watcher, work);
}

/* These run under tracepoints_mutex, which attaching needs too. */
static int iospan_trace_enabled(void)
{
	if (atomic_inc_return(&enabled) == 1)
		changed();
	return 0;
}

static void iospan_trace_disabled(void)
{
	if (atomic_dec_and_test(&enabled))
		changed();
}

#define CREATE_TRACE_POINTS
#include "events.h"

/**
 * iospan_trace_wanted() - ask about the tracepoints
 *
 * Return: whether any is enabled.
 */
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
		await_watcher();
#endif
	if (type == TRACE_REG_REGISTER)
		await_watcher();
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

/**
 * iospan_trace_init() - make enabling an event wait for the hooks, and need privilege
 */
void iospan_trace_init(void)
{
	adapt(&event_iospan_request_begin);
	adapt(&event_iospan_request_stage);
	adapt(&event_iospan_request_end);
	adapt(&event_iospan_request_link);
	adapt(&event_iospan_request_durable);
}
