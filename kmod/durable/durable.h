/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: durable: from dirty data to proof that it is safe
 *
 * Data is followed by range, never by call::
 *
 *   write -> dirty chunk -> writeback extent: flying -> ending -> settled -> proved
 *            (dirty.c)      (writeback.c)            (settle.c)         (proof.c)
 *
 * A dirty chunk is a bitmap of 64 blocks of a file, with sums of the writes that
 * dirtied them.  A bio takes its blocks into a writeback extent, which flies with
 * the I/O and settles when writeback ends.  Commits, syncs, flushes and truncates
 * arrive as proof events, and progress.h says what each does to an extent.  A
 * write that a session retains is also a tracked write, whose pieces ride along.
 * Results go into an account for each session, which reads them from there.
 *
 * Locks
 *   A file's lock, with interrupts off, guards its chunks and its extents until they
 *   settle.  From then on they are the worker's, under iospan_worker_lock().
 * Contexts
 *   What hooks call works in any context but the scheduler's and NMI, with
 *   preemption off.  The rest says that it needs the worker's lock.
 */
#ifndef IOSPAN_DURABLE_H
#define IOSPAN_DURABLE_H

#include "account.h"
#include "dirty.h"
#include "proof.h"
#include "removal.h"
#include "tracked.h"
#include "writeback.h"

#endif /* IOSPAN_DURABLE_H */
