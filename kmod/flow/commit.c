// SPDX-License-Identifier: GPL-2.0
/*
 * Threads that commit a journal.  A filesystem either has a thread for that, which
 * says what phase it is in, or has its commits made by whoever needs one.
 */
#include "internal.h"

/**
 * iospan_commit_phase() - the current thread's commit, if it has one, moves on
 * @phase: the phase
 * @now: the time
 */
void iospan_commit_phase(enum iospan_phase phase, u64 now)
{
	struct iospan_task *task = iospan_task_current();

	if (!task || !task->committing)
		return;
	WRITE_ONCE(task->committing->journal.phase, phase);
	task->awaits_data = false;
	iospan_journal_note_phase(&task->committing->journal, phase, now);
}

/**
 * iospan_commit_begin() - the current thread begins to commit a transaction
 * @volume: the volume
 * @tid: the transaction's number
 * @now: the time
 */
void iospan_commit_begin(struct iospan_volume *volume, u32 tid, u64 now)
{
	struct iospan_task *task = iospan_task_enter();

	volume->journal.started = now;
	iospan_journal_turn(&volume->journal, tid);
	if (!iospan_process_peek(volume->journal.thread))
		volume->journal.thread = iospan_process_of(current);
	/* It still holds the volume if the hooks were detached during its last commit. */
	if (!task || (task->committing != volume &&
		      (task->committing || !refcount_inc_not_zero(&volume->refs))))
		return;
	WRITE_ONCE(volume->journal.holder, 0);
	volume->journal.committing = iospan_journal_seq(&volume->journal, tid, COMMIT_SEQ_SYNC);
	WRITE_ONCE(task->committing, volume);
	iospan_commit_phase(PHASE_LOCKED, now);
}

/**
 * iospan_commit_awaits_data() - if the current thread commits, its next sleep is for file data
 */
void iospan_commit_awaits_data(void)
{
	struct iospan_task *task = iospan_task_current();

	if (task && task->committing)
		task->awaits_data = true;
}

/**
 * iospan_commit_end() - the current thread has finished a commit
 * @volume: the volume
 * @tid: the transaction's number
 * @aborted: whether it failed
 * @now: the time
 */
void iospan_commit_end(struct iospan_volume *volume, u32 tid, bool aborted, u64 now)
{
	struct iospan_task *task = iospan_task_current();
	struct iospan_commit commit = {
		.start = volume->journal.started ?: now,
		.end = now,
		.seq = iospan_journal_seq(&volume->journal, tid, 0),
		.thread = volume->journal.thread,
	};

	volume->journal.ended = now;
	if (aborted)
		WRITE_ONCE(volume->broken, true);
	iospan_durability_committed(volume, &commit, aborted);
	if (task && task->committing == volume) {
		iospan_commit_phase(PHASE_IDLE, now);
		WRITE_ONCE(task->committing, NULL);
		iospan_volume_put(volume);
	}
}

/**
 * iospan_own_commit_begin() - the current thread begins a commit for itself
 * @fs_info: the superblock's s_fs_info, or NULL if that is not known yet
 * @start: when it began
 * @seq: what it will hold, or 0
 */
void iospan_own_commit_begin(const void *fs_info, u64 start, u64 seq)
{
	bool matters = !fs_info || iospan_volume_by_info(fs_info);
	struct iospan_task *task = matters ? iospan_task_enter() : iospan_task_current();

	if (task)
		task->commit = (struct iospan_own_commit){ fs_info, start, seq };
}

/**
 * iospan_own_commit() - the commit that the current thread last began for itself
 *
 * Return: never NULL; all zero if there was none.
 */
const struct iospan_own_commit *iospan_own_commit(void)
{
	static const struct iospan_own_commit none;
	const struct iospan_task *task = iospan_task_current();

	return task ? &task->commit : &none;
}

/**
 * iospan_own_commit_end() - end the current thread's own commit
 *
 * Return: its volume, or NULL if there was no commit or the volume is not followed.
 */
struct iospan_volume *iospan_own_commit_end(void)
{
	struct iospan_task *task = iospan_task_current();
	const void *fs_info = task ? task->commit.fs_info : NULL;

	if (!fs_info)
		return NULL;
	task->commit.fs_info = NULL;
	return iospan_volume_by_info(fs_info);
}
