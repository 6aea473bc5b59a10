/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A recording as a run of compressed, checked blocks. */
#ifndef IOSPAN_RECORDING_BLOCKS_H
#define IOSPAN_RECORDING_BLOCKS_H

#include <stdbool.h>
#include <zstd.h>

#include "recording/format.h"

struct block_file {
	int fd;
	uint64_t offset;	/* from the start of the recording */
	uint32_t sequence;	/* of the next block */
	ZSTD_CCtx *compressor;
	ZSTD_DCtx *decompressor;
	const char *fault;	/* what is wrong with the file, after -EBADMSG */
	uint8_t stored[BLOCK_STORED_MAX];
	uint32_t content[BLOCK_CONTENT_MAX / 4];
};

struct block {
	uint32_t kind;
	uint32_t stored;	/* bytes in its zstd frame */
	uint32_t span;		/* bytes that it takes up in the file */
};

/* The file is zeroed, but for its descriptor, and stays open. */
void block_file_release(struct block_file *file);

int block_write_header(struct block_file *file);
/*
 * Write "size" bytes of file->content, which stand for "unpacked" bytes once read.
 * Returns 1, with nothing written, if the file would pass "limit".
 */
int block_write(struct block_file *file, enum block_kind kind, size_t size, size_t unpacked,
		uint64_t limit);

/*
 * These two give -ENODATA where the file ends too soon.  The first gives -EMEDIUMTYPE for a
 * foreign file, -EPROTOTYPE for another byte order and -EPROTONOSUPPORT for another version.
 */
int block_read_header(struct block_file *file, struct file_header *header);
int block_read(struct block_file *file, struct block *block);
/* Decompress the block just read into file->content.  Returns its size. */
ssize_t block_expand(struct block_file *file, const struct block *block);
int block_check_expansion(struct block_file *file, const struct block *block, size_t unpacked);
int block_expect_eof(struct block_file *file);

#endif /* IOSPAN_RECORDING_BLOCKS_H */
