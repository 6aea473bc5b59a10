// SPDX-License-Identifier: GPL-2.0
/* FAT, which has no hooks of its own. */
#include "hooks/hooks.h"

static const struct iospan_rule rules[] = {
	{ "fat_get_block", RULE_METADATA },
	{}
};

struct iospan_layer iospan_fat_layer = { .hooks = NO_HOOKS, .rules = rules };
