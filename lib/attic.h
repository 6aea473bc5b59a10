/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bytes that are not needed for a while, kept out of memory.  A zeroed attic is empty. */
#ifndef IOSPAN_ATTIC_H
#define IOSPAN_ATTIC_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define PARCEL_MAX	(256 << 10)

struct attic {
	bool opened;
	int fd;
	off_t end;
	size_t parcels;
};

struct parcel;

/* NULL if memory ran out. */
struct parcel *attic_put(struct attic *attic, const void *bytes, size_t size);
/* "bytes" has room for PARCEL_MAX.  Returns their size, or a negative errno. */
ssize_t attic_get(const struct attic *attic, const struct parcel *parcel, void *bytes);
/* "parcel" may be NULL. */
void attic_drop(struct attic *attic, struct parcel *parcel);
void attic_release(struct attic *attic);

#endif /* IOSPAN_ATTIC_H */
