// SPDX-License-Identifier: GPL-2.0
/* paced FILE COUNT:PAUSE_MS...: append bursts of 4 KiB writes, with a pause after each, and fsync. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int fd = argc > 2 ? open(argv[1], O_WRONLY | O_CREAT, 0600) : -1;
	unsigned int count, pause;
	static char block[4096];

	for (int i = 2; i < argc; i++) {
		if (sscanf(argv[i], "%u:%u", &count, &pause) != 2)
			errx(2, "usage: paced FILE COUNT:PAUSE_MS...");
		while (count--)
			if (write(fd, block, sizeof(block)) != sizeof(block))
				err(1, "%s", argv[1]);
		usleep(pause * 1000);
	}
	return fsync(fd) != 0;
}
