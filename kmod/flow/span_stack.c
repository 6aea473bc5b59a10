// SPDX-License-Identifier: GPL-2.0
/*
 * Application spans: a stack on each thread, of which only the innermost is
 * given time, events and requests.
 */
#include <linux/hashtable.h>
#include <linux/sched/signal.h>
#include <linux/stringhash.h>

#include "internal.h"

static DEFINE_SPINLOCK(detached_lock);
static DEFINE_HASHTABLE(detached, 8);	/* by process, since every exit looks */

/* Makes @span the innermost, or none. */
static void turn_to(struct iospan_task *task, struct iospan_span *span, u64 now)
{
	if (task->span) {
		task->span->self_ns += elapsed(task->span->resumed, now);
		iospan_counts_pause(&task->span->counts, current);
	}
	task->span = span;
	if (span) {
		span->resumed = now;
		iospan_counts_resume(&span->counts, current);
	}
}

static void push(struct iospan_task *task, struct iospan_span *span, u64 now)
{
	span->outer = task->span;
	span->depth = span->outer ? span->outer->depth + 1 : 1;
	turn_to(task, span, now);
}

static struct iospan_span *pop(struct iospan_task *task, u64 now)
{
	struct iospan_span *span = task->span;

	if (span->outer)
		span->outer->sessions |= span->sessions;
	turn_to(task, span->outer, now);
	return span;
}

static void end(struct iospan_span *span, u64 now)
{
	iospan_sessions_keep_span(span, now);
	iospan_span_free(span);
}

/* Turns preemption off, like a hook, even where it fails. */
static int enter(struct iospan_task **task, bool pushing)
{
	preempt_disable();
	if (!READ_ONCE(iospan_live))
		return -ESRCH;
	*task = pushing ? iospan_task_enter() : iospan_task_current();
	if (!*task)
		return pushing ? -ENOMEM : -ENOENT;
	if (pushing && (*task)->span && (*task)->span->depth == IOSPAN_SPAN_DEPTH_MAX)
		return -E2BIG;
	return 0;
}

/**
 * iospan_span_open() - make a span the current thread's innermost
 * @span: the span
 *
 * Takes @span over, also where it fails.
 *
 * Return: 0, -ESRCH with no session, -E2BIG or -ENOMEM.
 */
int iospan_span_open(struct iospan_span *span)
{
	struct iospan_task *task;
	int err = enter(&task, true);

	if (err) {
		iospan_lose(LOSS_SPANS, err != -ESRCH);
		iospan_span_free(span);
		goto out;
	}
	if (task->span && !span->parent_id)
		span->parent_id = task->span->tag.id;
	if (task->span && !memchr_inv(span->tag.trace, 0, TRACE_ID_BYTES))
		memcpy(span->tag.trace, task->span->tag.trace, TRACE_ID_BYTES);
	span->tag.name_key = hashlen_string(NULL, span->tag.name) * GOLDEN_RATIO_64;
	span->process = current->signal;
	span->tid = current->pid;
	span->start = iospan_now();
	iospan_counts_start(&span->counts);
	push(task, span, span->start);
out:
	preempt_enable();
	return err;
}

/**
 * iospan_span_close() - end one of the current thread's spans, and those inside it
 * @id: its id
 *
 * Return: 0, -ESRCH with no session, or -ENOENT.
 */
int iospan_span_close(u64 id)
{
	struct iospan_span *span, *outer;
	struct iospan_task *task;
	int err = enter(&task, false);
	u64 now = iospan_now();

	if (err)
		goto out;
	for (span = task->span; span && span->tag.id != id; span = span->outer)
		;
	if (!span) {
		err = -ENOENT;
		goto out;
	}
	for (outer = span->outer; task->span != outer;)
		end(pop(task, now), now);
out:
	preempt_enable();
	return err;
}

static struct hlist_head *own_detached(void)
{
	return &detached[hash_ptr(current->signal, HASH_BITS(detached))];
}

/**
 * iospan_span_detach() - take the innermost span off the current thread
 * @id: its id
 *
 * Return: 0, -ESRCH with no session, or -ENOENT.
 */
int iospan_span_detach(u64 id)
{
	struct iospan_task *task;
	int err = enter(&task, false);

	if (!err && (!task->span || task->span->tag.id != id))
		err = -ENOENT;
	if (!err) {
		spin_lock(&detached_lock);
		hlist_add_head(&pop(task, iospan_now())->detached, own_detached());
		spin_unlock(&detached_lock);
	}
	preempt_enable();
	return err;
}

/* One of this process's detached spans: that with @id, or with 0 any. */
static struct iospan_span *take_detached(u64 id)
{
	struct iospan_span *span, *found = NULL;

	spin_lock(&detached_lock);
	hlist_for_each_entry(span, own_detached(), detached) {
		if (span->process == current->signal && (!id || span->tag.id == id)) {
			hlist_del(&span->detached);
			found = span;
			break;
		}
	}
	spin_unlock(&detached_lock);
	return found;
}

/**
 * iospan_span_attach() - resume a span that a thread of this process detached
 * @id: its id
 *
 * Return: 0, -ESRCH with no session, -E2BIG, -ENOMEM or -ENOENT.
 */
int iospan_span_attach(u64 id)
{
	struct iospan_span *span;
	struct iospan_task *task;
	int err = enter(&task, true);

	if (!err) {
		span = take_detached(id);
		if (span)
			push(task, span, iospan_now());
		else
			err = -ENOENT;
	}
	preempt_enable();
	return err;
}

void iospan_span_count(struct iospan_span *span, const struct iospan_request *req)
{
	span->sessions |= req->sessions;
	span->calls++;
	if (iospan_op_writes(req->op) && req->result > 0)
		span->bytes += req->result;
}

void iospan_spans_exit(struct iospan_task *task)
{
	u64 now = iospan_now();

	while (task->span)
		end(pop(task, now), now);
}

void iospan_spans_process_exit(void)
{
	struct iospan_span *span;

	while (!hlist_empty(own_detached()) && (span = take_detached(0)))
		end(span, iospan_now());
}

/* These two run once no hook is attached or running. */
void iospan_spans_discard(struct iospan_task *task)
{
	struct iospan_span *span;

	while ((span = task->span)) {
		task->span = span->outer;
		iospan_span_free(span);
	}
}

void iospan_spans_purge(void)
{
	struct iospan_span *span;
	struct hlist_node *next;
	int i;

	hash_for_each_safe(detached, i, next, span, detached)
		iospan_span_free(span);
	hash_init(detached);
}
