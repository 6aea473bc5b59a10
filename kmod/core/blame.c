// SPDX-License-Identifier: GPL-2.0
/*
 * Who made a wait long.  Each stage has its own kind of evidence, and one
 * without any names nobody.  This runs in the scheduler, as a sleep ends.
 */
#include <linux/sizes.h>

#include "ledger.h"
#include "request.h"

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
	actor_t actor;
	u64 from;
	u64 until;
} suspension;

void iospan_blame_suspend(bool suspend, u64 now)
{
	/* A resume alone ends a suspend that was not seen, and that began at no known time. */
	if (suspend || READ_ONCE(suspension.until) != U64_MAX) {
		WRITE_ONCE(suspension.actor, iospan_actor_user(current));
		WRITE_ONCE(suspension.from, suspend ? now : 0);
	}
	WRITE_ONCE(suspension.until, suspend ? U64_MAX : now);
}

void iospan_blame_forget(void)
{
	memset(&suspension, 0, sizeof(suspension));
}

/* The device was suspended for most of the wait, and the wait ended with that. */
static actor_t suspender(u64 from, u64 until, bool ongoing)
{
	u64 began = max(READ_ONCE(suspension.from), from), ended = READ_ONCE(suspension.until);

	if (ongoing ? ended != U64_MAX : ended > until)
		return 0;
	/* Then the only evidence is that the wait ended just after the resume. */
	if (!READ_ONCE(suspension.from) && elapsed(ended, until) * 8 > until - from)
		return 0;
	if (elapsed(began, min(ended, until)) * 2 <= until - from)
		return 0;
	return READ_ONCE(suspension.actor);
}

static struct iospan_blame suspect(actor_t actor, enum iospan_how how, bool exact)
{
	return (struct iospan_blame){ .actor = actor, .how = how, .exact = exact };
}

/* A freeze from before the hooks were attached is put down to whoever thawed it. */
static struct iospan_blame on_freeze(const struct iospan_volume *volume,
				     const struct iospan_witness *witness)
{
	actor_t freezer = volume ? READ_ONCE(volume->freezer) : 0;

	return suspect(freezer ?: witness->waker, HOW_FREEZE, freezer);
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
	actor_t actor;

	if (!disk)
		return suspect(0, 0, false);
	if (!flush)
		return suspect(iospan_ledger_top(disk->whole, ACCOUNT_QUEUE, LEAST_QUEUE_BYTES,
						 from, until),
			       HOW_QUEUE, false);
	from = look_back(from, READ_ONCE(disk->flush_queued), READ_ONCE(disk->flush_done));
	actor = iospan_ledger_top(disk->whole, ACCOUNT_CACHE, LEAST_CACHE_BYTES, from, until);
	return suspect(actor, HOW_CACHE, false);
}

static struct iospan_blame in_journal(const struct iospan_request *req, enum iospan_stage stage,
				      u64 from, u64 until, bool locked_out)
{
	const struct iospan_volume *volume = iospan_request_volume(req);
	struct iospan_blame blame = {};
	u64 since;

	if (!volume)
		return blame;
	since = look_back(from, READ_ONCE(volume->journal.committed.start),
			  READ_ONCE(volume->journal.committed.end));
	if (locked_out)
		return suspect(READ_ONCE(volume->journal.holder), HOW_HANDLE, true);
	if (stage == STAGE_COMMIT_DATA)
		blame = suspect(iospan_ledger_top(volume, ACCOUNT_ORDERED, LEAST_DATA_BYTES, since,
						  until), HOW_ORDERED, false);
	if (!blame.actor && stage == STAGE_COMMIT_FLUSH)
		blame = on_disk(volume, true, from, until);
	if (!blame.actor) {
		blame = on_disk(volume, false, from, until);
		/* Whoever uses a disk alone has most of it, and has filled no queue by that. */
		if (blame.actor == req->target.actor)
			blame.actor = 0;
	}
	if (!blame.actor && stage != STAGE_COMMIT_DATA && stage != STAGE_COMMIT_FLUSH)
		blame = suspect(iospan_ledger_top(volume, ACCOUNT_JOURNAL, LEAST_JOURNAL_BLOCKS,
						  since, until),
				HOW_TRANSACTION, false);
	return blame;
}

static struct iospan_blame investigate(const struct iospan_request *req, enum iospan_stage stage,
				       u64 from, u64 until, const struct iospan_witness *witness)
{
	const struct iospan_volume *volume = iospan_request_volume(req);

	switch (stage) {
	case STAGE_VFS_LOCK:
	case STAGE_FS_LOCK:
		/* Readers leave no trace in a lock, but the last of them does the waking. */
		return suspect(witness->holder ?: witness->waker, HOW_LOCK,
			       witness->holder &&
				       (witness->ongoing || witness->holder == witness->waker));
	case STAGE_CACHE_LOCK:
		return suspect(witness->waker, HOW_FOLIO, false);
	case STAGE_VFS_FREEZE:
		return on_freeze(volume, witness);
	case STAGE_CACHE_THROTTLE:
		return suspect(iospan_actor_dirtiest(until), HOW_DIRTY, false);
	case STAGE_JOURNAL_START ... STAGE_COMMIT_FLUSH:
		return in_journal(req, stage, from, until, witness->locked_out);
	case STAGE_BLOCK_QUEUE:
		return on_disk(volume, false, from, until);
	case STAGE_DEVICE_FLUSH:
		return on_disk(volume, true, from, until);
	case STAGE_BLOCK_STACK:
		return suspect(suspender(from, until, witness->ongoing), HOW_SUSPEND, false);
	case STAGE_RUNQUEUE:
	case STAGE_WORKER:
	case STAGE_FS_COMPLETION:
		return suspect(witness->hog, HOW_CPU, false);
	default:
		return suspect(0, 0, false);
	}
}

static void tally(struct iospan_blames *blames, const struct iospan_blame *new)
{
	struct iospan_blame *blame, *least = blames->of;

	for (blame = blames->of; blame < blames->of + BLAMES; blame++) {
		if (blame->actor == new->actor && blame->how == new->how &&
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
static bool unfair_to_caller(const struct iospan_request *req, const struct iospan_blame *blame,
			     u64 from, u64 until)
{
	return blame->how == HOW_QUEUE && blame->actor == req->target.actor &&
	       iospan_ledger_others(READ_ONCE(iospan_request_volume(req)->disk)->whole, ACCOUNT_QUEUE,
				    blame->actor, LEAST_QUEUE_BYTES, from, until);
}

/* The request spent [@from, @until) in @stage. */
void iospan_blame(struct iospan_request *req, enum iospan_stage stage, u64 from, u64 until,
		  const struct iospan_witness *witness)
{
	struct iospan_blame blame = investigate(req, stage, from, until, witness);

	if (!blame.actor || unfair_to_caller(req, &blame, from, until))
		return;
	blame.ns = until - from;
	blame.stage = stage;
	tally(&req->blames, &blame);
}

/* Spinning for a lock never reaches the scheduler. */
static void blame_spinning(struct iospan_request *req)
{
	struct iospan_blame blame = suspect(req->spun_on, HOW_LOCK, true);
	unsigned int i;

	blame.stage = STAGE_VFS_LOCK;
	for (i = 0; i < req->nr_segments; i++)
		if (segment_stage(req->segments[i]) == STAGE_VFS_LOCK)
			blame.ns += segment_ns(req->segments[i]);
	for (i = 0; i < BLAMES; i++)
		if (req->blames.of[i].stage == STAGE_VFS_LOCK)
			blame.ns -= min(blame.ns, req->blames.of[i].ns);
	if (blame.ns >= BLAME_LEAST_NS)
		tally(&req->blames, &blame);
}

/* Keeps the chief suspect, if there is one for a quarter of the call or more. */
void iospan_blame_conclude(struct iospan_request *req)
{
	struct iospan_blame *chief = req->blames.of, *blame;
	char comm[TASK_COMM_LEN];
	u64 total = 0;
	u32 pid;

	if (unlikely(req->spun_on))
		blame_spinning(req);
	if (likely(!chief->ns))
		return;

	for (blame = chief + 1; blame < req->blames.of + BLAMES; blame++)
		if (blame->ns > chief->ns)
			swap(*blame, *chief);
	for (blame = chief; blame < req->blames.of + BLAMES; blame++)
		if (blame->actor == chief->actor)
			total += blame->ns;

	if (total * 4 < req->cursor - req->start || !iospan_actor_name(chief->actor, &pid, comm))
		chief->ns = 0;
	else
		chief->self = pid == req->pid;
}
