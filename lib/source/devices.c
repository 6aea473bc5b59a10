// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The facts say what each volume is built on, but only as the recording began, and
 * not in one made by release 0.1.  An I/O that went down a stack says the rest.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "base/pool.h"
#include "machine/machine.h"
#include "source/devices.h"

/* Far more than a machine has, and few enough that no file makes a search long. */
#define DEVICES_MAX	2048
#define BELOW_MAX	64
#define LISTED_MAX	32

struct device {
	const char *name;		/* the kernel's, as in a request */
	const char *alias;		/* the mapper's, or NULL */
	bool used;			/* by a request */
	bool chosen;
	size_t n_below;
	const struct device *below[BELOW_MAX];
};

struct mount {
	const struct mount *earlier;
	const char *fact;
	const char *device;
};

struct devices {
	const struct mount *mounts;
	struct pool pool;
	size_t n;
	struct device *by_name[DEVICES_MAX];
};

/* Where a name is, or else where it would go. */
static size_t position(const struct devices *devices, const char *name)
{
	size_t low = 0, high = devices->n;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (strcmp(devices->by_name[middle]->name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct device *find(const struct devices *devices, const char *name)
{
	size_t i = position(devices, name);

	return i < devices->n && !strcmp(devices->by_name[i]->name, name) ?
	       devices->by_name[i] : NULL;
}

/* NULL if there is no room. */
static struct device *admit(struct devices *devices, const char *name)
{
	struct device *device = find(devices, name);
	size_t i;

	if (device || devices->n == DEVICES_MAX)
		return device;
	device = pool_alloc(&devices->pool, sizeof(*device));
	name = pool_string(&devices->pool, name);
	if (!device || !name)
		return NULL;
	device->name = name;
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

static bool is_mount(const char *fact)
{
	return without("mount.", fact) != fact && !strcmp(strrchr(fact, '.'), ".device");
}

void devices_take_mount(const char *fact, const char *value, void *arg)
{
	struct devices *devices = arg;
	struct mount mount = { .earlier = devices->mounts };

	if (!is_mount(fact))
		return;
	mount.fact = pool_string(&devices->pool, fact);
	mount.device = pool_string(&devices->pool, value);
	devices->mounts = pool_copy(&devices->pool, &mount, sizeof(mount));
}

/* "block.DEVICE.PROPERTY", or "mount.POINT.device". */
void devices_take_fact(const char *fact, const char *value, void *arg)
{
	const char *subject = without("block.", fact), *property = strrchr(subject, '.');
	struct devices *devices = arg;
	char name[DEVICE_NAME_SIZE];
	struct device *device;

	if (!property)
		return;
	devices_take_mount(fact, value, devices);
	if (is_mount(fact))
		admit(devices, value);
	if (subject == fact)
		return;
	snprintf(name, sizeof(name), "%.*s", (int)(property - subject), subject);
	device = admit(devices, name);
	if (device && !strcmp(property, ".name"))
		device->alias = pool_string(&devices->pool, value);
	if (strcmp(property, ".disk") && strcmp(property, ".built_on"))
		return;
	for (const char *at = value; *at; at += strspn(at, ",")) {
		size_t length = strcspn(at, ",");

		snprintf(name, sizeof(name), "%.*s", (int)length, at);
		stack(device, admit(devices, name));
		at += length;
	}
}

struct devices *devices_new(void)
{
	return calloc(1, sizeof(struct devices));
}

void devices_free(struct devices *devices)
{
	if (devices)
		pool_release(&devices->pool);
	free(devices);
}

int devices_learn(const struct iospan_request *request, void *arg)
{
	struct devices *devices = arg;
	struct device *device = request->device ? admit(devices, request->device) : NULL;

	if (device)
		device->used = true;
	for (size_t i = 0; i < request->n_ios; i++) {
		const struct iospan_io *io = request->ios[i];

		if (io->top_device && io->device)
			stack(admit(devices, io->top_device), admit(devices, io->device));
	}
	return devices->pool.failed ? -ENOMEM : 0;
}

static const char *mounted_on(const struct devices *devices, const char *point)
{
	size_t length = strlen(point);
	char fact[PATH_MAX + 16];

	while (length > 1 && point[length - 1] == '/')
		length--;
	snprintf(fact, sizeof(fact), "mount.%.*s.device", (int)length, point);
	for (const struct mount *mount = devices->mounts; mount; mount = mount->earlier)
		if (!strcmp(mount->fact, fact))
			return mount->device;
	return NULL;
}

static struct device *find_typed(const struct devices *devices, const char *typed)
{
	const char *mounted = mounted_on(devices, typed);
	char name[DEVICE_NAME_SIZE];

	if (mounted || find(devices, typed))
		return find(devices, mounted ?: typed);
	block_name(typed, name);
	for (size_t i = 0; i < devices->n; i++) {
		const char *alias = devices->by_name[i]->alias;

		if (alias && !strcmp(alias, name))
			return devices->by_name[i];
	}
	return find(devices, name);
}

static void choose(struct devices *devices, struct device *device)
{
	device->chosen = true;
	for (size_t i = 0; i < devices->n; i++) {
		struct device *upper = devices->by_name[i];

		for (size_t j = 0; j < upper->n_below && !upper->chosen; j++)
			if (upper->below[j] == device)
				choose(devices, upper);
	}
}

int devices_choose(struct devices *devices, const char *typed)
{
	struct device *device;

	if (devices->pool.failed)
		return -ENOMEM;
	device = find_typed(devices, typed);
	if (!device)
		return -ENODEV;
	choose(devices, device);
	return 0;
}

bool devices_chosen(const struct devices *devices, const char *kernel_name)
{
	const struct device *device = kernel_name ? find(devices, kernel_name) : NULL;

	return device && device->chosen;
}

const char *devices_list(struct devices *devices, bool only_used)
{
	char *text = NULL;
	size_t size, listed = 0, i;
	FILE *file = open_memstream(&text, &size);
	const char *list;

	if (!file)
		return "unknown";
	for (i = 0; i < devices->n && listed < LISTED_MAX; i++) {
		const struct device *device = devices->by_name[i];

		if (only_used && !device->used)
			continue;
		fprintf(file, "%s%s", listed++ ? ", " : "", device->name);
		if (device->alias)
			fprintf(file, " (%s)", device->alias);
	}
	fputs(i < devices->n ? ", ..." : listed ? "" : "none", file);
	fclose(file);
	list = pool_string(&devices->pool, text);
	free(text);
	return list ?: "unknown";
}
