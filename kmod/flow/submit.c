// SPDX-License-Identifier: GPL-2.0
/* A bio is submitted: whose it is, which request waits for it, and what data it carries. */
#include "internal.h"

static process_t submitter(const struct iospan_task *task)
{
	if (task && task->request && task->request->target.file)
		return task->request->target.process;
	return task && task->committing ? task->committing->journal.thread :
					  iospan_process_of(current);
}

static noinline void tell_filesystem(struct bio *bio, const struct iospan_task *task, u64 now)
{
	struct iospan_volume *volume = task->request ? iospan_request_volume(task->request) : NULL;

	if (!volume || !volume->filesystem->priority_write)
		volume = task->commit.fs_info ? iospan_volume_by_info(task->commit.fs_info) : NULL;
	if (volume && volume->filesystem->priority_write)
		volume->filesystem->priority_write(volume, bio, now);
}

static noinline void link_data(struct iospan_io *io, struct bio *bio, struct iospan_task *task)
{
	const struct iospan_request *req = task ? task->request : NULL;

	iospan_writeback_submitted(io, bio, task ? task->committing : NULL,
				   req && (iospan_op_syncs(req->op) || (req->state & RQ_DSYNC)));
}

/* Metadata that somebody is waiting for. */
static bool is_journal(const struct iospan_io *io, const struct bio *bio,
		       const struct iospan_task *task)
{
	if (io->op == IOSPAN_IO_READ || io->file)
		return false;
	return (task && task->committing) ||
	       (bio->bi_opf & (REQ_META | REQ_SYNC)) == (REQ_META | REQ_SYNC);
}

/* The end of its last use was missed. */
static noinline void submit_afresh(struct bio *bio, struct iospan_task *task)
{
	struct iospan_io *stale = iospan_io_abandon(bio);

	if (stale)
		iospan_durability_io_ended(stale);
	iospan_bio_submitted(bio, task, false);
}

/**
 * iospan_bio_submitted() - a read or write is queued
 * @bio: the bio
 * @task: the submitter's task, or NULL
 * @throttled: whether a cgroup's limit may park it first
 */
void iospan_bio_submitted(struct bio *bio, struct iospan_task *task, bool throttled)
{
	struct iospan_io *io = iospan_io_submit(bio, throttled, iospan_now());

	if (IS_ERR(io)) {
		if (unlikely(PTR_ERR(io) == -ESTALE))
			submit_afresh(bio, task);
		return;
	}
	if (task && task->request)
		iospan_request_add_io(task->request, io);
	if (unlikely(bio->bi_opf & REQ_PRIO) && task && bio_op(bio) == REQ_OP_WRITE)
		tell_filesystem(bio, task, iospan_now());
	if (!io)
		return;

	if (in_task()) {
		io->submitter = submitter(task);
		if (task && task->request && task->request->target.file)
			io->owner = iospan_request_activity(task->request);
		else if (!(current->flags & PF_KTHREAD))
			io->owner = (struct iospan_activity){
				.process = io->submitter,
				.tid = current->pid,
				.doing = io->op == IOSPAN_IO_READ ? DOING_READ : DOING_UNKNOWN,
			};
	}
	/* A direct write's buffer may be some other file's cache. */
	if (io->op == IOSPAN_IO_WRITE && !io->direct)
		link_data(io, bio, task);
	if (!io->direct)
		io->journal = is_journal(io, bio, task);
	if ((io->preflush || io->fua) && task && task->committing)
		iospan_commit_phase(PHASE_FLUSH, io->line.at[AT_CREATED]);
	/* Durability must still hear of its data or its flush, which it would not from a leg. */
	if (unlikely(iospan_in_loop_worker()) && in_task() && !io->extents && !io->preflush &&
	    refcount_read(&io->refs) == 1)
		iospan_loop_submitted(io);
}

/**
 * iospan_blocks_freed() - the current thread frees blocks, which may then be discarded
 * @bdev: of this device
 * @bytes: how much
 * @discards: it is submitting the discard
 */
void iospan_blocks_freed(struct block_device *bdev, u64 bytes, bool discards)
{
	process_t process = iospan_user_process_of(current);
	struct iospan_disk *disk = process ? iospan_disk_of(bdev) : NULL;

	/* Whoever discards in the course of a commit or a sync has not asked to. */
	if (disk)
		iospan_disk_freed(iospan_disk_bottom(disk->whole), process, bytes,
				  discards && !current->journal_info && !iospan_request_current(),
				  iospan_now());
}
