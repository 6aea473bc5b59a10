/* SPDX-License-Identifier: GPL-2.0 */
/* The slowest requests of a walk, copied. */
#ifndef CTL_SLOWEST_H
#define CTL_SLOWEST_H

#include <iospan.h>

struct slowest {
	size_t limit;			/* 0 keeps all */
	uint64_t floor_ns;		/* faster ones are not kept */
	size_t n;
	size_t capacity;
	struct iospan_request **requests;
};

/* An iospan_request_fn. */
int slowest_add(const struct iospan_request *request, void *slowest);
/* After the walk: the slowest first, and no more than the limit. */
void slowest_sort(struct slowest *slowest);
void slowest_free(struct slowest *slowest);

#endif /* CTL_SLOWEST_H */
