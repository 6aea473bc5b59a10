// SPDX-License-Identifier: GPL-2.0
/* overlayfs has no device, and yet stores data.  The filesystem beneath it gets the hooks. */
#include <linux/magic.h>

#include "hooks/hooks.h"

struct iospan_layer iospan_overlay_layer = {
	.hooks = NO_HOOKS,
	.filesystem = { .magics = { OVERLAYFS_SUPER_MAGIC } },
};
