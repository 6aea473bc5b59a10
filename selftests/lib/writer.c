// SPDX-License-Identifier: GPL-2.0
/*
 * writer MODE FILE COUNT [SOURCE]: COUNT writes of a kind that dd and xfs_io
 * cannot make.  It prints nothing, and fails if any of them does.
 */
#include <err.h>
#include <fcntl.h>
#include <libaio.h>
#include <liburing.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#define PAGE	4096L
#define PARTIAL	512

static char page[PAGE] __attribute__((aligned(PAGE)));
static const char *source;
static long count;
static int fd;

static void expect(long result, long wanted, const char *call)
{
	if (result != wanted)
		err(1, "%s returned %ld, not %ld", call, result, wanted);
}

/* One byte, in the longest vector allowed. */
static void padded(void)
{
	static struct iovec vector[IOV_MAX] = { { page, 1 } };

	for (long i = 0; i < count; i++)
		expect(pwritev(fd, vector, IOV_MAX, 0), 1, "pwritev");
}

static void small(void)
{
	for (long i = 0; i < count; i++)
		expect(write(fd, page, 16), 16, "write");
}

/* From pages of SOURCE that each take a major fault. */
static void mapped(void)
{
	char *map = mmap(NULL, count * PAGE, PROT_READ, MAP_SHARED, open(source, O_RDONLY), 0);

	expect(madvise(map, count * PAGE, MADV_RANDOM), 0, "mapping");
	for (long i = 0; i < count; i++)
		expect(write(fd, map + i * PAGE, PAGE), PAGE, "write");
}

/* Direct, one at a time. */
static void aio(void)
{
	struct iocb block, *list = &block;
	io_context_t context = NULL;
	struct io_event event;

	expect(fcntl(fd, F_SETFL, O_DIRECT), 0, "fcntl");
	expect(io_setup(1, &context), 0, "io_setup");
	for (long i = 0; i < count; i++) {
		io_prep_pwrite(&block, fd, page, PAGE, i * PAGE);
		expect(io_submit(context, 1, &list), 1, "io_submit");
		expect(io_getevents(context, 1, 1, &event, NULL), 1, "io_getevents");
		expect(event.res, PAGE, "the write");
	}
}

/* Part of each page, all submitted together. */
static void uring(void)
{
	struct io_uring_cqe *done;
	struct io_uring ring;

	expect(io_uring_queue_init(count, &ring, 0), 0, "io_uring_setup");
	for (long i = 0; i < count; i++)
		io_uring_prep_write(io_uring_get_sqe(&ring), fd, page, PARTIAL, i * PAGE);
	expect(io_uring_submit(&ring), count, "io_uring_enter");
	for (long i = 0; i < count; i++) {
		expect(io_uring_wait_cqe(&ring, &done), 0, "io_uring_enter");
		expect(done->res, PARTIAL, "the write");
		io_uring_cqe_seen(&ring, done);
	}
}

static void *write_part(void *index)
{
	expect(pwrite(fd, page, PARTIAL, (long)index * PAGE), PARTIAL, "pwrite");
	return NULL;
}

/* Part of each page, a thread for each. */
static void threads(void)
{
	for (long i = 0; i < count; i++) {
		pthread_t thread;

		expect(pthread_create(&thread, NULL, write_part, (void *)i), 0, "pthread_create");
	}
	pthread_exit(NULL);
}

/* From a pipe that stays empty for a second. */
static void late_splice(void)
{
	int ends[2];

	expect(pipe(ends), 0, "pipe");
	for (long i = 0; i < count; i++) {
		if (!fork()) {
			sleep(1);
			_exit(write(ends[1], page, PAGE) != PAGE);
		}
		expect(splice(ends[0], NULL, fd, NULL, PAGE, 0), PAGE, "splice");
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "padded", padded }, { "mapped", mapped }, { "aio", aio }, { "uring", uring },
		{ "threads", threads }, { "small", small }, { "splice", late_splice }, {}
	}, *mode = modes;

	if (argc < 4)
		errx(2, "usage: writer MODE FILE COUNT [SOURCE]");
	while (mode->name && strcmp(mode->name, argv[1]))
		mode++;
	if (!mode->name)
		errx(2, "no mode %s", argv[1]);
	fd = open(argv[2], O_WRONLY);
	if (fd < 0)
		err(1, "%s", argv[2]);
	count = atol(argv[3]);
	source = argv[4];
	memset(page, 'w', PAGE);
	mode->run();
	return 0;
}
