// SPDX-License-Identifier: LGPL-2.1-or-later
/* Block devices by name.  sysfs has the kernel's and the mapper's, even where udev made no node. */
#include <glob.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "base/base.h"
#include "machine/machine.h"

#define LISTED_BYTES	400

void block_name(const char *typed, char name[DEVICE_NAME_SIZE])
{
	const char *rest = without("mapper/", without("/dev/", typed)), *slash = strchr(rest, '/');
	bool lvm = slash && slash != rest && slash == strrchr(rest, '/') && slash[1];
	size_t n = 0;

	/* LVM joins its two names with a dash, and so doubles those within them. */
	for (; *rest && n + 2 < DEVICE_NAME_SIZE; rest++) {
		if (lvm && *rest == '-')
			name[n++] = '-';
		name[n++] = (char)(lvm && rest == slash ? '-' : *rest);
	}
	while (*rest && n + 1 < DEVICE_NAME_SIZE)
		name[n++] = *rest++;
	name[n] = '\0';
}

dev_t block_at(const char *directory)
{
	unsigned int major, minor;
	char value[VALUE_MAX];

	if (!read_value(path_of("%s/dev", directory).s, value) ||
	    sscanf(value, "%u:%u", &major, &minor) != 2)
		return 0;
	return makedev(major, minor);
}

static bool read_mapper_name(const char *directory, char name[VALUE_MAX])
{
	return read_value(path_of("%s/dm/name", directory).s, name);
}

dev_t block_named(const char *name)
{
	char value[VALUE_MAX];
	glob_t found = { };
	dev_t dev = 0;

	glob("/sys/class/block/*", GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && !dev; i++) {
		const char *directory = found.gl_pathv[i];

		if (!strcmp(basename(directory), name) ||
		    (read_mapper_name(directory, value) && !strcmp(value, name)))
			dev = block_at(directory);
	}
	globfree(&found);
	return dev;
}

void block_list(char list[DEVICE_LIST_SIZE])
{
	char value[VALUE_MAX];
	glob_t found = { };
	size_t used = 0;

	sprintf(list, "none");
	glob("/sys/class/block/*", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && used < LISTED_BYTES; i++) {
		const char *directory = found.gl_pathv[i];

		if (!read_value(path_of("%s/size", directory).s, value) || !strcmp(value, "0"))
			continue;
		used += sprintf(list + used, "%s%.255s", used ? ", " : "", basename(directory));
		if (read_mapper_name(directory, value))
			used += sprintf(list + used, " (%.255s)", value);
		if (used >= LISTED_BYTES)
			sprintf(list + used, ", ...");
	}
	globfree(&found);
}
