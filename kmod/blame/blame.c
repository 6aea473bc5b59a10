// SPDX-License-Identifier: GPL-2.0
/*
 * Who made a wait long.  Each stage has its own kind of evidence, and one
 * without any names nobody.  This runs in the scheduler, as a sleep ends.
 */
#include <linux/sizes.h>

#include "block/block.h"
#include "blame.h"

/* Less than this is background noise, not a neighbour. */
#define LEAST_QUEUE_BYTES	SZ_256K
#define LEAST_DATA_BYTES	SZ_256K
#define LEAST_CACHE_BYTES	SZ_1M
#define LEAST_JOURNAL_BLOCKS	64
/* How long before a wait its cause may have last been seen. */
#define LOOK_BACK_NS		(2 * NSEC_PER_SEC)

const char *const iospan_how_words[NR_HOWS] = {
	[HOW_LOCK]		= "held the lock",
	[HOW_FOLIO]		= "had the page locked",
	[HOW_FREEZE]		= "froze the filesystem",
	[HOW_DIRTY]		= "dirtied most of the memory",
	[HOW_HANDLE]		= "held the transaction open",
	[HOW_ORDERED]		= "wrote the data that the commit waited for",
	[HOW_TRANSACTION]	= "filled the transaction",
	[HOW_QUEUE]		= "filled the disk's queue",
	[HOW_CACHE]		= "filled the disk's cache",
	[HOW_SUSPEND]		= "suspended the device",
	[HOW_CPU]		= "had the CPU",
};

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

static struct iospan_blame suspect(process_t process, enum iospan_how how, bool exact)
{
	return (struct iospan_blame){ .process = process, .how = how, .exact = exact };
}

/* A freeze from before the hooks were attached is put down to whoever thawed it. */
static struct iospan_blame on_freeze(const struct iospan_volume *volume,
				     const struct iospan_wait_facts *facts)
{
	process_t freezer = volume ? READ_ONCE(volume->freezer) : 0;

	return suspect(freezer ?: facts->waker, HOW_FREEZE, freezer);
}

/* Work that an earlier flush or commit, from @began to @ended, has dealt with is no cause. */
static u64 look_back(u64 from, u64 began, u64 ended)
{
	return max(elapsed(LOOK_BACK_NS, from), ended < from ? began : 0);
}

static struct iospan_blame on_disk(const struct iospan_volume *volume, bool flush, u64 from,
				   u64 until)
{
	const struct iospan_disk *disk = volume ? READ_ONCE(volume->disk) : NULL;
	process_t process;

	if (!disk)
		return suspect(0, 0, false);
	if (!flush)
		return suspect(iospan_usage_top(disk->whole, RESOURCE_QUEUE, LEAST_QUEUE_BYTES,
						from, until),
			       HOW_QUEUE, false);
	from = look_back(from, READ_ONCE(disk->flush_queued), READ_ONCE(disk->flush_done));
	process = iospan_usage_top(disk->whole, RESOURCE_CACHE, LEAST_CACHE_BYTES, from, until);
	return suspect(process, HOW_CACHE, false);
}

static struct iospan_blame in_journal(const struct iospan_long_wait *wait)
{
	const struct iospan_volume *volume = wait->volume;
	u64 from = wait->from, until = wait->until;
	enum iospan_stage stage = wait->stage;
	struct iospan_blame blame = {};
	u64 since;

	if (!volume)
		return blame;
	since = look_back(from, READ_ONCE(volume->journal.committed.start),
			  READ_ONCE(volume->journal.committed.end));
	if (wait->facts->locked_out)
		return suspect(READ_ONCE(volume->journal.holder), HOW_HANDLE, true);
	if (stage == STAGE_COMMIT_DATA)
		blame = suspect(iospan_usage_top(volume, RESOURCE_ORDERED, LEAST_DATA_BYTES, since,
						 until), HOW_ORDERED, false);
	if (!blame.process && stage == STAGE_COMMIT_FLUSH)
		blame = on_disk(volume, true, from, until);
	if (!blame.process) {
		blame = on_disk(volume, false, from, until);
		/* Whoever uses a disk alone has most of it, and has filled no queue by that. */
		if (blame.process == wait->process)
			blame.process = 0;
	}
	if (!blame.process && stage != STAGE_COMMIT_DATA && stage != STAGE_COMMIT_FLUSH)
		blame = suspect(iospan_usage_top(volume, RESOURCE_JOURNAL, LEAST_JOURNAL_BLOCKS,
						 since, until),
				HOW_TRANSACTION, false);
	return blame;
}

static struct iospan_blame investigate(const struct iospan_long_wait *wait)
{
	const struct iospan_wait_facts *facts = wait->facts;
	const struct iospan_volume *volume = wait->volume;
	u64 from = wait->from, until = wait->until;

	switch (wait->stage) {
	case STAGE_VFS_LOCK:
	case STAGE_FS_LOCK:
		/* Readers leave no trace in a lock, but the last of them does the waking. */
		return suspect(facts->holder ?: facts->waker, HOW_LOCK,
			       facts->holder &&
				       (facts->ongoing || facts->holder == facts->waker));
	case STAGE_CACHE_LOCK:
		return suspect(facts->waker, HOW_FOLIO, false);
	case STAGE_VFS_FREEZE:
		return on_freeze(volume, facts);
	case STAGE_CACHE_THROTTLE:
		return suspect(iospan_process_dirtiest(until), HOW_DIRTY, false);
	case STAGE_JOURNAL_START ... STAGE_COMMIT_FLUSH:
		return in_journal(wait);
	case STAGE_BLOCK_QUEUE:
		return on_disk(volume, false, from, until);
	case STAGE_DEVICE_FLUSH:
		return on_disk(volume, true, from, until);
	case STAGE_BLOCK_STACK:
		return suspect(suspender(from, until, facts->ongoing), HOW_SUSPEND, false);
	case STAGE_RUNQUEUE:
	case STAGE_WORKER:
	case STAGE_FS_COMPLETION:
		return suspect(facts->hog, HOW_CPU, false);
	default:
		return suspect(0, 0, false);
	}
}

static void add_suspect(struct iospan_blames *blames, const struct iospan_blame *new)
{
	struct iospan_blame *blame, *least = blames->of;

	for (blame = blames->of; blame < blames->of + BLAMES; blame++) {
		if (blame->process == new->process && blame->how == new->how &&
		    blame->stage == new->stage) {
			blame->ns += new->ns;
			blame->exact &= new->exact;
			return;
		}
		if (blame->ns < least->ns)
			least = blame;
	}
	if (least->ns < new->ns)
		*least = *new;
}

/*
 * A caller's own I/O ends each of its waits, so it is always among a disk's
 * recent users, and a steady caller outweighs a neighbour's fresh burst.  It
 * is in its own way only if it had the disk to itself.
 */
static bool unfair_to_caller(const struct iospan_long_wait *wait, const struct iospan_blame *blame)
{
	return blame->how == HOW_QUEUE && blame->process == wait->process &&
	       iospan_usage_others(READ_ONCE(wait->volume->disk)->whole, RESOURCE_QUEUE,
				   blame->process, LEAST_QUEUE_BYTES, wait->from, wait->until);
}

/**
 * iospan_blame_wait() - look for the cause of a wait
 * @blames: the call's suspects
 * @wait: the wait
 */
void iospan_blame_wait(struct iospan_blames *blames, const struct iospan_long_wait *wait)
{
	struct iospan_blame blame = investigate(wait);

	if (!blame.process || unfair_to_caller(wait, &blame))
		return;
	blame.ns = wait->until - wait->from;
	blame.stage = wait->stage;
	add_suspect(blames, &blame);
}

/**
 * iospan_blame_spinning() - blame time that was spent spinning for the inode lock
 * @blames: the call's suspects
 * @holder: who holds it, or 0
 * @ns: all of the call's time at that lock, sleeps included
 */
void iospan_blame_spinning(struct iospan_blames *blames, process_t holder, u64 ns)
{
	struct iospan_blame blame = suspect(holder, HOW_LOCK, true);
	unsigned int i;

	blame.stage = STAGE_VFS_LOCK;
	blame.ns = ns;
	for (i = 0; i < BLAMES; i++)
		if (blames->of[i].stage == STAGE_VFS_LOCK)
			blame.ns -= min(blame.ns, blames->of[i].ns);
	if (blame.ns >= BLAME_LEAST_NS)
		add_suspect(blames, &blame);
}

/**
 * iospan_blame_conclude() - keep the chief suspect, if there is one for a quarter of the call
 *	or more
 * @blames: the call's suspects
 * @caller: its pid
 * @latency: its length
 */
void iospan_blame_conclude(struct iospan_blames *blames, u32 caller, u64 latency)
{
	struct iospan_blame *chief = blames->of, *blame;
	char comm[TASK_COMM_LEN];
	u64 total = 0;
	u32 pid;

	if (likely(!chief->ns))
		return;

	for (blame = chief + 1; blame < blames->of + BLAMES; blame++)
		if (blame->ns > chief->ns)
			swap(*blame, *chief);
	for (blame = chief; blame < blames->of + BLAMES; blame++)
		if (blame->process == chief->process)
			total += blame->ns;

	if (total * 4 < latency || !iospan_process_name(chief->process, &pid, comm))
		chief->ns = 0;
	else
		chief->self = pid == caller;
}
