/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: object: the things that a write concerns
 *
 * iospan's own records of processes, disks, mounted filesystems (volumes) with
 * their journals, and files.  They hold no reference to the kernel's objects: a
 * kernel pointer is only a key, which a hook retires before it can be reused.
 * What is particular to a kind of filesystem comes from its table, so nothing
 * outside hooks/fs/ knows one by name.
 *
 * Locks
 *   Lookups take none.  Each table has a spinlock for changes; that of processes is
 *   raw.  A file's own lock, taken with interrupts off, guards what durable/ keeps
 *   in it.  Files and volumes are counted, and may be looked up under RCU.
 * Contexts
 *   Preemption is off.  Processes and a journal's phases may be used in the
 *   scheduler.  Volumes and files are only made in task context.
 */
#ifndef IOSPAN_OBJECT_H
#define IOSPAN_OBJECT_H

#include "activity.h"
#include "disk.h"
#include "file.h"
#include "filesystem.h"
#include "journal.h"
#include "process.h"
#include "volume.h"

#endif /* IOSPAN_OBJECT_H */
