// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "util/clock.h"
#include "util/progress.h"
#include "util/text.h"

#define FIRST_AFTER_NS	(500 * NS_PER_MS)
#define THEN_EVERY_NS	(200 * NS_PER_MS)

static uint64_t due_ns;
static int shown;	/* columns */

void progress(const char *what, uint64_t done, uint64_t total)
{
	uint64_t now = now_ns();
	int width;

	if (!due_ns)
		due_ns = isatty(STDERR_FILENO) ? now + FIRST_AFTER_NS : UINT64_MAX;
	if (now < due_ns)
		return;
	due_ns = now + THEN_EVERY_NS;
	width = fprintf(stderr, "\r%s: %-8s", what,
			total ? text_percent((double)done / (double)total).s : text_count(done).s);
	shown = width > shown ? width : shown;
}

void progress_end(void)
{
	if (shown)
		fprintf(stderr, "\r%*s\r", shown, "");
	shown = 0;
	due_ns = 0;
}
