// SPDX-License-Identifier: LGPL-2.1-or-later
/* A chunk is compressed into an unlinked file.  One that the file has no room for stays here. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "stream/spill.h"

#define LEVEL	1

struct chunk {
	off_t at;		/* negative if it is in "packed" */
	size_t size;
	char packed[];
};

static bool store(struct spill *spill, const void *packed, size_t size)
{
	if (!spill->opened) {
		const char *directory = secure_getenv("TMPDIR");

		spill->fd = open(directory && *directory ? directory : "/var/tmp",
				 O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
		spill->opened = true;
	}
	return spill->fd >= 0 && pwrite(spill->fd, packed, size, spill->end) == (ssize_t)size;
}

struct chunk *spill_put(struct spill *spill, const void *bytes, size_t size)
{
	size_t room = ZSTD_compressBound(size);
	struct chunk *chunk = NULL;
	void *packed = malloc(room);
	bool stored;

	size = packed ? ZSTD_compress(packed, room, bytes, size, LEVEL) : 0;
	if (!size || ZSTD_isError(size))
		goto out;
	stored = store(spill, packed, size);
	chunk = malloc(sizeof(*chunk) + (stored ? 0 : size));
	if (!chunk)
		goto out;
	*chunk = (struct chunk){ stored ? spill->end : -1, size };
	if (stored)
		spill->end += (off_t)size;
	else
		memcpy(chunk->packed, packed, size);
	spill->chunks++;
out:
	free(packed);
	return chunk;
}

static ssize_t unpack(const void *packed, size_t size, void *bytes)
{
	size = ZSTD_decompress(bytes, CHUNK_MAX, packed, size);
	return ZSTD_isError(size) ? -EIO : (ssize_t)size;
}

ssize_t spill_get(const struct spill *spill, const struct chunk *chunk, void *bytes)
{
	ssize_t result = -EIO;
	void *packed;

	if (chunk->at < 0)
		return unpack(chunk->packed, chunk->size, bytes);
	packed = malloc(chunk->size);
	if (!packed)
		return -ENOMEM;
	if (pread(spill->fd, packed, chunk->size, chunk->at) == (ssize_t)chunk->size)
		result = unpack(packed, chunk->size, bytes);
	free(packed);
	return result;
}

void spill_drop(struct spill *spill, struct chunk *chunk)
{
	if (chunk && !--spill->chunks)
		spill->end = 0;
	free(chunk);
}

void spill_release(struct spill *spill)
{
	if (spill->opened && spill->fd >= 0)
		close(spill->fd);
}
