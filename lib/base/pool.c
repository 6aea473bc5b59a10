// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdlib.h>
#include <string.h>

#include "base/pool.h"

struct pool_block {
	struct pool_block *next;
	max_align_t bytes[];
};

void *pool_alloc(struct pool *pool, size_t size)
{
	struct pool_block *block = calloc(1, sizeof(*block) + size);

	if (!block) {
		pool->failed = true;
		return NULL;
	}
	block->next = pool->blocks;
	pool->blocks = block;
	return block->bytes;
}

void *pool_copy(struct pool *pool, const void *bytes, size_t size)
{
	void *copy = bytes ? pool_alloc(pool, size) : NULL;

	return copy ? memcpy(copy, bytes, size) : NULL;
}

char *pool_string(struct pool *pool, const char *string)
{
	return string ? pool_copy(pool, string, strlen(string) + 1) : NULL;
}

void pool_release(struct pool *pool)
{
	while (pool->blocks) {
		struct pool_block *block = pool->blocks;

		pool->blocks = block->next;
		free(block);
	}
	pool->failed = false;
}
