/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_ENGINE_H
#define IOSPAN_ENGINE_H

#include <linux/bits.h>
#include <linux/iospan.h>

/* Under the control lock. */
int iospan_engine_set(u32 categories, u32 counters, bool traced, const char **refusal);
u32 iospan_engine_categories(void);

#endif /* IOSPAN_ENGINE_H */
