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

static struct unit left_by(uint32_t number, uint32_t index)
{
	const struct step *step = &steps[number];

	if (step->action == WRITE)
		return unit_of(number, step->file, index);
	if (step->action == ZERO)
		return (struct unit){};
	return unit_of(SOURCE_STEP, SOURCE, step->from + index - step->first);
}

/* The unit is as this step or a later one left it, where it was or where a later one put it. */
static bool has_survived(uint32_t number, uint32_t index)
{
	static struct unit contents[STEPS_MAX];
	static uint32_t places[STEPS_MAX];
	uint32_t file = steps[number].file, n_contents = 0, n_places = 0;

	for (places[n_places++] = index; number < n_steps; number++) {
		const struct step *step = &steps[number];
		bool covered = index - step->first < step->count;

		if (step->file != file || index < step->first || step->action == OTHER)
			continue;
		if (step->action == COLLAPSE && covered)
			return true;
		if (step->action == COLLAPSE)
			places[n_places++] = index -= step->count;
		else if (step->action == INSERT)
			places[n_places++] = index += step->count;
		else if (covered)
			contents[n_contents++] = left_by(number, index);
		/* It was truncated away before it would have moved out of the file. */
		if (index >= FILE_UNITS)
			return true;
	}
	while (n_places--)
		for (uint32_t i = 0; i < n_contents; i++)
			if (!memcmp(&contents[i], &found[file][places[n_places]], UNIT))
				return true;
	return false;
}

static void print_history(uint32_t file)
{
	for (const struct step *step = steps; step < steps + n_steps; step++)
		if (step->file == file)
			warnx("  step %td: action %d on %u units at %u%s, %s", step - steps, step->action,
			      step->count, step->first, step->syncs ? ", syncing" : "",
			      is_request(step) ? iospan_state_name(step->state) : "no request");
}

static bool is_missing(uint32_t number)
{
	const struct step *step = &steps[number];

	for (uint32_t index = step->first; index < step->first + step->count; index++) {
		if (has_survived(number, index))
			continue;
		if (step->state != IOSPAN_STATE_DURABLE)
			return true;
		warnx("step %u wrote %u units at %u of file %u, but unit %u has stamp %u", number,
		      step->count, step->first, step->file, index, found[step->file][index].stamp);
		print_history(step->file);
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
		if (!is_request(&steps[number]))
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
