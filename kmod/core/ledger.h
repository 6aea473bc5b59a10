/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_LEDGER_H
#define IOSPAN_LEDGER_H

#include "actor.h"

/* An account is one of these, for one disk or volume. */
enum iospan_account {
	ACCOUNT_QUEUE,		/* a disk's time, in bytes */
	ACCOUNT_CACHE,		/* a disk's write cache, in bytes */
	ACCOUNT_ORDERED,	/* data that a volume's commits had to write, in bytes */
	ACCOUNT_JOURNAL,	/* a volume's transactions, in blocks */
};

void iospan_ledger_add(const void *object, enum iospan_account account, actor_t actor,
		       u64 weight, u64 now);
actor_t iospan_ledger_top(const void *object, enum iospan_account account, u64 least,
			  u64 since, u64 now);
bool iospan_ledger_others(const void *object, enum iospan_account account, actor_t actor,
			  u64 least, u64 since, u64 now);

int iospan_ledger_start(void);
void iospan_ledger_stop(void);

#endif /* IOSPAN_LEDGER_H */
