// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "machine/machine.h"

struct path path_of(const char *pattern, ...)
{
	struct path path;
	va_list args;

	va_start(args, pattern);
	vsnprintf(path.s, sizeof(path.s), pattern, args);
	va_end(args);
	return path;
}

bool read_value(const char *path, char value[VALUE_MAX])
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size;

	if (fd < 0)
		return false;
	size = read(fd, value, VALUE_MAX - 1);
	close(fd);
	while (size > 0 && strchr("\n ", value[size - 1]))
		size--;
	if (size <= 0)
		return false;
	value[size] = '\0';
	for (char *end = value; (end = strchr(end, '\n'));)
		*end = ',';
	return true;
}
