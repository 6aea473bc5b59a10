/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CTL_DOWNSTREAM_H
#define CTL_DOWNSTREAM_H

#include <iospan.h>

/* The rest of the pipeline that standard output feeds.  Returns how many there are. */
size_t find_downstream(uint32_t pids[IOSPAN_FILTER_MAX]);

#endif /* CTL_DOWNSTREAM_H */
