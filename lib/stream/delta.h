/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A program's writes differ in little but id, offset and times.  So a record can be
 * kept as the words in which it differs from an earlier one of its size, its base.
 */
#ifndef IOSPAN_DELTA_H
#define IOSPAN_DELTA_H

#include <stddef.h>
#include <stdint.h>

#define DELTA_RECORD_MAX	1024	/* a larger one has too much of its own */
#define DELTA_BASES		61

struct delta_base;

/* Zeroed at first. */
struct delta_bases {
	struct delta_base *by_size[DELTA_BASES];
};

/*
 * Write the difference to "delta", which has room for DELTA_RECORD_MAX, and return its
 * base, which the caller then holds.  NULL if the record is better kept whole.
 */
struct delta_base *delta_pack(struct delta_bases *bases, const uint32_t *record, size_t size,
			      uint32_t *delta, size_t *delta_size);
/* Returns the size of the record. */
size_t delta_unpack(const struct delta_base *base, const uint32_t *delta, uint32_t *record);
void delta_base_put(struct delta_base *base);
void delta_bases_release(struct delta_bases *bases);

#endif /* IOSPAN_DELTA_H */
