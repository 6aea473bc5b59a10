// SPDX-License-Identifier: GPL-2.0
/* spanner MODE FILE: open spans and write to FILE.  A write's size says where it was made. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <iospan.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE	4096L

static const char *path;
static int fd;

static uint64_t enter(const char *name)
{
	uint64_t span;

	if (iospan_span_open(&span, name, NULL))
		errx(1, "cannot open the span %s", name);
	return span;
}

static void put(size_t size)
{
	static const char zeros[PAGE];

	if (write(fd, zeros, size) != (ssize_t)size)
		err(1, "write");
}

static void nested(void)
{
	const struct iospan_argument args[] = {
		{ "table", "orders" },
		{ "long", "12345678901234567890123456789012345678901234567890123456789012\u00e9" },
	};
	const struct iospan_span_options options = {
		.size = sizeof(options), .category = "db", .n_args = 2, .args = args,
		.traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01",
	};
	uint64_t outer, inner;

	put(1);
	iospan_span_open(&outer, "outer", &options);
	put(2);
	inner = enter("inner");
	put(3);
	usleep(200000);
	iospan_span_close(inner);
	put(4);
	enter("forgotten");
	iospan_span_close(outer);
	put(5);
	enter("until exit");
}

static void forked(void)
{
	uint64_t span = enter("parent");

	if (!fork()) {
		/* As a daemon does; the file then has the number that the socket had. */
		close_range(3, ~0U, 0);
		dup(fd = open(path, O_WRONLY | O_APPEND));
		put(1);
		iospan_span_close(span);
		span = enter("child");
		put(2);
		iospan_span_close(span);
		exit(0);
	}
	wait(NULL);
	put(3);
	enter("second child");
	iospan_span_close(span);
}

/* Closes the library's socket, and gives its number to one of "pair", with a byte to read. */
static void usurp(int pair[2])
{
	close_range(fd + 1, ~0U, 0);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) ||
	    write(pair[0], "0", 1) != 1 || write(pair[1], "1", 1) != 1)
		err(1, "socketpair");
}

static void check_untouched(const int pair[2])
{
	char bytes[64];

	for (int i = 0; i < 2; i++)
		if (read(pair[i], bytes, sizeof(bytes)) != 1)
			errx(1, "the library has used descriptor %d", pair[0]);
}

/* The number is reused before an open, a close and a fork, and then by a file. */
static void closing(void)
{
	uint64_t span;
	int pair[2], status;

	iospan_span_close(enter("before"));
	usurp(pair);
	span = enter("reopened");
	put(1);
	check_untouched(pair);

	usurp(pair);
	iospan_span_close(span);
	put(2);
	check_untouched(pair);

	close_range(fd + 1, ~0U, 0);
	iospan_span_close(enter("before"));
	usurp(pair);
	if (!fork()) {
		check_untouched(pair);
		exit(0);
	}
	if (wait(&status) < 0 || status)
		exit(1);

	close_range(fd + 1, ~0U, 0);
	dup(fd);
	enter("after a file");
	put(3);
}

/* A daemon counts on getting the standard streams' numbers back. */
static void daemonic(void)
{
	iospan_span_close(enter("before"));
	if (daemon(1, 1))
		err(1, "daemon");
	close_range(0, ~0U, 0);
	enter("daemon");
	fd = open(path, O_WRONLY);
	put(1 + fd);
}

static void connection(void)
{
	struct iospan_settings settings = { .size = sizeof(settings) };
	struct iospan *io = iospan_new();
	int pair[2];
	bool more;

	if (iospan_session_new(io, NULL, &settings))
		errx(1, "%s", iospan_error(io));
	usurp(pair);
	/* With its request sent astray, a read would wait for ever. */
	alarm(60);
	if (iospan_read(io, NULL, NULL, &more) != -EBADF)
		errx(1, "it has not noticed");
	iospan_free(io);
	check_untouched(pair);
}

/* Until the file is removed: a span and a write, twenty times a second. */
static void steady(void)
{
	while (!access(path, F_OK)) {
		uint64_t span = enter("steady");

		put(1);
		iospan_span_close(span);
		usleep(50000);
	}
}

static void many(void)
{
	for (int i = 0; i < 2000; i++)
		iospan_span_close(enter("many"));
}

static void deep(void)
{
	uint64_t spans[100];

	for (int i = 0; i < 100; i++)
		spans[i] = enter("deep");
	put(1);
	for (int i = 99; i >= 0; i--)
		iospan_span_close(spans[i]);
	put(2);
}

/* Leaves spans open that are on no thread, says so with a write, and waits. */
static void hoard(void)
{
	for (int i = 0; i < 20000; i++)
		iospan_span_detach(enter("hoard"));
	put(1);
	pause();
}

/* Each page takes one fault when it is first used. */
static char *untouched(long pages)
{
	char *map = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (map == MAP_FAILED || madvise(map, pages * PAGE, MADV_NOHUGEPAGE))
		err(1, "mmap");
	return map;
}

static void touch(long pages)
{
	char *map = untouched(pages);

	for (long i = 0; i < pages; i++) {
		map[i * PAGE] = 1;
		if (i % 50 == 25)
			usleep(1000);
	}
	munmap(map, pages * PAGE);
}

static void *fault_for_ever(void *unused)
{
	for (;;)
		touch(20);
	return NULL;
}

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "cannot move to CPU %d", cpu);
}

static void plant_faults(const char *outer_name, const char *inner_name)
{
	uint64_t outer = enter(outer_name), inner;

	touch(10);
	inner = enter(inner_name);
	touch(100);
	move_to(1);
	touch(100);
	move_to(0);
	if (pwrite(fd, untouched(64), 64 * PAGE, 0) != 64 * PAGE)
		err(1, "pwrite");
	iospan_span_close(inner);
	touch(20);
	iospan_span_close(outer);
}

/* The write is synchronous, so the other thread has the CPU in the middle of it. */
static void faults(void)
{
	pthread_t rival;

	fd = open(path, O_WRONLY | O_DSYNC);
	move_to(0);
	if (pthread_create(&rival, NULL, fault_for_ever, NULL))
		errx(1, "cannot start a thread");
	plant_faults("warm-up", "warm-up");
	plant_faults("outer", "inner");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "nested", nested }, { "forked", forked }, { "steady", steady }, { "many", many },
		{ "deep", deep }, { "hoard", hoard }, { "faults", faults }, { "closing", closing },
		{ "daemonic", daemonic }, { "connection", connection }, {}
	}, *mode = modes;

	while (argc == 3 && mode->name && strcmp(mode->name, argv[1]))
		mode++;
	if (argc != 3 || !mode->name)
		errx(2, "usage: spanner MODE FILE");
	path = argv[2];
	fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
	if (fd < 0)
		err(1, "%s", path);
	mode->run();
	return 0;
}
