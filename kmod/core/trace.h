/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_TRACE_H
#define IOSPAN_TRACE_H

#include <linux/types.h>

struct iospan_io;
struct iospan_request;
struct iospan_waiter;

void iospan_trace_begin(const struct iospan_request *req);
void iospan_trace_end(const struct iospan_request *req);
void iospan_trace_link(u64 id, const struct iospan_io *io);
void iospan_trace_durable(const struct iospan_waiter *waiter);

bool iospan_trace_wanted(void);
void iospan_trace_init(void);

#endif /* IOSPAN_TRACE_H */
