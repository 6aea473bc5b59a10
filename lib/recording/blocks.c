// SPDX-License-Identifier: LGPL-2.1-or-later
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "recording/blocks.h"

/* On columns, level 3 costs a fifth more instructions than this, for 1% less size. */
#define COMPRESSION_LEVEL	1
#define MATCH_MIN		7	/* shorter ones in a noisy plane cost time, and save nothing */
#define PADDING_MAX		(BLOCK_CONTENT_MAX / BLOCK_EXPANSION_MAX)

/* FNV-1a.  A damaged length must not pass for a file that is cut short. */
static uint32_t checksum(const void *bytes, size_t size)
{
	uint32_t hash = 0x811c9dc5;

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x01000193;
	return hash;
}

#define check_of(header)	checksum(header, offsetof(typeof(*(header)), check))

void block_file_release(struct block_file *file)
{
	ZSTD_freeCCtx(file->compressor);
	ZSTD_freeDCtx(file->decompressor);
}

static int put(struct block_file *file, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t n = write(file->fd, (const char *)bytes + done, size - done);

		if (n < 0 && errno != EINTR)
			return -errno;
		done += n < 0 ? 0 : n;
	}
	file->offset += size;
	return 0;
}

int block_write_header(struct block_file *file)
{
	struct file_header header = {
		.magic = FILE_MAGIC,
		.rest = sizeof(header) - SKIPPABLE_HEADER,
		.major = FORMAT_MAJOR,
		.minor = FORMAT_MINOR,
	};

	file->compressor = ZSTD_createCCtx();
	if (!file->compressor)
		return -ENOMEM;
	ZSTD_CCtx_setParameter(file->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(file->compressor, ZSTD_c_minMatch, MATCH_MIN);
	ZSTD_CCtx_setParameter(file->compressor, ZSTD_c_checksumFlag, 1);
	memcpy(header.signature, FORMAT_SIGNATURE, sizeof(header.signature));
	header.check = check_of(&header);
	return put(file, &header, sizeof(header));
}

int block_write(struct block_file *file, enum block_kind kind, size_t size, size_t unpacked,
		uint64_t limit)
{
	struct block_header header = {
		.magic = BLOCK_MAGIC, .kind = kind, .sequence = file->sequence,
	};
	size_t least = (size > unpacked ? size : unpacked) / BLOCK_EXPANSION_MAX;
	size_t headroom = sizeof(header) + PADDING_MAX, stored, before;
	uint8_t *frame = file->stored + headroom;

	stored = ZSTD_compress2(file->compressor, frame, sizeof(file->stored) - headroom,
				file->content, size);
	if (ZSTD_isError(stored))
		return -ENOMEM;
	before = sizeof(header) + (stored < least ? least - stored : 0);
	if (file->offset + before + stored > limit)
		return 1;

	header.rest = before - SKIPPABLE_HEADER;
	header.stored = stored;
	header.check = check_of(&header);
	memset(frame - before, 0, before);
	memcpy(frame - before, &header, sizeof(header));
	file->sequence++;
	return put(file, frame - before, before + stored);
}

static int get(struct block_file *file, void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t n = read(file->fd, (char *)bytes + done, size - done);

		if (!n)
			return -ENODATA;
		if (n < 0 && errno != EINTR)
			return -errno;
		n = n < 0 ? 0 : n;
		done += n;
		file->offset += n;
	}
	return 0;
}

static int refuse(struct block_file *file, const char *fault)
{
	file->fault = fault;
	return -EBADMSG;
}

int block_read_header(struct block_file *file, struct file_header *header)
{
	struct file_header model = { .magic = FILE_MAGIC, .rest = sizeof(model) - SKIPPABLE_HEADER };
	int error = get(file, header, sizeof(*header));
	size_t known = offsetof(struct file_header, major);

	if (error && error != -ENODATA)
		return error;
	if (!error && header->magic == __builtin_bswap32(FILE_MAGIC))
		return -EPROTOTYPE;
	memcpy(model.signature, FORMAT_SIGNATURE, sizeof(model.signature));
	if (memcmp(header, &model, file->offset < known ? file->offset : known))
		return -EMEDIUMTYPE;
	if (error)
		return error;
	/* Another major version may have another check. */
	if (header->major != FORMAT_MAJOR)
		return -EPROTONOSUPPORT;
	if (header->check != check_of(header))
		return refuse(file, "its header fails its checksum");
	file->decompressor = ZSTD_createDCtx();
	return file->decompressor ? 0 : -ENOMEM;
}

int block_read(struct block_file *file, struct block *block)
{
	struct block_header header;
	uint32_t padding;
	int error = get(file, &header, sizeof(header));

	if (error)
		return error;
	if (header.magic != BLOCK_MAGIC || header.check != check_of(&header))
		return refuse(file, "a block's header fails its checksum");
	if (header.sequence != file->sequence++)
		return refuse(file, "a block is missing or out of order");
	padding = header.rest - (sizeof(header) - SKIPPABLE_HEADER);
	if (padding > BLOCK_STORED_MAX || header.stored > BLOCK_STORED_MAX)
		return refuse(file, "a block is past the limit of 3 MiB stored");
	*block = (struct block){ header.kind, header.stored, sizeof(header) + padding + header.stored };
	return get(file, file->stored, padding) ?: get(file, file->stored, header.stored);
}

int block_check_expansion(struct block_file *file, const struct block *block, size_t unpacked)
{
	if (unpacked / BLOCK_EXPANSION_MAX > block->span)
		return refuse(file, "a block expands past the limit of 1,024 times its size");
	return 0;
}

ssize_t block_expand(struct block_file *file, const struct block *block)
{
	unsigned long long claimed = ZSTD_getFrameContentSize(file->stored, block->stored);
	size_t size;

	if (claimed == ZSTD_CONTENTSIZE_UNKNOWN || claimed == ZSTD_CONTENTSIZE_ERROR)
		return refuse(file, "a block does not state its size");
	if (claimed > BLOCK_CONTENT_MAX)
		return refuse(file, "a block expands past the limit of 2 MiB");
	if (block_check_expansion(file, block, claimed))
		return -EBADMSG;
	size = ZSTD_decompressDCtx(file->decompressor, file->content, claimed, file->stored,
				   block->stored);
	return size == claimed ? (ssize_t)size : refuse(file, "a block fails its checksum");
}

int block_expect_eof(struct block_file *file)
{
	char byte;
	int error = get(file, &byte, 1);

	return error == -ENODATA ? 0 : error ?: refuse(file, "more bytes follow its last block");
}
