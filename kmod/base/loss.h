/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_LOSS_H
#define IOSPAN_LOSS_H

#include <linux/percpu.h>

enum iospan_loss {
	LOSS_REQUESTS,
	LOSS_PATHS,
	LOSS_IOS,
	LOSS_BYTES,
	LOSS_WRITES,
	LOSS_PROOFS,
	LOSS_SPANS,
	NR_LOSSES,
};

struct iospan_loss_info {
	const char *name;
	const char *meaning;
};

extern const struct iospan_loss_info iospan_loss_info[NR_LOSSES];
DECLARE_PER_CPU(u64[NR_LOSSES], iospan_losses);

/**
 * iospan_lose() - count something that had to be let go, in any context
 * @loss: its cause
 * @count: how many
 */
static inline void iospan_lose(enum iospan_loss loss, u64 count)
{
	this_cpu_add(iospan_losses[loss], count);
}

u64 iospan_lost(enum iospan_loss loss);

#endif /* IOSPAN_LOSS_H */
