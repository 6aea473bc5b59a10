/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: base: what everything else is built from
 *
 * A clock that a hook can afford, memory that is counted and bounded, counts of
 * what was lost, shared strings, and the tables of stages and of ops.  It also has
 * the queue through which hooks hand work to the worker, and the tracepoints that
 * iospan itself offers.  compat.h holds every difference between kernels.
 *
 * Locks
 *   A pool's depot has a spinlock, taken with interrupts off and inside any other.
 *   Nothing else here takes a lock.
 * Contexts
 *   The clock needs preemption off.  The clock, the counters and losses work in any
 *   context.  Pools, names and the event queue work in any but the scheduler's and
 *   NMI.  Tables are allocated only where sleeping is allowed.
 */
#ifndef IOSPAN_BASE_H
#define IOSPAN_BASE_H

#include "attribute.h"
#include "clock.h"
#include "compat.h"
#include "counters.h"
#include "event.h"
#include "histogram.h"
#include "id.h"
#include "loss.h"
#include "memory.h"
#include "model.h"
#include "name.h"
#include "op.h"
#include "trace.h"

#endif /* IOSPAN_BASE_H */
