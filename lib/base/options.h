/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef IOSPAN_OPTIONS_H
#define IOSPAN_OPTIONS_H

#include <stdbool.h>
#include <string.h>

/*
 * Copy a structure that starts with its own size, from a program built with any
 * version of the header.  False if the size is unset, or if the program uses a
 * field that this library lacks.
 */
static inline bool options_copy(void *ours, size_t our_size, const void *theirs)
{
	size_t their_size = *(const size_t *)theirs;

	memset(ours, 0, our_size);
	memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
	for (size_t i = our_size; i < their_size; i++)
		if (((const char *)theirs)[i])
			return false;
	return their_size >= sizeof(size_t);
}

#endif /* IOSPAN_OPTIONS_H */
