// SPDX-License-Identifier: GPL-2.0
/*
 * thrash PATH SEED STEPS: threads make every kind of call that iospan hooks, in
 * random order, on descriptors that they close under each other.  PATH is a
 * directory or a block device.  Calls may fail: only the kernel is under test.
 */
#include <err.h>
#include <fcntl.h>
#include <iospan.h>
#include <libaio.h>
#include <liburing.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "seeded.h"

#define THREADS		3
#define FILES		6
#define FIRST_FD	100
#define BLOCK		4096
#define BLOCKS		256
#define DEPTH		4

static char data[32 * BLOCK] __attribute__((aligned(BLOCK)));
static const char *const names[] = { "a", "b", "c", "d" };
static const char *device;
static io_context_t aio;
static long steps;

static int any_fd(void)
{
	return FIRST_FD + below(FILES);
}

static off_t any_offset(void)
{
	return below(BLOCKS) * BLOCK + (one_in(4) ? below(BLOCK) : 0);
}

static size_t any_size(void)
{
	return one_in(4) ? below(2 * BLOCK) : one_in(8) ? sizeof(data) : BLOCK;
}

static long reopen(int fd)
{
	static const int flags[] = { 0, 0, 0, O_DIRECT, O_DIRECT, O_APPEND, O_DSYNC,
				     O_DIRECT | O_DSYNC, O_TRUNC };
	int new = open(device ?: ONE_OF(names), O_RDWR | (device ? 0 : O_CREAT) | ONE_OF(flags), 0666);

	dup2(new, fd);
	return close(new);
}

static long put(int fd)
{
	struct iovec parts[] = { { data, any_size() }, { one_in(16) ? NULL : data, any_size() } };
	static const int flags[] = { 0, RWF_DSYNC, RWF_APPEND, RWF_NOWAIT };

	if (one_in(8))
		return write(fd, data, any_size());
	if (one_in(4))
		return pwritev2(fd, parts, 2, any_offset(), ONE_OF(flags));
	return pwrite(fd, data, any_size(), any_offset());
}

static long copy(int fd)
{
	off_t from = any_offset(), to = any_offset();

	if (one_in(2))
		return sendfile(fd, any_fd(), &from, any_size());
	return copy_file_range(any_fd(), &from, fd, &to, any_size(), 0);
}

static long flush(int fd)
{
	if (one_in(16))
		return syncfs(fd);
	if (one_in(2))
		return sync_file_range(fd, any_offset(), any_size(), below(8));
	return one_in(2) ? fsync(fd) : fdatasync(fd);
}

static long reshape(int fd)
{
	static const int modes[] = { 0, FALLOC_FL_ZERO_RANGE, FALLOC_FL_COLLAPSE_RANGE,
				     FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE };

	if (one_in(3))
		return posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	if (one_in(2))
		return ftruncate(fd, any_offset());
	return fallocate(fd, ONE_OF(modes), any_offset(), any_size());
}

static long relink(int fd)
{
	if (device)
		return 0;
	if (one_in(3))
		return link(ONE_OF(names), ONE_OF(names));
	return one_in(2) ? rename(ONE_OF(names), ONE_OF(names)) : unlink(ONE_OF(names));
}

/* The kernel does the storing and the loading, since the file may shrink at any time. */
static long map(int fd)
{
	char *view = mmap(NULL, BLOCK, PROT_READ | PROT_WRITE, MAP_SHARED, fd, below(BLOCKS) * BLOCK);

	if (view == MAP_FAILED)
		return -1;
	if (pread(any_fd(), view, BLOCK, 0) > 0 || pwrite(any_fd(), view, BLOCK, any_offset()) > 0)
		msync(view, BLOCK, MS_SYNC);
	return munmap(view, BLOCK);
}

static long submit_aio(int fd)
{
	static const int commands[] = { IO_CMD_PWRITE, IO_CMD_PWRITE, IO_CMD_PREAD, IO_CMD_FDSYNC };
	struct iocb iocb, *list = &iocb;
	struct io_event events[DEPTH];

	io_prep_pwrite(&iocb, fd, data, any_size(), one_in(16) ? -1 : any_offset());
	iocb.aio_lio_opcode = ONE_OF(commands);
	if (iocb.aio_lio_opcode == IO_CMD_FDSYNC && !one_in(8))
		io_prep_fdsync(&iocb, fd);
	io_submit(aio, 1, &list);
	return io_getevents(aio, 0, DEPTH, events, &(struct timespec){});
}

/* More requests than the ring has room to complete, and it is closed on some of them. */
static long submit_uring(int fd)
{
	static const int flags[] = { 0, 0, IOSQE_ASYNC, IOSQE_IO_LINK, IOSQE_CQE_SKIP_SUCCESS };
	struct io_uring_sqe *sqe;
	struct io_uring ring;

	if (io_uring_queue_init(DEPTH, &ring, 0))
		return -1;
	for (int i = 1; i <= 3 * DEPTH; i++) {
		sqe = io_uring_get_sqe(&ring);
		if (!sqe)
			break;
		if (one_in(8))
			io_uring_prep_fsync(sqe, fd, below(2));
		else
			io_uring_prep_write(sqe, any_fd(), data, any_size(), any_offset());
		sqe->flags = ONE_OF(flags);
		if (!(i % DEPTH))
			io_uring_submit(&ring);
	}
	io_uring_queue_exit(&ring);
	return 0;
}

static long span(int fd)
{
	static uint64_t shared;
	uint64_t id;

	iospan_span_open(&id, ONE_OF(names), NULL);
	if (one_in(2)) {
		iospan_span_detach(id);
		id = __atomic_exchange_n(&shared, id, __ATOMIC_RELAXED);
		iospan_span_attach(id);
	}
	put(fd);
	if (!one_in(4))
		iospan_span_close(id);
	return 0;
}

/* A child that may be killed at any point of its call. */
static long spawn(int fd)
{
	off_t offset = any_offset();
	pid_t child = fork();

	if (!child)
		_exit(pwrite(fd, data, sizeof(data), offset) < 0 || fdatasync(fd));
	if (child < 0)
		return -1;
	usleep(below(5000));
	kill(child, SIGKILL);
	return waitpid(child, NULL, 0);
}

static void *thrash(void *unused)
{
	static long (*const actions[])(int fd) = {
		put, put, put, put, put, put, put, put, put, put, copy, flush, flush, reopen, reopen,
		reshape, relink, map, submit_aio, submit_aio, submit_uring, span, spawn,
	};

	while (__atomic_fetch_sub(&steps, 1, __ATOMIC_RELAXED) > 0)
		ONE_OF(actions)(any_fd());
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];
	struct stat target;

	if (argc != 4)
		errx(2, "usage: thrash PATH SEED STEPS");
	if (stat(argv[1], &target) || (S_ISDIR(target.st_mode) && chdir(argv[1])))
		err(1, "%s", argv[1]);
	device = S_ISDIR(target.st_mode) ? NULL : argv[1];
	srandom(atol(argv[2]));
	steps = atol(argv[3]);
	if (io_queue_init(64, &aio))
		errx(1, "cannot set up AIO");

	for (int fd = FIRST_FD; fd < FIRST_FD + FILES; fd++)
		reopen(fd);
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, thrash, NULL))
			errx(1, "cannot start a thread");
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
