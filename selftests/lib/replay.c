// SPDX-License-Identifier: GPL-2.0
/*
 * replay LOG IMAGE FROM TO: apply the entries of a dm-log-writes log that lie
 * between two marks.  FROM is "-" for the start.  Prints how many of them were
 * flushes or FUA writes.
 *
 * The target logs a write only once it is flushed, so an image replayed to a mark
 * is what a disk would hold that lost its whole cache at that moment.  The format
 * is in drivers/md/dm-log-writes.c.
 */
#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOG_MAGIC	0x6a736677736872ULL
#define LOG_VERSION	1
#define SECTOR		512

enum { LOG_FLUSH = 1, LOG_FUA = 2, LOG_DISCARD = 4, LOG_MARK = 8 };

struct super {
	uint64_t magic;
	uint64_t version;
	uint64_t entries;
	uint32_t sector_size;
};

/* One sector, which the data of a write follows. */
struct entry {
	uint64_t sector;
	uint64_t sectors;
	uint64_t flags;
	uint64_t mark_length;
	char mark[SECTOR - 4 * sizeof(uint64_t)];
};

static int log_fd, image_fd;

static void read_log(void *to, size_t size, off_t at)
{
	if (pread(log_fd, to, size, at) != (ssize_t)size)
		err(1, "reading the log at %lld", (long long)at);
}

static bool is_mark(const struct entry *entry, const char *name)
{
	return (le64toh(entry->flags) & LOG_MARK) && !strncmp(entry->mark, name, sizeof(entry->mark));
}

static void apply(const struct entry *entry, off_t data_at)
{
	off_t at = le64toh(entry->sector) * SECTOR, size = le64toh(entry->sectors) * SECTOR;
	void *data;

	if (!size)
		return;
	if (le64toh(entry->flags) & LOG_DISCARD) {
		if (fallocate(image_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, at, size))
			err(1, "discarding");
		return;
	}
	data = malloc(size);
	read_log(data, size, data_at);
	if (pwrite(image_fd, data, size, at) != size)
		err(1, "writing the image");
	free(data);
}

int main(int argc, char **argv)
{
	unsigned int barriers = 0;
	struct entry entry;
	struct super super;
	off_t at = SECTOR;
	bool applying;

	if (argc != 5)
		errx(2, "usage: replay LOG IMAGE FROM TO");
	log_fd = open(argv[1], O_RDONLY);
	image_fd = open(argv[2], O_WRONLY);
	if (log_fd < 0 || image_fd < 0)
		err(1, "%s or %s", argv[1], argv[2]);
	read_log(&super, sizeof(super), 0);
	if (le64toh(super.magic) != LOG_MAGIC || le64toh(super.version) != LOG_VERSION ||
	    le32toh(super.sector_size) != SECTOR)
		errx(1, "%s is not a log of 512-byte sectors", argv[1]);

	applying = !strcmp(argv[3], "-");
	for (uint64_t left = le64toh(super.entries); left; left--) {
		read_log(&entry, sizeof(entry), at);
		at += SECTOR;
		if (applying && is_mark(&entry, argv[4])) {
			printf("%u\n", barriers);
			return 0;
		}
		if (applying) {
			apply(&entry, at);
			barriers += !!(le64toh(entry.flags) & (LOG_FLUSH | LOG_FUA));
		}
		applying |= is_mark(&entry, argv[3]);
		if (!(le64toh(entry.flags) & LOG_DISCARD))
			at += le64toh(entry.sectors) * SECTOR;
	}
	errx(1, "the log has no mark %s after %s", argv[4], argv[3]);
}
