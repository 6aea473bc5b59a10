// SPDX-License-Identifier: GPL-2.0
/*
 * Repeat one operation, and print the nanoseconds that it takes (the median of five
 * rounds) and how many requests were made in all.  Under QEMU's -icount a nanosecond
 * is an instruction.
 */
#include <err.h>
#include <fcntl.h>
#include <iospan.h>
#include <limits.h>
#include <liburing.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MAX_ROUNDS	5
#define STACK_BYTES	(128 << 10)

struct writer {
	pthread_t thread;
	int *fds;
	long done;
	unsigned int seed;
	struct io_uring ring;
	int to_echo, from_echo;
	struct iospan *io;
};

struct operation {
	const char *name;
	int requests;		/* that one step makes */
	int open_flags;
	void (*setup)(struct writer *w);
	void (*step)(struct writer *w);
};

static const struct operation *op;
static const char *dir = ".";
static long steps = 10000, bytes = 4096, files = 1, threads = 1, blocks = 16, rounds = MAX_ROUNDS;
static pthread_barrier_t barrier;
static void *buffer;

static long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void put(int fd, long block)
{
	if (must(pwrite(fd, buffer, bytes, block * bytes), "pwrite") != bytes)
		errx(1, "short write");
}

static void overwrite(struct writer *w)
{
	put(w->fds[0], w->done % blocks);
}

static void scatter(struct writer *w)
{
	put(w->fds[rand_r(&w->seed) % files], 0);
}

static void append(struct writer *w)
{
	must(write(w->fds[0], buffer, bytes), "write");
}

static void commit(struct writer *w)
{
	append(w);
	must(fdatasync(w->fds[0]), "fdatasync");
}

/* What a program must do to have one call's counters without iospan. */
static void counted(struct writer *w)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
	};
	int fd = must(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0), "perf_event_open");
	__u64 count;

	overwrite(w);
	must(read(fd, &count, sizeof(count)), "read");
	close(fd);
}

static void setup_uring(struct writer *w)
{
	if (io_uring_queue_init(8, &w->ring, 0))
		errx(1, "cannot set up io_uring");
}

static void uring(struct writer *w)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&w->ring);
	struct io_uring_cqe *cqe;

	io_uring_prep_write(sqe, w->fds[0], buffer, bytes, w->done % blocks * bytes);
	io_uring_submit(&w->ring);
	if (io_uring_wait_cqe(&w->ring, &cqe) || cqe->res != bytes)
		errx(1, "an io_uring write failed");
	io_uring_cqe_seen(&w->ring, cqe);
}

static void parent(struct writer *w)
{
	syscall(SYS_getppid);
}

static void setup_null(struct writer *w)
{
	w->fds[0] = must(open("/dev/null", O_WRONLY), "/dev/null");
}

static void setup_echo(struct writer *w)
{
	int there[2], back[2];
	char byte;

	must(pipe(there), "pipe");
	must(pipe(back), "pipe");
	if (!must(fork(), "fork")) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1)
			must(write(back[1], &byte, 1), "write");
		_exit(0);
	}
	w->to_echo = there[1];
	w->from_echo = back[0];
}

static void round_trip(struct writer *w)
{
	must(write(w->to_echo, buffer, 1), "write");
	must(read(w->from_echo, buffer, 1), "read");
}

static void span(struct writer *w)
{
	uint64_t id;

	iospan_span_open(&id, "bench", NULL);
	iospan_span_close(id);
}

static void setup_query(struct writer *w)
{
	w->io = iospan_new();
	if (!w->io)
		errx(1, "out of memory");
}

static void query(struct writer *w)
{
	struct iospan_totals *totals;

	if (iospan_totals_get(w->io, 1 << IOSPAN_KEY_ALL, &totals))
		errx(1, "%s", iospan_error(w->io));
	iospan_totals_free(totals);
}

static const struct operation operations[] = {
	{ "overwrite",	1, 0,			NULL,		overwrite },
	{ "scatter",	1, 0,			NULL,		scatter },
	{ "append",	1, O_APPEND | O_TRUNC,	NULL,		append },
	{ "direct",	1, O_DIRECT,		NULL,		overwrite },
	{ "commit",	2, O_APPEND | O_TRUNC,	NULL,		commit },
	{ "counted",	1, 0,			NULL,		counted },
	{ "uring",	1, 0,			setup_uring,	uring },
	{ "getppid",	0, 0,			NULL,		parent },
	{ "null",	0, 0,			setup_null,	append },
	{ "pipe",	0, 0,			setup_echo,	round_trip },
	{ "span",	0, 0,			NULL,		span },
	{ "query",	0, 0,			setup_query,	query },
	{}
};

/* Files to be overwritten start with their blocks in place. */
static void open_files(struct writer *w, long first)
{
	char path[PATH_MAX];

	w->fds = calloc(files, sizeof(*w->fds));
	if (!w->fds)
		err(1, "calloc");
	for (long i = 0; i < files && op->requests; i++) {
		snprintf(path, sizeof(path), "%s/%s.%ld", dir, op->name, first + i);
		w->fds[i] = must(open(path, O_WRONLY | O_CREAT | op->open_flags, 0600), path);
		for (long block = 0; block < blocks && !(op->open_flags & O_APPEND); block++)
			put(w->fds[i], block);
	}
}

static void run_round(struct writer *w)
{
	for (long i = 0; i < steps / threads; i++, w->done++)
		op->step(w);
}

static void *run_thread(void *w)
{
	for (long round = 0; round < rounds; round++) {
		pthread_barrier_wait(&barrier);
		run_round(w);
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

static double now_ns(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1e9 + ts.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

static void parse_options(int argc, char **argv)
{
	static const char letters[] = "nbftkr";
	long *const values[] = { &steps, &bytes, &files, &threads, &blocks, &rounds };
	int letter;

	while ((letter = getopt(argc, argv, "d:n:b:f:t:k:r:")) != -1) {
		if (letter == 'd')
			dir = optarg;
		else if (letter != '?')
			*values[strchr(letters, letter) - letters] = strtol(optarg, NULL, 0);
		else
			exit(2);
	}
	for (op = operations; op->name; op++)
		if (optind == argc - 1 && !strcmp(op->name, argv[optind]))
			break;
	if (!op->name || rounds < 1 || rounds > MAX_ROUNDS || threads < 1 || files < 1 || blocks < 1)
		errx(2, "usage: [-d DIR] [-n STEPS] [-b BYTES] [-f FILES] [-t THREADS] %s",
		     "[-k BLOCKS] [-r ROUNDS] OPERATION");
}

int main(int argc, char **argv)
{
	const struct rlimit many = { 1 << 20, 1 << 20 };
	double took[MAX_ROUNDS];
	struct writer *writers;
	pthread_attr_t attr;

	parse_options(argc, argv);
	must(setrlimit(RLIMIT_NOFILE, &many), "setrlimit");
	writers = calloc(threads, sizeof(*writers));
	if (!writers || posix_memalign(&buffer, 4096, bytes))
		errx(1, "out of memory");
	memset(buffer, 'x', bytes);
	pthread_barrier_init(&barrier, NULL, threads);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_BYTES);

	for (long i = 0; i < threads; i++) {
		open_files(&writers[i], i * files);
		if (op->setup)
			op->setup(&writers[i]);
		if (i && pthread_create(&writers[i].thread, &attr, run_thread, &writers[i]))
			errx(1, "cannot start thread %ld", i);
	}
	for (long round = 0; round < rounds; round++) {
		took[round] = -now_ns();
		pthread_barrier_wait(&barrier);
		run_round(&writers[0]);
		pthread_barrier_wait(&barrier);
		took[round] += now_ns();
	}
	qsort(took, rounds, sizeof(*took), compare);
	printf("%.1f %ld\n", took[rounds / 2] / steps, steps / threads * threads * rounds * op->requests);
	exit(0);
}
