// SPDX-License-Identifier: GPL-2.0
/* Awkward calls, each made here and then compared with what iospan reports of it. */
#include <fcntl.h>
#include <iospan.h>
#include <sched.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>

/* The harness makes fixtures global functions with no prototype. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#include "kselftest_harness.h"

#define PAGE		4096
#define SEEN_MAX	64
#define FORMAT		"modprobe -qa crc32c_generic ext4; mkfs.ext4 -qF -b 4096 -m 0 /dev/vda 16M"

static char data[2 * PAGE];

FIXTURE(calls) {
	struct iospan *io;
	struct iospan_request *seen[SEEN_MAX];
	int n_seen;
	int fd;
};

/* Each test has an empty filesystem on /mnt, in a mount namespace that ends with it. */
FIXTURE_SETUP(calls)
{
	struct iospan_settings settings = {
		.size = sizeof(settings),
		.given = IOSPAN_GIVEN_SLOWER,
		.pids = { getpid() },
		/* A session that ended with the connection would ignore this process. */
		.persistent = true,
	};

	ASSERT_EQ(0, system(FORMAT " > /dev/null 2>&1"));
	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	ASSERT_EQ(0, mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	ASSERT_EQ(0, mount("/dev/vda", "/mnt", "ext4", 0, NULL));
	self->fd = open("/mnt/file", O_RDWR | O_CREAT, 0600);
	ASSERT_LE(0, self->fd);
	self->io = iospan_new();
	ASSERT_EQ(0, iospan_session_new(self->io, "calls", &settings))
		TH_LOG("%s", iospan_error(self->io));
}

FIXTURE_TEARDOWN(calls)
{
	EXPECT_EQ(0, iospan_session_delete(self->io));
}

static int keep(const struct iospan_request *request, void *arg)
{
	typeof(FIXTURE_DATA(calls)) *self = arg;

	if (self->n_seen == SEEN_MAX)
		return -E2BIG;
	self->seen[self->n_seen++] = iospan_request_copy(request);
	return 0;
}

static int by_start(const void *a, const void *b)
{
	const struct iospan_request *const *left = a, *const *right = b;

	return (*left)->start_ns < (*right)->start_ns ? -1 : 1;
}

struct call {
	const char *path;
	uint64_t offset;
	uint64_t bytes;
	int64_t result;
	enum iospan_op op;
};

#define ANY	(IOSPAN_UNKNOWN - 1)

static void expect_call(struct __test_metadata *_metadata, const struct iospan_request *got,
			const struct call *wanted)
{
	uint64_t sum = 0;

	EXPECT_EQ(wanted->op, got->op);
	EXPECT_STREQ(wanted->path, got->path ?: "");
	EXPECT_EQ(wanted->result, got->result);
	if (wanted->op == IOSPAN_OP_WRITE) {
		EXPECT_EQ(wanted->offset == ANY ? got->offset : wanted->offset, got->offset);
		EXPECT_EQ(wanted->bytes == ANY ? got->bytes : wanted->bytes, got->bytes);
	}
	for (size_t i = 0; i < got->n_stages; i++)
		sum += got->stages[i].value;
	EXPECT_EQ(got->latency_ns, sum);
}

/* The session holds these calls, in this order, and no others. */
#define EXPECT_CALLS(...) do {								\
	const struct call wanted[] = { __VA_ARGS__ };					\
											\
	ASSERT_EQ(0, iospan_requests(self->io, keep, self));				\
	qsort(self->seen, self->n_seen, sizeof(*self->seen), by_start);			\
	ASSERT_EQ(ARRAY_SIZE(wanted), self->n_seen);					\
	for (int i = 0; i < self->n_seen; i++)						\
		expect_call(_metadata, self->seen[i], &wanted[i]);			\
} while (0)

#define WRITE(path, offset, bytes, result)	{ path, offset, bytes, result, IOSPAN_OP_WRITE }
#define SYNC(op, path)				{ path, 0, 0, 0, IOSPAN_OP_##op }

/* The length of a splice is only a limit, so its bytes are those that it moved. */
TEST_F(calls, write_family)
{
	struct iovec vector[] = { { data, 10 }, { data, 20 } };
	int copy = open("/mnt/copy", O_WRONLY | O_CREAT, 0600);
	off_t from = 0, to = 700;
	int ends[2];

	ASSERT_EQ(0, pipe(ends));
	ASSERT_EQ(5, write(self->fd, data, 5));
	ASSERT_EQ(6, pwrite(self->fd, data, 6, 1LL << 33));
	ASSERT_EQ(30, writev(self->fd, vector, 2));
	ASSERT_EQ(30, pwritev(self->fd, vector, 2, 200));
	ASSERT_EQ(30, pwritev2(self->fd, vector, 2, -1, 0));
	ASSERT_EQ(40, sendfile(copy, self->fd, &from, 40));
	ASSERT_EQ(50, copy_file_range(self->fd, &from, copy, &to, 50, 0));
	ASSERT_EQ(60, write(ends[1], data, 60));
	ASSERT_EQ(60, splice(ends[0], NULL, copy, &to, 100, 0));
	ASSERT_EQ(0, write(self->fd, data, 0));
	EXPECT_CALLS(WRITE("/mnt/file", 0, 5, 5), WRITE("/mnt/file", 1LL << 33, 6, 6),
		     WRITE("/mnt/file", 5, 30, 30), WRITE("/mnt/file", 200, 30, 30),
		     WRITE("/mnt/file", 35, 30, 30), WRITE("/mnt/copy", 0, 40, 40),
		     WRITE("/mnt/copy", 700, 50, 50), WRITE("/mnt/copy", 750, 60, 60),
		     WRITE("/mnt/file", 65, 0, 0));
}

TEST_F(calls, sync_family)
{
	char *map;

	ASSERT_EQ(0, ftruncate(self->fd, PAGE));
	map = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, self->fd, 0);
	*map = 1;
	ASSERT_EQ(0, msync(map, PAGE, MS_SYNC));
	ASSERT_EQ(0, fsync(self->fd));
	ASSERT_EQ(0, fdatasync(self->fd));
	ASSERT_EQ(0, sync_file_range(self->fd, 0, 0, SYNC_FILE_RANGE_WRITE));
	ASSERT_EQ(0, fsync(open("/mnt", O_DIRECTORY)));
	ASSERT_EQ(0, syncfs(self->fd));
	sync();
	EXPECT_CALLS(SYNC(MSYNC, "/mnt/file"), SYNC(FSYNC, "/mnt/file"), SYNC(FDATASYNC, "/mnt/file"),
		     SYNC(SYNC_FILE_RANGE, "/mnt/file"), SYNC(FSYNC, "/mnt"),
		     SYNC(SYNCFS, "/mnt/file"), SYNC(SYNC, ""));
}

TEST_F(calls, size_limit)
{
	signal(SIGXFSZ, SIG_IGN);
	ASSERT_EQ(0, setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1000, RLIM_INFINITY }));
	ASSERT_EQ(1000, write(self->fd, data, PAGE));
	ASSERT_EQ(-1, write(self->fd, data, PAGE));
	EXPECT_CALLS(WRITE("/mnt/file", 0, PAGE, 1000), WRITE("/mnt/file", 1000, PAGE, -EFBIG));
}

TEST_F(calls, disk_full)
{
	const size_t size = 32 << 20;
	char *zeros = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ssize_t fitted = write(self->fd, zeros, size), more = write(self->fd, zeros, size);

	ASSERT_LT(0, fitted);
	ASSERT_GT(size, fitted);
	ASSERT_EQ(-1, more);
	ASSERT_EQ(ENOSPC, errno);
	EXPECT_CALLS(WRITE("/mnt/file", 0, size, fitted), WRITE("/mnt/file", fitted, size, -ENOSPC));
}

TEST_F(calls, bad_buffers)
{
	char *map = mmap(NULL, 2 * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ASSERT_EQ(0, mprotect(map + PAGE, PAGE, PROT_NONE));
	ASSERT_EQ(PAGE, write(self->fd, map, 2 * PAGE));
	ASSERT_EQ(-1, write(self->fd, map + PAGE, 100));
	ASSERT_EQ(-1, writev(self->fd, (struct iovec *)(map + PAGE), 1));
	EXPECT_CALLS(WRITE("/mnt/file", 0, 2 * PAGE, PAGE), WRITE("/mnt/file", PAGE, 100, -EFAULT),
		     WRITE("/mnt/file", ANY, ANY, -EFAULT));
}

TEST_F(calls, misaligned_direct)
{
	ASSERT_EQ(-1, pwrite(open("/mnt/file", O_WRONLY | O_DIRECT), data, 100, 7));
	EXPECT_CALLS(WRITE("/mnt/file", 7, 100, -EINVAL));
}

/* The offset is where the data went, whatever the descriptor or the argument said. */
TEST_F(calls, append)
{
	int appender = open("/mnt/file", O_WRONLY | O_APPEND);

	ASSERT_EQ(100, write(self->fd, data, 100));
	ASSERT_EQ(10, write(appender, data, 10));
	ASSERT_EQ(0, ftruncate(self->fd, 5000));
	ASSERT_EQ(20, write(appender, data, 20));
	ASSERT_EQ(30, pwrite(appender, data, 30, 1));
	ASSERT_EQ(40, pwritev2(self->fd, &(struct iovec){ data, 40 }, 1, 2, RWF_APPEND));
	EXPECT_CALLS(WRITE("/mnt/file", 0, 100, 100), WRITE("/mnt/file", 100, 10, 10),
		     WRITE("/mnt/file", 5000, 20, 20), WRITE("/mnt/file", 5020, 30, 30),
		     WRITE("/mnt/file", 5050, 40, 40));
}

static int handler_fd;

static void write_in_handler(int signal)
{
	if (write(handler_fd, data, 3) != 3)
		abort();
}

/* Of the write family, a splice that awaits its source is the one that any signal ends. */
TEST_F(calls, interrupted)
{
	struct itimerval soon = { .it_value.tv_usec = 200000 };
	int ends[2];

	handler_fd = self->fd;
	ASSERT_EQ(0, pipe(ends));
	ASSERT_EQ(0, sigaction(SIGALRM, &(struct sigaction){ .sa_handler = write_in_handler }, NULL));
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &soon, NULL));
	ASSERT_EQ(-1, splice(ends[0], NULL, self->fd, NULL, 100, 0));
	ASSERT_EQ(EINTR, errno);
	EXPECT_CALLS(WRITE("/mnt/file", 0, 0, -EINTR), WRITE("/mnt/file", 0, 3, 3));
}

/* The file's size says how far the write had come. */
TEST_F(calls, killed_in_a_write)
{
	const size_t size = 1 << 30;
	struct stat file = {};
	pid_t child;
	int fd;

	ASSERT_EQ(0, mount("tmpfs", "/mnt", "tmpfs", 0, "size=1g"));
	fd = open("/mnt/big", O_WRONLY | O_CREAT, 0600);
	child = fork();
	if (!child)
		_exit(write(fd, mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size));
	while (!fstat(fd, &file) && !file.st_size)
		usleep(1000);
	kill(child, SIGKILL);
	ASSERT_EQ(child, waitpid(child, NULL, 0));
	ASSERT_EQ(0, fstat(fd, &file));
	ASSERT_GT(size, file.st_size);
	EXPECT_CALLS(WRITE("/mnt/big", 0, size, file.st_size));
	EXPECT_EQ(child, self->seen[0]->task.pid);
}

TEST_F(calls, caller_of_32_bits)
{
	if (access("lib/caller32", X_OK))
		SKIP(return, "only x86 builds the 32-bit caller");
	ASSERT_EQ(0, system("exec lib/caller32 > /mnt/file"));
	EXPECT_CALLS(WRITE("/mnt/file", 0, 10, 10), WRITE("/mnt/file", 10, 50, 50),
		     WRITE("/mnt/file", (1LL << 32) + 5, 7, 7),
		     WRITE("/mnt/file", (2LL << 32) + 9, 50, 50),
		     SYNC(FSYNC, "/mnt/file"), SYNC(FDATASYNC, "/mnt/file"));
}

TEST_F(calls, renamed)
{
	ASSERT_EQ(1, write(self->fd, data, 1));
	ASSERT_EQ(0, mkdir("/mnt/old", 0700));
	ASSERT_EQ(0, rename("/mnt/file", "/mnt/old/next"));
	ASSERT_EQ(1, write(self->fd, data, 1));
	ASSERT_EQ(0, rename("/mnt/old", "/mnt/new"));
	ASSERT_EQ(1, write(self->fd, data, 1));
	EXPECT_CALLS(WRITE("/mnt/file", 0, 1, 1), WRITE("/mnt/old/next", 1, 1, 1),
		     WRITE("/mnt/new/next", 2, 1, 1));
}

TEST_F(calls, hard_linked)
{
	ASSERT_EQ(0, link("/mnt/file", "/mnt/link"));
	ASSERT_EQ(1, write(self->fd, data, 1));
	ASSERT_EQ(2, write(open("/mnt/link", O_WRONLY), data, 2));
	ASSERT_EQ(3, write(self->fd, data, 3));
	EXPECT_CALLS(WRITE("/mnt/file", 0, 1, 1), WRITE("/mnt/link", 0, 2, 2),
		     WRITE("/mnt/file", 1, 3, 3));
}

TEST_F(calls, bind_mounted)
{
	int bound;

	ASSERT_EQ(0, mkdir("/mnt/bound", 0700));
	ASSERT_EQ(0, mount("/mnt", "/mnt/bound", NULL, MS_BIND, NULL));
	bound = open("/mnt/bound/file", O_WRONLY);
	ASSERT_EQ(1, write(self->fd, data, 1));
	ASSERT_EQ(2, write(bound, data, 2));
	ASSERT_EQ(3, write(self->fd, data, 3));
	EXPECT_CALLS(WRITE("/mnt/file", 0, 1, 1), WRITE("/mnt/bound/file", 0, 2, 2),
		     WRITE("/mnt/file", 1, 3, 3));
}

/* The descriptor, and likely the memory of the file and its name, are used again. */
TEST_F(calls, descriptor_reused)
{
	ASSERT_EQ(1, write(self->fd, data, 1));
	close(self->fd);
	ASSERT_EQ(0, unlink("/mnt/file"));
	ASSERT_EQ(self->fd, open("/mnt/other", O_WRONLY | O_CREAT, 0600));
	ASSERT_EQ(2, write(self->fd, data, 2));
	EXPECT_CALLS(WRITE("/mnt/file", 0, 1, 1), WRITE("/mnt/other", 0, 2, 2));
}

TEST_F(calls, only_files_count)
{
	int ends[2], sockets[2];
	uint64_t one = 1;

	ASSERT_EQ(0, pipe(ends));
	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	ASSERT_EQ(0, mkfifo("/mnt/fifo", 0600));
	ASSERT_EQ(9, pwrite(self->fd, data, 9, 0));

	ASSERT_EQ(1, write(ends[1], data, 1));
	ASSERT_EQ(1, write(sockets[0], data, 1));
	ASSERT_EQ(9, sendfile(sockets[0], self->fd, NULL, 9));
	ASSERT_EQ(1, write(open("/mnt/fifo", O_RDWR), data, 1));
	ASSERT_EQ(1, write(open("/dev/null", O_WRONLY), data, 1));
	ASSERT_EQ(8, write(eventfd(0, 0), &one, 8));
	ASSERT_EQ(5, write(open("/proc/self/comm", O_WRONLY), "calls", 5));
	ASSERT_EQ(1, write(open("/sys/fs/cgroup/cgroup.procs", O_WRONLY), "0", 1));
	ASSERT_EQ(1, write(open("/sys/block/vdb/queue/nomerges", O_WRONLY), "0", 1));
	ASSERT_EQ(-1, fsync(ends[1]));
	ASSERT_EQ(-1, write(999, data, 1));
	EXPECT_CALLS(WRITE("/mnt/file", 0, 9, 9));
}

int main(int argc, char **argv)
{
	struct iospan_settings idle = { .size = sizeof(idle), .comm = "no-such-comm" };

	if (!getenv("IOSPAN_KO"))
		ksft_exit_skip("these tests format disks: run them in a guest, with make test\n");
	/* It keeps the hooks attached between tests, which saves seconds under emulation. */
	iospan_session_new(iospan_new(), NULL, &idle);
	return test_harness_run(argc, argv);
}
