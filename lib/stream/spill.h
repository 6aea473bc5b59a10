/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bytes that are not needed for a while, kept out of memory.  A zeroed one is empty. */
#ifndef IOSPAN_SPILL_H
#define IOSPAN_SPILL_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define CHUNK_MAX	(256 << 10)

struct spill {
	bool opened;
	int fd;
	off_t end;
	size_t chunks;
};

struct chunk;

/* NULL if memory ran out. */
struct chunk *spill_put(struct spill *spill, const void *bytes, size_t size);
/* "bytes" has room for CHUNK_MAX.  Returns their size, or a negative errno. */
ssize_t spill_get(const struct spill *spill, const struct chunk *chunk, void *bytes);
/* "chunk" may be NULL. */
void spill_drop(struct spill *spill, struct chunk *chunk);
void spill_release(struct spill *spill);

#endif /* IOSPAN_SPILL_H */
