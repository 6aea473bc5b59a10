/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The memory of one result, freed together.  A zeroed pool is empty. */
#ifndef IOSPAN_POOL_H
#define IOSPAN_POOL_H

#include <stdbool.h>
#include <stddef.h>

struct pool {
	struct pool_block *blocks;
	bool failed;		/* so that a run of copies needs one check */
};

/* Zeroed. */
void *pool_alloc(struct pool *pool, size_t size);
/* These give NULL for NULL. */
void *pool_copy(struct pool *pool, const void *bytes, size_t size);
char *pool_string(struct pool *pool, const char *string);
void pool_release(struct pool *pool);

#endif /* IOSPAN_POOL_H */
