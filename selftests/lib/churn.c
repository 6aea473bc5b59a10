// SPDX-License-Identifier: GPL-2.0
/*
 * churn SEED CUTS MAPPER_NAME DIRECTORY: a random mix of writes, truncates and
 * syncs on /mnt, which is on a dm-log-writes device.  At cut N it marks the log
 * "beforeN", asks the default session about each write, marks the log "afterN"
 * and saves the history as DIRECTORY/N.
 */
#include <err.h>
#include <fcntl.h>
#include <iospan.h>
#include <linux/dm-ioctl.h>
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
/* Longer than the commit interval that powercut.sh sets. */
#define COMMIT_WAIT_US	1600000

static struct step steps[STEPS_MAX];
static uint32_t n_steps, sizes[FILES];
static int buffered[FILES], direct[FILES];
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
	begin(PUSH, file, 0, 0);
	end(!sync_file_range(buffered[file], 0, 0,
			     SYNC_FILE_RANGE_WRITE | (wait ? SYNC_FILE_RANGE_WAIT_AFTER : 0)));
}

static void sync_with(int (*call)(int fd), uint32_t file)
{
	begin(SYNC, file, 0, 0);
	steps[n_steps].syncs = true;
	end(!call(buffered[file]));
}

static void random_step(void)
{
	uint32_t file = below(FILES), at = below(sizes[file] + PAGE_UNITS);
	uint32_t count = 1 + below(below(2) ? PAGE_UNITS : WRITE_UNITS_MAX);

	switch (below(24)) {
	case 0 ... 5:
		return append(file);
	case 6 ... 11:
		return write_units(buffered, file, at, count, 0);
	case 12 ... 14:
		return write_units(direct, file, at - at % PAGE_UNITS, roundup(count, PAGE_UNITS),
				   below(3) ? 0 : RWF_DSYNC);
	case 15:
		return write_units(buffered, file, at, count, RWF_DSYNC);
	case 16:
		sizes[file] = MIN(at, FILE_UNITS);
		begin(TRUNCATE, file, sizes[file], FILE_UNITS - sizes[file]);
		return end(!ftruncate(buffered[file], sizes[file] * UNIT));
	case 17 ... 19:
		return push(file, below(2));
	case 20 ... 22:
		return sync_with(below(2) ? fsync : fdatasync, file);
	default:
		return below(3) ? (void)usleep(below(200000)) : sync_with(syncfs, file);
	}
}

static void set_mark(const char *device, const char *when, int cut)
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

	snprintf(message.header.name, sizeof(message.header.name), "%s", device);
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
	if (step == steps + n_steps || step->action != WRITE || request->offset != step->first * UNIT)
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

static void cut_power(struct iospan *io, const char *device, int cut)
{
	char name[16];
	FILE *file;

	set_mark(device, "before", cut);
	if (iospan_requests(io, note_state, NULL))
		errx(1, "%s", iospan_error(io));
	set_mark(device, "after", cut);

	snprintf(name, sizeof(name), "%d", cut);
	file = fopen(name, "w");
	if (!file || fwrite(steps, sizeof(*steps), n_steps, file) != n_steps || fclose(file))
		err(1, "%s", name);
}

int main(int argc, char **argv)
{
	struct iospan *io = iospan_new();

	if (argc != 5 || chdir(argv[4]))
		errx(2, "usage: churn SEED CUTS MAPPER_NAME DIRECTORY");
	seed = atoi(argv[1]);
	for (int file = 0; file < FILES; file++) {
		char path[16];

		snprintf(path, sizeof(path), "/mnt/%d", file);
		buffered[file] = open(path, O_WRONLY);
		direct[file] = open(path, O_WRONLY | O_DIRECT);
	}
	for (int cut = 0; cut < atoi(argv[2]); cut++) {
		uint32_t file = below(FILES);

		for (uint32_t left = 4 + below(16); left; left--)
			random_step();
		/* Two cuts in five have data just written; one of them, time for a commit too. */
		if (cut % 5 == 1 || cut % 5 == 3) {
			append(file);
			push(file, true);
		}
		if (cut % 5 == 3)
			usleep(COMMIT_WAIT_US);
		cut_power(io, argv[3], cut);
	}
	return 0;
}
