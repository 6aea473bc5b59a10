// SPDX-License-Identifier: LGPL-2.1-or-later
#include <search.h>
#include <stdlib.h>
#include <sys/param.h>

#include "totals/extents.h"

#define EXTENTS_MAX	(1 << 19)	/* 40 MiB, for at least 2 GiB of scattered blocks */

struct extent {
	uint64_t inode;
	uint64_t start, end;
	uint32_t dev;
};

/* Extents that touch are equal, so none in the tree do. */
static int by_place(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	if (a->dev != b->dev)
		return a->dev < b->dev ? -1 : 1;
	if (a->inode != b->inode)
		return a->inode < b->inode ? -1 : 1;
	return (a->start > b->end) - (a->end < b->start);
}

uint64_t extents_add(struct extents *extents, const struct iospan_request *write)
{
	const struct extent added = {
		write->inode, write->offset, write->offset + write->result, write->dev,
	};
	struct extent whole = added, *kept = NULL, **found;
	uint64_t overlap = 0;

	if (!write->inode || write->offset == IOSPAN_UNKNOWN || added.end < added.start)
		return 0;
	while ((found = tfind(&added, &extents->tree, by_place))) {
		free(kept);
		kept = *found;
		overlap += MIN(kept->end, added.end) - MAX(kept->start, added.start);
		whole.start = MIN(whole.start, kept->start);
		whole.end = MAX(whole.end, kept->end);
		tdelete(kept, &extents->tree, by_place);
		extents->n--;
	}
	if (!kept && extents->n < EXTENTS_MAX)
		kept = malloc(sizeof(*kept));
	if (!kept)
		return overlap;
	*kept = whole;
	if (tsearch(kept, &extents->tree, by_place))
		extents->n++;
	else
		free(kept);
	return overlap;
}

void extents_release(struct extents *extents)
{
	tdestroy(extents->tree, free);
}
