/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_ENGINE_H
#define IOSPAN_ENGINE_H

#include <linux/bits.h>
#include <linux/iospan.h>

/* Beside the categories: the hooks that any session needs. */
#define HOOKS_BASE	BIT(31)
/* I/O cannot be linked without following the data, nor the other way round. */
#define HOOKS_DATA	(IOSPAN_CATEGORY_BLOCK | IOSPAN_CATEGORY_DURABILITY)

/* Attaches what these categories need and detaches the rest, waiting for them to return. */
extern int (*iospan_attach)(u32 categories, const char **refusal);

/* Under the control lock. */
int iospan_engine_set(u32 categories, u32 counters, bool traced, const char **refusal);
u32 iospan_engine_categories(void);

#endif /* IOSPAN_ENGINE_H */
