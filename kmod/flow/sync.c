// SPDX-License-Identifier: GPL-2.0
/* A sync's way to its filesystem, and what it proves once it has returned. */
#include "internal.h"

process_t iospan_global_syncer;

/* msync(2) has no file until now, and an overlay's may not be the real one. */
static void aim_sync(struct iospan_request *req, struct file *filp)
{
	struct iospan_task *task = iospan_task_current();

	if (req != &task->own ||
	    (req->target.file && req->target.file->mapping == filp->f_mapping) ||
	    !iospan_eligible(filp, req->op))
		return;
	if (iospan_ops[req->op].file != OP_FILE_FOUND)
		iospan_target_redirect(req, &task->lock, filp);
	else
		iospan_call_aim(task, filp);
}

/**
 * iospan_sync_enters_fs() - a filesystem's fsync method is called, in a request or not
 * @filp: the file, which the caller holds
 */
void iospan_sync_enters_fs(struct file *filp)
{
	struct iospan_request *req = iospan_request_current();

	if (!req)
		return;
	iospan_mark(req, STAGE_FS_CPU);
	if (iospan_op_syncs(req->op))
		aim_sync(req, filp);
	if (req->target.file && req->target.file->mapping == filp->f_mapping) {
		req->state |= RQ_FS_SYNCED;
		iospan_writeback_trigger(req->target.file, IOSPAN_TRIGGER_SYNC,
					 req->target.process);
	}
}

/* It may not have been asked to, as under "mount -o sync", or not seen to be. */
static void write_syncs(struct iospan_request *req, const struct file *filp)
{
	const struct iospan_file *file = req->target.file;

	if (file && (req->state & RQ_WRITING ? filp->f_mapping == file->mapping :
					       !file->volume->hooked))
		req->state |= RQ_DSYNC;
}

/**
 * iospan_sync_range() - vfs_fsync_range() is called, by a sync or by a write that syncs itself
 * @req: the request
 * @filp: the file, which the caller holds
 * @start: the first byte
 * @last: the last, or LLONG_MAX
 */
void iospan_sync_range(struct iospan_request *req, struct file *filp, u64 start, u64 last)
{
	iospan_mark(req, STAGE_FS_CPU);
	if (iospan_op_writes(req->op))
		write_syncs(req, filp);
	if (!iospan_op_syncs(req->op))
		return;
	aim_sync(req, filp);
	if (req->target.file && !req->target.volume->hooked &&
	    req->target.file->mapping == filp->f_mapping)
		req->state |= RQ_FS_SYNCED;
	if (start || last != LLONG_MAX || iospan_ops[req->op].file == OP_FILE_FOUND) {
		req->offset = start;
		req->bytes = last - start + 1;
		req->state |= RQ_PLACED | RQ_SIZED;
	}
}

/**
 * iospan_sync_filesystem() - a whole filesystem is asked to sync
 * @req: the request
 * @sb: its superblock
 */
void iospan_sync_filesystem(struct iospan_request *req, struct super_block *sb)
{
	if (iospan_ops[req->op].proves != OP_PROVES_VOLUME)
		return;
	iospan_mark(req, STAGE_FS_CPU);
	/* A stacked filesystem calls again, for the one beneath it. */
	iospan_request_sync_volume(req, sb_rdonly(sb) ? NULL : iospan_volume_of(sb, NULL));
}

/* The request as a sync.  Only a flush that follows its last plain write can cover that. */
struct iospan_commit iospan_request_as_sync(const struct iospan_request *req)
{
	struct iospan_commit sync = { .start = req->issued ?: req->start, .end = req->cursor };
	const struct iospan_io *io;
	unsigned int i;

	sync.written = sync.start;
	for (i = 0; i < req->nr_ios; i++) {
		io = req->ios[i];
		if (io->op == IOSPAN_IO_WRITE && !io->fua)
			sync.written = max(sync.written, READ_ONCE(io->line.at[AT_DONE]));
	}
	return sync;
}

/* Only these say that data was lost. */
static bool is_data_error(long result)
{
	return result == -EIO || result == -ENOSPC || result == -EDQUOT || result == -EROFS;
}

static void report_volume_sync(struct iospan_request *req, const struct iospan_commit *sync)
{
	struct iospan_cover all = { 0, U64_MAX, sync->start };

	if (!req->result && (iospan_ops[req->op].proves == OP_PROVES_ALL || req->synced_volume))
		iospan_durability_synced(req->synced_volume, NULL, &all, sync);
	else if (req->synced_volume && is_data_error(req->result))
		iospan_volume_doubt(req->synced_volume, sync->end);
}

/* An overlay mounted "volatile" says that it has synced, and has not. */
static bool reached_filesystem(const struct iospan_request *req)
{
	const struct iospan_target *target = &req->target;

	return (req->state & RQ_FS_SYNCED) || target->volume->raw ||
	       (!target->volume->hooked && target->inodes[0] == target->inodes[1]);
}

void iospan_sync_report(struct iospan_request *req)
{
	bool whole = iospan_op_syncs_volumes(req->op);
	struct iospan_file *file = req->target.file;
	struct iospan_commit sync = iospan_request_as_sync(req);
	u64 start = 0, end = U64_MAX;

	if (whole)
		cmpxchg(&iospan_global_syncer, req->target.process, 0);
	if (!READ_ONCE(iospan_tracking) || iospan_ops[req->op].proves == OP_PROVES_NOTHING)
		return;
	if (whole)
		return report_volume_sync(req, &sync);
	if (!file || file->volume->in_memory || !reached_filesystem(req))
		return;
	if (req->state & RQ_PLACED) {
		start = round_down(req->offset, BIT(file->shift));
		end = round_up(req->offset + req->bytes, BIT(file->shift));
	}
	if (!req->result || is_data_error(req->result))
		iospan_writeback_synced(file, start, end, &sync, -req->result);
}
