/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kinds of call that are requests, one row each.  Other code asks a row, and
 * names an op only where it recognises the call.
 */
#ifndef IOSPAN_OP_H
#define IOSPAN_OP_H

#include <linux/iospan.h>

enum iospan_op_kind {
	OP_WRITES,		/* it gives data to a file, and its result counts bytes */
	OP_SYNCS,		/* it pushes earlier data on */
	OP_STALLS,		/* neither, but it can wait for storage */
};

/* Where a call's file comes from. */
enum iospan_op_file {
	OP_FILE_DESCRIPTOR,
	OP_FILE_FOUND,		/* by a hook further in; a call that reaches none is no request */
	OP_FILE_NONE,
};

/* Whose data a successful call proves. */
enum iospan_op_proof {
	OP_PROVES_NOTHING,
	OP_PROVES_FILE,
	OP_PROVES_VOLUME,
	OP_PROVES_ALL,
};

#define IOSPAN_OPS(row)										\
	row(IOSPAN_OP_WRITE, "write", OP_WRITES, OP_FILE_DESCRIPTOR, OP_PROVES_NOTHING)		\
	row(IOSPAN_OP_FSYNC, "fsync", OP_SYNCS, OP_FILE_DESCRIPTOR, OP_PROVES_FILE)		\
	row(IOSPAN_OP_FDATASYNC, "fdatasync", OP_SYNCS, OP_FILE_DESCRIPTOR, OP_PROVES_FILE)	\
	row(IOSPAN_OP_SYNC_FILE_RANGE, "sync_file_range", OP_SYNCS, OP_FILE_DESCRIPTOR,		\
	    OP_PROVES_NOTHING)									\
	row(IOSPAN_OP_SYNCFS, "syncfs", OP_SYNCS, OP_FILE_DESCRIPTOR, OP_PROVES_VOLUME)		\
	row(IOSPAN_OP_SYNC, "sync", OP_SYNCS, OP_FILE_NONE, OP_PROVES_ALL)			\
	row(IOSPAN_OP_MSYNC, "msync", OP_SYNCS, OP_FILE_FOUND, OP_PROVES_FILE)

/* A filter holds a set of ops in 32 bits. */
#define OP_BITS		5

static_assert(__IOSPAN_OP_MAX <= 1 << OP_BITS);

#define OP_ROW(op, name, kind, file, proves) \
	[op] = { kind, file, proves },

/* Here, so that asking about a constant op costs nothing. */
static const struct iospan_op_info {
	u8 kind;
	u8 file;
	u8 proves;
} __aligned(4) iospan_ops[__IOSPAN_OP_MAX] = { IOSPAN_OPS(OP_ROW) };

/**
 * iospan_op_writes() - ask an op's kind
 * @op: the op
 *
 * Return: whether it is OP_WRITES.
 */
static __always_inline bool iospan_op_writes(enum iospan_op op)
{
	return iospan_ops[op].kind == OP_WRITES;
}

/**
 * iospan_op_syncs() - ask an op's kind
 * @op: the op
 *
 * Return: whether it is OP_SYNCS.
 */
static __always_inline bool iospan_op_syncs(enum iospan_op op)
{
	return iospan_ops[op].kind == OP_SYNCS;
}

/**
 * iospan_op_syncs_volumes() - ask an op's reach
 * @op: the op
 *
 * Return: whether it syncs more than one file.
 */
static __always_inline bool iospan_op_syncs_volumes(enum iospan_op op)
{
	return iospan_ops[op].proves >= OP_PROVES_VOLUME;
}

#endif /* IOSPAN_OP_H */
