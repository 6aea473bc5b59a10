// SPDX-License-Identifier: GPL-2.0
/* burst FILE COUNT: overwrite the first byte of FILE, or for "-" of standard output. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int fd;

	if (argc != 3)
		errx(2, "usage: burst FILE COUNT");
	fd = strcmp(argv[1], "-") ? open(argv[1], O_WRONLY | O_CREAT, 0666) : STDOUT_FILENO;
	for (long left = atol(argv[2]); left; left--)
		if (pwrite(fd, "b", 1, 0) != 1)
			err(1, "%s", argv[1]);
	return 0;
}
