/* SPDX-License-Identifier: GPL-2.0 */
/* Batches of records, put aside as cheaply as can be and read afterwards.  Dies on failure. */
#ifndef CTL_SPOOL_H
#define CTL_SPOOL_H

#include <iospan.h>

struct spool;

struct spool *spool_new(void);
/* An iospan_batch_fn. */
int spool_add(const void *batch, size_t size, void *spool);
bool spool_is_empty(const struct spool *spool);
/* Whether more would go to a disk. */
bool spool_fills_memory(const struct spool *spool);
/* Remove the oldest batches, and give them to "fn" as one.  None may have gone to a disk. */
int spool_take(struct spool *spool, iospan_batch_fn fn, void *arg);
/* Join all that was added, as often as wanted.  Nothing can be added afterwards. */
void spool_walk(struct spool *spool, const struct iospan_handlers *handlers);
void spool_free(struct spool *spool);

#endif /* CTL_SPOOL_H */
