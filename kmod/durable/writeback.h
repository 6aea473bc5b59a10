/* SPDX-License-Identifier: GPL-2.0 */
/* Data leaving the page cache.  Any context but the scheduler's, with preemption off. */
#ifndef IOSPAN_WRITEBACK_H
#define IOSPAN_WRITEBACK_H

#include "extent.h"

void iospan_writeback_submitted(struct iospan_io *io, struct bio *bio,
				struct iospan_volume *committing, bool syncing);
void iospan_writeback_trigger(struct iospan_file *file, enum iospan_trigger trigger, process_t by);
void iospan_writeback_ended(struct folio *folio);
void iospan_writeback_recorded(const struct address_space *mapping);
void iospan_writeback_removed(struct iospan_file *file, u64 start, u64 end);
void iospan_writeback_dropped(struct iospan_file *file, u64 start, u64 end);
void iospan_writeback_synced(struct iospan_file *file, u64 start, u64 end,
			     const struct iospan_commit *sync, int error);

#endif /* IOSPAN_WRITEBACK_H */
