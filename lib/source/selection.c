// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/selection.h"

void selection_free(struct selection *selection)
{
	if (!selection)
		return;
	devices_free(selection->devices);
	pool_release(&selection->pool);
	free(selection);
}

static void sample(struct selection *selection, struct samples *samples, const char *value)
{
	if (!value || samples->n > SAMPLES_MAX)
		return;
	for (size_t i = 0; i < samples->n; i++)
		if (!strcmp(samples->values[i], value))
			return;
	samples->values[samples->n] = pool_string(&selection->pool, value);
	samples->n += !!samples->values[samples->n];
}

static void note_rejected(struct selection *s, const struct iospan_request *request)
{
	const struct iospan_filter *filter = &s->filter;
	char pid[sizeof("4294967295")];

	s->longest_ns = MAX(s->longest_ns, request->latency_ns);
	s->end_ns = MAX(s->end_ns, request->start_ns + request->latency_ns);
	if (filter->n_pids && request->task.pid != s->last_pid) {
		snprintf(pid, sizeof(pid), "%u", request->task.pid);
		sample(s, &s->pids, pid);
	}
	s->last_pid = request->task.pid;
	sample(s, &s->comms, filter->comm ? request->task.comm : NULL);
	sample(s, &s->cgroups, filter->cgroup ? request->task.cgroup : NULL);
	sample(s, &s->paths, filter->path ? request->path : NULL);
	sample(s, &s->ops, filter->ops ? iospan_op_name(request->op) : NULL);
}

static const char *list_samples(struct selection *selection, const struct samples *samples)
{
	size_t size = sizeof("...");
	char *list, *at;

	for (size_t i = 0; i < samples->n; i++)
		size += strlen(", ") + strlen(samples->values[i]);
	list = samples->n ? pool_alloc(&selection->pool, size) : NULL;
	at = list;
	for (size_t i = 0; list && i < samples->n; i++)
		at = stpcpy(stpcpy(at, i ? ", " : ""), i < SAMPLES_MAX ? samples->values[i] : "...");
	return list;
}

const struct iospan_unmatched *selection_unmatched(struct selection *s)
{
	bool timed = s->filter.from_ns || s->filter.to_ns;

	if (s->matched || !s->end_ns)
		return NULL;
	s->unmatched = (struct iospan_unmatched){
		.pids = list_samples(s, &s->pids),
		.comms = list_samples(s, &s->comms),
		.cgroups = list_samples(s, &s->cgroups),
		.paths = list_samples(s, &s->paths),
		.ops = list_samples(s, &s->ops),
		.devices = s->devices ? devices_list(s->devices, true) : NULL,
		.longest_ns = s->filter.slower_ns ? s->longest_ns : 0,
		.last_ns = timed && s->end_ns > s->start_ns ? s->end_ns - s->start_ns : 0,
	};
	return &s->unmatched;
}

static bool lies_within(const char *path, const char *top)
{
	size_t length = top ? strlen(top) : 0;

	return !top || (path && !strncmp(path, top, length) &&
			(length == 1 || !path[length] || path[length] == '/'));
}

static bool takes_task(const struct iospan_filter *filter, const struct iospan_task *task,
		       uint32_t tid)
{
	bool listed = !filter->n_pids;

	for (size_t i = 0; i < filter->n_pids; i++)
		listed |= filter->pids[i] == task->pid || filter->pids[i] == tid;
	return listed && lies_within(task->cgroup, filter->cgroup) &&
	       (!filter->comm || !strcmp(filter->comm, task->comm ?: ""));
}

/* Any overlap counts: the call that matters at some moment may have begun long before it. */
static bool takes_time(const struct selection *selection, uint64_t start_ns, uint64_t latency_ns)
{
	return start_ns + latency_ns >= selection->from_ns && start_ns < selection->to_ns;
}

bool selection_takes(struct selection *selection, const struct iospan_request *request)
{
	const struct iospan_filter *filter = &selection->filter;
	bool takes = request->latency_ns >= filter->slower_ns &&
		     takes_time(selection, request->start_ns, request->latency_ns) &&
		     (!filter->ops || (request->op < 64 && filter->ops >> request->op & 1)) &&
		     takes_task(filter, &request->task, request->tid) &&
		     lies_within(request->path, filter->path) &&
		     (!selection->devices || devices_chosen(selection->devices, request->device));

	selection->matched |= takes;
	if (!selection->matched)
		note_rejected(selection, request);
	return takes;
}

bool selection_takes_span(const struct selection *selection, const struct iospan_span_record *span)
{
	return takes_time(selection, span->start_ns, span->latency_ns) &&
	       takes_task(&selection->filter, &span->task, span->tid);
}
