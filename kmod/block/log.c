// SPDX-License-Identifier: GPL-2.0
/*
 * The latest I/Os of journals.  A sync that waits for a commit submits none of
 * them itself, so each CPU keeps a few for the record of such a call.
 */
#include "block.h"

struct iospan_log_ios __percpu *iospan_log_ios __read_mostly;

/**
 * iospan_log_ios_walk() - visit a journal's I/Os, as far as they are remembered
 * @top_disk: the disk or partition that it lies on, or NULL if that is not known
 * @from: those that ended after this,
 * @until: and by this
 * @visit: called for each
 * @arg: passed to @visit
 */
void iospan_log_ios_walk(const struct iospan_disk *top_disk, u64 from, u64 until,
			 void (*visit)(const struct iospan_bottom_io *io, void *arg), void *arg)
{
	const struct iospan_bottom_io *slot;
	const struct iospan_log_ios *latest;
	unsigned int at, end;
	struct iospan_bottom_io io;
	int cpu;
	u64 id;

	if (!top_disk)
		return;
	for_each_possible_cpu(cpu) {
		latest = per_cpu_ptr(iospan_log_ios, cpu);
		end = READ_ONCE(latest->count);
		at = end;
		while (end - at < LOG_IOS && latest->ios[(at - 1) % LOG_IOS].completed > from)
			at--;
		for (; at != end; at++) {
			slot = &latest->ios[at % LOG_IOS];
			id = smp_load_acquire(&slot->id);	/* pairs with iospan_log_io_ended() */
			io = *slot;
			smp_rmb();	/* likewise */
			if (id && READ_ONCE(slot->id) == id && io.top_disk == top_disk &&
			    io.completed <= until)
				visit(&io, arg);
		}
	}
}

static int start_log(void)
{
	iospan_log_ios = iospan_percpu_alloc(sizeof(struct iospan_log_ios));
	return iospan_log_ios ? 0 : -ENOMEM;
}

static void stop_log(void)
{
	iospan_percpu_free(iospan_log_ios, sizeof(struct iospan_log_ios));
}

const struct iospan_part iospan_log_part = { .start = start_log, .stop = stop_log };
