/* SPDX-License-Identifier: GPL-2.0 */
/* One line on standard error, if that is a terminal and the work takes over half a second. */
#ifndef CTL_PROGRESS_H
#define CTL_PROGRESS_H

#include <stdint.h>

/* It reads the clock, so call it once a batch.  "total" is 0 if unknown. */
void progress(const char *what, uint64_t done, uint64_t total);
void progress_end(void);

#endif /* CTL_PROGRESS_H */
