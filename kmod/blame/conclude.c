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
	char comm[TASK_COMM_LEN];
	u64 total, most = 0;
	unsigned int i;
	u32 pid;

	for (i = 0; i < min_t(u8, call->counts->waits, BLAME_WAITS); i++)
		iospan_blame_divide(call, &call->blames->waits[i]);

	for (suspect = suspects; suspect < suspects + call->counts->suspects; suspect++) {
		if (!iospan_process_name(suspect->activity.process, &pid, comm)) {
			suspect->ns = 0;
			continue;
		}
		suspect->self = pid == call->pid;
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
