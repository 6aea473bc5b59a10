// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "live/batch_queue.h"
#include "live/capture.h"
#include "util/fail.h"
#include "util/interrupt.h"
#include "util/progress.h"

#define TICK_NS		(100 * NS_PER_MS)
/* A read that brings less has caught up.  Asking again at once would cost more than it got. */
#define CAUGHT_UP_BYTES	(IOSPAN_MESSAGE_MAX / 4)
/* After so much without catching up, a slow consumer is not going to. */
#define BEHIND_BYTES	(32 << 20)
#define READER_NICE	(-20)

struct pump {
	struct capture *capture;
	const struct capture_consumer *consumer;
	struct batch_queue *aside;	/* read, and not yet consumed */
	size_t bytes;		/* of the last read */
	size_t backlog;		/* since it last caught up */
	uint64_t tick_ns;
	uint64_t due_ns;	/* the consumer's own */
	bool readable;		/* the session may have records for us */
	bool enough;		/* for the consumer */
	bool gone;		/* the session was stopped under us */
};

void capture_open(struct capture *capture, const struct options *options, char **command,
		  enum session_use use)
{
	struct options with_child = *options;
	struct iospan_session *before;
	struct iospan *io;

	*capture = (struct capture){ .options = options };
	if (command && *command) {
		if (options->settings.pids[0])
			die_usage("give --pid or a command, not both");
		failure_status = STATUS_TRACER_FAILED;
		child_fork(&capture->child, command);
		with_child.settings.pids[0] = capture->child.pid;
		use = SESSION_COMMAND;
	}
	session_open(&capture->session, &with_child, use);
	if (capture->session.own)
		return;
	io = capture->session.io;
	session_follow(&capture->session, IOSPAN_FOLLOW_FROM_NOW);
	session_check(io, iospan_session_get(io, &before));
	capture->calls_before = before->calls;
	capture->retained_before = before->retained;
	capture->unseen_before = before->unseen;
	iospan_session_free(before);
}

static void heed(struct pump *pump, int result)
{
	errno = -result;
	if (result < 0)
		die("cannot take the session's records: %m");
	pump->enough |= result;
}

static void consume_oldest(struct pump *pump)
{
	heed(pump, batch_queue_take(pump->aside, pump->consumer->batch, pump->consumer->arg));
}

static int take_batch(const void *batch, size_t size, void *arg)
{
	struct pump *pump = arg;
	bool behind = pump->consumer->slow && pump->backlog > BEHIND_BYTES;

	pump->bytes += size;
	if (!behind && batch_queue_is_empty(pump->aside)) {
		heed(pump, pump->consumer->batch(batch, size, pump->consumer->arg));
		return 0;
	}
	/* A capture may never end, so its backlog must not fill a disk. */
	while (batch_queue_fills_memory(pump->aside))
		consume_oldest(pump);
	return batch_queue_add(batch, size, pump->aside);
}

static bool read_once(struct pump *pump)
{
	struct iospan *io = pump->capture->session.io;
	bool more;
	int error;

	pump->bytes = 0;
	error = iospan_read(io, take_batch, pump, &more);
	if (error == -ESRCH && !pump->capture->session.own) {
		note("the session has been stopped");
		pump->gone = true;
		return false;
	}
	session_check(io, error);
	return more;
}

static void tick(struct pump *pump)
{
	pump->due_ns = NEVER;
	if (pump->consumer->tick)
		heed(pump, pump->consumer->tick(pump->consumer->arg, &pump->due_ns));
	pump->tick_ns = now_ns() + TICK_NS;
}

static void await_records(struct pump *pump, uint64_t deadline_ns)
{
	FILE *output = pump->consumer->output;
	struct pollfd fds[] = {
		{ .fd = iospan_fd(pump->capture->session.io), .events = POLLIN },
		{ .fd = output ? fileno(output) : -1 },
	};

	wait_for_any(fds, ARRAY_SIZE(fds), deadline_ns);
	pump->readable = fds[0].revents;
	pump->enough |= fds[1].revents;
}

/* Emptying the kernel's ring comes first, then what was put aside, and then sleep. */
static void step(struct pump *pump, uint64_t deadline_ns)
{
	if (pump->readable) {
		read_once(pump);
		pump->readable = pump->bytes >= CAUGHT_UP_BYTES;
		pump->backlog = pump->readable ? pump->backlog + pump->bytes : 0;
	} else if (!batch_queue_is_empty(pump->aside)) {
		consume_oldest(pump);
		await_records(pump, 0);
	} else {
		tick(pump);
		if (!pump->enough)
			await_records(pump, MIN(pump->due_ns, deadline_ns));
	}
	if (now_ns() >= pump->tick_ns)
		tick(pump);
}

static bool is_over(struct pump *pump)
{
	struct child *child = &pump->capture->child;

	/* A command decides for itself what a signal means. */
	return pump->enough || pump->gone || (child->pid ? child_reap(child, false) : interrupted());
}

static uint64_t bytes_at_risk(struct iospan *io)
{
	struct iospan_totals *totals;
	uint64_t bytes;

	session_check(io, iospan_totals_get(io, IOSPAN_KEY_BIT(RISK), &totals));
	bytes = iospan_row_at_risk(iospan_totals_row(totals, IOSPAN_KEY_RISK));
	iospan_totals_free(totals);
	return bytes;
}

static bool anything_waits(struct iospan *io)
{
	struct iospan_session *session;
	uint64_t waiting;

	session_check(io, iospan_session_get(io, &session));
	waiting = session->waiting;
	iospan_session_free(session);
	return waiting || bytes_at_risk(io);
}

static void linger(struct pump *pump)
{
	uint64_t start = now_ns(), limit = pump->capture->options->linger_ns;

	while (!pump->enough && !pump->gone && !interrupted() && now_ns() - start < limit &&
	       (pump->backlog || anything_waits(pump->capture->session.io))) {
		progress("Waiting for the data to be safe", now_ns() - start, limit);
		/* Nothing announces that data which is not retained has become safe. */
		step(pump, MIN(start + limit, now_ns() + TICK_NS));
	}
	progress_end();
}

void capture_run(struct capture *capture, const struct capture_consumer *consumer)
{
	struct pump pump = {
		.capture = capture, .consumer = consumer, .aside = batch_queue_new(),
		.readable = true,
	};
	uint64_t duration = capture->options->duration_ns;
	uint64_t deadline = duration ? now_ns() + duration : NEVER;
	int usual_nice = getpriority(PRIO_PROCESS, 0);
	struct iospan *io = capture->session.io;

	/*
	 * The command was forked before this.  Without the privilege it fails, and the
	 * ring has more to hold.
	 */
	setpriority(PRIO_PROCESS, 0, READER_NICE);
	interrupt_catch();
	if (capture->child.pid)
		child_release(&capture->child);
	while (!is_over(&pump) && now_ns() < deadline)
		step(&pump, deadline);
	linger(&pump);

	if (capture->session.own) {
		session_check(io, iospan_session_finish(io));
		while (read_once(&pump))
			;
	} else if (!pump.gone) {
		/* Its records may never end. */
		while (read_once(&pump) && pump.bytes >= CAUGHT_UP_BYTES && now_ns() < pump.tick_ns)
			;
	}
	setpriority(PRIO_PROCESS, 0, usual_nice);
	while (!batch_queue_is_empty(pump.aside))
		consume_oldest(&pump);
	batch_queue_free(pump.aside);
	tick(&pump);
}

int capture_close(struct capture *capture)
{
	session_close(&capture->session);
	if (capture->child.pid)
		child_reap(&capture->child, true);
	return capture->child.status;
}
