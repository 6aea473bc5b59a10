// SPDX-License-Identifier: LGPL-2.1-or-later
/* One request beside others: its largest stage, the I/O that they share, and which are slowest. */
#include <errno.h>
#include <stdlib.h>

#include "analysis/analysis.h"

struct ranking {
	struct iospan_ranking public;
	struct iospan_request **requests;
	size_t room;
	size_t limit;
	uint64_t floor_ns;		/* faster ones are not kept */
};

struct iospan_amount iospan_request_largest_stage(const struct iospan_request *request)
{
	struct iospan_amount largest = { };

	for (size_t i = 0; i < request->n_stages; i++)
		if (request->stages[i].value > largest.value)
			largest = request->stages[i];
	return largest;
}

bool iospan_requests_share_io(const struct iospan_request *a, const struct iospan_request *b)
{
	for (size_t i = 0; a->id != b->id && i < a->n_ios; i++)
		for (size_t j = 0; j < b->n_ios; j++)
			if (a->ios[i]->id && a->ios[i]->id == b->ios[j]->id)
				return true;
	return false;
}

struct iospan_ranking *iospan_ranking_new(size_t limit, uint64_t slower_ns)
{
	struct ranking *ranking = malloc(sizeof(*ranking));

	if (!ranking)
		return NULL;
	*ranking = (struct ranking){ .limit = limit, .floor_ns = slower_ns };
	return &ranking->public;
}

static int slower_first(const void *left, const void *right)
{
	const struct iospan_request *a = *(void *const *)left, *b = *(void *const *)right;

	return compare(b->latency_ns, a->latency_ns) ?: compare(a->id, b->id);
}

static void keep(struct ranking *ranking, size_t n)
{
	while (ranking->public.n_requests > n)
		iospan_request_free(ranking->requests[--ranking->public.n_requests]);
}

void iospan_ranking_sort(struct iospan_ranking *public)
{
	struct ranking *ranking = (struct ranking *)public;

	if (public->n_requests)
		qsort(ranking->requests, public->n_requests, sizeof(void *), slower_first);
	if (ranking->limit && public->n_requests > ranking->limit) {
		keep(ranking, ranking->limit);
		ranking->floor_ns = ranking->requests[ranking->limit - 1]->latency_ns;
	}
}

int iospan_ranking_add(const struct iospan_request *request, void *arg)
{
	struct ranking *ranking = arg;
	struct iospan_ranking *public = &ranking->public;
	struct iospan_request *copy;

	if (request->latency_ns < ranking->floor_ns)
		return 0;
	if (public->n_requests == ranking->room) {
		void *requests = reallocarray(ranking->requests, 2 * ranking->room + 16,
					      sizeof(void *));

		if (!requests)
			return -ENOMEM;
		ranking->requests = requests;
		ranking->room = 2 * ranking->room + 16;
		public->requests = requests;
	}
	copy = iospan_request_copy(request);
	if (!copy)
		return -ENOMEM;
	ranking->requests[public->n_requests++] = copy;
	if (public->n_requests == 2 * ranking->limit)
		iospan_ranking_sort(public);
	return 0;
}

void iospan_ranking_free(struct iospan_ranking *public)
{
	struct ranking *ranking = (struct ranking *)public;

	if (!ranking)
		return;
	keep(ranking, 0);
	free(ranking->requests);
	free(ranking);
}
