// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>

#include "util/fail.h"
#include "util/scratch.h"

int scratch_open(const char *fallback)
{
	const char *directory = getenv("TMPDIR");
	int fd;

	if (!directory || !*directory)
		directory = fallback;
	fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	if (fd < 0)
		die("cannot make a temporary file in %s: %m; set TMPDIR", directory);
	return fd;
}
