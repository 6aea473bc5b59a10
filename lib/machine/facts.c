// SPDX-License-Identifier: LGPL-2.1-or-later
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <mntent.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "machine/facts.h"

#define VALUE_MAX	4096
#define MOUNTS_MAX	1024
#define DISKS_MAX	1024
#define LIMITS_MAX	1024
#define CGROUP_ROOT	"/sys/fs/cgroup"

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

struct path {
	char s[PATH_MAX + 64];
};

__attribute__((format(printf, 1, 2)))
static struct path format(const char *pattern, ...)
{
	struct path path;
	va_list args;

	va_start(args, pattern);
	vsnprintf(path.s, sizeof(path.s), pattern, args);
	va_end(args);
	return path;
}

/* A small file, with its lines joined by commas.  False if there is nothing in it. */
static bool read_value(const char *path, char value[VALUE_MAX])
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size;

	if (fd < 0)
		return false;
	size = read(fd, value, VALUE_MAX - 1);
	close(fd);
	while (size > 0 && strchr("\n ", value[size - 1]))
		size--;
	if (size <= 0)
		return false;
	value[size] = '\0';
	for (char *end = value; (end = strchr(end, '\n'));)
		*end = ',';
	return true;
}

static void file_facts(const struct fact_sink *sink, const char *prefix, const char *directory,
		       const char *const *files)
{
	char value[VALUE_MAX];

	for (; *files; files++)
		if (read_value(format("%s/%s", directory, *files).s, value))
			sink->take(format("%s.%s", prefix, basename(*files)).s, value, sink->arg);
}

/* For a volume or an array, the disks and partitions that it is built on. */
static void stack_facts(const struct fact_sink *sink, const char *disk)
{
	char list[VALUE_MAX], path[PATH_MAX];
	glob_t below = { };
	size_t used = 0;

	glob(format("/sys/block/%s/slaves/*", disk).s, 0, NULL, &below);
	for (size_t i = 0; i < below.gl_pathc && used + NAME_MAX + 2 < sizeof(list); i++) {
		const char *name = basename(below.gl_pathv[i]);

		used += sprintf(list + used, "%s%s", used ? "," : "", name);
		if (!access(format("%s/partition", below.gl_pathv[i]).s, F_OK) &&
		    realpath(format("%s/..", below.gl_pathv[i]).s, path))
			sink->take(format("block.%s.disk", name).s, basename(path), sink->arg);
	}
	if (used)
		sink->take(format("block.%s.built_on", disk).s, list, sink->arg);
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
		struct path directory = format("/sys/block/%s", disk->d_name);

		if (!read_value(format("%s/size", directory.s).s, size) || !strcmp(size, "0"))
			continue;
		file_facts(sink, format("block.%s", disk->d_name).s, directory.s, disk_files);
		stack_facts(sink, disk->d_name);
		n++;
	}
	closedir(disks);
}

/* The kernel's name for a device node, and the disk that it is a partition of. */
static void device_facts(const struct fact_sink *sink, const struct mntent *mount)
{
	char path[PATH_MAX], value[VALUE_MAX], *name;
	struct stat node;

	if (stat(mount->mnt_fsname, &node) || !S_ISBLK(node.st_mode) ||
	    !realpath(format("/sys/dev/block/%u:%u", major(node.st_rdev), minor(node.st_rdev)).s, path))
		return;
	name = strrchr(path, '/');
	*name++ = '\0';
	sink->take(format("mount.%s.device", mount->mnt_dir).s, name, sink->arg);
	if (!access(format("%s/%s/partition", path, name).s, F_OK))
		sink->take(format("block.%s.disk", name).s, basename(path), sink->arg);
	/* The table of mounts leaves out those options that are the defaults. */
	if (read_value(format("/proc/fs/%s/%s/options", mount->mnt_type, name).s, value))
		sink->take(format("mount.%s.all_options", mount->mnt_dir).s, value, sink->arg);
}

static bool stores_data(const struct mntent *mount)
{
	static const char *const remote[] = { "nfs", "fuse.", "fuseblk", "cifs", "ceph", "virtiofs" };

	for (size_t i = 0; i < sizeof(remote) / sizeof(*remote); i++)
		if (!strncmp(mount->mnt_type, remote[i], strlen(remote[i])))
			return true;
	return !strncmp(mount->mnt_fsname, "/dev/", strlen("/dev/"));
}

static void mount_facts(const struct fact_sink *sink)
{
	FILE *table = setmntent("/proc/self/mounts", "re");
	char strings[2 * PATH_MAX];
	struct mntent mount;

	if (!table)
		return;
	for (int n = 0; n < MOUNTS_MAX && getmntent_r(table, &mount, strings, sizeof(strings));) {
		if (!stores_data(&mount) || hasmntopt(&mount, MNTOPT_RO))
			continue;
		sink->take(format("mount.%s.type", mount.mnt_dir).s, mount.mnt_type, sink->arg);
		sink->take(format("mount.%s.options", mount.mnt_dir).s, mount.mnt_opts, sink->arg);
		if (*mount.mnt_fsname == '/')
			device_facts(sink, &mount);
		n++;
	}
	endmntent(table);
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
		sink->take(format("cgroup.%s", path + strlen(CGROUP_ROOT)).s, value, sink->arg);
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
	sink->take("host.cpus", format("%ld", sysconf(_SC_NPROCESSORS_ONLN)).s, sink->arg);
	sink->take("host.memory_mib", format("%ld", mib).s, sink->arg);
	sink->take("kernel.release", names.release, sink->arg);
	file_facts(sink, "vm", "/proc/sys/vm", vm_files);
	disk_facts(sink);
	mount_facts(sink);
	io_limit_facts(sink);
}

void cgroup_facts(const struct fact_sink *sink, const char *cgroup)
{
	file_facts(sink, format("cgroup.%s", cgroup).s, format(CGROUP_ROOT "%s", cgroup).s,
		   cgroup_files);
}
