// SPDX-License-Identifier: GPL-2.0
/*
 * scattered FILE sync|push: write 8 MiB in 128 chunks, from pages that are so
 * scattered in memory that one extent takes several bios.  Then fsync twice, or
 * only write it back, and print the results.
 *
 * scattered FILE check: print the offset of each chunk that is not there.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PAGES	2048
#define CHUNKS	128

int main(int argc, char **argv)
{
	static char chunk[PAGES / CHUNKS * 4096], found[sizeof(chunk)];
	int fd = argc == 3 ? open(argv[1], O_RDWR) : -1;

	if (fd < 0)
		err(2, "usage: scattered FILE sync|push|check");
	if (!strcmp(argv[2], "check")) {
		for (size_t n = 0; n < CHUNKS; n++) {
			memset(chunk, n + 1, sizeof(chunk));
			if (pread(fd, found, sizeof(found), n * sizeof(found)) != sizeof(found) ||
			    memcmp(chunk, found, sizeof(chunk)))
				printf("%zu\n", n * sizeof(chunk));
		}
		return 0;
	}

	posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
	for (size_t n = 0; n < PAGES; n++)
		if (pread(fd, found, 1, n * 733 % PAGES * 4096) != 1)
			err(1, "reading");
	for (size_t n = 0; n < CHUNKS; n++) {
		memset(chunk, n + 1, sizeof(chunk));
		if (pwrite(fd, chunk, sizeof(chunk), n * sizeof(chunk)) != sizeof(chunk))
			err(1, "writing");
	}
	if (!strcmp(argv[2], "push"))
		return sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	for (int i = 0; i < 2; i++)
		printf("%d\n", fsync(fd) ? errno : 0);
	return 0;
}
