/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What churn did before a cut, and what iospan then said of it; audit reads it
 * back.  A cut's file is an array of steps.  The files /mnt/0, /mnt/1, ... are
 * made of units, each stamped with the number of the step that wrote it.
 */
#ifndef HISTORY_H
#define HISTORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FILES		4
#define UNIT		256
#define FILE_UNITS	4096
#define STEPS_MAX	4096

#define SOURCE		FILES		/* /mnt/4, which only ever lends its units */
#define SOURCE_STEP	STEPS_MAX

enum action {
	WRITE,
	COPY,		/* a write of the source's units, by a reflink where there are any */
	CLONE,		/* the same by an ioctl, which is no request */
	ZERO,		/* a truncate too */
	COLLAPSE,
	INSERT,
	OTHER,		/* it leaves every unit as it was */
};

struct step {
	enum action action;
	uint32_t file;
	uint32_t first;		/* unit */
	uint32_t count;
	uint32_t from;		/* the source's first unit */
	uint32_t state;		/* enum iospan_state */
	bool syncs;
	bool in_background;	/* it became durable before any later sync began */
	uint64_t began_ns;
	uint64_t ended_ns;
};

static inline bool is_request(const struct step *step)
{
	return step->action == WRITE || step->action == COPY;
}

struct unit {
	uint32_t stamp;		/* the step's index plus one, since a hole reads 0 */
	uint32_t place;
	uint32_t filler[UNIT / 4 - 2];
};

static inline struct unit unit_of(uint32_t step, uint32_t file, uint32_t index)
{
	struct unit unit = { step + 1, file * FILE_UNITS + index, {} };

	for (size_t i = 0; i < UNIT / 4 - 2; i++)
		unit.filler[i] = (unit.stamp * 2654435761U) ^ unit.place;	/* it compresses */
	return unit;
}

#endif
