// SPDX-License-Identifier: GPL-2.0
/* tmpfs and ramfs, whose data is never durable. */
#include <linux/magic.h>

#include "hooks/hooks.h"

struct iospan_layer iospan_tmpfs_layer = {
	.hooks = NO_HOOKS,
	.filesystem = { .magics = { TMPFS_MAGIC, RAMFS_MAGIC }, .in_memory = true },
};
