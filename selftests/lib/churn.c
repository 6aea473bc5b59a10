// SPDX-License-Identifier: GPL-2.0
/*
 * churn [-f] [-e COMMAND] SEED CUTS DIRECTORY: a random mix of writes, copies,
 * reflinks, truncates, fallocates and syncs on /mnt.  That is on the device
 * "faulty", which is on the dm-log-writes device "logged".  At cut N it marks the
 * log "beforeN", asks the default session about each write, marks the log
 * "afterN" and saves the history as DIRECTORY/N.
 *
 *   -f  the filesystem sends no flushes, so send some while awaiting a commit
 *   -e  "COMMAND SECTOR" makes writes to that block fail, and "COMMAND" mends it
 *
 * churn source: write the file that it copies from.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <iospan.h>
#include <linux/dm-ioctl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "history.h"

#define PAGE_UNITS	(4096 / UNIT)
#define WRITE_UNITS_MAX	(16 * PAGE_UNITS)
#define PATIENCE_NS	30000000000ULL	/* for a commit that is due every second */

static struct step steps[STEPS_MAX];
static uint32_t n_steps, sizes[FILES];
static int buffered[FILES], direct[FILES], source, disk;
static struct iospan *io;
static unsigned int seed;

static uint32_t below(uint32_t limit)
{
	return (rand_r(&seed) >> 4) % limit;
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void begin(enum action action, uint32_t file, uint32_t first, uint32_t count)
{
	if (n_steps == STEPS_MAX)
		errx(1, "too many steps");
	steps[n_steps] = (struct step){ action, file, first, count, .began_ns = now() };
}

static void end(bool succeeded)
{
	if (!succeeded)
		err(1, "step %u", n_steps);
	steps[n_steps++].ended_ns = now();
}

static void write_units(const int *fds, uint32_t file, uint32_t first, uint32_t count, int flags)
{
	static struct unit units[WRITE_UNITS_MAX] __attribute__((aligned(4096)));
	struct iovec vector = { units, count * UNIT };

	first = MIN(first, FILE_UNITS - WRITE_UNITS_MAX);
	for (uint32_t i = 0; i < count; i++)
		units[i] = unit_of(n_steps, file, first + i);
	begin(WRITE, file, first, count);
	steps[n_steps].syncs = flags & RWF_DSYNC;
	end(pwritev2(fds[file], &vector, 1, first * UNIT, flags) == count * UNIT);
	sizes[file] = MAX(sizes[file], first + count);
}

static void append(uint32_t file)
{
	write_units(buffered, file, sizes[file], 1 + below(WRITE_UNITS_MAX), 0);
}

/* Gets data written, and proves nothing. */
static void push(uint32_t file, bool wait)
{
	begin(OTHER, file, 0, 0);
	end(!sync_file_range(buffered[file], 0, 0,
			     SYNC_FILE_RANGE_WRITE | (wait ? SYNC_FILE_RANGE_WAIT_AFTER : 0)));
}

static void sync_with(int (*call)(int fd), uint32_t file)
{
	begin(OTHER, file, 0, 0);
	steps[n_steps].syncs = true;
	end(!call(buffered[file]));
}

/* A step that this filesystem does not have leaves no trace. */
static bool end_if_supported(int result)
{
	if (result && errno == EOPNOTSUPP)
		return false;
	end(!result);
	return true;
}

static void allocate(uint32_t file, uint32_t first, uint32_t count)
{
	static const struct { int mode; enum action action; } kinds[] = {
		{ 0, OTHER },
		{ FALLOC_FL_KEEP_SIZE, OTHER },
		{ FALLOC_FL_UNSHARE_RANGE | FALLOC_FL_KEEP_SIZE, OTHER },
		{ FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, ZERO },
		{ FALLOC_FL_ZERO_RANGE | FALLOC_FL_KEEP_SIZE, ZERO },
		{ FALLOC_FL_ZERO_RANGE, ZERO },
		{ FALLOC_FL_COLLAPSE_RANGE, COLLAPSE },
		{ FALLOC_FL_INSERT_RANGE, INSERT },
	};
	static uint32_t turn;
	typeof(*kinds) kind = kinds[turn++ % (sizeof(kinds) / sizeof(*kinds))];
	uint32_t size = kind.mode & FALLOC_FL_KEEP_SIZE ? sizes[file] : MAX(sizes[file], first + count);

	if (kind.action == COLLAPSE || kind.action == INSERT) {
		first = below(sizes[file] / 2 + 1) / PAGE_UNITS * PAGE_UNITS;
		count = (1 + below(2)) * PAGE_UNITS;
		if (first + count >= sizes[file])
			return;
		size = kind.action == INSERT ? sizes[file] + count : sizes[file] - count;
	}
	if (MAX(size, first + count) > FILE_UNITS)
		return;
	begin(kind.action, file, first, count);
	if (end_if_supported(fallocate(buffered[file], kind.mode, first * UNIT, count * UNIT)))
		sizes[file] = size;
}

static void copy(uint32_t file, uint32_t first, uint32_t count)
{
	uint32_t from = below(FILE_UNITS - WRITE_UNITS_MAX) / PAGE_UNITS * PAGE_UNITS;
	struct file_clone_range range = { source, from * UNIT, count * UNIT, 0 };
	loff_t in = from * UNIT, out;

	first = MIN(first, FILE_UNITS - WRITE_UNITS_MAX);
	out = first * UNIT;
	range.dest_offset = out;
	begin(below(2) ? COPY : CLONE, file, first, count);
	steps[n_steps].from = from;
	if (steps[n_steps].action == COPY)
		end(copy_file_range(source, &in, buffered[file], &out, count * UNIT, 0) == count * UNIT);
	else if (!end_if_supported(ioctl(buffered[file], FICLONERANGE, &range)))
		return;
	sizes[file] = MAX(sizes[file], first + count);
}

/* A flush that is none of the filesystem's, as a neighbour on the disk would send. */
static void flush(void)
{
	if (fsync(disk))
		err(1, "flushing");
}

/*
 * The log has a FUA write ahead of earlier ones that await a flush.  A replay would
 * then put older data over it, as no disk does; so those are flushed first.
 */
static void write_direct(uint32_t file, uint32_t first, uint32_t count, bool syncs)
{
	if (syncs) {
		push(file, true);
		flush();
	}
	write_units(direct, file, first, count, syncs ? RWF_DSYNC : 0);
}

static void random_step(void)
{
	uint32_t file = below(FILES), at = below(sizes[file] + PAGE_UNITS);
	uint32_t count = 1 + below(below(2) ? PAGE_UNITS : WRITE_UNITS_MAX);

	switch (below(33)) {
	case 0 ... 5:
		return append(file);
	case 6 ... 11:
		return write_units(buffered, file, at, count, 0);
	case 12 ... 14:
		return write_direct(file, at - at % PAGE_UNITS, roundup(count, PAGE_UNITS), !below(3));
	case 15:
		return write_units(buffered, file, at, count, RWF_DSYNC);
	case 16:
		sizes[file] = MIN(at, FILE_UNITS);
		begin(ZERO, file, sizes[file], FILE_UNITS - sizes[file]);
		return end(!ftruncate(buffered[file], sizes[file] * UNIT));
	case 17 ... 19:
		return push(file, below(2));
	case 20 ... 22:
		return sync_with(below(2) ? fsync : fdatasync, file);
	case 23 ... 28:
		return allocate(file, at, count);
	case 29 ... 30:
		return copy(file, at - at % PAGE_UNITS, roundup(count, PAGE_UNITS));
	case 31:
		return flush();
	default:
		return below(3) ? (void)usleep(below(200000)) : sync_with(syncfs, file);
	}
}

static void set_mark(const char *when, int cut)
{
	struct {
		struct dm_ioctl header;
		uint64_t sector;
		char text[64];
	} message = {
		.header.version = { DM_VERSION_MAJOR },
		.header.data_size = sizeof(message),
		.header.data_start = sizeof(message.header),
	};
	int control = open("/dev/mapper/control", O_RDWR);

	snprintf(message.header.name, sizeof(message.header.name), "logged");
	snprintf(message.text, sizeof(message.text), "mark %s%d", when, cut);
	if (ioctl(control, DM_TARGET_MSG, &message))
		err(1, "%s", message.text);
	close(control);
}

static int note_state(const struct iospan_request *request, void *arg)
{
	struct step *step = steps, *later;

	if (!request->durability)
		return 0;
	while (step < steps + n_steps && step->ended_ns < request->start_ns)
		step++;
	if (step == steps + n_steps || !is_request(step) || request->offset != step->first * UNIT)
		errx(1, "a write of %llu bytes at %llu does not match step %td, of %u units at %u",
		     (unsigned long long)request->bytes, (unsigned long long)request->offset,
		     step - steps, step->count, step->first);

	step->state = request->durability->state;
	step->in_background = step->state == IOSPAN_STATE_DURABLE;
	for (later = step; later < steps + n_steps; later++)
		if (later->syncs && later->began_ns <= request->durability->durable_ns)
			step->in_background = false;
	return 0;
}

static void ask(void)
{
	if (iospan_requests(io, note_state, NULL))
		errx(1, "%s", iospan_error(io));
}

/* Nobody syncs it.  The cut follows at once on its being called durable. */
static void await_commit(uint32_t file, bool flushing)
{
	const struct step *step = &steps[n_steps];

	append(file);
	push(file, true);
	for (ask(); step->state == IOSPAN_STATE_WRITTEN; ask()) {
		if (now() - step->ended_ns > PATIENCE_NS)
			errx(1, "step %td never became durable", step - steps);
		usleep(100000);
		if (flushing)
			flush();
	}
}

static void run(const char *command, const char *argument)
{
	char line[256];

	snprintf(line, sizeof(line), "%s %s", command, argument);
	if (system(line))
		errx(1, "%s failed", line);
}

/* Writes to preallocated blocks, of which one is bad, and carries on as if it had not noticed. */
static void write_to_bad_block(uint32_t file, const char *fault)
{
	uint32_t first = MIN(roundup(sizes[file], PAGE_UNITS), FILE_UNITS - 2 * WRITE_UNITS_MAX);
	uint64_t bad = (first + below(WRITE_UNITS_MAX) / PAGE_UNITS * PAGE_UNITS) * UNIT;
	struct fiemap *map = calloc(1, sizeof(*map) + sizeof(*map->fm_extents));
	char sector[24];

	begin(ZERO, file, first, FILE_UNITS - first);
	end(!ftruncate(buffered[file], first * UNIT) &&
	    !fallocate(buffered[file], 0, first * UNIT, WRITE_UNITS_MAX * UNIT));
	sizes[file] = first + WRITE_UNITS_MAX;
	sync_with(syncfs, file);
	*map = (struct fiemap){ .fm_start = bad, .fm_length = 1, .fm_extent_count = 1 };
	if (ioctl(buffered[file], FS_IOC_FIEMAP, map) || !map->fm_mapped_extents)
		err(1, "finding a block");
	snprintf(sector, sizeof(sector), "%llu",
		 (map->fm_extents->fe_physical + bad - map->fm_extents->fe_logical) / 512);
	free(map);

	run(fault, sector);
	for (uint32_t at = first; at < sizes[file]; at += PAGE_UNITS)
		write_units(buffered, file, at, PAGE_UNITS, 0);
	if (!(below(2) ? fsync(buffered[file]) :
			 sync_file_range(buffered[file], 0, 0, SYNC_FILE_RANGE_WRITE_AND_WAIT)))
		errx(1, "no error at sector %s", sector);
	run(fault, "");
	/* Each descriptor, and syncfs on each, reports the error once. */
	fsync(buffered[file]);
	fsync(direct[file]);
	for (int i = 0; i < FILES; i++)
		syncfs(buffered[i]);
}

static void cut_power(int cut)
{
	char name[16];
	FILE *file;

	set_mark("before", cut);
	ask();
	set_mark("after", cut);

	snprintf(name, sizeof(name), "%d", cut);
	file = fopen(name, "w");
	if (!file || fwrite(steps, sizeof(*steps), n_steps, file) != n_steps || fclose(file))
		err(1, "%s", name);
}

static int open_file(uint32_t file, int flags)
{
	char path[16];

	snprintf(path, sizeof(path), "/mnt/%u", file);
	return open(path, flags, 0600);
}

static int write_source(void)
{
	static struct unit units[FILE_UNITS];

	for (uint32_t i = 0; i < FILE_UNITS; i++)
		units[i] = unit_of(SOURCE_STEP, SOURCE, i);
	return write(open_file(SOURCE, O_WRONLY | O_CREAT), units, sizeof(units)) != sizeof(units);
}

int main(int argc, char **argv)
{
	const char *fault = NULL;
	bool flushing = false;
	int option;

	if (argc == 2 && !strcmp(argv[1], "source"))
		return write_source();
	while ((option = getopt(argc, argv, "fe:")) != -1) {
		flushing |= option == 'f';
		fault = option == 'e' ? optarg : fault;
	}
	argv += optind - 1;
	if (argc - optind != 3 || chdir(argv[3]))
		errx(2, "usage: churn [-f] [-e COMMAND] SEED CUTS DIRECTORY");
	io = iospan_new();
	seed = atoi(argv[1]);
	disk = open("/dev/mapper/faulty", O_RDONLY);
	source = open_file(SOURCE, O_RDONLY);
	for (int file = 0; file < FILES; file++) {
		buffered[file] = open_file(file, O_WRONLY);
		direct[file] = open_file(file, O_WRONLY | O_DIRECT);
	}
	for (int cut = 0; cut < atoi(argv[2]); cut++) {
		uint32_t file = below(FILES);

		for (uint32_t left = 6 + below(20); left; left--)
			random_step();
		if (cut % 5 == 1) {
			append(file);
			push(file, true);
		} else if (cut % 5 == 2 && fault) {
			write_to_bad_block(file, fault);
		} else if (cut % 5 == 3) {
			await_commit(file, flushing);
		}
		cut_power(cut);
	}
	return 0;
}
