/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_DURABILITY_H
#define IOSPAN_DURABILITY_H

#include "batch.h"

struct iospan_cover;

/* From hooks: these post to the worker. */
void iospan_durability_submit(struct iospan_batch *batch);
void iospan_durability_committed(struct iospan_volume *volume, const struct iospan_commit *commit,
				 bool aborted);
void iospan_durability_synced(struct iospan_volume *volume, struct iospan_file *file,
			      const struct iospan_cover *cover, const struct iospan_commit *sync);
void iospan_durability_doubted(struct iospan_file *file, u64 now);
void iospan_durability_refused(struct iospan_file *file, const struct iospan_cover *cover,
			       int error);
void iospan_durability_truncated(struct iospan_file *file, u64 start, u64 end);
void iospan_durability_displaced(struct iospan_file *file, u64 start);
void iospan_durability_unmounted(struct iospan_volume *volume, u64 now);

/* Under the worker's lock. */
void iospan_durability_flushed(struct iospan_disk *disk, u64 queued, u64 done, bool failed);
void iospan_durability_prepare(void);
bool iospan_durability_tidy(void);
void iospan_durability_disown(struct iospan_file *file, u16 sessions);
void iospan_durability_purge(void);

int iospan_durability_start(void);

#endif /* IOSPAN_DURABILITY_H */
