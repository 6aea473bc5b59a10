// SPDX-License-Identifier: GPL-2.0
/* What iospan had to let go, by cause, since the module was loaded. */
#include "loss.h"

DEFINE_PER_CPU(u64[NR_LOSSES], iospan_losses);

const struct iospan_loss_info iospan_loss_info[NR_LOSSES] = {
	[LOSS_REQUESTS]	= { "requests", "calls that were not followed" },
	[LOSS_PATHS]	= { "paths", "files whose path is unknown" },
	[LOSS_IOS]	= { "ios", "I/Os that were not followed" },
	[LOSS_BYTES]	= { "bytes", "bytes whose durability is unknown" },
	[LOSS_WRITES]	= { "writes", "retained writes whose durability is unknown" },
	[LOSS_PROOFS]	= { "proofs", "syncs, commits and truncates that were not applied" },
	[LOSS_SPANS]	= { "spans", "spans that were refused" },
};

/**
 * iospan_lost() - sum a loss over all CPUs
 * @loss: its cause
 *
 * Return: its count since the module was loaded.
 */
u64 iospan_lost(enum iospan_loss loss)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(iospan_losses, cpu)[loss]);
	return sum;
}
