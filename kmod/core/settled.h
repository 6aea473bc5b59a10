/* SPDX-License-Identifier: GPL-2.0 */
/* What can befall a batch that has settled.  All of it runs under the worker's lock. */
#ifndef IOSPAN_SETTLED_H
#define IOSPAN_SETTLED_H

#include "durability.h"

/* Those where some batch waits. */
extern struct list_head iospan_waiting_volumes;

void iospan_settled_enlist(struct iospan_batch *batch);
void iospan_settled_learn(struct iospan_batch *batch, enum iospan_evidence evidence);
void iospan_settled_fail(struct iospan_batch *batch, int error);
void iospan_settled_try_commit(struct iospan_batch *batch);
void iospan_settled_sync(struct iospan_batch *batch, const struct iospan_commit *sync, bool whole);
struct iospan_batch *iospan_settled_split(struct iospan_batch *batch, u64 bytes);
bool iospan_settled_wait_alike(const struct iospan_batch *a, const struct iospan_batch *b);
bool iospan_settled_unpark(bool all);

#endif /* IOSPAN_SETTLED_H */
