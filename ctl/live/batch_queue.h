/* SPDX-License-Identifier: GPL-2.0 */
/* Batches of records, put aside as cheaply as can be and read afterwards.  Dies on failure. */
#ifndef CTL_BATCH_QUEUE_H
#define CTL_BATCH_QUEUE_H

#include <iospan.h>

struct batch_queue;

struct batch_queue *batch_queue_new(void);
/* An iospan_batch_fn. */
int batch_queue_add(const void *batch, size_t size, void *queue);
bool batch_queue_is_empty(const struct batch_queue *queue);
/* Whether more would go to a disk. */
bool batch_queue_fills_memory(const struct batch_queue *queue);
/* Remove the oldest batches, and give them to "fn" as one.  None may have gone to a disk. */
int batch_queue_take(struct batch_queue *queue, iospan_batch_fn fn, void *arg);
/* The "replay" of struct iospan_batches.  Nothing can be added afterwards. */
int batch_queue_replay(iospan_batch_fn fn, void *arg, void *queue);
void batch_queue_free(struct batch_queue *queue);

#endif /* CTL_BATCH_QUEUE_H */
