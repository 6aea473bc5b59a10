// SPDX-License-Identifier: GPL-2.0
/*
 * crowd DIRECTORY SOURCE: four generations of processes, of three threads each,
 * use every call of the write family on files that they share.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROCESSES	4
#define THREADS		3
#define CALLS		60

static char data[8192];
static int source;

static ssize_t through_pipe(int fd, size_t size)
{
	ssize_t result;
	int ends[2];

	if (pipe(ends) || write(ends[1], data, size) < 0)
		return -1;
	result = splice(ends[0], NULL, fd, NULL, size, 0);
	close(ends[0]);
	close(ends[1]);
	return result;
}

static ssize_t call(int which, int fd, size_t size, off_t at)
{
	struct iovec vector[] = { { data, size / 2 }, { data, size } };

	switch (which % 12) {
	case 0:
		return write(fd, data, size);
	case 1:
		return pwrite(fd, data, size, at);
	case 2:
		return writev(fd, vector, 2);
	case 3:
		return pwritev(fd, vector, 2, at);
	case 4:
		return pwritev2(fd, vector, 2, -1, RWF_APPEND);
	case 5:
		return sendfile(fd, source, &at, size);
	case 6:
		return through_pipe(fd, size);
	case 7:
		return copy_file_range(source, &at, fd, NULL, size, 0);
	case 8:
		return fsync(fd);
	case 9:
		return fdatasync(fd);
	case 10:
		return sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	default:
		return syncfs(fd);
	}
}

static void *work(void *index)
{
	unsigned int seed = (long)index;
	char name[32];
	int fd;

	snprintf(name, sizeof(name), "crowd%ld", (long)index % THREADS);
	fd = open(name, O_WRONLY | O_CREAT, 0600);
	for (int i = 0; i < CALLS; i++)
		if (call(i, fd, 1 + rand_r(&seed) % sizeof(data), rand_r(&seed) % 100000) < 0)
			err(1, "call %d on %s", i, name);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];
	long generation = 0;
	int status = 0;

	if (argc != 3)
		errx(2, "usage: crowd DIRECTORY SOURCE");
	source = open(argv[2], O_RDONLY);
	if (source < 0 || chdir(argv[1]))
		err(1, "%s or %s", argv[1], argv[2]);
	while (generation < PROCESSES - 1 && !fork())
		generation++;
	for (long i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, work, (void *)(generation * THREADS + i)))
			errx(1, "cannot start a thread");
	for (long i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	wait(&status);
	return status != 0;
}
