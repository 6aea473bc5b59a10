/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_ATTACH_H
#define IOSPAN_ATTACH_H

#include <linux/iospan.h>

void iospan_hooks_walk(void (*visit)(const char *name, enum iospan_hook_state state,
				     const char *costs, void *arg), void *arg);
int iospan_hooks_attach(u32 categories, const char **refusal);
int iospan_hooks_init(void);
void iospan_hooks_exit(void);

#endif /* IOSPAN_ATTACH_H */
