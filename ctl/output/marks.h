/* SPDX-License-Identifier: GPL-2.0 */
/* Of the events inside a call, those that a waterfall has room for. */
#ifndef CTL_MARKS_H
#define CTL_MARKS_H

#include <iospan.h>

typedef void (*mark_fn)(const struct iospan_event *event, void *arg);

/* The most telling of them, in order of time.  Returns how many others there were. */
uint64_t marks_give(struct iospan_source *source, const struct iospan_request *request, mark_fn fn,
		    void *arg);

#endif /* CTL_MARKS_H */
