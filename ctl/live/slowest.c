// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "live/slowest.h"
#include "util/fail.h"

static int slower_first(const void *left, const void *right)
{
	const struct iospan_request *a = *(void *const *)left, *b = *(void *const *)right;

	if (a->latency_ns != b->latency_ns)
		return a->latency_ns < b->latency_ns ? 1 : -1;
	return (a->id > b->id) - (a->id < b->id);
}

static void keep(struct slowest *slowest, size_t n)
{
	while (slowest->n > n)
		iospan_request_free(slowest->requests[--slowest->n]);
}

void slowest_sort(struct slowest *slowest)
{
	if (slowest->n)
		qsort(slowest->requests, slowest->n, sizeof(void *), slower_first);
	if (slowest->limit && slowest->n > slowest->limit) {
		keep(slowest, slowest->limit);
		slowest->floor_ns = slowest->requests[slowest->n - 1]->latency_ns;
	}
}

int slowest_add(const struct iospan_request *request, void *arg)
{
	struct slowest *slowest = arg;

	if (request->latency_ns < slowest->floor_ns)
		return 0;
	if (slowest->n == slowest->capacity) {
		slowest->capacity = slowest->capacity * 2 ?: 16;
		slowest->requests = must(reallocarray(slowest->requests, slowest->capacity,
						      sizeof(void *)));
	}
	slowest->requests[slowest->n++] = must(iospan_request_copy(request));
	if (slowest->n == 2 * slowest->limit)
		slowest_sort(slowest);
	return 0;
}

void slowest_free(struct slowest *slowest)
{
	keep(slowest, 0);
	free(slowest->requests);
	*slowest = (struct slowest){ 0 };
}
