// SPDX-License-Identifier: GPL-2.0
/*
 * Blocks are compressed, since a million writes make most of a gigabyte of records.
 * They stay in memory while they are few: writing them to a disk would disturb the
 * very thing that is measured.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <zstd.h>

#include "spool.h"
#include "util/fail.h"
#include "util/progress.h"
#include "util/scratch.h"

#define BLOCK_BYTES	(8 * IOSPAN_MESSAGE_MAX)
#define MEMORY_BYTES	(256L << 20)
#define LEVEL		(-1)

struct spool {
	FILE *memory;
	FILE *disk;
	uint64_t blocks;
	ZSTD_CCtx *compressor;
	size_t used;
	char block[BLOCK_BYTES];	/* the newest batches; aligned by what precedes it */
	char unpacked[BLOCK_BYTES];
	char packed[ZSTD_COMPRESSBOUND(BLOCK_BYTES)];
};

struct spool *spool_new(void)
{
	return must(calloc(1, sizeof(struct spool)));
}

static FILE *next_file(struct spool *spool)
{
	if (!spool->memory) {
		spool->memory = fdopen(memfd_create("iospan", MFD_CLOEXEC), "w+");
		spool->compressor = must(ZSTD_createCCtx());
	}
	if (!spool->memory || ftello(spool->memory) < MEMORY_BYTES)
		return spool->memory;
	if (!spool->disk)
		spool->disk = fdopen(scratch_open("/var/tmp"), "w+");
	return spool->disk;
}

static void put_block(struct spool *spool)
{
	FILE *file = next_file(spool);
	size_t size = ZSTD_compressCCtx(spool->compressor, spool->packed, sizeof(spool->packed),
					spool->block, spool->used, LEVEL);

	if (ZSTD_isError(size))
		die("cannot put records aside: %s", ZSTD_getErrorName(size));
	if (!file || !fwrite(&size, sizeof(size), 1, file) || !fwrite(spool->packed, size, 1, file) ||
	    fflush(file))
		die("cannot put records aside in $TMPDIR or /var/tmp: %m");
	spool->blocks++;
	spool->used = 0;
}

int spool_add(const void *batch, size_t size, void *arg)
{
	struct spool *spool = arg;

	if (size > BLOCK_BYTES - spool->used)
		put_block(spool);
	memcpy(spool->block + spool->used, batch, size);
	spool->used += size;
	return 0;
}

static int feed_file(struct spool *spool, FILE *file, struct iospan_joiner *joiner, uint64_t *done)
{
	int result = 0;
	size_t size;

	if (!file)
		return 0;
	if (fseeko(file, 0, SEEK_SET))
		return -errno;
	while (!result && fread(&size, sizeof(size), 1, file)) {
		if (size > sizeof(spool->packed) || !fread(spool->packed, size, 1, file))
			return -EIO;
		size = ZSTD_decompress(spool->unpacked, BLOCK_BYTES, spool->packed, size);
		result = ZSTD_isError(size) ? -EIO : iospan_joiner_feed(spool->unpacked, size, joiner);
		progress("Reading the records", ++*done, spool->blocks);
	}
	return ferror(file) ? -EIO : result;
}

void spool_walk(struct spool *spool, const struct iospan_handlers *handlers)
{
	struct iospan_joiner *joiner = must(iospan_joiner_new(handlers));
	uint64_t done = 0;
	int result = feed_file(spool, spool->memory, joiner, &done) ?:
		     feed_file(spool, spool->disk, joiner, &done) ?:
		     iospan_joiner_feed(spool->block, spool->used, joiner) ?:
		     iospan_joiner_finish(joiner);

	progress_end();
	if (result < 0)
		die("cannot read the records: %s", strerror(-result));
	iospan_joiner_free(joiner);
}

void spool_free(struct spool *spool)
{
	if (spool->memory)
		fclose(spool->memory);
	if (spool->disk)
		fclose(spool->disk);
	ZSTD_freeCCtx(spool->compressor);
	free(spool);
}
