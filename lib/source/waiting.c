// SPDX-License-Identifier: LGPL-2.1-or-later
/* Each CPU hands out ids in a row, so a million writes of one size make a few stretches. */
#include <search.h>
#include <stdlib.h>

#include "source/waiting.h"

/* A stretch lasts until its last write is settled, so one that lists sizes must be short. */
#define VARIED_MAX	256

struct stretch {
	uint64_t first, last;
	uint64_t left;
	uint64_t bytes;		/* of each, unless there are "sizes" */
	uint64_t *sizes;
};

static int by_overlap(const void *a, const void *b)
{
	const struct stretch *x = a, *y = b;

	return (x->first > y->last) - (x->last < y->first);
}

static struct stretch *find(struct waiting *waiting, uint64_t id)
{
	struct stretch key = { .first = id, .last = id }, **found;

	if (waiting->recent && !by_overlap(&key, waiting->recent))
		return waiting->recent;
	found = tfind(&key, &waiting->tree, by_overlap);
	return found ? waiting->recent = *found : NULL;
}

/* Whether the stretch can go on with a write of this size, which it then has noted. */
static bool extend(struct stretch *stretch, uint64_t bytes)
{
	uint64_t n = stretch->last - stretch->first + 1;
	bool uniform = !stretch->sizes;
	uint64_t *sizes;

	if (uniform && stretch->bytes == bytes)
		return true;
	sizes = n < VARIED_MAX ? reallocarray(stretch->sizes, (n | 7) + 1, sizeof(bytes)) : NULL;
	if (!sizes)
		return false;
	stretch->sizes = sizes;
	for (uint64_t i = 0; uniform && i < n; i++)
		stretch->sizes[i] = stretch->bytes;
	stretch->sizes[n] = bytes;
	return true;
}

static void free_stretch(void *stretch)
{
	free(((struct stretch *)stretch)->sizes);
	free(stretch);
}

static struct stretch *begin_stretch(struct waiting *waiting, uint64_t id, uint64_t bytes)
{
	struct stretch *stretch = malloc(sizeof(*stretch));

	if (!stretch)
		return NULL;
	*stretch = (struct stretch){ .first = id, .last = id, .bytes = bytes };
	if (tsearch(stretch, &waiting->tree, by_overlap))
		return waiting->recent = stretch;
	free(stretch);
	return NULL;
}

void waiting_add(struct waiting *waiting, uint64_t id, uint64_t bytes)
{
	struct stretch *stretch;

	if (find(waiting, id))
		return;
	stretch = id ? find(waiting, id - 1) : NULL;
	if (!stretch || !extend(stretch, bytes))
		stretch = begin_stretch(waiting, id, bytes);
	if (!stretch) {
		waiting->failed = true;
		return;
	}
	stretch->last = id;
	stretch->left++;
	waiting->writes++;
	waiting->bytes += bytes;
}

bool waiting_take(struct waiting *waiting, uint64_t id, uint64_t *bytes)
{
	struct stretch *stretch = find(waiting, id);

	if (!stretch)
		return false;
	*bytes = stretch->sizes ? stretch->sizes[id - stretch->first] : stretch->bytes;
	waiting->writes--;
	waiting->bytes -= *bytes;
	if (!--stretch->left) {
		tdelete(stretch, &waiting->tree, by_overlap);
		free_stretch(stretch);
		waiting->recent = NULL;
	}
	return true;
}

void waiting_release(struct waiting *waiting)
{
	tdestroy(waiting->tree, free_stretch);
}
