/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: block: I/Os, and who has been using each disk
 *
 * Each bio is followed from submission to completion, through device-mapper, md
 * and loop, and gets a timeline.  This folder does not know what an I/O carries: when
 * one ends that durable/ cares about, it is returned to the caller to pass on.
 *
 * Locks
 *   The lock of an I/O's bucket, and inside it that of a stacked disk, both with
 *   interrupts off.  The latest timelines have raw locks.  Who had a disk, and
 *   what journals wrote, is kept by each CPU.
 * Contexts
 *   Any but the scheduler's and NMI, with preemption off.  The scheduler may call
 *   iospan_io_recent().
 */
#ifndef IOSPAN_BLOCK_H
#define IOSPAN_BLOCK_H

#include "io.h"
#include "log.h"
#include "service.h"

#endif /* IOSPAN_BLOCK_H */
