/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_LOG_H
#define IOSPAN_LOG_H

#include "io.h"

#define LOG_IOS	32

/* Written by its CPU, with interrupts off.  A reader checks an id before and after. */
struct iospan_log_ios {
	unsigned int count;
	struct iospan_bottom_io ios[LOG_IOS];
};

extern struct iospan_log_ios __percpu *iospan_log_ios;

/**
 * iospan_log_io_ended() - remember a journal's I/O, with interrupts off
 * @io: the I/O
 */
static __always_inline void iospan_log_io_ended(struct iospan_bottom_io io)
{
	struct iospan_log_ios *latest = this_cpu_ptr(iospan_log_ios);
	struct iospan_bottom_io *slot = &latest->ios[latest->count % LOG_IOS];
	u64 id = io.id;

	io.id = 0;
	WRITE_ONCE(slot->id, 0);
	smp_wmb();	/* pairs with iospan_log_ios_walk() */
	*slot = io;
	smp_store_release(&slot->id, id);	/* likewise */
	WRITE_ONCE(latest->count, latest->count + 1);
}

void iospan_log_ios_walk(const struct iospan_disk *top_disk, u64 from, u64 until,
			 void (*visit)(const struct iospan_bottom_io *io, void *arg), void *arg);

extern const struct iospan_part iospan_log_part;

#endif /* IOSPAN_LOG_H */
