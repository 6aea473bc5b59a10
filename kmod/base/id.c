// SPDX-License-Identifier: GPL-2.0
/* Ids of requests and I/Os.  Each CPU draws them from a block of its own. */
#include <linux/atomic.h>

#include "id.h"

u64 iospan_id_block(void)
{
	static atomic64_t blocks;

	return atomic64_fetch_inc(&blocks) * ID_BLOCK + 1;
}
