/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_ID_H
#define IOSPAN_ID_H

#include <linux/percpu.h>

#define ID_BLOCK	1024

u64 iospan_id_block(void);

/**
 * iospan_next_id() - draw an id
 * @next: the counter, which nothing that interrupts the caller may use
 *
 * Return: an id that is never 0.
 */
static __always_inline u64 iospan_next_id(u64 __percpu *next)
{
	u64 id = __this_cpu_read(*next);

	if (unlikely(!(id % ID_BLOCK)))
		id = iospan_id_block();
	__this_cpu_write(*next, id + 1);
	return id;
}

#endif /* IOSPAN_ID_H */
