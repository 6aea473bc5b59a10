/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_PROOF_H
#define IOSPAN_PROOF_H

#include "extent.h"

struct iospan_cover;

/* From hooks: these post to the worker. */
void iospan_durability_committed(struct iospan_volume *volume, const struct iospan_commit *commit,
				 bool aborted);
void iospan_durability_synced(struct iospan_volume *volume, struct iospan_file *file,
			      const struct iospan_cover *cover, const struct iospan_commit *sync);
void iospan_durability_timed_commit(struct iospan_volume *volume, u64 seq, u64 start,
				    process_t thread);
void iospan_durability_io_ended(struct iospan_io *io);
void iospan_durability_unmounted(struct iospan_volume *volume, u64 now);

/* Under the worker's lock. */
void iospan_carriers_review(void);
void iospan_carriers_keep(const struct iospan_file *file, u64 start);
bool iospan_durability_tidy(void);
void iospan_durability_disown(struct iospan_file *file, u16 sessions);
void iospan_durability_purge(void);

extern const struct iospan_part iospan_durability_part;

#endif /* IOSPAN_PROOF_H */
