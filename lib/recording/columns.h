/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef IOSPAN_RECORDING_COLUMNS_H
#define IOSPAN_RECORDING_COLUMNS_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define COLUMNS_BYTES		(1 << 20)	/* of the records that are packed at once */
#define COLUMNS_PACKED_BYTES	(2 * COLUMNS_BYTES)
#define COLUMNS_WORDS		(COLUMNS_BYTES / 4)
#define COLUMNS_RECORD_WORDS	(1 << 14)	/* an attribute's length has 16 bits */
#define COLUMNS_STRIDE		16		/* words that are worked on at once */

struct columns {
	uint32_t records[COLUMNS_WORDS + COLUMNS_STRIDE];

	/* The rest is working memory. */
	uint32_t rows[COLUMNS_WORDS];		/* where each record is, table after table */
	uint32_t column[COLUMNS_WORDS + 2 * COLUMNS_STRIDE];
	uint32_t varies[COLUMNS_RECORD_WORDS + COLUMNS_STRIDE];
	uint8_t table_of_length[COLUMNS_RECORD_WORDS + 1];
};

/* From c->records, and back to it.  Each returns the size of its result, or -EBADMSG. */
ssize_t columns_pack(struct columns *c, size_t size, uint8_t *packed);
ssize_t columns_unpack(struct columns *c, const uint8_t *packed, size_t size);

#endif /* IOSPAN_RECORDING_COLUMNS_H */
