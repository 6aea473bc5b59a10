// SPDX-License-Identifier: GPL-2.0
/*
 * everyfd MODE: calls on descriptors that are not what the hooks may hope for.
 * Prints, as lines of JSON, the requests that are true.  The current directory
 * is prepared by descriptors.sh.
 *
 *   all       every call over every kind of descriptor
 *   alone     the same without io_uring, whose workers share the descriptors
 *   raced     writes and syncs while another thread closes and replaces theirs
 *   replaced  a sendfile() whose descriptor is replaced after it has begun
 *   restored  the same, with the first file put back before it returns
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libaio.h>
#include <liburing.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define SIZE		8	/* as an eventfd wants */
#define RACED_FD	100
#define RACED_WRITES	6000

/* Which calls on a descriptor are requests. */
enum counts { NONE, SYNCS, ALL };

static char data[SIZE] = "\1";
static struct iovec vector = { data, SIZE };
static struct io_uring ring;
static io_context_t aio;
static int source;
static bool alone;

static struct {
	const char *name;
	enum counts counts;
	char path[256];
} kind;

static int must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void expect(const char *op, const char *interface, long result)
{
	if (kind.counts == ALL || (kind.counts == SYNCS && strcmp(op, "write")))
		printf("{\"kind\":\"%s\",\"op\":\"%s\",\"interface\":\"%s\",\"path\":\"%s\",\"result\":%ld}\n",
		       kind.name, op, interface, kind.path, result);
}

static void called(const char *op, long result)
{
	expect(op, "", result < 0 ? -errno : result);
}

static void system_calls(int fd)
{
	int ends[2];
	void *map;

	called("write", write(fd, data, SIZE));
	called("write", syscall(SYS_write, fd, NULL, -1L));
	called("write", pwrite(fd, data, SIZE, 0));
	called("write", pwrite(fd, data, SIZE, -1));
	called("write", writev(fd, &vector, 1));
	called("write", syscall(SYS_writev, fd, NULL, 1));
	called("write", pwritev(fd, &vector, 1, 0));
	called("write", pwritev2(fd, &vector, 1, -1, RWF_DSYNC));
	called("write", pwritev2(fd, &vector, 1, 0, RWF_APPEND));
	called("write", pwritev2(fd, &vector, 1, 0, -1));
	called("write", sendfile(fd, source, &(off_t){ 0 }, SIZE));
	called("write", copy_file_range(source, &(off_t){ 0 }, fd, NULL, SIZE, 0));
	must(pipe(ends), "pipe");
	must(write(ends[1], data, SIZE), "pipe");
	called("write", splice(ends[0], NULL, fd, NULL, SIZE, 0));
	close(ends[0]);
	close(ends[1]);

	called("fsync", fsync(fd));
	called("fdatasync", fdatasync(fd));
	called("sync_file_range", sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE));
	called("sync_file_range", sync_file_range(fd, -1, -1, -1));
	called("syncfs", syncfs(fd));
	map = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (map != MAP_FAILED) {
		called("msync", msync(map, SIZE, MS_SYNC));
		munmap(map, SIZE);
	}

	/* These are hooked, and are no requests whether they work or not. */
	syscall(SYS_fallocate, fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0L, 4096L);
	syscall(SYS_fallocate, fd, FALLOC_FL_ZERO_RANGE, -1L, -1L);
	syscall(SYS_ftruncate, fd, 0L);
}

static void uring_calls(int fd, int flags)
{
	static const char *const ops[] = { "write", "write", "fsync", "fdatasync", "sync_file_range" };
	struct io_uring_sqe *sqe;
	struct io_uring_cqe *cqe;

	for (int i = 0; i < 5; i++) {
		sqe = io_uring_get_sqe(&ring);
		if (i == 0)
			io_uring_prep_write(sqe, fd, data, SIZE, 0);
		else if (i == 1)
			io_uring_prep_writev(sqe, fd, &vector, 1, 0);
		else if (i < 4)
			io_uring_prep_fsync(sqe, fd, i == 3 ? IORING_FSYNC_DATASYNC : 0);
		else
			io_uring_prep_sync_file_range(sqe, fd, 0, 0, SYNC_FILE_RANGE_WRITE);
		sqe->flags = flags;
		/* Or it would wait for ever for epoll and its like to become writable. */
		if (i < 2 && kind.counts == NONE)
			sqe->rw_flags = RWF_NOWAIT;
		if (io_uring_submit(&ring) != 1 || io_uring_wait_cqe(&ring, &cqe))
			errx(1, "%s: io_uring took nothing", kind.name);
		expect(ops[i], "io_uring", cqe->res);
		io_uring_cqe_seen(&ring, cqe);
	}
}

static void aio_call(const char *op, struct iocb *iocb)
{
	long result = io_submit(aio, 1, &iocb);
	struct io_event event;

	if (result == 1) {
		if (io_getevents(aio, 1, 1, &event, NULL) != 1)
			errx(1, "%s: AIO gave nothing back", kind.name);
		result = event.res;
	}
	expect(op, "aio", result);
}

static void aio_calls(int fd)
{
	struct iocb iocb;

	io_prep_pwrite(&iocb, fd, data, SIZE, 0);
	aio_call("write", &iocb);
	io_prep_pwritev(&iocb, fd, NULL, 1, 0);
	aio_call("write", &iocb);
	io_prep_fsync(&iocb, fd);
	aio_call("fsync", &iocb);
	io_prep_fdsync(&iocb, fd);
	aio_call("fdatasync", &iocb);
}

static void try(const char *name, int fd, enum counts counts)
{
	char link[32];

	memset(&kind, 0, sizeof(kind));
	kind.name = name;
	kind.counts = counts;
	sprintf(link, "/proc/self/fd/%d", fd);
	if (counts != NONE)
		must(readlink(link, kind.path, sizeof(kind.path) - 1), name);

	system_calls(fd);
	if (!alone)
		uring_calls(fd, 0);
	if (!alone && fd >= 0 && !io_uring_register_files(&ring, &fd, 1)) {
		uring_calls(0, IOSQE_FIXED_FILE);
		io_uring_unregister_files(&ring);
	}
	aio_calls(fd);
	close(fd);
}

static void try_made(const char *name, int fd, enum counts counts)
{
	try(name, must(fd, name), counts);
}

static void try_path(const char *path, int flags, enum counts counts)
{
	try_made(path, open(path, flags, 0666), counts);
}

static void every_kind(void)
{
	static const char *const nodes[] = {
		"file", ".", "symlink", "block", "character", "fifo", "socket", "overlay/file",
	};
	int ends[2];

	try_path("file", O_RDWR | O_CREAT, ALL);
	try_path("file", O_WRONLY | O_APPEND, ALL);
	try_path("file", O_RDWR | O_DIRECT, ALL);
	try_path("file", O_RDONLY, ALL);
	try_path("file", O_ACCMODE, ALL);
	try_path("overlay/file", O_RDONLY, ALL);
	try_path("overlay/file", O_RDWR, ALL);
	try_path("memory/file", O_RDWR | O_CREAT, ALL);
	try_path("block", O_RDWR, ALL);
	try_path("block", O_RDONLY, ALL);
	try_made("memfd", memfd_create("memfd", 0), ALL);
	/* Twice over, so that its writes follow its syncs. */
	try_path(".", O_RDONLY, SYNCS);
	try_path(".", O_RDONLY, SYNCS);

	for (size_t i = 0; i < sizeof(nodes) / sizeof(*nodes); i++)
		try_path(nodes[i], O_PATH | O_NOFOLLOW, NONE);
	try_path("character", O_RDWR, NONE);
	try_path("fifo", O_RDWR, NONE);
	try_path("/proc/self/oom_score_adj", O_RDWR, NONE);
	try_path("/proc/self", O_RDONLY, NONE);
	try_path("/proc/self/ns/mnt", O_RDONLY, NONE);
	try_path("/sys/block/vda/size", O_RDONLY, NONE);
	must(pipe(ends), "pipe");
	try("pipe", ends[1], NONE);
	try("pipe's other end", ends[0], NONE);
	must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "socketpair");
	try("socket", ends[0], NONE);
	try("lone socket", ends[1], NONE);
	try_made("eventfd", eventfd(0, EFD_NONBLOCK), NONE);
	try_made("epoll", epoll_create1(0), NONE);
	try_made("timerfd", timerfd_create(CLOCK_MONOTONIC, 0), NONE);
	try_made("pidfd", syscall(SYS_pidfd_open, getpid(), 0), NONE);
	try_made("io_uring", io_uring_setup(1, &(struct io_uring_params){}), NONE);
	try("closed", RACED_FD, NONE);
	try("beyond the table", 1 << 30, NONE);
	try("negative", -1, NONE);
}

static void all(void)
{
	if (io_uring_queue_init(4, &ring, 0) || io_queue_init(4, &aio))
		errx(1, "cannot set up io_uring and AIO");
	every_kind();
}

static atomic_bool finished;
static atomic_uint turn;

/* Each file is closed for good as the next takes its place, and so freed. */
static void *meddle(void *unused)
{
	static const char *const paths[] = { "first", "memory/second", "character", "fifo" };
	int ends[2], fd;

	for (; !finished; turn++) {
		if (turn % 7 == 0)
			close(RACED_FD);
		if (turn % 5 < 4) {
			fd = must(open(paths[turn % 5], O_RDWR), "open");
		} else {
			must(pipe(ends), "pipe");
			close(ends[0]);
			fd = ends[1];
		}
		must(dup2(fd, RACED_FD), "dup2");
		close(fd);
		/* Where CPUs take turns, the timer is what interrupts the writer. */
		usleep(20);
	}
	return NULL;
}

/* Each write has an offset of its own, so the files themselves say where it went. */
static void print_offsets(const char *name)
{
	FILE *file = fopen(name, "r");
	int byte;

	for (long offset = 0; file && (byte = getc(file)) != EOF; offset++)
		if (byte)
			printf("\"/mnt/%s@%ld\"\n", name, offset);
}

static void raced(void)
{
	pthread_t thread;

	close(must(creat("first", 0666), "first"));
	close(must(creat("memory/second", 0666), "second"));
	pthread_create(&thread, NULL, meddle, NULL);
	for (long i = 0; i < RACED_WRITES; i++) {
		syscall(SYS_pwrite64, RACED_FD, data, 1L, i);
		if (i % 8 == 0)
			sync_file_range(RACED_FD, 0, 0, 0);
		if (i % 1024 == 0)
			fsync(RACED_FD);
		while (turn <= i / 16)
			usleep(20);
	}
	finished = true;
	pthread_join(thread, NULL);
	print_offsets("first");
	print_offsets("memory/second");
}

static int first, faults, sockets[2];
static bool restoring;
static off_t *absent;

/* sendfile() reads its offset before it looks at its descriptors, and waits here for that. */
static void *replace_on_fault(void *unused)
{
	struct uffdio_zeropage page = { .range = { (long)absent, getpagesize() } };
	struct uffd_msg fault;
	char buffer[4096];

	must(read(faults, &fault, sizeof(fault)), "userfaultfd");
	must(dup2(restoring ? sockets[1] : creat("second", 0666), RACED_FD), "dup2");
	must(ioctl(faults, UFFDIO_ZEROPAGE, &page), "userfaultfd");
	if (restoring) {
		/* It sends more than a socket holds, so it cannot return until that is read. */
		must(read(sockets[0], buffer, 1), "socket");
		must(dup2(first, RACED_FD), "dup2");
		while (read(sockets[0], buffer, sizeof(buffer)) > 0)
			;
	}
	return NULL;
}

static void replaced(void)
{
	struct uffdio_register range = { .mode = UFFDIO_REGISTER_MODE_MISSING };
	struct uffdio_api api = { .api = UFFD_API };
	pthread_t thread;

	must(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), "socketpair");
	first = must(creat("first", 0666), "first");
	must(dup2(first, RACED_FD), "dup2");
	absent = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	range.range = (struct uffdio_range){ (long)absent, getpagesize() };
	faults = must(syscall(SYS_userfaultfd, 0), "userfaultfd");
	must(ioctl(faults, UFFDIO_API, &api), "userfaultfd");
	must(ioctl(faults, UFFDIO_REGISTER, &range), "userfaultfd");
	pthread_create(&thread, NULL, replace_on_fault, NULL);
	if (sendfile(RACED_FD, source, absent, 1 << 20) <= 0)
		err(1, "sendfile");
}

int main(int argc, char **argv)
{
	const char *mode = argc == 2 ? argv[1] : "";

	signal(SIGPIPE, SIG_IGN);
	/* A call that blocks fails the test, and does not hang it. */
	alarm(120);
	source = must(open("source", O_RDONLY), "source");
	restoring = !strcmp(mode, "restored");
	alone = !strcmp(mode, "alone");

	if (!strcmp(mode, "all") || alone)
		all();
	else if (!strcmp(mode, "raced"))
		raced();
	else if (!strcmp(mode, "replaced") || restoring)
		replaced();
	else
		errx(2, "usage: everyfd all|alone|raced|replaced|restored");
	return 0;
}
