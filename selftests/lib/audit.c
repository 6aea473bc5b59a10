// SPDX-License-Identifier: GPL-2.0
/*
 * audit HISTORY: compare /mnt, as a power cut left it, with what iospan said just
 * before.  Prints one JSON object, which counts the writes in each state and
 * those of them that are missing.
 */
#include <err.h>
#include <fcntl.h>
#include <iospan.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "history.h"

static struct step steps[STEPS_MAX];
static struct unit found[FILES][FILE_UNITS];
static uint32_t n_steps;

static bool covers(const struct step *step, uint32_t file, uint32_t index)
{
	return step->file == file && index >= step->first && index - step->first < step->count;
}

/* The unit is as this step left it, or as a later one did. */
static bool has_survived(uint32_t number, uint32_t index)
{
	uint32_t file = steps[number].file;

	for (; number < n_steps; number++) {
		struct unit left = {};

		if (!covers(&steps[number], file, index))
			continue;
		if (steps[number].action == WRITE)
			left = unit_of(number, file, index);
		if (!memcmp(&left, &found[file][index], UNIT))
			return true;
	}
	return false;
}

static bool is_missing(uint32_t number)
{
	const struct step *step = &steps[number];

	for (uint32_t index = step->first; index < step->first + step->count; index++) {
		if (has_survived(number, index))
			continue;
		if (step->state == IOSPAN_STATE_DURABLE)
			warnx("step %u wrote %u units at %u of file %u, but unit %u has stamp %u", number,
			      step->count, step->first, step->file, index, found[step->file][index].stamp);
		return true;
	}
	return false;
}

static void load(const char *history)
{
	FILE *file = fopen(history, "r");

	if (!file)
		err(1, "%s", history);
	n_steps = fread(steps, sizeof(*steps), STEPS_MAX, file);
	for (int i = 0; i < FILES; i++) {
		char path[16];

		snprintf(path, sizeof(path), "/mnt/%d", i);
		if (read(open(path, O_RDONLY), found[i], sizeof(found[i])) < 0)
			err(1, "%s", path);
	}
}

int main(int argc, char **argv)
{
	unsigned int all[__IOSPAN_STATE_MAX] = {}, missing[__IOSPAN_STATE_MAX] = {}, background = 0;

	if (argc != 2)
		errx(2, "usage: audit HISTORY");
	load(argv[1]);
	for (uint32_t number = 0; number < n_steps; number++) {
		if (steps[number].action != WRITE)
			continue;
		all[steps[number].state]++;
		missing[steps[number].state] += is_missing(number);
		background += steps[number].in_background;
	}
	printf("{\"background\": %u", background);
	for (int state = 0; state < __IOSPAN_STATE_MAX; state++)
		printf(", \"%s\": {\"all\": %u, \"missing\": %u}", iospan_state_name(state), all[state],
		       missing[state]);
	puts("}");
	return 0;
}
