/* SPDX-License-Identifier: GPL-2.0 */
/* Data leaving the page cache.  Any context but the scheduler's, with preemption off. */
#ifndef IOSPAN_WRITEBACK_H
#define IOSPAN_WRITEBACK_H

#include "batch.h"

/* Gathers a bio's folios into runs.  It holds a file's lock from one call to the next. */
struct iospan_carrier {
	struct iospan_io *io;
	struct iospan_volume *committing;	/* if a commit submitted it */
	bool syncing;				/* if a sync did */
	const struct address_space *mapping;
	struct iospan_file *file;
	u64 start;
	u64 end;
	bool logged;
	bool clean;
	unsigned long irq_flags;
};

void iospan_carrier_add(struct iospan_carrier *carrier, struct folio *folio, size_t offset,
			size_t bytes);
void iospan_carrier_finish(struct iospan_carrier *carrier);

void iospan_writeback_trigger(struct iospan_file *file, enum iospan_trigger trigger, actor_t by);
void iospan_writeback_ended(struct folio *folio);
void iospan_writeback_recorded(const struct address_space *mapping);
void iospan_writeback_removed(struct iospan_file *file, u64 start, u64 end);
void iospan_writeback_dropped(struct iospan_file *file, u64 start, u64 end);
void iospan_writeback_synced(struct iospan_file *file, u64 start, u64 end,
			     const struct iospan_commit *sync, int error);

#endif /* IOSPAN_WRITEBACK_H */
