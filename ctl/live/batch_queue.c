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

#include "live/batch_queue.h"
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

struct batch_queue {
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

struct batch_queue *batch_queue_new(void)
{
	struct batch_queue *queue = must(calloc(1, sizeof(*queue)));

	STAILQ_INIT(&queue->memory);
	return queue;
}

bool batch_queue_is_empty(const struct batch_queue *queue)
{
	return !queue->blocks && !queue->used;
}

bool batch_queue_fills_memory(const struct batch_queue *queue)
{
	return queue->memory_bytes >= MEMORY_BYTES;
}

static void put_in_memory(struct batch_queue *queue, size_t size)
{
	struct block *block = must(malloc(sizeof(*block) + size));

	block->size = size;
	memcpy(block->packed, queue->packed, size);
	STAILQ_INSERT_TAIL(&queue->memory, block, link);
	queue->memory_bytes += size;
}

static void put_on_disk(struct batch_queue *queue, size_t size)
{
	queue->disk = queue->disk ?: must(fdopen(scratch_open("/var/tmp"), "w+"));
	if (!fwrite(&size, sizeof(size), 1, queue->disk) ||
	    !fwrite(queue->packed, size, 1, queue->disk) || fflush(queue->disk))
		die("cannot put records aside in $TMPDIR or /var/tmp: %m");
}

static void put_block(struct batch_queue *queue)
{
	size_t size;

	queue->compressor = queue->compressor ?: must(ZSTD_createCCtx());
	size = ZSTD_compressCCtx(queue->compressor, queue->packed, sizeof(queue->packed),
				 queue->block, queue->used, LEVEL);
	if (ZSTD_isError(size))
		die("cannot put records aside: %s", ZSTD_getErrorName(size));
	(batch_queue_fills_memory(queue) ? put_on_disk : put_in_memory)(queue, size);
	queue->blocks++;
	queue->used = 0;
}

int batch_queue_add(const void *batch, size_t size, void *arg)
{
	struct batch_queue *queue = arg;

	if (size > BLOCK_BYTES - queue->used)
		put_block(queue);
	memcpy(queue->block + queue->used, batch, size);
	queue->used += size;
	return 0;
}

static int unpack(struct batch_queue *queue, const void *packed, size_t size, iospan_batch_fn fn,
		  void *arg)
{
	size = ZSTD_decompress(queue->unpacked, BLOCK_BYTES, packed, size);
	return ZSTD_isError(size) ? -EIO : fn(queue->unpacked, size, arg);
}

static void drop_oldest(struct batch_queue *queue)
{
	struct block *block = STAILQ_FIRST(&queue->memory);

	STAILQ_REMOVE_HEAD(&queue->memory, link);
	queue->memory_bytes -= block->size;
	queue->blocks--;
	free(block);
}

int batch_queue_take(struct batch_queue *queue, iospan_batch_fn fn, void *arg)
{
	const struct block *block = STAILQ_FIRST(&queue->memory);
	int result;

	if (block) {
		result = unpack(queue, block->packed, block->size, fn, arg);
		drop_oldest(queue);
	} else {
		result = fn(queue->block, queue->used, arg);
		queue->used = 0;
	}
	return result;
}

struct walk {
	struct batch_queue *queue;
	iospan_batch_fn fn;
	void *arg;
	uint64_t done;
};

static int feed_block(struct walk *walk, const void *packed, size_t size)
{
	progress("Reading the records", ++walk->done, walk->queue->blocks);
	return unpack(walk->queue, packed, size, walk->fn, walk->arg);
}

static int feed_memory(struct walk *walk)
{
	const struct block *block = STAILQ_FIRST(&walk->queue->memory);
	int result = 0;

	for (; block && !result; block = STAILQ_NEXT(block, link))
		result = feed_block(walk, block->packed, block->size);
	return result;
}

static int feed_disk(struct walk *walk)
{
	struct batch_queue *queue = walk->queue;
	int result = 0;
	size_t size;

	if (!queue->disk)
		return 0;
	if (fseeko(queue->disk, 0, SEEK_SET))
		return -errno;
	while (!result && fread(&size, sizeof(size), 1, queue->disk)) {
		if (size > sizeof(queue->packed) || !fread(queue->packed, size, 1, queue->disk))
			return -EIO;
		result = feed_block(walk, queue->packed, size);
	}
	return ferror(queue->disk) ? -EIO : result;
}

int batch_queue_replay(iospan_batch_fn fn, void *arg, void *queue)
{
	struct walk walk = { .queue = queue, .fn = fn, .arg = arg };

	return feed_memory(&walk) ?: feed_disk(&walk) ?:
	       fn(walk.queue->block, walk.queue->used, arg);
}

void batch_queue_free(struct batch_queue *queue)
{
	while (!STAILQ_EMPTY(&queue->memory))
		drop_oldest(queue);
	if (queue->disk)
		fclose(queue->disk);
	ZSTD_freeCCtx(queue->compressor);
	free(queue);
}
