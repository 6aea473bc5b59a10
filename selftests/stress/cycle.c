// SPDX-License-Identifier: GPL-2.0
/*
 * cycle MODULE DM_NAME COUNT: loads the module with a session, puts a writer to
 * sleep in mid-request, unloads the module, and checks what the writer then
 * writes.  The current directory is a filesystem on that device-mapper disk.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <iospan.h>
#include <linux/dm-ioctl.h>
#include <linux/fs.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BLOCK		4096
#define ASLEEP_NS	50000000
#define POLL_US		50000
#define POLLS		2000

/* What the writer waits for: a thaw, or by three routes its own I/O. */
static const struct {
	bool frozen;
	int flags;
} ways[] = { { true, 0 }, { false, O_DIRECT }, { false, O_DSYNC }, { false, O_DIRECT | O_DSYNC } };

static char block[BLOCK] __attribute__((aligned(BLOCK)));
static const char *disk;
static int file;

static void hold(bool frozen, bool held)
{
	struct dm_ioctl request = {
		.version = { DM_VERSION_MAJOR },
		.data_size = sizeof(request),
		.flags = (held ? DM_SUSPEND_FLAG : 0) | DM_SKIP_LOCKFS_FLAG,
	};
	int fd = open(frozen ? "." : "/dev/mapper/control", O_RDONLY);

	snprintf(request.name, sizeof(request.name), "%s", disk);
	if (ioctl(fd, frozen ? held ? FIFREEZE : FITHAW : DM_DEV_SUSPEND, &request))
		err(1, "cannot %s the writer", held ? "hold" : "release");
	close(fd);
}

static void *write_block(void *unused)
{
	if (pwrite(file, block, BLOCK, 0) != BLOCK)
		err(1, "write");
	return NULL;
}

static int note_sleeper(const struct iospan_request *request, void *seen)
{
	*(bool *)seen |= request->task.pid == (uint32_t)getpid() && request->current->value > ASLEEP_NS;
	return 0;
}

static void await_sleeper(void)
{
	struct iospan *io = iospan_new();
	bool seen = false;

	for (int polls = 0; !seen; polls++) {
		usleep(POLL_US);
		if (!io || polls == POLLS || iospan_inflight(io, note_sleeper, &seen))
			errx(1, "the session does not show the writer");
	}
	iospan_free(io);
}

/* In a debug build, hooks that dawdle give a missing wait something to race with. */
static void unload(void)
{
	int delay = open("/sys/module/iospan/parameters/hook_delay_us", O_WRONLY);

	if (delay >= 0 && (write(delay, "1000", 4) != 4 || close(delay)))
		err(1, "hook_delay_us");
	/* Closing a netlink socket may let go of the module only later. */
	for (int polls = 0; syscall(SYS_delete_module, "iospan", O_NONBLOCK); polls++, usleep(POLL_US))
		if (errno != EWOULDBLOCK || polls == POLLS)
			err(1, "rmmod");
}

static void cycle(const char *module, long number)
{
	static char found[BLOCK] __attribute__((aligned(BLOCK)));
	size_t way = number % (sizeof(ways) / sizeof(*ways));
	int image = open(module, O_RDONLY);
	pthread_t writer;

	if (syscall(SYS_finit_module, image, "start=1", 0))
		err(1, "%s", module);
	close(image);
	file = open("file", O_RDWR | O_CREAT | ways[way].flags, 0666);
	memset(block, number + 1, BLOCK);
	hold(ways[way].frozen, true);
	if (pthread_create(&writer, NULL, write_block, NULL))
		errx(1, "cannot start a thread");
	await_sleeper();
	unload();
	hold(ways[way].frozen, false);
	pthread_join(writer, NULL);

	fsync(file);
	posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
	if (pread(file, found, BLOCK, 0) != BLOCK || memcmp(found, block, BLOCK))
		errx(1, "the file does not hold block %ld", number);
	close(file);
}

int main(int argc, char **argv)
{
	int log = open("/dev/kmsg", O_WRONLY);
	char line[64];

	if (argc != 4)
		errx(2, "usage: cycle MODULE DM_NAME COUNT");
	disk = argv[2];
	for (long number = 0; number < atol(argv[3]); number++) {
		cycle(argv[1], number);
		if (write(log, line, sprintf(line, "stress: cycle %ld is over\n", number)) < 0)
			err(1, "/dev/kmsg");
	}
	return 0;
}
