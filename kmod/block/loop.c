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
		return cause->op == IOSPAN_IO_WRITE && !READ_ONCE(cause->has_legs);
	return cause->preflush || cause->fua;
}

/**
 * iospan_loop_submitted() - make a loop worker's I/O a leg of the one that caused it
 * @io: a top I/O that has not gone on yet, and that nothing else refers to
 */
void iospan_loop_submitted(struct iospan_io *io)
{
	struct iospan_disk *loop = loop_of_worker();
	struct iospan_io *other, *cause = NULL;
	unsigned long flags;

	if (!loop)
		return;
	spin_lock_irqsave(&loop->lock, flags);
	list_for_each_entry(other, &loop->ios, on_disk) {
		if (other->key == io->key) {
			cause = other;
			break;
		}
		if (!cause && could_cause(other, io))
			cause = other;
	}
	if (cause) {
		WRITE_ONCE(loop->beneath, io->disk->whole);
		io->inferred = cause->key != io->key;
		/* Writing the backing file's cache out is what this device calls a flush. */
		if (cause->preflush || cause->fua)
			WRITE_ONCE(cause->top->opaque, true);
		iospan_io_add_leg(iospan_io_pass_on(cause), io);
	}
	spin_unlock_irqrestore(&loop->lock, flags);
}
