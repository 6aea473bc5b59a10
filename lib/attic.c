// SPDX-License-Identifier: LGPL-2.1-or-later
/* A parcel is compressed into an unlinked file.  One that the file has no room for stays here. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "attic.h"

#define LEVEL	1

struct parcel {
	off_t at;		/* negative if it is in "packed" */
	size_t size;
	char packed[];
};

static bool store(struct attic *attic, const void *packed, size_t size)
{
	if (!attic->opened) {
		const char *directory = secure_getenv("TMPDIR");

		attic->fd = open(directory && *directory ? directory : "/var/tmp",
				 O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
		attic->opened = true;
	}
	return attic->fd >= 0 && pwrite(attic->fd, packed, size, attic->end) == (ssize_t)size;
}

struct parcel *attic_put(struct attic *attic, const void *bytes, size_t size)
{
	size_t room = ZSTD_compressBound(size);
	struct parcel *parcel = NULL;
	void *packed = malloc(room);
	bool stored;

	size = packed ? ZSTD_compress(packed, room, bytes, size, LEVEL) : 0;
	if (!size || ZSTD_isError(size))
		goto out;
	stored = store(attic, packed, size);
	parcel = malloc(sizeof(*parcel) + (stored ? 0 : size));
	if (!parcel)
		goto out;
	*parcel = (struct parcel){ stored ? attic->end : -1, size };
	if (stored)
		attic->end += (off_t)size;
	else
		memcpy(parcel->packed, packed, size);
	attic->parcels++;
out:
	free(packed);
	return parcel;
}

static ssize_t unpack(const void *packed, size_t size, void *bytes)
{
	size = ZSTD_decompress(bytes, PARCEL_MAX, packed, size);
	return ZSTD_isError(size) ? -EIO : (ssize_t)size;
}

ssize_t attic_get(const struct attic *attic, const struct parcel *parcel, void *bytes)
{
	ssize_t result = -EIO;
	void *packed;

	if (parcel->at < 0)
		return unpack(parcel->packed, parcel->size, bytes);
	packed = malloc(parcel->size);
	if (!packed)
		return -ENOMEM;
	if (pread(attic->fd, packed, parcel->size, parcel->at) == (ssize_t)parcel->size)
		result = unpack(packed, parcel->size, bytes);
	free(packed);
	return result;
}

void attic_drop(struct attic *attic, struct parcel *parcel)
{
	if (parcel && !--attic->parcels)
		attic->end = 0;
	free(parcel);
}

void attic_release(struct attic *attic)
{
	if (attic->opened && attic->fd >= 0)
		close(attic->fd);
}
