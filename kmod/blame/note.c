// SPDX-License-Identifier: GPL-2.0
/*
 * What is known of a wait as it ends, and would not be later.  This runs in the
 * scheduler, so it looks at nothing but the wait's own facts and a few words.
 */
#include "blame.h"

/* The last device-mapper suspend on the machine.  Racy, and so only inferred from. */
static struct {
	process_t process;
	u64 from;
	u64 until;
} suspension;

/**
 * iospan_blame_suspend() - the current process suspends or resumes a device-mapper device
 * @suspend: which of the two
 * @now: the time
 */
void iospan_blame_suspend(bool suspend, u64 now)
{
	/* A resume alone ends a suspend that was not seen, and that began at no known time. */
	if (suspend || READ_ONCE(suspension.until) != U64_MAX) {
		WRITE_ONCE(suspension.process, iospan_user_process_of(current));
		WRITE_ONCE(suspension.from, suspend ? now : 0);
	}
	WRITE_ONCE(suspension.until, suspend ? U64_MAX : now);
}

/**
 * iospan_blame_forget() - forget every process, since their handles will be given out afresh
 */
void iospan_blame_forget(void)
{
	memset(&suspension, 0, sizeof(suspension));
}

/* The device was suspended for most of the wait, and the wait ended with that. */
static process_t suspender(u64 from, u64 until, bool ongoing)
{
	u64 began = max(READ_ONCE(suspension.from), from), ended = READ_ONCE(suspension.until);

	if (ongoing ? ended != U64_MAX : ended > until)
		return 0;
	/* Then the only evidence is that the wait ended just after the resume. */
	if (!READ_ONCE(suspension.from) && elapsed(ended, until) * 8 > until - from)
		return 0;
	if (elapsed(began, min(ended, until)) * 2 <= until - from)
		return 0;
	return READ_ONCE(suspension.process);
}

static void name(struct iospan_long_wait *wait, process_t process, unsigned int cause, bool exact)
{
	wait->other.process = process;
	wait->cause = cause;
	wait->exact = exact;
}

static void name_holder(struct iospan_long_wait *wait, const struct iospan_lock_wait *lock,
			enum iospan_cause cause)
{
	name(wait, lock->holder.process, cause, lock->exact);
	wait->other = lock->holder;
	wait->other_waited = lock->holder_waited;
}

/* The waker may itself have spent most of the wait behind a lock, whose holder is the cause. */
static bool follow_waker(struct iospan_long_wait *wait, const struct iospan_wait_facts *facts)
{
	const struct iospan_lock_wait *lock = &facts->wakers;

	if (elapsed(max(lock->from, wait->from), min(lock->until, wait->until)) * 2 <= wait->ns)
		return false;
	name_holder(wait, lock, IOSPAN_CAUSE_LOCK);
	wait->exact = false;
	wait->via = facts->lock.holder.process;
	return true;
}

static void find_other(struct iospan_long_wait *wait, const struct iospan_case *call,
		       const struct iospan_wait_facts *facts)
{
	const struct iospan_volume *volume = call->volume;
	process_t freezer;

	switch (wait->stage) {
	case STAGE_VFS_LOCK:
	case STAGE_FS_LOCK:
		/* Whether the call makes its file longer is known only later. */
		if (facts->draining)
			wait->cause = IOSPAN_CAUSE_GROWTH;
		else if (facts->lock.exact || !follow_waker(wait, facts))
			name_holder(wait, &facts->lock, IOSPAN_CAUSE_LOCK);
		break;
	case STAGE_CACHE_LOCK:
		name_holder(wait, &facts->lock, IOSPAN_CAUSE_FOLIO);
		wait->other_waited = true;
		break;
	case STAGE_VFS_FREEZE:
		/* A freeze from before the hooks were attached is put down to whoever thawed it. */
		freezer = volume ? READ_ONCE(volume->freezer) : 0;
		name(wait, freezer ?: facts->lock.holder.process, IOSPAN_CAUSE_FREEZE, freezer);
		break;
	case STAGE_JOURNAL_START ... STAGE_COMMIT_FLUSH:
		if (volume && facts->locked_out)
			name(wait, READ_ONCE(volume->journal.holder), IOSPAN_CAUSE_HANDLE, true);
		wait->other_waited = true;
		break;
	case STAGE_BLOCK_THROTTLE:
		wait->limit = facts->queued ? facts->limit : LIMIT_IO_MAX;
		wait->cgroup_level = U8_MAX;
		break;
	case STAGE_MEMORY_THROTTLE:
		wait->limit = LIMIT_MEMORY_HIGH;
		wait->cgroup_level = U8_MAX;
		break;
	case STAGE_CACHE_THROTTLE:
		wait->limit = facts->limit;
		wait->cgroup_level = facts->cgroup_level;
		break;
	case STAGE_BLOCK_STACK:
		name(wait, suspender(wait->from, wait->until, facts->ongoing), IOSPAN_CAUSE_SUSPEND,
		     false);
		break;
	case STAGE_CPU_THROTTLE:
		wait->limit = LIMIT_CPU_MAX;
		wait->cgroup_level = facts->cgroup_level;
		break;
	case STAGE_FS_COMPLETION:
		if (follow_waker(wait, facts))
			break;
		fallthrough;
	case STAGE_RUNQUEUE:
	case STAGE_WORKER:
		name(wait, facts->hog, IOSPAN_CAUSE_CPU, false);
		break;
	}
}

static void add_wait(const struct iospan_case *call, const struct iospan_long_wait *new)
{
	struct iospan_long_wait *waits = call->blames->waits, *wait, *least = waits;

	for (wait = waits; wait < waits + call->counts->waits; wait++) {
		if (wait->stage == new->stage && wait->other.process == new->other.process &&
		    wait->cause == new->cause && wait->limit == new->limit) {
			wait->until = max(wait->until, new->until);
			wait->ns += new->ns;
			wait->exact &= new->exact;
			return;
		}
		if (wait->ns < least->ns)
			least = wait;
	}
	if (call->counts->waits < BLAME_WAITS)
		waits[call->counts->waits++] = *new;
	else if (least->ns < new->ns)
		*least = *new;
}

/**
 * iospan_blame_note() - keep the facts of a wait until its call ends
 * @call: the call
 * @stage: the wait's stage
 * @from: its start
 * @until: and its end
 * @facts: what is known of it
 */
void iospan_blame_note(const struct iospan_case *call, enum iospan_stage stage, u64 from, u64 until,
		       const struct iospan_wait_facts *facts)
{
	struct iospan_long_wait wait = {
		.from = from, .until = until, .ns = until - from, .stage = stage,
	};

	find_other(&wait, call, facts);
	add_wait(call, &wait);
}

/**
 * iospan_blame_spinning() - note time that was spent spinning for the inode lock
 * @call: the call
 * @holder: who held the lock
 * @ns: all of the call's time at that lock, sleeps included
 */
void iospan_blame_spinning(const struct iospan_case *call, const struct iospan_activity *holder,
			   u64 ns)
{
	struct iospan_long_wait spin = {
		.other = *holder, .ns = ns, .stage = STAGE_VFS_LOCK, .cause = IOSPAN_CAUSE_LOCK,
		.exact = true,
	};
	unsigned int i;

	for (i = 0; i < call->counts->waits; i++)
		if (call->blames->waits[i].stage == STAGE_VFS_LOCK)
			spin.ns -= min(spin.ns, call->blames->waits[i].ns);
	if (spin.ns >= BLAME_LEAST_NS)
		add_wait(call, &spin);
}
