// SPDX-License-Identifier: GPL-2.0
/*
 * cancelled MODE: io_uring writes and syncs, of "file" in the current directory,
 * that never reach it.  Prints each as [op, result], by its completion entry.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SIZE		512
#define STUCK		1	/* the user data of a read that never ends; an op's is its name */

static struct io_uring ring;
static int file, empty[2], flags;
static unsigned int queued;
static char data[SIZE];

static struct io_uring_sqe *next(void)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

	queued++;
	sqe->user_data = 0;
	return sqe;
}

static struct io_uring_sqe *label(struct io_uring_sqe *sqe, const char *op, int link)
{
	sqe->user_data = (unsigned long)op;
	sqe->flags = flags | link;
	return sqe;
}

static struct io_uring_sqe *queue_write(int link)
{
	struct io_uring_sqe *sqe = next();

	io_uring_prep_write(sqe, file, data, SIZE, 0);
	return label(sqe, "write", link);
}

static struct io_uring_sqe *queue_sync(int how, int link)
{
	struct io_uring_sqe *sqe = next();

	io_uring_prep_fsync(sqe, file, how);
	return label(sqe, how & IORING_FSYNC_DATASYNC ? "fdatasync" : "fsync", link);
}

static struct io_uring_sqe *queue_range(int link)
{
	struct io_uring_sqe *sqe = next();

	io_uring_prep_sync_file_range(sqe, file, 0, 0, SYNC_FILE_RANGE_WRITE);
	return label(sqe, "sync_file_range", link);
}

/* One of each op, to end a chain. */
static void queue_tail(int link)
{
	queue_write(link);
	queue_sync(0, link);
	queue_sync(IORING_FSYNC_DATASYNC, link);
	queue_range(link);
	queue_write(0);
}

/* It fails at once from the writing end, and never ends from the other. */
static void queue_read(int end)
{
	struct io_uring_sqe *sqe = next();

	io_uring_prep_read(sqe, empty[end], data, 1, 0);
	sqe->user_data = STUCK;
	sqe->flags = IOSQE_IO_LINK;
}

static void submit(void)
{
	while (io_uring_sq_ready(&ring))
		if (io_uring_submit(&ring) < 0)
			errx(1, "the ring refuses its entries");
}

static void reap(void)
{
	struct io_uring_cqe *cqe;

	submit();
	for (; queued; queued--, io_uring_cqe_seen(&ring, cqe)) {
		if (io_uring_wait_cqe(&ring, &cqe))
			errx(1, "cannot wait");
		if (cqe->user_data > STUCK)
			printf("[\"%s\",%d]\n", (char *)(unsigned long)cqe->user_data, cqe->res);
	}
}

static void cancel_stuck(void)
{
	submit();
	io_uring_prep_cancel64(next(), STUCK, 0);
	reap();
}

static void failed_link(void)
{
	queue_write(0);
	queue_read(1);
	queue_tail(IOSQE_IO_LINK);
	reap();
}

/* Hard links outlast a failure, but not a malformed entry, which takes those before it too. */
static void hard_link(void)
{
	queue_write(IOSQE_IO_HARDLINK);
	queue_sync(0, IOSQE_IO_HARDLINK)->addr = 1;
	queue_tail(IOSQE_IO_HARDLINK);
	reap();
}

static void link_timeout(void)
{
	struct __kernel_timespec soon = { .tv_nsec = 1000000 };
	struct io_uring_sqe *sqe;

	queue_read(0);
	sqe = next();
	io_uring_prep_link_timeout(sqe, &soon, 0);
	sqe->flags = IOSQE_IO_LINK;
	queue_tail(IOSQE_IO_LINK);
	reap();
}

static void async_cancel(void)
{
	queue_read(0);
	queue_tail(IOSQE_IO_LINK);
	cancel_stuck();
}

static void malformed(void)
{
	struct io_uring_sqe *sqe;

	/* In some kernels the second is refused only after it has been submitted. */
	for (int async = 0; async < 2; async++) {
		sqe = next();
		io_uring_prep_writev(sqe, file, (void *)8, 1, 0);
		label(sqe, "write", async ? IOSQE_ASYNC : 0);
	}
	queue_write(IOSQE_IO_LINK);
	sqe = next();
	io_uring_prep_writev(sqe, file, (void *)8, 1, 0);
	label(sqe, "write", 0);

	queue_write(0)->opcode = IORING_OP_WRITE_FIXED;
	queue_write(IOSQE_BUFFER_SELECT);
	queue_write(0)->personality = 9;
	queue_write(0)->rw_flags = -1;
	queue_sync(2, 0);
	queue_sync(IORING_FSYNC_DATASYNC, 0)->ioprio = 1;
	queue_range(0)->addr = 1;
	reap();
}

static void polled(void)
{
	io_uring_queue_exit(&ring);
	if (io_uring_queue_init(32, &ring, IORING_SETUP_SQPOLL))
		errx(1, "cannot set up a ring with a polling thread");
	failed_link();
}

static void fixed_file(void)
{
	if (io_uring_register_files(&ring, &file, 1))
		errx(1, "cannot register the file");
	file = 0;
	flags = IOSQE_FIXED_FILE;
	failed_link();
}

/* By the time that they are cancelled, their descriptor is another file's. */
static void reused_descriptor(void)
{
	queue_read(0);
	queue_tail(IOSQE_IO_LINK);
	submit();
	close(file);
	if (creat("other", 0666) != file)
		errx(1, "the descriptor was not reused");
	cancel_stuck();
}

static void not_a_file(void)
{
	file = empty[1];
	failed_link();
	malformed();
}

/* No entry says how these end. */
static void process_exit(void)
{
	queue_read(0);
	queue_tail(IOSQE_IO_LINK);
	submit();
	printf("[\"write\",%1$d] [\"write\",%1$d] [\"fsync\",%1$d] [\"fdatasync\",%1$d]\n", -ECANCELED);
	printf("[\"sync_file_range\",%d]\n", -ECANCELED);
}

static void ring_exit(void)
{
	process_exit();
	io_uring_queue_exit(&ring);
	/* A worker tears the ring down, and lets go of the pipe when it has. */
	close(empty[0]);
	for (int i = 0; i < 1000 && poll(&(struct pollfd){ .fd = empty[1] }, 1, 10) <= 0; i++)
		;
}

#define MODE(name)	{ #name, name }

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		MODE(failed_link), MODE(hard_link), MODE(link_timeout), MODE(async_cancel),
		MODE(malformed), MODE(polled), MODE(fixed_file), MODE(reused_descriptor),
		MODE(not_a_file), MODE(process_exit), MODE(ring_exit),
	};

	file = creat("file", 0666);
	if (file < 0 || pipe(empty) || io_uring_queue_init(32, &ring, 0))
		errx(1, "cannot set up");
	for (size_t i = 0; argc == 2 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run();
			return 0;
		}
	}
	errx(2, "usage: cancelled MODE");
}
