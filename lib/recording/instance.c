// SPDX-License-Identifier: LGPL-2.1-or-later
#include <errno.h>
#include <kbuffer.h>
#include <stdlib.h>
#include <string.h>
#include <tracefs.h>
#include <unistd.h>

#include "recording/instance.h"
#include "session/connection.h"

#define BUFFER_KIB	2048	/* for each CPU: 400,000 events a second, read every 100 ms */

struct instance {
	struct iospan *io;
	struct tracefs_instance *tracefs;
	int dead_man;		/* closing it stops the tracing and frees the buffers */
	char *directory;
	struct kbuffer *parser;
	int n_cpus;
	struct tracefs_cpu *cpus[];	/* NULL for one that is offline */
};

static int set_up(struct instance *instance)
{
	char name[64];

	snprintf(name, sizeof(name), "iospan-%d-%08x", getpid(), arc4random());
	instance->tracefs = tracefs_instance_create(name);
	if (!instance->tracefs)
		return -1;
	instance->dead_man = tracefs_instance_file_open(instance->tracefs, "free_buffer",
							O_WRONLY | O_CLOEXEC);
	if (instance->dead_man < 0 ||
	    tracefs_option_enable(instance->tracefs, TRACEFS_OPTION_DISABLE_ON_FREE) ||
	    tracefs_instance_file_write(instance->tracefs, "trace_clock", "mono") < 0 ||
	    tracefs_instance_set_buffer_size(instance->tracefs, BUFFER_KIB, -1))
		return -1;
	for (int cpu = 0; cpu < instance->n_cpus; cpu++)
		instance->cpus[cpu] = tracefs_cpu_open(instance->tracefs, cpu, true);
	instance->parser = kbuffer_alloc(KBUFFER_LSIZE_SAME_AS_HOST, KBUFFER_ENDIAN_SAME_AS_HOST);
	instance->directory = tracefs_instance_get_dir(instance->tracefs);
	return instance->parser && instance->directory ? 0 : -1;
}

int instance_new(struct iospan *io, struct instance **result)
{
	int n_cpus = sysconf(_SC_NPROCESSORS_CONF), error;
	struct instance *instance = calloc(1, sizeof(*instance) + n_cpus * sizeof(void *));

	if (!instance)
		return fail_for_memory(io);
	*instance = (struct instance){ .io = io, .dead_man = -1, .n_cpus = n_cpus };
	if (!set_up(instance)) {
		*result = instance;
		return 0;
	}
	error = errno ?: EIO;
	instance_free(instance);
	return fail(io, -error, "recording tracepoints needs write access to tracefs: %s",
		    strerror(error));
}

void instance_free(struct instance *instance)
{
	if (!instance)
		return;
	for (int cpu = 0; cpu < instance->n_cpus; cpu++)
		tracefs_cpu_close(instance->cpus[cpu]);
	if (instance->dead_man >= 0)
		close(instance->dead_man);
	if (instance->tracefs)
		tracefs_instance_destroy(instance->tracefs);
	tracefs_instance_free(instance->tracefs);
	tracefs_put_tracing_file(instance->directory);
	kbuffer_free(instance->parser);
	free(instance);
}

const char *instance_directory(const struct instance *instance)
{
	return instance->directory;
}

int instance_enable(struct instance *instance, const char *name)
{
	/* To set_event, a space starts another name and "!" disables. */
	if (*name && !strpbrk(name, "! \t\n") &&
	    tracefs_instance_file_append(instance->tracefs, "set_event", name) > 0)
		return 0;
	return fail(instance->io, -ENOENT,
		    "this kernel has no tracepoint \"%s\"; see %s/available_events", name,
		    tracefs_tracing_dir());
}

int instance_formats(struct instance *instance, instance_format_fn fn, void *arg)
{
	char *list = tracefs_instance_file_read(instance->tracefs, "set_event", NULL);
	char *rest = list, *event, *system, *text;
	int error = 0;

	while (!error && (event = strsep(&rest, "\n")) && *event) {
		system = strsep(&event, ":");
		text = tracefs_event_file_read(instance->tracefs, system, event, "format", NULL);
		error = text ? fn(system, text, arg) : -ENOENT;
		if (error)
			fail(instance->io, error, "cannot keep the format of %s:%s: %s",
			     system, event, strerror(-error));
		free(text);
	}
	free(list);
	return error;
}

static int drain_cpu(struct instance *instance, int cpu, instance_event_fn fn, void *arg)
{
	int size = tracefs_cpu_read_size(instance->cpus[cpu]), error = 0;
	void *page = malloc(size);
	unsigned long long time;

	if (!page)
		return fail_for_memory(instance->io);
	/* Reading may itself cause events, so there need never be an end. */
	for (int left = 2 * BUFFER_KIB * 1024 / size; left && !error; left--) {
		if (tracefs_cpu_read(instance->cpus[cpu], page, true) <= 0)
			break;
		kbuffer_load_subbuffer(instance->parser, page);
		for (void *payload = kbuffer_read_event(instance->parser, &time); payload && !error;
		     payload = kbuffer_next_event(instance->parser, &time))
			error = fn(&(struct event_header){ time, cpu }, payload,
				   kbuffer_event_size(instance->parser), arg);
	}
	free(page);
	return error;
}

int instance_drain(struct instance *instance, instance_event_fn fn, void *arg)
{
	int error = 0;

	for (int cpu = 0; cpu < instance->n_cpus && !error; cpu++)
		if (instance->cpus[cpu])
			error = drain_cpu(instance, cpu, fn, arg);
	return error;
}

static uint64_t statistic(const char *stats, const char *label)
{
	const char *line = stats ? strstr(stats, label) : NULL;

	return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

uint64_t instance_stop(struct instance *instance)
{
	uint64_t lost = 0;
	char file[64], *stats;

	tracefs_trace_off(instance->tracefs);
	for (int cpu = 0; cpu < instance->n_cpus; cpu++) {
		snprintf(file, sizeof(file), "per_cpu/cpu%d/stats", cpu);
		stats = tracefs_instance_file_read(instance->tracefs, file, NULL);
		lost += statistic(stats, "\noverrun:") + statistic(stats, "\ncommit overrun:") +
			statistic(stats, "\ndropped events:");
		free(stats);
	}
	return lost;
}
