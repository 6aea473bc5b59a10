// SPDX-License-Identifier: GPL-2.0
/* From filters as people name them to what the kernel compares. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "cli/filter.h"
#include "cli/options.h"
#include "util/fail.h"
#include "util/text.h"

#define LISTED_BYTES	400

/* A file that is yet to be made is fine, in a directory that exists. */
static const char *resolve_path(const char *typed)
{
	static char path[PATH_MAX];
	char directory[PATH_MAX], name[PATH_MAX];

	if (realpath(typed, path))
		return path;
	snprintf(directory, sizeof(directory), "%s", typed);
	snprintf(name, sizeof(name), "%s", typed);
	if (errno != ENOENT || !realpath(dirname(directory), path))
		die_usage("--path \"%s\": %m", typed);
	if (strlen(path) + strlen(name) + 2 > sizeof(path))
		die_usage("--path \"%s\": it is too long", typed);
	stpcpy(stpcpy(path + strlen(path), path[1] ? "/" : ""), basename(name));
	note("%s does not exist yet", path);
	return path;
}

static void check_cgroup(const char *cgroup)
{
	char path[sizeof(CGROUP_ROOT) + PATH_MAX];

	snprintf(path, sizeof(path), CGROUP_ROOT "%s", cgroup);
	if (!access(CGROUP_ROOT "/cgroup.procs", F_OK) && access(path, F_OK))
		die_usage("--cgroup: %s: %m", path);
}

static void add_dev(struct iospan_settings *settings, dev_t dev)
{
	for (size_t i = 0; i < IOSPAN_FILTER_MAX; i++) {
		if (!settings->devs[i] || settings->devs[i] == dev) {
			settings->devs[i] = dev;
			return;
		}
	}
	die_usage("--device: that makes more than %d devices and volumes; name the mount points", IOSPAN_FILTER_MAX);
}

static bool read_line(const char *directory, const char *file, char *line, int size)
{
	char path[PATH_MAX];
	FILE *stream;

	snprintf(path, sizeof(path), "%s/%s", directory, file);
	stream = fopen(path, "re");
	if (!stream)
		return false;
	if (!fgets(line, size, stream))
		*line = '\0';
	line[strcspn(line, "\n")] = '\0';
	fclose(stream);
	return true;
}

/* From a block device's directory in sysfs; 0 if it has gone. */
static dev_t dev_at(const char *directory)
{
	unsigned int major, minor;
	char line[32];

	if (!read_line(directory, "dev", line, sizeof(line)) ||
	    sscanf(line, "%u:%u", &major, &minor) != 2)
		return 0;
	return makedev(major, minor);
}

/* By the kernel's name or the mapper's.  sysfs has both, even where udev made no node. */
static dev_t named_device(const char *name)
{
	dev_t dev = 0;
	glob_t found;

	if (glob("/sys/class/block/*", GLOB_NOSORT, NULL, &found))
		return 0;
	for (size_t i = 0; i < found.gl_pathc && !dev; i++) {
		const char *directory = found.gl_pathv[i];
		char line[256];

		if (!strcmp(strrchr(directory, '/') + 1, name) ||
		    (read_line(directory, "dm/name", line, sizeof(line)) && !strcmp(line, name)))
			dev = dev_at(directory);
	}
	globfree(&found);
	return dev;
}

static bool is_node_of(const char *path, dev_t dev)
{
	struct stat node;

	return *path == '/' && !stat(path, &node) && S_ISBLK(node.st_mode) && node.st_rdev == dev;
}

/*
 * The superblock of btrfs or overlayfs has a number of its own, which stat() does not
 * give.  Add that of the mount with this id, or of those on this device.  False if
 * there is no such mount.
 */
static bool add_superblocks(struct iospan_settings *settings, int mount_id, dev_t device)
{
	FILE *mounts = fopen("/proc/self/mountinfo", "re");
	char *line = NULL, source[PATH_MAX];
	unsigned int major, minor;
	bool mounted = false;
	size_t size;
	int id;

	if (!mounts)
		die("--device: cannot read /proc/self/mountinfo: %m");
	while (getline(&line, &size, mounts) > 0) {
		if (sscanf(line, "%d %*d %u:%u", &id, &major, &minor) != 3 ||
		    sscanf(strstr(line, " - ") ?: "", " - %*s %4095s", source) != 1)
			continue;
		if (device ? !is_node_of(source, device) && makedev(major, minor) != device : id != mount_id)
			continue;
		mounted = true;
		if (!major)
			add_dev(settings, makedev(major, minor));
	}
	free(line);
	fclose(mounts);
	return mounted;
}

/*
 * Files on a volume or an array are on its disks too, and on the disks of their partitions.
 * False if nothing is mounted from any of these.
 */
static bool add_device(struct iospan_settings *settings, dev_t dev)
{
	struct text directory = text_format("/sys/dev/block/%u:%u", major(dev), minor(dev));
	glob_t holders = { }, partitions = { };
	bool mounted;

	add_dev(settings, dev);
	mounted = add_superblocks(settings, -1, dev);
	glob(text_format("%s/*/partition", directory.s).s, 0, NULL, &partitions);
	for (size_t i = 0; i < partitions.gl_pathc; i++) {
		dev_t partition = dev_at(dirname(partitions.gl_pathv[i]));

		mounted |= partition && add_superblocks(settings, -1, partition);
	}
	glob(text_format("%s/{,*/}holders/*", directory.s).s, GLOB_BRACE, NULL, &holders);
	for (size_t i = 0; i < holders.gl_pathc; i++) {
		dev_t holder = dev_at(holders.gl_pathv[i]);

		mounted |= holder && add_device(settings, holder);
	}
	globfree(&partitions);
	globfree(&holders);
	return mounted;
}

static struct long_text list_devices(void)
{
	struct long_text list = { "none" };
	glob_t found = { };
	size_t used = 0;

	glob("/sys/class/block/*", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && used < LISTED_BYTES; i++) {
		const char *directory = found.gl_pathv[i];
		char line[256];

		if (!read_line(directory, "size", line, sizeof(line)) || !strcmp(line, "0"))
			continue;
		used += sprintf(list.s + used, "%s%s", used ? ", " : "", strrchr(directory, '/') + 1);
		if (read_line(directory, "dm/name", line, sizeof(line)))
			used += sprintf(list.s + used, " (%s)", line);
		if (used >= LISTED_BYTES)
			sprintf(list.s + used, ", ...");
	}
	globfree(&found);
	return list;
}

static void resolve_device(struct iospan_settings *settings, const char *typed)
{
	char name[IOSPAN_DEVICE_NAME_SIZE];
	struct statx file = { };
	bool exists = !statx(AT_FDCWD, typed, 0, STATX_TYPE | STATX_MNT_ID, &file);
	dev_t dev = 0;

	iospan_device_name(typed, name);
	if (!exists || !strchr(typed, '/'))
		dev = named_device(name);
	if (!dev && !exists)
		die_usage("--device \"%s\": no such device, mapper name or mount point; the devices are: %s",
			  typed, list_devices().s);
	if (!dev && S_ISBLK(file.stx_mode))
		dev = makedev(file.stx_rdev_major, file.stx_rdev_minor);
	if (dev) {
		if (!add_device(settings, dev))
			note("nothing is mounted from %s here; the devices are: %s", typed,
			     list_devices().s);
		return;
	}
	if (!(file.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		die_usage("--device \"%s\": neither a block device nor a mount point; --path takes any file",
			  typed);
	add_dev(settings, makedev(file.stx_dev_major, file.stx_dev_minor));
	add_superblocks(settings, (int)file.stx_mnt_id, 0);
}

struct iospan_settings options_settings(const struct options *options)
{
	struct iospan_settings settings = options->settings;

	for (size_t i = 0; i < IOSPAN_FILTER_MAX; i++) {
		if (settings.pids[i] && kill((pid_t)settings.pids[i], 0) && errno == ESRCH)
			die_usage("--pid: there is no process %u", settings.pids[i]);
		if (options->devices[i])
			resolve_device(&settings, options->devices[i]);
	}
	if (settings.path)
		settings.path = resolve_path(settings.path);
	if (settings.cgroup)
		check_cgroup(settings.cgroup);
	return settings;
}
