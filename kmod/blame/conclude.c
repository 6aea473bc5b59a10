// SPDX-License-Identifier: GPL-2.0
/* A call has ended: who its suspects are, and whether one of them is its culprit. */
#include "blame.h"

const char *const iospan_cause_words[NR_CAUSES] = {
	[IOSPAN_CAUSE_UNKNOWN]		= "was committing the journal",
	[IOSPAN_CAUSE_LOCK]		= "held the lock",
	[IOSPAN_CAUSE_FOLIO]		= "had the page locked",
	[IOSPAN_CAUSE_FREEZE]		= "froze the filesystem",
	[IOSPAN_CAUSE_DIRTY]		= "dirtied most of the memory",
	[IOSPAN_CAUSE_HANDLE]		= "held the transaction open",
	[IOSPAN_CAUSE_ORDERED]		= "wrote the data that the commit waited for",
	[IOSPAN_CAUSE_TRANSACTION]	= "filled the transaction",
	[IOSPAN_CAUSE_QUEUE]		= "filled the disk's queue",
	[IOSPAN_CAUSE_CACHE]		= "filled the disk's cache",
	[IOSPAN_CAUSE_SUSPEND]		= "suspended the device",
	[IOSPAN_CAUSE_CPU]		= "had the CPU",
	[IOSPAN_CAUSE_DISCARD]		= "freed the blocks that the disk was discarding",
	[IOSPAN_CAUSE_GROWTH]		= "was making the file longer",
	[LIMIT_CPU_MAX]			= "cpu.max",
	[LIMIT_IO_MAX]			= "io.max",
	[LIMIT_IO_COST]			= "io.cost",
	[LIMIT_IO_LATENCY]		= "io.latency",
	[LIMIT_MEMORY_HIGH]		= "memory.high",
	[LIMIT_MEMORY_MAX]		= "memory.max",
	[LIMIT_WBT]			= "wbt_lat_usec",
};

/* All the time that is its process's doing.  Limits are nobody's. */
static u64 total_of(const struct iospan_case *call, const struct iospan_suspect *one)
{
	const struct iospan_suspect *suspects = call->blames->suspects, *suspect;
	u64 total = 0;

	for (suspect = suspects; suspect < suspects + call->counts->suspects; suspect++)
		if (suspect->activity.process == one->activity.process &&
		    max(suspect->cause, one->cause) < __IOSPAN_CAUSE_MAX)
			total += suspect->ns;
	return total;
}

static bool lies_within(const struct iospan_process_info *inner,
			const struct iospan_process_info *outer)
{
	size_t len = strnlen(outer->cgroup, sizeof(outer->cgroup) - 1);

	return inner->cgroup_id == outer->cgroup_id ||
	       (inner->cgroup[len] == '/' && !memcmp(inner->cgroup, outer->cgroup, len));
}

/* Adds what a remedy depends on.  False if the suspect has been forgotten. */
static bool describe(const struct iospan_case *call, struct iospan_suspect *suspect)
{
	const struct iospan_process_info *caller = iospan_process_peek(call->caller.process);
	const struct iospan_process_info *who = iospan_process_peek(suspect->activity.process);

	if (!who)
		return false;
	suspect->self = who->pid == call->pid;
	if (caller && lies_within(caller, who)) {
		suspect->traits |= IOSPAN_TRAIT_SAME_CGROUP;
		if (!memcmp(caller->leader_comm, who->leader_comm, TASK_COMM_LEN))
			suspect->traits |= IOSPAN_TRAIT_SAME_PROGRAM;
	}
	if (!who->controlled)
		suspect->traits |= IOSPAN_TRAIT_NO_CONTROLLERS;
	/* An I/O has the priority of the thread that submits it. */
	if (suspect->disk && suspect->activity.tid && suspect->activity.tid != call->caller.tid &&
	    iospan_disk_heeds_priority(suspect->disk))
		suspect->traits |= IOSPAN_TRAIT_PRIORITY;
	return iospan_process_peeked(suspect->activity.process);
}

/**
 * iospan_blame_conclude() - find a call's suspects, and its culprit if it has one
 * @call: the call
 * @latency: its length
 *
 * The culprit is behind more of the call than anyone else, and a quarter at least.
 */
void iospan_blame_conclude(const struct iospan_case *call, u64 latency)
{
	struct iospan_suspect *suspects = call->blames->suspects, *suspect, *chief = suspects;
	u64 total, most = 0;
	unsigned int i;

	for (i = 0; i < min_t(u8, call->counts->waits, BLAME_WAITS); i++)
		iospan_blame_divide(call, &call->blames->waits[i]);

	for (suspect = suspects; suspect < suspects + call->counts->suspects; suspect++) {
		if (!describe(call, suspect)) {
			suspect->ns = 0;
			continue;
		}
		total = total_of(call, suspect);
		if (total > most || (total == most && suspect->ns > chief->ns)) {
			most = total;
			chief = suspect;
		}
	}
	call->counts->has_culprit = most && most * 4 >= latency;
	if (call->counts->has_culprit)
		swap(*chief, *suspects);
}
