/* SPDX-License-Identifier: GPL-2.0 */
/* What only the files of this folder ask of each other. */
#ifndef IOSPAN_DURABLE_INTERNAL_H
#define IOSPAN_DURABLE_INTERNAL_H

#include "durable.h"

/* What can befall an extent that has settled, under the worker's lock. */

/* The volumes where some extent waits. */
extern struct list_head iospan_waiting_volumes;

void iospan_proof_enlist(struct iospan_writeback_extent *extent);
void iospan_proof_learn(struct iospan_writeback_extent *extent, enum iospan_evidence evidence);
void iospan_proof_fail(struct iospan_writeback_extent *extent, int error);
void iospan_proof_try_commit(struct iospan_writeback_extent *extent);
void iospan_proof_sync(struct iospan_writeback_extent *extent, const struct iospan_commit *sync,
		       bool whole);
bool iospan_proof_wait_alike(const struct iospan_writeback_extent *a,
			     const struct iospan_writeback_extent *b);

void iospan_durability_flushed(struct iospan_disk *disk, u64 queued, u64 done, bool failed);

/* Likewise under the worker's lock. */
bool iospan_carrier_is_wanted(const struct iospan_writeback_extent *extent);
void iospan_carriers_park(struct iospan_writeback_extent *extent);
void iospan_carriers_claim(struct iospan_writeback_extent *late, struct list_head *parts);
bool iospan_carriers_unpark(bool all);

/* Under the file's lock. */
void iospan_extent_settle(struct iospan_writeback_extent *extent, u64 now);
int iospan_extents_check(struct iospan_file *file, int error, u64 now);
void iospan_extents_end(struct iospan_file *file, u64 start, u64 end, u64 now);

/* These post to the worker. */
void iospan_durability_submit(struct iospan_writeback_extent *extent);
void iospan_durability_doubted(struct iospan_file *file, u64 now);
void iospan_durability_refused(struct iospan_file *file, const struct iospan_cover *cover,
			       int error);
void iospan_durability_truncated(struct iospan_file *file, u64 start, u64 end);
void iospan_durability_displaced(struct iospan_file *file, u64 start);

#endif /* IOSPAN_DURABLE_INTERNAL_H */
