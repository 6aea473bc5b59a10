// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "offline/playback.h"
#include "offline/selection.h"
#include "util/fail.h"

#define SAMPLES_MAX	8
#define DEVICES_SHOWN	32

enum trait { TRAIT_PID, TRAIT_COMM, TRAIT_CGROUP, TRAIT_PATH, TRAIT_OP, N_TRAITS };

/* What the requests are like, for as long as none has matched. */
struct census {
	bool matched;
	uint64_t longest_ns;
	uint64_t end_ns;
	uint32_t last_pid;
	struct samples {
		size_t n;
		char *values[SAMPLES_MAX + 1];	/* the last only shows that there are more */
	} traits[N_TRAITS];
};

/* To free(). */
static char *list_devices(const struct iospan_devices *devices, bool only_used)
{
	const struct iospan_device *device;
	size_t size, shown = 0;
	char *list;
	FILE *file = must(open_memstream(&list, &size));

	for (size_t i = 0; (device = iospan_devices_at(devices, i)) && shown < DEVICES_SHOWN; i++) {
		if (only_used && !device->used)
			continue;
		fprintf(file, "%s%s", shown++ ? ", " : "", device->name);
		if (device->alias)
			fprintf(file, " (%s)", device->alias);
	}
	fputs(device ? ", ..." : shown ? "" : "none", file);
	fclose(file);
	return must(list);
}

/* Each call and each fate is seen once, and none is held. */
static bool learn_call(const struct iospan_request *call, void *devices)
{
	if (iospan_devices_learn(call, devices))
		die("out of memory");
	return false;
}

/* The devices and mounts are those of the machine that was recorded. */
static void choose_devices(struct selection *selection, const char *const *names,
			   struct playback *playback)
{
	struct iospan_devices *devices = must(iospan_devices_new(playback->recording));

	selection->devices = devices;
	playback_walk(playback, &(struct iospan_handlers){
		.size = sizeof(struct iospan_handlers), .arg = devices, .select = learn_call,
		.request = iospan_devices_learn, .fate = iospan_devices_learn,
	}, NULL);
	for (size_t i = 0; i < IOSPAN_FILTER_MAX && names[i]; i++) {
		if (!iospan_devices_choose(devices, names[i]))
			continue;
		if (*names[i] == '/' && strncmp(names[i], "/dev/", strlen("/dev/")))
			die("no device was mounted on %s when the recording began; use --path, or one of: %s",
			    names[i], list_devices(devices, false));
		die("--device \"%s\" matches no device of %s, which has: %s", names[i], playback->name,
		    list_devices(devices, false));
	}
}

void selection_init(struct selection *selection, const struct options *options,
		    const struct time_range *range, struct playback *playback)
{
	const struct iospan_settings *settings = &options->settings;
	uint64_t start_ns = playback->recording->session->start_ns;

	if (range->to_ns && range->to_ns <= range->from_ns)
		die_usage("--to must come after --from");
	if (settings->path && *settings->path != '/')
		die_usage("--path must be absolute, as it was on the machine that was recorded");
	*selection = (struct selection){
		.narrows = options_filter(options) || settings->slower_ns || range->from_ns ||
			   range->to_ns,
		.settings = settings,
		.start_ns = start_ns,
		.from_ns = range->from_ns ? start_ns + range->from_ns : 0,
		.to_ns = range->to_ns ? start_ns + range->to_ns : UINT64_MAX,
		.census = must(calloc(1, sizeof(struct census))),
	};
	if (options->devices[0])
		choose_devices(selection, options->devices, playback);
}

void selection_release(struct selection *selection)
{
	for (struct samples *s = selection->census->traits; s < selection->census->traits + N_TRAITS; s++)
		while (s->n)
			free(s->values[--s->n]);
	free(selection->census);
	iospan_devices_free(selection->devices);
}

static void sample(struct samples *samples, const char *value)
{
	if (!value || samples->n > SAMPLES_MAX)
		return;
	for (size_t i = 0; i < samples->n; i++)
		if (!strcmp(samples->values[i], value))
			return;
	samples->values[samples->n++] = must(strdup(value));
}

static void count_rejected(const struct selection *selection, const struct iospan_request *request)
{
	const struct iospan_settings *settings = selection->settings;
	struct census *census = selection->census;

	if (census->longest_ns < request->latency_ns)
		census->longest_ns = request->latency_ns;
	if (census->end_ns < request->start_ns + request->latency_ns)
		census->end_ns = request->start_ns + request->latency_ns;
	if (settings->pids[0] && request->task.pid != census->last_pid)
		sample(&census->traits[TRAIT_PID], text_format("%u", request->task.pid).s);
	census->last_pid = request->task.pid;
	sample(&census->traits[TRAIT_COMM], settings->comm ? request->task.comm : NULL);
	sample(&census->traits[TRAIT_CGROUP], settings->cgroup ? request->task.cgroup : NULL);
	sample(&census->traits[TRAIT_PATH], settings->path ? request->path : NULL);
	sample(&census->traits[TRAIT_OP], settings->ops ? iospan_op_name(request->op) : NULL);
}

void selection_explain(const struct selection *selection, const char *file_name)
{
	static const char *const words[N_TRAITS] = { "pids", "comms", "cgroups", "paths", "ops" };
	const struct census *census = selection->census;
	char *text, *devices;
	size_t size;
	FILE *file;

	if (census->matched || !census->end_ns)
		return;
	file = must(open_memstream(&text, &size));
	for (size_t trait = 0; trait < N_TRAITS; trait++)
		for (size_t i = 0; i < census->traits[trait].n; i++)
			fprintf(file, "%s %s", i ? "," : text_format("; its %s:", words[trait]).s,
				i < SAMPLES_MAX ? census->traits[trait].values[i] : "...");
	if (selection->devices) {
		devices = list_devices(selection->devices, true);
		fprintf(file, "; its requests' devices: %s", devices);
		free(devices);
	}
	if (selection->settings->slower_ns)
		fprintf(file, "; its slowest call took %s", text_time(census->longest_ns).s);
	if ((selection->from_ns || selection->to_ns != UINT64_MAX) && census->end_ns > selection->start_ns)
		fprintf(file, "; its last call ended after %s",
			text_time(census->end_ns - selection->start_ns).s);
	fclose(file);
	note("no request in %s matches the filters%s", file_name, (char *)must(text));
	free(text);
}

static bool lies_within(const char *path, const char *top)
{
	size_t length = top ? strlen(top) : 0;

	return !top || (path && !strncmp(path, top, length) &&
			(length == 1 || !path[length] || path[length] == '/'));
}

static bool takes_task(const struct iospan_settings *settings, const struct iospan_task *task,
		       uint32_t tid)
{
	bool listed = !settings->pids[0];

	for (size_t i = 0; i < IOSPAN_FILTER_MAX && settings->pids[i]; i++)
		listed |= settings->pids[i] == task->pid || settings->pids[i] == tid;
	return listed && lies_within(task->cgroup, settings->cgroup) &&
	       (!settings->comm || !strcmp(settings->comm, task->comm ?: ""));
}

/* Any overlap counts: the call that matters at some moment may have begun long before it. */
static bool takes_time(const struct selection *selection, uint64_t start_ns, uint64_t latency_ns)
{
	return start_ns + latency_ns >= selection->from_ns && start_ns < selection->to_ns;
}

bool selection_takes(const struct selection *selection, const struct iospan_request *request)
{
	const struct iospan_settings *settings = selection->settings;
	bool takes;

	if (!selection->narrows)
		return true;
	takes = request->latency_ns >= settings->slower_ns &&
		takes_time(selection, request->start_ns, request->latency_ns) &&
		(!settings->ops || (request->op < 32 && settings->ops & 1U << request->op)) &&
		takes_task(settings, &request->task, request->tid) &&
		lies_within(request->path, settings->path) &&
		(!selection->devices || iospan_devices_chosen(selection->devices, request->device));
	selection->census->matched |= takes;
	if (!selection->census->matched)
		count_rejected(selection, request);
	return takes;
}

bool selection_takes_span(const struct selection *selection, const struct iospan_span_record *span)
{
	return takes_time(selection, span->start_ns, span->latency_ns) &&
	       takes_task(selection->settings, &span->task, span->tid);
}
