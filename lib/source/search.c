// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finding a few requests among many.  Only the candidates are joined. */
#include <errno.h>
#include <inttypes.h>

#include "source/source.h"

struct search {
	bool slowest;		/* else by id */
	uint64_t id;
	uint64_t longest_ns;
	struct iospan_request *found;
};

static bool is_candidate(const struct iospan_request *request, void *arg)
{
	struct search *search = arg;

	if (search->slowest && request->latency_ns > search->longest_ns) {
		search->longest_ns = request->latency_ns;
		search->id = request->id;
	}
	return request->id == search->id;
}

static int keep_candidate(const struct iospan_request *request, void *arg)
{
	struct search *search = arg;

	if (!is_candidate(request, search))
		return 0;
	iospan_request_free(search->found);
	search->found = iospan_request_copy(request);
	return search->found ? !search->slowest : -ENOMEM;
}

static int find(struct iospan_source *source, struct search search, struct iospan_request **request)
{
	int result = iospan_source_walk(source, &(struct iospan_handlers){
		.size = sizeof(struct iospan_handlers), .arg = &search,
		.select = is_candidate, .request = keep_candidate,
	}, NULL);

	*request = result < 0 ? NULL : search.found;
	if (result < 0) {
		iospan_request_free(search.found);
		return result;
	}
	if (search.found)
		return 0;
	if (search.slowest)
		return fail(source, -ENOENT, "%s retains no request", source->name);
	return fail(source, -ENOENT, "%s does not retain request %" PRIu64, source->name,
		    search.id);
}

int iospan_source_request(struct iospan_source *source, uint64_t id,
			  struct iospan_request **request)
{
	return find(source, (struct search){ .id = id }, request);
}

int iospan_source_slowest(struct iospan_source *source, struct iospan_request **request)
{
	return find(source, (struct search){ .slowest = true }, request);
}

struct sharing {
	const struct iospan_request *request;
	iospan_request_fn fn;
	void *arg;
};

/* A call that shares is joined, lest its DURABILITY record count it again. */
static bool shares(const struct iospan_request *other, void *sharing)
{
	return iospan_requests_share_io(((struct sharing *)sharing)->request, other);
}

static int give_sharer(const struct iospan_request *other, void *arg)
{
	struct sharing *sharing = arg;

	return shares(other, sharing) ? sharing->fn(other, sharing->arg) : 0;
}

int iospan_source_sharers(struct iospan_source *source, const struct iospan_request *request,
			  iospan_request_fn fn, void *arg)
{
	struct sharing sharing = { request, fn, arg };

	if (!request->n_ios)
		return 0;
	return source_replay(source, &(struct iospan_handlers){
		.size = sizeof(struct iospan_handlers), .arg = &sharing,
		.select = shares, .request = give_sharer, .fate = give_sharer,
	}, NULL);
}
