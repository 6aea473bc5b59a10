// SPDX-License-Identifier: GPL-2.0
/*
 * medley SEED COUNT FILE...: writes of many sizes, syncs, failures and pauses, from
 * three processes with COUNT calls each.  It ends by syncing every file.
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE		4096L
#define PAGES		256
#define FILES_MAX	8
#define WRITERS		3

static char buffer[16 * PAGE] __attribute__((aligned(PAGE)));
static int plain[FILES_MAX], direct[FILES_MAX], n_files;

static long below(long limit)
{
	return lrand48() % limit;
}

static void act(void)
{
	long file = below(n_files), offset = below(PAGES) * PAGE, what = below(100), result;

	if (what < 65)
		result = pwrite(plain[file], buffer, 1 + below(16L << below(13)), offset + below(PAGE));
	else if (what < 80)	/* apart from the cached pages */
		result = pwrite(direct[file], buffer, PAGE << below(4), 2 * PAGES * PAGE + offset);
	else if (what < 84)
		result = fsync(plain[file]);
	else if (what < 88)
		result = fdatasync(plain[file]);
	else if (what < 92)
		result = sync_file_range(plain[file], offset, 32 * PAGE, SYNC_FILE_RANGE_WRITE);
	else if (what < 96)	/* unaligned, so as to fail */
		result = pwrite(direct[file], buffer, 100, 2 * PAGES * PAGE + 1) < -1;
	else
		result = usleep(below(60000));
	if (result < 0)
		err(1, "action %ld", what);
}

int main(int argc, char **argv)
{
	int status, failed = 0;

	if (argc < 4 || argc > 3 + FILES_MAX)
		errx(2, "usage: medley SEED COUNT FILE...");
	for (; n_files < argc - 3; n_files++) {
		plain[n_files] = open(argv[3 + n_files], O_WRONLY | O_CREAT, 0644);
		direct[n_files] = open(argv[3 + n_files], O_WRONLY | O_DIRECT);
		if (plain[n_files] < 0 || direct[n_files] < 0)
			err(1, "%s", argv[3 + n_files]);
	}
	for (int i = 0; i < WRITERS; i++) {
		if (fork())
			continue;
		srand48(atol(argv[1]) * WRITERS + i);
		for (long left = atol(argv[2]); left > 0; left--)
			act();
		return 0;
	}
	while (wait(&status) > 0)
		failed |= status;
	for (int i = 0; i < n_files; i++)
		failed |= fsync(plain[i]);
	return !!failed;
}
