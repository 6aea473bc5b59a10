/* SPDX-License-Identifier: GPL-2.0 */
/* Of the events inside a call, those that a waterfall has room for. */
#ifndef CTL_MARKS_H
#define CTL_MARKS_H

#include "output/source.h"
#include "util/text.h"

#define MARKS_MAX	30

/* Zero all but the request. */
struct marks {
	const struct iospan_request *request;
	uint64_t seen;
	struct kept_mark {
		uint64_t rank;		/* the lower, the more telling */
		uint64_t time_ns;
		uint32_t tid;
		struct text name;
		char text[512];
	} kept[MARKS_MAX];
};

int marks_consider(const struct iospan_event *event, void *marks);
/* In order of time.  Returns how many others there were. */
uint64_t marks_give(struct marks *marks, mark_fn fn, void *arg);

#endif /* CTL_MARKS_H */
