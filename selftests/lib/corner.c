// SPDX-License-Identifier: GPL-2.0
/*
 * corner MODE COUNT: in the current directory, COUNT writes of one byte that
 * drive the module into one of its corners.  It makes no other write, so that
 * what was seen and what was lost must add up to COUNT.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libaio.h>
#include <liburing.h>
#include <linux/perf_event.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_barrier_t all_written;
static int shared;

static int create(const char *name)
{
	int fd = open(name, O_RDWR | O_CREAT, 0666);

	if (fd < 0)
		err(1, "%s", name);
	return fd;
}

static void put(int fd)
{
	if (pwrite(fd, "c", 1, 0) != 1)
		err(1, "write");
}

static void put_to(const char *name)
{
	int fd = create(name);

	put(fd);
	close(fd);
}

static void overwrites(long count)
{
	shared = create("file");
	while (count--)
		put(shared);
}

static void files(long count)
{
	char name[32];

	while (count--) {
		sprintf(name, "%ld", count);
		put_to(name);
	}
}

/* To the shared file, or with a number to a file of its own. */
static void *put_and_stay(void *number)
{
	char name[32];

	sprintf(name, "%ld", (long)number);
	if (number)
		put_to(name);
	else
		put(shared);
	pthread_barrier_wait(&all_written);
	pause();
	return NULL;
}

static void crowd(long count, int own_files)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_barrier_init(&all_written, NULL, count + 1);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 32768);
	pthread_attr_setguardsize(&small, 0);
	for (; count; count--)
		if (pthread_create(&thread, &small, put_and_stay, own_files ? (void *)count : NULL))
			errx(1, "cannot start a thread");
	pthread_barrier_wait(&all_written);
}

static void threads(long count)
{
	shared = create("file");
	crowd(count, 0);
}

/* The file is made at once, and the writes begin when standard input ends. */
static void cued_threads(long count)
{
	shared = create("file");
	getchar();
	crowd(count, 0);
}

static void long_paths(long count)
{
	char name[251] = "";

	memset(name, 'd', sizeof(name) - 1);
	for (int depth = 0; depth < 15; depth++)
		if (mkdir(name, 0777) || chdir(name))
			err(1, "mkdir");
	crowd(count, 1);
}

/* They go with the namespace. */
static void mounts(long count)
{
	char name[32];

	if (unshare(CLONE_NEWNS))
		err(1, "unshare");
	while (count--) {
		sprintf(name, "%ld", count);
		if (mkdir(name, 0777) || mount("none", name, "tmpfs", 0, NULL))
			err(1, "mount");
		put_to(strcat(name, "/file"));
	}
}

/* All are submitted before any completion is taken, however few the ring holds. */
static void submit_all(long count, unsigned int entries, int flags)
{
	struct io_uring_sqe *sqe;
	struct io_uring_cqe *cqe;
	struct io_uring ring;

	shared = create("file");
	if (io_uring_queue_init(entries, &ring, 0))
		errx(1, "cannot set up io_uring");
	for (long i = 0; i < count; i++) {
		if (!io_uring_sq_space_left(&ring) && io_uring_submit(&ring) < 0)
			errx(1, "cannot submit");
		sqe = io_uring_get_sqe(&ring);
		io_uring_prep_write(sqe, shared, "c", 1, 0);
		sqe->flags = flags;
	}
	io_uring_submit(&ring);
	while (io_uring_cq_ready(&ring) < ring.cq.ring_entries && count > ring.cq.ring_entries)
		usleep(100000);
	for (; count--; io_uring_cqe_seen(&ring, cqe))
		if (io_uring_wait_cqe(&ring, &cqe) || cqe->res != 1)
			errx(1, "a write failed");
}

static void chain(long count)
{
	submit_all(count, count, IOSQE_IO_LINK);
}

static void overflow(long count)
{
	submit_all(count, 4, 0);
}

/* Writes that post no completion entry, each with an fsync linked behind it. */
static void quiet(long count)
{
	struct io_uring_sqe *sqe;
	struct io_uring_cqe *cqe;
	struct io_uring ring;

	shared = create("file");
	if (io_uring_queue_init(2, &ring, 0))
		errx(1, "cannot set up io_uring");
	while (count--) {
		sqe = io_uring_get_sqe(&ring);
		io_uring_prep_write(sqe, shared, "c", 1, 0);
		sqe->flags = IOSQE_CQE_SKIP_SUCCESS | IOSQE_IO_LINK;
		io_uring_prep_fsync(io_uring_get_sqe(&ring), shared, 0);
		if (io_uring_submit(&ring) != 2 || io_uring_wait_cqe(&ring, &cqe) || cqe->res)
			errx(1, "a write or its sync failed");
		io_uring_cqe_seen(&ring, cqe);
	}
}

/* Pairs of appends to a block that must be read first, so that each is tried twice. */
static void retried(long count)
{
	struct io_uring_cqe *cqe;
	struct io_uring ring;

	shared = open("file", O_RDWR | O_APPEND);
	if (io_uring_queue_init(2, &ring, 0))
		errx(1, "cannot set up io_uring");
	for (; count > 0; count -= 2) {
		if (fdatasync(shared) || posix_fadvise(shared, 0, 0, POSIX_FADV_DONTNEED))
			err(1, "cannot evict the file");
		for (int i = 0; i < 2; i++)
			io_uring_prep_write(io_uring_get_sqe(&ring), shared, "c", 1, -1);
		/* Or the first attempt would get no further than its timestamps. */
		futimens(shared, NULL);
		io_uring_submit(&ring);
		for (int i = 0; i < 2; i++, io_uring_cqe_seen(&ring, cqe))
			if (io_uring_wait_cqe(&ring, &cqe) || cqe->res != 1)
				errx(1, "a write failed");
	}
}

static void *put_under_many_names(void *unused)
{
	char name[16];

	for (int i = 0; i < 8192; i++) {
		sprintf(name, "%d", i);
		prctl(PR_SET_NAME, name);
		put(shared);
	}
	return NULL;
}

/* Between the two writes of each pair come thousands that are not made as "corner". */
static void crowded_out(long count)
{
	pthread_t thread;

	shared = create("file");
	for (; count > 0; count -= 2) {
		put_to("before");
		pthread_create(&thread, NULL, put_under_many_names, NULL);
		pthread_join(thread, NULL);
		put_to("after");
	}
}

/* The submitter is known from before the crowd.  The worker for its last ten writes is not. */
static void late_worker(long count)
{
	overwrites(1);
	crowd(count - 11, 0);
	submit_all(10, 16, IOSQE_ASYNC);
}

/* Of each pair, io_submit() takes the first and refuses the second: a write, or a sync. */
static void half_refused(long count)
{
	struct iocb iocbs[2], *list[] = { iocbs, iocbs + 1 };
	struct io_event event;
	io_context_t aio;

	shared = create("file");
	if (io_queue_init(4, &aio))
		errx(1, "cannot set up AIO");
	for (; count > 0; count -= 2) {
		io_prep_pwrite(list[0], shared, "c", 1, 0);
		io_prep_pwrite(list[1], shared, "c", 1, -1);
		if (count % 4)
			list[1]->aio_lio_opcode = IO_CMD_FSYNC;
		if (io_submit(aio, 2, list) != 1 || io_getevents(aio, 1, 1, &event, NULL) != 1)
			errx(1, "the second was not refused");
	}
}

/* The kernel's request for each refused write goes on to serve a read. */
static void refused_aio(long count)
{
	struct iocb iocb, *list = &iocb;
	struct io_event event;
	io_context_t aio;
	char byte;

	shared = create("file");
	if (ftruncate(shared, 1) || io_queue_init(4, &aio))
		errx(1, "cannot set up AIO");
	while (count--) {
		io_prep_pwrite(&iocb, shared, "c", 1, -1);
		if (io_submit(aio, 1, &list) != -EINVAL)
			errx(1, "a write was not refused");
		io_prep_pread(&iocb, shared, &byte, 1, 0);
		if (io_submit(aio, 1, &list) != 1 || io_getevents(aio, 1, 1, &event, NULL) != 1)
			errx(1, "a read failed");
	}
}

static char *absent_page;

/* Syncs the file while its writer waits for that page, and then makes the page unreadable. */
static void *sync_on_fault(void *faults)
{
	struct uffd_msg fault;

	if (read((long)faults, &fault, sizeof(fault)) < 0 || fsync(shared) ||
	    mprotect(absent_page, getpagesize(), PROT_NONE) || close((long)faults))
		err(1, "cannot overtake the write");
	return NULL;
}

/* A write of two bytes whose first is on the disk before it finds that it has no second. */
static void overtaken(long unused)
{
	long faults = syscall(SYS_userfaultfd, 0), page = getpagesize();
	char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_register absent = {
		.range = { (long)pages + page, page },
		.mode = UFFDIO_REGISTER_MODE_MISSING,
	};
	struct uffdio_api api = { .api = UFFD_API };
	pthread_t thread;

	shared = create("file");
	absent_page = pages + page;
	absent_page[-1] = 'c';
	if (ioctl(faults, UFFDIO_API, &api) || ioctl(faults, UFFDIO_REGISTER, &absent) ||
	    pthread_create(&thread, NULL, sync_on_fault, (void *)faults))
		err(1, "userfaultfd");
	if (pwrite(shared, absent_page - 1, 2, page - 1) != 1)
		errx(1, "the write was not cut short");
	pthread_join(thread, NULL);
}

/* The name passes to a new file, while the old one lives on under another. */
static void reused_name(long count)
{
	char name[32];

	for (; count > 0; count -= 2) {
		sprintf(name, "%ld", count);
		close(create("file"));
		if (link("file", name))
			err(1, "link");
		put_to("file");
		unlink("file");
		close(create("file"));
		put_to("file");
		unlink("file");
	}
}

/* Not a write: opens the tracepoint with that id, only to count it in this process. */
static void count_event(long id)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT, .size = sizeof(attr), .config = id, .exclude_kernel = 1,
	};

	if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0)
		err(1, "perf_event_open");
}

#define MODE(name)	{ #name, name }

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long count);
	} modes[] = {
		MODE(overwrites), MODE(files), MODE(long_paths), MODE(threads), MODE(mounts),
		MODE(chain), MODE(overflow), MODE(refused_aio), MODE(reused_name), MODE(count_event),
		MODE(quiet), MODE(half_refused), MODE(cued_threads), MODE(overtaken),
		MODE(retried), MODE(crowded_out), MODE(late_worker),
	};

	for (size_t i = 0; argc == 3 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run(atol(argv[2]));
			return 0;
		}
	}
	errx(2, "usage: corner MODE COUNT");
}
