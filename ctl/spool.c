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
#include <sys/queue.h>
#include <zstd.h>

#include "spool.h"
#include "util/fail.h"
#include "util/progress.h"
#include "util/scratch.h"

#define BLOCK_BYTES	(8 * IOSPAN_MESSAGE_MAX)
#define MEMORY_BYTES	(256L << 20)
#define LEVEL		(-1)

struct block {
	STAILQ_ENTRY(block) link;
	size_t size;
	char packed[];
};

struct spool {
	STAILQ_HEAD(, block) memory;
	size_t memory_bytes;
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
	struct spool *spool = must(calloc(1, sizeof(*spool)));

	STAILQ_INIT(&spool->memory);
	return spool;
}

bool spool_is_empty(const struct spool *spool)
{
	return !spool->blocks && !spool->used;
}

bool spool_fills_memory(const struct spool *spool)
{
	return spool->memory_bytes >= MEMORY_BYTES;
}

static void put_in_memory(struct spool *spool, size_t size)
{
	struct block *block = must(malloc(sizeof(*block) + size));

	block->size = size;
	memcpy(block->packed, spool->packed, size);
	STAILQ_INSERT_TAIL(&spool->memory, block, link);
	spool->memory_bytes += size;
}

static void put_on_disk(struct spool *spool, size_t size)
{
	spool->disk = spool->disk ?: must(fdopen(scratch_open("/var/tmp"), "w+"));
	if (!fwrite(&size, sizeof(size), 1, spool->disk) ||
	    !fwrite(spool->packed, size, 1, spool->disk) || fflush(spool->disk))
		die("cannot put records aside in $TMPDIR or /var/tmp: %m");
}

static void put_block(struct spool *spool)
{
	size_t size;

	spool->compressor = spool->compressor ?: must(ZSTD_createCCtx());
	size = ZSTD_compressCCtx(spool->compressor, spool->packed, sizeof(spool->packed),
				 spool->block, spool->used, LEVEL);
	if (ZSTD_isError(size))
		die("cannot put records aside: %s", ZSTD_getErrorName(size));
	(spool_fills_memory(spool) ? put_on_disk : put_in_memory)(spool, size);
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

static int unpack(struct spool *spool, const void *packed, size_t size, iospan_batch_fn fn,
		  void *arg)
{
	size = ZSTD_decompress(spool->unpacked, BLOCK_BYTES, packed, size);
	return ZSTD_isError(size) ? -EIO : fn(spool->unpacked, size, arg);
}

static void drop_oldest(struct spool *spool)
{
	struct block *block = STAILQ_FIRST(&spool->memory);

	STAILQ_REMOVE_HEAD(&spool->memory, link);
	spool->memory_bytes -= block->size;
	spool->blocks--;
	free(block);
}

int spool_take(struct spool *spool, iospan_batch_fn fn, void *arg)
{
	const struct block *block = STAILQ_FIRST(&spool->memory);
	int result;

	if (block) {
		result = unpack(spool, block->packed, block->size, fn, arg);
		drop_oldest(spool);
	} else {
		result = fn(spool->block, spool->used, arg);
		spool->used = 0;
	}
	return result;
}

struct walk {
	struct spool *spool;
	struct iospan_joiner *joiner;
	uint64_t done;
};

static int feed_block(struct walk *walk, const void *packed, size_t size)
{
	progress("Reading the records", ++walk->done, walk->spool->blocks);
	return unpack(walk->spool, packed, size, iospan_joiner_feed, walk->joiner);
}

static int feed_memory(struct walk *walk)
{
	const struct block *block = STAILQ_FIRST(&walk->spool->memory);
	int result = 0;

	for (; block && !result; block = STAILQ_NEXT(block, link))
		result = feed_block(walk, block->packed, block->size);
	return result;
}

static int feed_disk(struct walk *walk)
{
	struct spool *spool = walk->spool;
	int result = 0;
	size_t size;

	if (!spool->disk)
		return 0;
	if (fseeko(spool->disk, 0, SEEK_SET))
		return -errno;
	while (!result && fread(&size, sizeof(size), 1, spool->disk)) {
		if (size > sizeof(spool->packed) || !fread(spool->packed, size, 1, spool->disk))
			return -EIO;
		result = feed_block(walk, spool->packed, size);
	}
	return ferror(spool->disk) ? -EIO : result;
}

void spool_walk(struct spool *spool, const struct iospan_handlers *handlers)
{
	struct walk walk = { .spool = spool, .joiner = must(iospan_joiner_new(handlers)) };
	int result = feed_memory(&walk) ?: feed_disk(&walk) ?:
		     iospan_joiner_feed(spool->block, spool->used, walk.joiner) ?:
		     iospan_joiner_finish(walk.joiner);

	progress_end();
	if (result < 0)
		die("cannot read the records: %s", strerror(-result));
	iospan_joiner_free(walk.joiner);
}

void spool_free(struct spool *spool)
{
	while (!STAILQ_EMPTY(&spool->memory))
		drop_oldest(spool);
	if (spool->disk)
		fclose(spool->disk);
	ZSTD_freeCCtx(spool->compressor);
	free(spool);
}
