/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_TRACE_H
#define IOSPAN_TRACE_H

#include <linux/types.h>

struct work_struct;

void iospan_trace_watch(struct work_struct *work);
bool iospan_trace_wanted(void);
void iospan_trace_init(void);

#endif /* IOSPAN_TRACE_H */
