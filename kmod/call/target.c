// SPDX-License-Identifier: GPL-2.0
/* Sharing and releasing a target.  Setting one takes the sessions, and so is in flow/. */
#include "call.h"

atomic_t iospan_epoch __read_mostly;

/**
 * iospan_target_copy() - share a target
 * @target: an empty one
 * @lock: what guards it
 * @from: the original
 */
void iospan_target_copy(struct iospan_target *target, spinlock_t *lock,
			const struct iospan_target *from)
{
	unsigned long flags;

	iospan_file_get(from->file);
	iospan_name_get(from->name);
	spin_lock_irqsave(lock, flags);
	*target = *from;
	spin_unlock_irqrestore(lock, flags);
}

/**
 * iospan_target_clear() - drop a target's references, once nobody else can see it
 * @target: the target
 */
void iospan_target_clear(struct iospan_target *target)
{
	iospan_file_put(target->file);
	iospan_name_put(target->name);
}
