// SPDX-License-Identifier: LGPL-2.1-or-later
#include <dirent.h>
#include <glob.h>
#include <libmount.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/base.h"
#include "base/filter.h"
#include "machine/machine.h"

#define MOUNTS_MAX	1024
#define DISKS_MAX	1024
#define LIMITS_MAX	1024

static const char *const vm_files[] = {
	"dirty_background_bytes", "dirty_background_ratio", "dirty_bytes", "dirty_ratio",
	"dirty_expire_centisecs", "dirty_writeback_centisecs", "laptop_mode", NULL,
};

static const char *const disk_files[] = {
	"queue/scheduler", "queue/nr_requests", "queue/write_cache", "queue/fua",
	"queue/rotational", "queue/max_sectors_kb", "queue/wbt_lat_usec", "queue/stable_writes",
	"queue/nomerges", "device/model", "device/queue_depth", "dm/name", "md/level",
	"bdi/max_ratio", NULL,
};

static const char *const cgroup_files[] = {
	"cpu.max", "io.weight", "memory.high", "memory.max", NULL,
};

static void file_facts(const struct fact_sink *sink, const char *prefix, const char *directory,
		       const char *const *files)
{
	char value[VALUE_MAX];

	for (; *files; files++)
		if (read_value(path_of("%s/%s", directory, *files).s, value))
			sink->take(path_of("%s.%s", prefix, basename(*files)).s, value, sink->arg);
}

/* For a volume or an array, the disks and partitions that it is built on. */
static void stack_facts(const struct fact_sink *sink, const char *disk)
{
	char list[VALUE_MAX], path[PATH_MAX];
	glob_t below = { };
	size_t used = 0;

	glob(path_of("/sys/block/%s/slaves/*", disk).s, 0, NULL, &below);
	for (size_t i = 0; i < below.gl_pathc && used + NAME_MAX + 2 < sizeof(list); i++) {
		const char *name = basename(below.gl_pathv[i]);

		used += sprintf(list + used, "%s%s", used ? "," : "", name);
		if (!access(path_of("%s/partition", below.gl_pathv[i]).s, F_OK) &&
		    realpath(path_of("%s/..", below.gl_pathv[i]).s, path))
			sink->take(path_of("block.%s.disk", name).s, basename(path), sink->arg);
	}
	if (used)
		sink->take(path_of("block.%s.built_on", disk).s, list, sink->arg);
	globfree(&below);
}

static void disk_facts(const struct fact_sink *sink)
{
	DIR *disks = opendir("/sys/block");
	const struct dirent *disk;
	char size[VALUE_MAX];

	if (!disks)
		return;
	for (int n = 0; n < DISKS_MAX && (disk = readdir(disks));) {
		struct path directory = path_of("/sys/block/%s", disk->d_name);

		if (!read_value(path_of("%s/size", directory.s).s, size) || !strcmp(size, "0"))
			continue;
		file_facts(sink, path_of("block.%s", disk->d_name).s, directory.s, disk_files);
		stack_facts(sink, disk->d_name);
		n++;
	}
	closedir(disks);
}

/* The kernel's name for a device node, and the disk that it is a partition of. */
static void device_facts(const struct fact_sink *sink, struct libmnt_fs *mount)
{
	const char *point = mnt_fs_get_target(mount);
	char path[PATH_MAX], value[VALUE_MAX], *name;
	struct stat node;

	if (stat(mnt_fs_get_source(mount), &node) || !S_ISBLK(node.st_mode) ||
	    !realpath(path_of("/sys/dev/block/%u:%u", major(node.st_rdev), minor(node.st_rdev)).s,
		      path))
		return;
	name = strrchr(path, '/');
	*name++ = '\0';
	sink->take(path_of("mount.%s.device", point).s, name, sink->arg);
	if (!access(path_of("%s/%s/partition", path, name).s, F_OK))
		sink->take(path_of("block.%s.disk", name).s, basename(path), sink->arg);
	/* The table of mounts leaves out those options that are the defaults. */
	if (read_value(path_of("/proc/fs/%s/%s/options", mnt_fs_get_fstype(mount), name).s, value))
		sink->take(path_of("mount.%s.all_options", point).s, value, sink->arg);
}

static bool stores_data(struct libmnt_fs *mount)
{
	static const char *const remote[] = { "nfs", "fuse.", "fuseblk", "cifs", "ceph", "virtiofs" };

	for (size_t i = 0; i < ARRAY_SIZE(remote); i++)
		if (!strncmp(mnt_fs_get_fstype(mount), remote[i], strlen(remote[i])))
			return true;
	return !strncmp(mnt_fs_get_source(mount) ?: "", "/dev/", strlen("/dev/"));
}

static void mount_facts(const struct fact_sink *sink)
{
	struct libmnt_table *table = mnt_new_table_from_file("/proc/self/mounts");
	struct libmnt_iter *iter = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_fs *mount;
	int n = 0;

	while (table && iter && n < MOUNTS_MAX && !mnt_table_next_fs(table, iter, &mount)) {
		const char *point = mnt_fs_get_target(mount), *source = mnt_fs_get_source(mount);

		if (!stores_data(mount) || !mnt_fs_get_option(mount, "ro", NULL, NULL))
			continue;
		sink->take(path_of("mount.%s.type", point).s, mnt_fs_get_fstype(mount), sink->arg);
		sink->take(path_of("mount.%s.options", point).s, mnt_fs_get_options(mount) ?: "",
			   sink->arg);
		if (source && *source == '/')
			device_facts(sink, mount);
		n++;
	}
	mnt_free_iter(iter);
	mnt_unref_table(table);
}

/* Of any cgroup, since the usual remedy is a limit on a neighbour that is not being traced. */
static void io_limit_facts(const struct fact_sink *sink)
{
	char value[VALUE_MAX];
	glob_t files = { };

	glob(CGROUP_ROOT "/{*,*/*,*/*/*,*/*/*/*}/io.{max,latency}", GLOB_BRACE, NULL, &files);
	for (size_t i = 0, n = 0; i < files.gl_pathc && n < LIMITS_MAX; i++) {
		char *path = files.gl_pathv[i];

		if (!read_value(path, value))
			continue;
		*strrchr(path, '/') = '.';
		sink->take(path_of("cgroup.%s", path + strlen(CGROUP_ROOT)).s, value, sink->arg);
		n++;
	}
	globfree(&files);
}

void machine_facts(const struct fact_sink *sink)
{
	long mib = sysconf(_SC_PHYS_PAGES) / ((1 << 20) / sysconf(_SC_PAGESIZE));
	struct utsname names;

	uname(&names);
	sink->take("host.name", names.nodename, sink->arg);
	sink->take("host.architecture", names.machine, sink->arg);
	sink->take("host.cpus", path_of("%ld", sysconf(_SC_NPROCESSORS_ONLN)).s, sink->arg);
	sink->take("host.memory_mib", path_of("%ld", mib).s, sink->arg);
	sink->take("kernel.release", names.release, sink->arg);
	file_facts(sink, "vm", "/proc/sys/vm", vm_files);
	disk_facts(sink);
	mount_facts(sink);
	io_limit_facts(sink);
}

void cgroup_facts(const struct fact_sink *sink, const char *cgroup)
{
	file_facts(sink, path_of("cgroup.%s", cgroup).s, path_of(CGROUP_ROOT "%s", cgroup).s,
		   cgroup_files);
}
