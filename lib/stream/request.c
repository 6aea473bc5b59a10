// SPDX-License-Identifier: LGPL-2.1-or-later
/* Keeping a request beyond its callback. */
#include <stdlib.h>

#include "base/detail.h"
#include "iospan.h"

struct request_copy {
	struct iospan_request public;
	struct pool pool;
};

#define copy_array(pool, array, n)	pool_copy(pool, array, (n) * sizeof(*(array)))

static void keep_names(struct pool *pool, struct iospan_task *task)
{
	task->comm = pool_string(pool, task->comm);
	task->cgroup = pool_string(pool, task->cgroup);
}

static const struct iospan_task *copy_task(struct pool *pool, const struct iospan_task *task)
{
	struct iospan_task *copy = copy_array(pool, task, 1);

	if (copy)
		keep_names(pool, copy);
	return copy;
}

static const struct iospan_segment *copy_segments(struct pool *pool,
						  const struct iospan_segment *segments, size_t n)
{
	struct iospan_segment *copy = copy_array(pool, segments, n);

	for (size_t i = 0; copy && i < n; i++)
		copy[i].waker = copy_task(pool, copy[i].waker);
	return copy;
}

static const struct iospan_io *copy_io(struct pool *pool, const struct iospan_io *io)
{
	struct iospan_io *copy = copy_array(pool, io, 1);

	if (copy) {
		copy->device = pool_string(pool, io->device);
		copy->top_device = pool_string(pool, io->top_device);
		keep_names(pool, &copy->submitter);
	}
	return copy;
}

static const struct iospan_culprit *copy_culprit(struct pool *pool,
						 const struct iospan_culprit *culprit)
{
	struct iospan_culprit *copy = copy_array(pool, culprit, 1);

	if (copy) {
		copy->how = pool_string(pool, copy->how);
		copy->detail = detail_copy(pool, copy->detail);
		copy->other_waits = pool_copy(pool, copy->other_waits,
					      copy->n_other_waits * sizeof(*copy->other_waits));
		keep_names(pool, &copy->task);
	}
	return copy;
}

static const struct iospan_durability *copy_durability(struct pool *pool,
						       const struct iospan_durability *durability)
{
	struct iospan_durability *copy = copy_array(pool, durability, 1);

	if (copy) {
		copy->triggered_by = copy_task(pool, copy->triggered_by);
		copy->committer = copy_task(pool, copy->committer);
		copy->segments = copy_segments(pool, copy->segments, copy->n_segments);
		copy->stages = copy_array(pool, copy->stages, copy->n_stages);
	}
	return copy;
}

struct iospan_request *iospan_request_copy(const struct iospan_request *request)
{
	struct request_copy *whole = calloc(1, sizeof(*whole));
	const struct iospan_io **ios;
	struct iospan_request *copy;
	const char **frames;
	struct pool *pool;

	if (!whole)
		return NULL;
	pool = &whole->pool;
	copy = &whole->public;
	*copy = *request;
	keep_names(pool, &copy->task);
	copy->path = pool_string(pool, copy->path);
	copy->device = pool_string(pool, copy->device);
	copy->filesystem = pool_string(pool, copy->filesystem);
	copy->span_name = pool_string(pool, copy->span_name);
	copy->trace_id = copy_array(pool, copy->trace_id, IOSPAN_TRACE_ID_SIZE);
	copy->stages = copy_array(pool, copy->stages, copy->n_stages);
	copy->counters = copy_array(pool, copy->counters, copy->n_counters);
	copy->current = copy_array(pool, copy->current, 1);
	copy->segments = copy_segments(pool, copy->segments, copy->n_segments);
	copy->culprit = copy_culprit(pool, copy->culprit);
	copy->durability = copy_durability(pool, copy->durability);

	ios = pool_alloc(pool, copy->n_ios * sizeof(void *));
	for (size_t i = 0; ios && i < copy->n_ios; i++)
		ios[i] = copy_io(pool, copy->ios[i]);
	copy->ios = ios;
	frames = pool_alloc(pool, copy->n_frames * sizeof(*frames));
	for (size_t i = 0; frames && i < copy->n_frames; i++)
		frames[i] = pool_string(pool, copy->frames[i]);
	copy->frames = frames;

	if (!pool->failed)
		return copy;
	iospan_request_free(copy);
	return NULL;
}

void iospan_request_free(struct iospan_request *copy)
{
	if (copy)
		pool_release(&((struct request_copy *)copy)->pool);
	free(copy);
}
