// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The facts say what each volume is built on, but only as the recording began, and
 * not in one made by release 0.1.  An I/O that went down a stack says the rest.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/pool.h"
#include "iospan.h"

/* Far more than a machine has, and few enough that no file makes a search long. */
#define DEVICES_MAX	2048
#define BELOW_MAX	64

struct device {
	struct iospan_device public;
	bool chosen;
	size_t n_below;
	const struct device *below[BELOW_MAX];
};

struct iospan_devices {
	const struct iospan_recording *recording;
	struct pool pool;
	size_t n;
	struct device *by_name[DEVICES_MAX];
};

/* Where a name is, or else where it would go. */
static size_t position(const struct iospan_devices *devices, const char *name)
{
	size_t low = 0, high = devices->n;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (strcmp(devices->by_name[middle]->public.name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct device *find(const struct iospan_devices *devices, const char *name)
{
	size_t i = position(devices, name);

	return i < devices->n && !strcmp(devices->by_name[i]->public.name, name) ?
	       devices->by_name[i] : NULL;
}

/* NULL if there is no room. */
static struct device *admit(struct iospan_devices *devices, const char *name)
{
	struct device *device = find(devices, name);
	size_t i;

	if (device || devices->n == DEVICES_MAX)
		return device;
	device = pool_alloc(&devices->pool, sizeof(*device));
	name = pool_string(&devices->pool, name);
	if (!device || !name)
		return NULL;
	device->public.name = name;
	i = position(devices, name);
	memmove(&devices->by_name[i + 1], &devices->by_name[i], (devices->n++ - i) * sizeof(void *));
	devices->by_name[i] = device;
	return device;
}

static void stack(struct device *upper, const struct device *lower)
{
	if (!upper || !lower)
		return;
	for (size_t i = 0; i < upper->n_below; i++)
		if (upper->below[i] == lower)
			return;
	if (upper->n_below < BELOW_MAX)
		upper->below[upper->n_below++] = lower;
}

static const char *without(const char *prefix, const char *text)
{
	return strncmp(text, prefix, strlen(prefix)) ? text : text + strlen(prefix);
}

/* "block.DEVICE.PROPERTY", or "mount.POINT.device". */
static void take_fact(struct iospan_devices *devices, const struct iospan_fact *fact)
{
	const char *subject = without("block.", fact->name), *property = strrchr(subject, '.');
	char name[IOSPAN_DEVICE_NAME_SIZE];
	struct device *device;

	if (!property)
		return;
	if (without("mount.", fact->name) != fact->name && !strcmp(property, ".device"))
		admit(devices, fact->value);
	if (subject == fact->name)
		return;
	snprintf(name, sizeof(name), "%.*s", (int)(property - subject), subject);
	device = admit(devices, name);
	if (device && !strcmp(property, ".name"))
		device->public.alias = fact->value;
	if (strcmp(property, ".disk") && strcmp(property, ".built_on"))
		return;
	for (const char *at = fact->value; *at; at += strspn(at, ",")) {
		size_t length = strcspn(at, ",");

		snprintf(name, sizeof(name), "%.*s", (int)length, at);
		stack(device, admit(devices, name));
		at += length;
	}
}

struct iospan_devices *iospan_devices_new(const struct iospan_recording *recording)
{
	struct iospan_devices *devices = calloc(1, sizeof(*devices));

	if (!devices)
		return NULL;
	devices->recording = recording;
	for (size_t i = 0; i < recording->n_facts; i++)
		take_fact(devices, &recording->facts[i]);
	if (!devices->pool.failed)
		return devices;
	iospan_devices_free(devices);
	return NULL;
}

void iospan_devices_free(struct iospan_devices *devices)
{
	if (devices)
		pool_release(&devices->pool);
	free(devices);
}

int iospan_devices_learn(const struct iospan_request *request, void *arg)
{
	struct iospan_devices *devices = arg;
	struct device *device = request->device ? admit(devices, request->device) : NULL;

	if (device)
		device->public.used = true;
	for (size_t i = 0; i < request->n_ios; i++) {
		const struct iospan_io *io = request->ios[i];

		if (io->top_device && io->device)
			stack(admit(devices, io->top_device), admit(devices, io->device));
	}
	return devices->pool.failed ? -ENOMEM : 0;
}

void iospan_device_name(const char *typed, char name[IOSPAN_DEVICE_NAME_SIZE])
{
	const char *rest = without("mapper/", without("/dev/", typed)), *slash = strchr(rest, '/');
	bool lvm = slash && slash != rest && slash == strrchr(rest, '/') && slash[1];
	size_t n = 0;

	/* LVM joins its two names with a dash, and so doubles those within them. */
	for (; *rest && n + 2 < IOSPAN_DEVICE_NAME_SIZE; rest++) {
		if (lvm && *rest == '-')
			name[n++] = '-';
		name[n++] = (char)(lvm && rest == slash ? '-' : *rest);
	}
	while (*rest && n + 1 < IOSPAN_DEVICE_NAME_SIZE)
		name[n++] = *rest++;
	name[n] = '\0';
}

static const char *mounted_on(const struct iospan_recording *recording, const char *point)
{
	size_t length = strlen(point);
	char fact[PATH_MAX + 16];

	while (length > 1 && point[length - 1] == '/')
		length--;
	snprintf(fact, sizeof(fact), "mount.%.*s.device", (int)length, point);
	return iospan_recording_fact(recording, fact);
}

static struct device *find_typed(const struct iospan_devices *devices, const char *typed)
{
	const char *mounted = mounted_on(devices->recording, typed);
	char name[IOSPAN_DEVICE_NAME_SIZE];

	if (mounted || find(devices, typed))
		return find(devices, mounted ?: typed);
	iospan_device_name(typed, name);
	for (size_t i = 0; i < devices->n; i++) {
		const char *alias = devices->by_name[i]->public.alias;

		if (alias && !strcmp(alias, name))
			return devices->by_name[i];
	}
	return find(devices, name);
}

static void choose(struct iospan_devices *devices, struct device *device)
{
	device->chosen = true;
	for (size_t i = 0; i < devices->n; i++) {
		struct device *upper = devices->by_name[i];

		for (size_t j = 0; j < upper->n_below && !upper->chosen; j++)
			if (upper->below[j] == device)
				choose(devices, upper);
	}
}

int iospan_devices_choose(struct iospan_devices *devices, const char *name)
{
	struct device *device = find_typed(devices, name);

	if (!device)
		return -ENODEV;
	choose(devices, device);
	return 0;
}

bool iospan_devices_chosen(const struct iospan_devices *devices, const char *kernel_name)
{
	const struct device *device = kernel_name ? find(devices, kernel_name) : NULL;

	return device && device->chosen;
}

const struct iospan_device *iospan_devices_at(const struct iospan_devices *devices, size_t index)
{
	return index < devices->n ? &devices->by_name[index]->public : NULL;
}
