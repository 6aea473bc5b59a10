// SPDX-License-Identifier: GPL-2.0
/*
 * Which I/O of a loop device its worker is carrying out.
 *
 * The worker reads, writes and syncs the backing file, and no event says on whose
 * behalf.  But it takes requests in order, and a direct one keeps its pages.
 */
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#include "block.h"

/* The start of the private struct loop_worker, which serves one cgroup, from its work on. */
struct loop_worker {
	struct work_struct work;
	struct list_head commands;
	struct list_head idle;
	void *device;
};

/* The root cgroup's work lies in the device itself, no further in than this. */
#define ROOT_WORK_WITHIN	512

static struct iospan_disk *loop_of_worker(void)
{
	const struct loop_worker *worker = (void *)current_work();
	struct iospan_disk *loop;
	void *device = NULL;

	copy_from_kernel_nofault(&device, &worker->device, sizeof(device));
	/* pairs with object/disk.c */
	for (loop = smp_load_acquire(&iospan_loops); loop; loop = loop->next_loop)
		if (loop->loop && (loop->loop == device ||
				   (uintptr_t)worker - (uintptr_t)loop->loop < ROOT_WORK_WITHIN))
			return loop;
	return NULL;
}

/* What goes through the backing file's cache reaches the disk only in a read or a flush. */
static bool could_cause(const struct iospan_io *cause, const struct iospan_io *io)
{
	if (io->op == IOSPAN_IO_READ)
		return cause->op == IOSPAN_IO_READ;
	if (io->direct)
		return cause->op == IOSPAN_IO_WRITE && cause->carried < cause->bytes &&
		       READ_ONCE(cause->line.at[AT_ISSUED]);
	return cause->preflush || cause->fua;
}

static struct iospan_io *find_cause(struct iospan_disk *loop, const struct iospan_io *io)
{
	struct iospan_io *other, *oldest = NULL;

	list_for_each_entry(other, &loop->ios, on_disk) {
		if (other->key == io->key)
			return other;
		if (!oldest && could_cause(other, io))
			oldest = other;
	}
	return oldest;
}

/* A direct write may carry later ones too, that were merged with its cause. */
static void carry(struct iospan_disk *loop, struct iospan_io *cause, const struct iospan_io *io)
{
	u32 left = io->bytes, part;

	list_for_each_entry_from(cause, &loop->ios, on_disk) {
		part = could_cause(cause, io) ? min(left, cause->bytes - cause->carried) : 0;
		cause->carried += part;
		left -= part;
		if (!left)
			break;
	}
}

/**
 * iospan_loop_submitted() - make a loop worker's I/O a leg of the one that caused it
 * @io: a top I/O that has not gone on yet, and that only the table refers to
 */
void iospan_loop_submitted(struct iospan_io *io)
{
	struct iospan_disk *loop = loop_of_worker();
	struct iospan_io *cause;
	unsigned long flags;

	/* The worker of a loop device beneath may be taking it for a top already. */
	if (!loop || io->disk->whole->loop)
		return;
	WRITE_ONCE(loop->beneath, io->disk->whole);
	spin_lock_irqsave(&loop->lock, flags);
	cause = find_cause(loop, io);
	if (cause && io->direct && io->op == IOSPAN_IO_WRITE)
		carry(loop, cause, io);
	if (cause && cause->adopted < IO_PARTS_MAX) {
		cause->adopted++;
		io->inferred = cause->key != io->key;
		/* Writing the backing file's cache out is what this device calls a flush. */
		if (cause->preflush || cause->fua)
			WRITE_ONCE(cause->top->opaque, true);
		iospan_io_add_leg(iospan_io_pass_on(cause), io);
	}
	spin_unlock_irqrestore(&loop->lock, flags);
}
