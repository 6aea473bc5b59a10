/* SPDX-License-Identifier: GPL-2.0 */
/* Two recordings side by side, for people and as JSON. */
#ifndef CTL_COMPARISON_H
#define CTL_COMPARISON_H

#include <iospan.h>
#include <stdio.h>

struct side {
	const struct iospan_recording *recording;
	struct iospan_run run;
	uint64_t lost;
};

struct diff {
	struct side old, new;
	double tolerance;
	struct iospan_judgement judgement;
};

void render_diff(FILE *file, const struct diff *diff);
void json_diff(FILE *file, const struct diff *diff);

#endif /* CTL_COMPARISON_H */
