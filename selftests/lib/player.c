// SPDX-License-Identifier: GPL-2.0
/*
 * player ROLE FILE KIB COUNT PAUSE_MS [SECONDS]: a victim or a neighbour.
 *
 * It takes steps of COUNT blocks of KIB each, with a pause after each step.  It stops
 * after SECONDS, and prints how many steps it took and the nanoseconds inside them.
 * Roles that overwrite or read need a FILE of 8 MiB.
 */
#include <err.h>
#include <fcntl.h>
#include <libaio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FILE_BYTES	(8 << 20)
#define GROWTH_MAX	(160 << 20)
#define COUNT_MAX	64

static char block[1 << 20] __attribute__((aligned(4096)));
static size_t size;
static int fd, count;

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void must(int succeeded, const char *what)
{
	if (!succeeded)
		err(1, "%s", what);
}

static off_t anywhere(void)
{
	return random() % (FILE_BYTES / size) * size;
}

static void append(void)
{
	for (int i = 0; i < count; i++) {
		must(write(fd, block, size) > 0, "write");
		if (lseek(fd, 0, SEEK_CUR) >= GROWTH_MAX)
			lseek(fd, 0, SEEK_SET);
	}
}

static void overwrite(void)
{
	for (int i = 0; i < count; i++)
		must(pwrite(fd, block, size, anywhere()) > 0, "write");
}

/* So many at once, for ever. */
static void keep_queue(void (*prepare)(struct iocb *, int, void *, size_t, long long))
{
	static struct iocb iocbs[COUNT_MAX];
	struct io_event event = {};
	io_context_t aio = NULL;

	must(!io_queue_init(count, &aio), "AIO");
	for (long i = 0;; i++) {
		if (i < count)
			event.obj = &iocbs[i];
		else
			must(io_getevents(aio, 1, 1, &event, NULL) == 1, "io_getevents");
		prepare(event.obj, fd, block, size, anywhere());
		must(io_submit(aio, 1, &event.obj) == 1, "io_submit");
	}
}

static void keep_reading(void)
{
	keep_queue(io_prep_pread);
}

static void keep_writing(void)
{
	keep_queue(io_prep_pwrite);
}

static int push(int unused)
{
	return sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE_AND_WAIT);
}

static const struct role {
	const char *name;
	int flags;
	void (*step)(void);
	int (*finish)(int fd);
} roles[] = {
	{ "buffered",	O_TRUNC,		append,		NULL },
	{ "log",	O_TRUNC,		append,		fdatasync },
	{ "dsync",	O_TRUNC | O_DSYNC,	append,		NULL },
	{ "stream",	O_TRUNC,		append,		push },
	{ "table",	0,			overwrite,	fsync },
	{ "direct",	O_DIRECT,		overwrite,	NULL },
	{ "reads",	O_DIRECT,		keep_reading,	NULL },
	{ "writes",	O_DIRECT,		keep_writing,	NULL },
	{}
};

int main(int argc, char **argv)
{
	long long end, start, inside = 0, steps = 0;
	const struct role *role = roles;

	while (argc >= 6 && role->name && strcmp(role->name, argv[1]))
		role++;
	if (argc < 6 || !role->name)
		errx(2, "usage: player ROLE FILE KIB COUNT PAUSE_MS [SECONDS]");
	fd = open(argv[2], O_RDWR | O_CREAT | role->flags, 0666);
	size = atoi(argv[3]) * 1024;
	count = atoi(argv[4]);
	must(fd >= 0 && size <= sizeof(block) && count <= COUNT_MAX, argv[2]);
	memset(block, 'x', size);
	end = now() + (argc > 6 ? atof(argv[6]) : 1e6) * 1e9;

	for (start = now(); start < end; start = now(), steps++) {
		role->step();
		must(!role->finish || !role->finish(fd), "sync");
		inside += now() - start;
		usleep(atoi(argv[5]) * 1000);
	}
	printf("{\"steps\": %lld, \"inside_ns\": %lld}\n", steps, inside);
	return 0;
}
