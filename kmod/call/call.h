/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: call: a request and its clock
 *
 * A request is one call, or one io_uring or AIO entry.  A cursor moves from its
 * start to its end, and each step is charged to one stage, so the stages add up to
 * its latency.  CPU time runs from one marker to the next.  A sleep is named from
 * its stack and divided by the I/O or commit that ended it.  Each thread that
 * takes part has a task, which says what request it is working on.  When requests
 * begin and end, and where they go then, is decided in flow/.
 *
 * Locks
 *   A request belongs to the thread that it is bound to, and needs none.  A task's
 *   lock only keeps a reader from a target as it changes.  Tasks are freed by RCU.
 * Contexts
 *   That thread, with preemption off, or the scheduler on its behalf.  No interrupt
 *   touches a request that is bound.
 */
#ifndef IOSPAN_CALL_H
#define IOSPAN_CALL_H

#include "descriptor.h"
#include "request.h"
#include "span.h"
#include "stack.h"
#include "target.h"
#include "task.h"
#include "wait.h"

#endif /* IOSPAN_CALL_H */
