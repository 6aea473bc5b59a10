/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * This machine, as /proc, /sys and its table of mounts show it: the settings that bear on
 * writes, and the names of its block devices.  Whatever cannot be read is left out.
 */
#ifndef IOSPAN_MACHINE_H
#define IOSPAN_MACHINE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#define VALUE_MAX		4096
#define DEVICE_NAME_SIZE	128
#define DEVICE_LIST_SIZE	1024

struct path {
	char s[PATH_MAX + 64];
};

struct path path_of(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
/* A small file, with its lines joined by commas.  False if there is nothing in it. */
bool read_value(const char *path, char value[VALUE_MAX]);

struct fact_sink {
	void (*take)(const char *name, const char *value, void *arg);
	void *arg;
};

void machine_facts(const struct fact_sink *sink);
void cgroup_facts(const struct fact_sink *sink, const char *cgroup);

/* The kernel's or the mapper's name in what a person typed: "/dev/my-vg/lv" gives "my--vg-lv". */
void block_name(const char *typed, char name[DEVICE_NAME_SIZE]);
/* The device of such a name, or of a directory in sysfs; 0 if there is none. */
dev_t block_named(const char *name);
dev_t block_at(const char *directory);
/* Those that are not empty, for people. */
void block_list(char list[DEVICE_LIST_SIZE]);

#endif /* IOSPAN_MACHINE_H */
