// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "selection.h"
#include "util/fail.h"

static void add_device(struct selection *selection, const char *name, size_t length)
{
	if (selection->n_devices < SELECTION_DEVICES_MAX)
		snprintf(selection->devices[selection->n_devices++], sizeof(*selection->devices),
			 "%.*s", (int)length, name);
}

static const char *without(const char *prefix, const char *text)
{
	return strncmp(text, prefix, strlen(prefix)) ? text : text + strlen(prefix);
}

/* Add each device whose fact "block.DEVICE.property" has this value. */
static bool add_devices_with(struct selection *selection, const struct iospan_recording *recording,
			     const char *property, const char *value)
{
	size_t before = selection->n_devices;

	for (size_t i = 0; i < recording->n_facts; i++) {
		const struct iospan_fact *fact = &recording->facts[i];
		const char *device = without("block.", fact->name), *dot = strrchr(device, '.');

		if (device != fact->name && dot && !strcmp(dot + 1, property) &&
		    !strcmp(fact->value, value))
			add_device(selection, device, dot - device);
	}
	return selection->n_devices > before;
}

/* The devices and mounts are those of the machine that was recorded. */
static void resolve_device(struct selection *selection, const struct iospan_recording *recording,
			   const char *given)
{
	const char *name = without("/dev/", without("/dev/mapper/", given));
	int length = strlen(given);
	char fact[4200];

	if (*name == '/') {
		while (length > 1 && given[length - 1] == '/')
			length--;
		snprintf(fact, sizeof(fact), "mount.%.*s.device", length, given);
		name = iospan_recording_fact(recording, fact);
		if (!name)
			die("no device was mounted on %s when the recording began; see \"iospan info\", or use --path",
			    given);
	} else if (add_devices_with(selection, recording, "name", name)) {
		return;
	}
	add_device(selection, name, strlen(name));
	add_devices_with(selection, recording, "disk", name);
}

void selection_init(struct selection *selection, const struct options *options,
		    const struct time_range *range, const struct iospan_recording *recording)
{
	const struct iospan_settings *settings = &options->settings;
	uint64_t start_ns = recording->session->start_ns;

	if (range->to_ns && range->to_ns <= range->from_ns)
		die_usage("--to must come after --from");
	if (settings->path && *settings->path != '/')
		die_usage("--path must be absolute, as it was on the machine that was recorded");
	*selection = (struct selection){
		.narrows = options_filter(options) || settings->slower_ns || range->from_ns ||
			   range->to_ns,
		.settings = settings,
		.from_ns = range->from_ns ? start_ns + range->from_ns : 0,
		.to_ns = range->to_ns ? start_ns + range->to_ns : UINT64_MAX,
	};
	for (size_t i = 0; i < IOSPAN_FILTER_MAX && options->devices[i]; i++)
		resolve_device(selection, recording, options->devices[i]);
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

static bool takes_device(const struct selection *selection, const char *device)
{
	for (size_t i = 0; device && i < selection->n_devices; i++)
		if (!strcmp(selection->devices[i], device))
			return true;
	return !selection->n_devices;
}

/* Any overlap counts: the call that matters at some moment may have begun long before it. */
static bool takes_time(const struct selection *selection, uint64_t start_ns, uint64_t latency_ns)
{
	return start_ns + latency_ns >= selection->from_ns && start_ns < selection->to_ns;
}

bool selection_takes(const struct selection *selection, const struct iospan_request *request)
{
	const struct iospan_settings *settings = selection->settings;

	return !selection->narrows ||
	       (request->latency_ns >= settings->slower_ns &&
		takes_time(selection, request->start_ns, request->latency_ns) &&
		(!settings->ops || (request->op < 32 && settings->ops & 1U << request->op)) &&
		takes_task(settings, &request->task, request->tid) &&
		lies_within(request->path, settings->path) && takes_device(selection, request->device));
}

bool selection_takes_span(const struct selection *selection, const struct iospan_span_record *span)
{
	return takes_time(selection, span->start_ns, span->latency_ns) &&
	       takes_task(selection->settings, &span->task, span->tid);
}
