/* SPDX-License-Identifier: GPL-2.0 */
/* Data entering the page cache, or passing it by. */
#ifndef IOSPAN_DIRTY_H
#define IOSPAN_DIRTY_H

#include "batch.h"

struct iospan_waiter;

/* A write that has returned. */
struct iospan_write {
	u64 offset;
	struct iospan_data data;
	u16 changes;			/* the file's, before any data was copied */
	bool watched;			/* and that was seen */
	bool durable;			/* the call synced it */
	bool leaves_hole;		/* behind a last block that was not full */
	unsigned int nr_waiters;
	struct iospan_waiter **waiters;
};

/* Whether data is followed past the call. */
extern bool iospan_tracking;

void iospan_dirty_write(struct iospan_file *file, struct iospan_write *write);
void iospan_dirty_direct(struct iospan_file *file, struct iospan_write *write,
			 struct iospan_io *const *ios, unsigned int nr_ios, bool all_seen);
void iospan_dirty_adopt(struct iospan_file *file);
void iospan_dirty_abandon(struct iospan_file *file, bool destroyed);
void iospan_dirty_disown(struct iospan_file *file, u16 sessions);
void iospan_dirty_survey(struct iospan_file *file,
			 void (*visit)(const struct iospan_data *data, u64 held, void *arg),
			 void *arg);

#endif /* IOSPAN_DIRTY_H */
