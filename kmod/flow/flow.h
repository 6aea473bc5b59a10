/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: flow: what happens at each point in the life of a call
 *
 * This is what hooks call.  Each function stands for one event, such as "a write
 * starts to copy" or "the call returns", and tells the folders below in turn.  So
 * none of those has to call upwards, and no hook has to write their fields.
 *
 * Locks
 *   Only two of its own: the buckets of asynchronous requests, with interrupts off,
 *   and the list of detached spans.
 * Contexts
 *   The thread concerned, with preemption off, unless a function says otherwise.
 *   Those for the scheduler never allocate, free or wake, and take only raw locks.
 */
#ifndef IOSPAN_FLOW_H
#define IOSPAN_FLOW_H

#include "async.h"
#include "begin.h"
#include "inflight.h"
#include "write.h"

/* Whether anything will report that a cgroup's penalty has been served. */
extern bool iospan_can_linger;

/* System calls: the request is the task's own. */
void iospan_call_return(long result);
void iospan_call_released(void);
void iospan_call_end(struct iospan_task *task);
void iospan_call_closes(unsigned int fd);
void iospan_call_removes(const struct iospan_removal *removal);

/* Syncs. */
void iospan_sync_range(struct iospan_request *req, struct file *filp, u64 start, u64 last);
void iospan_sync_enters_fs(struct file *filp);
void iospan_sync_filesystem(struct iospan_request *req, struct super_block *sb);

void iospan_bio_submitted(struct bio *bio, struct iospan_task *task, bool throttled);
void iospan_write_throttled(struct bdi_writeback *wb);
void iospan_blocks_freed(struct block_device *bdev, u64 bytes, bool discards);

/* Commits, by a thread that does nothing else or by whoever needs one. */
void iospan_commit_begin(struct iospan_volume *volume, u32 tid, u64 now);
void iospan_commit_phase(enum iospan_phase phase, u64 now);
void iospan_commit_awaits_data(void);
void iospan_commit_end(struct iospan_volume *volume, u32 tid, bool aborted, u64 now);
void iospan_own_commit_begin(const void *fs_info, u64 start, u64 seq);
const struct iospan_own_commit *iospan_own_commit(void);
struct iospan_volume *iospan_own_commit_end(void);

/* In the scheduler. */
void iospan_switch(struct iospan_task *out, struct iospan_task *in, struct task_struct *prev,
		   struct task_struct *next, bool asleep);
void iospan_waking(struct iospan_task *task);
void iospan_unthrottled(const struct cfs_rq *queue);
void iospan_worker_runs(struct task_struct *previous);

/* Spans, for the thread that asks.  These may sleep. */
int iospan_span_open(struct iospan_span *span);
int iospan_span_close(u64 id);
int iospan_span_detach(u64 id);
int iospan_span_attach(u64 id);

void iospan_task_exit(bool process);
void iospan_calls_purge(void);

#endif /* IOSPAN_FLOW_H */
