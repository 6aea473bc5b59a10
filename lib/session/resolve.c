// SPDX-License-Identifier: LGPL-2.1-or-later
/* From filters as people name them to what the module compares. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <libmount.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/filter.h"
#include "base/options.h"
#include "machine/machine.h"
#include "session/connection.h"

#define MOUNT_TABLE	"/proc/self/mountinfo"

struct resolver {
	struct iospan *io;
	struct iospan_filter filter;
	struct iospan_settings settings;
	struct libmnt_table *mounts;
	struct libmnt_iter *iter;
	bool too_many;			/* devices, for the settings */
};

/* An error in the value of one filter.  The text starts with that filter's name. */
#define refuse(r, text, ...)	fail((r)->io, -EINVAL, "%s" text, (r)->filter.prefix, ##__VA_ARGS__)

static void warn(const struct resolver *r, const char *message)
{
	if (r->filter.warn)
		r->filter.warn(message, r->filter.arg);
}

static int resolve_pids(struct resolver *r)
{
	if (r->filter.n_pids > IOSPAN_FILTER_MAX)
		return refuse(r, "pid: a session takes at most %d", IOSPAN_FILTER_MAX);
	memset(r->settings.pids, 0, sizeof(r->settings.pids));
	for (size_t i = 0; i < r->filter.n_pids; i++) {
		uint32_t pid = r->filter.pids[i];

		if (pid > INT_MAX || (kill((pid_t)pid, 0) && errno == ESRCH))
			return refuse(r, "pid: there is no process %u", pid);
		r->settings.pids[i] = pid;
	}
	return 0;
}

/* A file that is yet to be made is fine, in a directory that exists. */
static int resolve_path(struct resolver *r, const char *typed)
{
	struct path directory = path_of("%s", typed), name = directory;
	char *path = pool_alloc(&r->io->resolved, PATH_MAX);

	if (!path)
		return fail_for_memory(r->io);
	r->settings.path = path;
	if (realpath(typed, path))
		return 0;
	if (errno != ENOENT || !realpath(dirname(directory.s), path))
		return refuse(r, "path \"%s\": %m", typed);
	if (strlen(path) + strlen(name.s) + 2 > PATH_MAX)
		return refuse(r, "path \"%s\": it is too long", typed);
	stpcpy(stpcpy(path + strlen(path), path[1] ? "/" : ""), basename(name.s));
	warn(r, path_of("%s does not exist yet", path).s);
	return 0;
}

static int check_cgroup(struct resolver *r, const char *cgroup)
{
	struct path path = path_of(CGROUP_ROOT "%s", cgroup);

	if (!access(CGROUP_ROOT "/cgroup.procs", F_OK) && access(path.s, F_OK))
		return refuse(r, "cgroup: %s: %m", path.s);
	return 0;
}

static void add_dev(struct resolver *r, dev_t dev)
{
	for (size_t i = 0; i < IOSPAN_FILTER_MAX; i++) {
		if (!r->settings.devs[i] || r->settings.devs[i] == dev) {
			r->settings.devs[i] = dev;
			return;
		}
	}
	r->too_many = true;
}

static bool is_mounted_from(struct libmnt_fs *mount, dev_t dev)
{
	const char *source = mnt_fs_get_source(mount);
	struct stat node;

	return mnt_fs_get_devno(mount) == dev ||
	       (source && *source == '/' && !stat(source, &node) && S_ISBLK(node.st_mode) &&
		node.st_rdev == dev);
}

/*
 * The superblock of btrfs or overlayfs has a number of its own, which stat() does not
 * give.  Add that of the mount with this id, or of those on this device.  False if
 * there is no such mount.
 */
static bool add_superblocks(struct resolver *r, int mount_id, dev_t device)
{
	struct libmnt_fs *mount;
	bool mounted = false;

	mnt_reset_iter(r->iter, MNT_ITER_FORWARD);
	while (!mnt_table_next_fs(r->mounts, r->iter, &mount)) {
		if (device ? !is_mounted_from(mount, device) : mnt_fs_get_id(mount) != mount_id)
			continue;
		mounted = true;
		if (!major(mnt_fs_get_devno(mount)))
			add_dev(r, mnt_fs_get_devno(mount));
	}
	return mounted;
}

/*
 * Files on a volume or an array are on its disks too, and on the disks of their partitions.
 * False if nothing is mounted from any of these.
 */
static bool add_device(struct resolver *r, dev_t dev)
{
	struct path directory = path_of("/sys/dev/block/%u:%u", major(dev), minor(dev));
	glob_t holders = { }, partitions = { };
	bool mounted;

	add_dev(r, dev);
	mounted = add_superblocks(r, -1, dev);
	glob(path_of("%s/*/partition", directory.s).s, 0, NULL, &partitions);
	for (size_t i = 0; i < partitions.gl_pathc; i++) {
		dev_t partition = block_at(dirname(partitions.gl_pathv[i]));

		mounted |= partition && add_superblocks(r, -1, partition);
	}
	glob(path_of("%s/{,*/}holders/*", directory.s).s, GLOB_BRACE, NULL, &holders);
	for (size_t i = 0; i < holders.gl_pathc; i++) {
		dev_t holder = block_at(holders.gl_pathv[i]);

		mounted |= holder && add_device(r, holder);
	}
	globfree(&partitions);
	globfree(&holders);
	return mounted;
}

static int resolve_device(struct resolver *r, const char *typed)
{
	char name[DEVICE_NAME_SIZE], list[DEVICE_LIST_SIZE];
	struct statx file = { };
	bool exists = !statx(AT_FDCWD, typed, 0, STATX_TYPE | STATX_MNT_ID, &file);
	dev_t dev = 0;

	block_name(typed, name);
	if (!exists || !strchr(typed, '/'))
		dev = block_named(name);
	if (!dev && !exists) {
		block_list(list);
		return refuse(r, "device \"%s\": no such device, mapper name or mount point; the devices are: %s",
			      typed, list);
	}
	if (!dev && S_ISBLK(file.stx_mode))
		dev = makedev(file.stx_rdev_major, file.stx_rdev_minor);
	if (dev) {
		if (add_device(r, dev) || r->too_many)
			return 0;
		block_list(list);
		warn(r, path_of("nothing is mounted from %s here; the devices are: %s",
				typed, list).s);
		return 0;
	}
	if (!(file.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		return refuse(r, "device \"%s\": neither a block device nor a mount point; %spath takes any file",
			      typed, r->filter.prefix);
	add_dev(r, makedev(file.stx_dev_major, file.stx_dev_minor));
	add_superblocks(r, (int)file.stx_mnt_id, 0);
	return 0;
}

static int resolve_devices(struct resolver *r)
{
	int error = 0;

	memset(r->settings.devs, 0, sizeof(r->settings.devs));
	if (!r->filter.n_devices)
		return 0;
	r->iter = mnt_new_iter(MNT_ITER_FORWARD);
	r->mounts = mnt_new_table_from_file(MOUNT_TABLE);
	if (!r->iter || !r->mounts)
		error = fail(r->io, -EIO, "%sdevice: cannot read " MOUNT_TABLE ": %m",
			     r->filter.prefix);
	for (size_t i = 0; !error && i < r->filter.n_devices; i++)
		error = resolve_device(r, r->filter.devices[i]);
	mnt_unref_table(r->mounts);
	mnt_free_iter(r->iter);
	if (!error && r->too_many)
		return refuse(r, "device: that makes more than %d devices and volumes; name the mount points",
			      IOSPAN_FILTER_MAX);
	return error;
}

static int resolve(struct resolver *r)
{
	const struct iospan_filter *filter = &r->filter;

	if (filter->from_ns || filter->to_ns)
		return refuse(r, "from and %sto are for what is past, and not for a session's settings",
			      filter->prefix);
	if (filter->ops >> __IOSPAN_OP_MAX)
		return refuse(r, "op names one that libiospan %s does not know", IOSPAN_VERSION);
	r->settings.slower_ns = filter->slower_ns ?: r->settings.slower_ns;
	r->settings.ops = filter->ops;
	r->settings.comm = filter->comm;
	r->settings.cgroup = filter->cgroup;
	r->settings.path = NULL;
	return resolve_pids(r) ?: resolve_devices(r) ?:
	       (filter->path ? resolve_path(r, filter->path) : 0) ?:
	       (filter->cgroup ? check_cgroup(r, filter->cgroup) : 0);
}

int iospan_filter_resolve(struct iospan *io, const struct iospan_filter *filter,
			  struct iospan_settings *settings)
{
	struct pool previous = io->resolved;
	struct resolver r = { .io = io };
	int error;

	if (!options_copy(&r.settings, sizeof(r.settings), settings))
		return fail(io, -EINVAL, "the settings have no size, or need a newer libiospan");
	io->resolved = (struct pool){ };
	error = filter_copy(&r.filter, filter, &io->resolved, &io->error) ?: resolve(&r);
	/* A failure leaves the settings as they were, with their strings. */
	if (error) {
		pool_release(&io->resolved);
		io->resolved = previous;
		return error;
	}
	pool_release(&previous);
	memcpy(settings, &r.settings, MIN(settings->size, sizeof(r.settings)));
	return 0;
}
