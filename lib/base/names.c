// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/base.h"

static const struct {
	const char *name;
	enum iospan_call_kind kind;
} ops[] = {
	[IOSPAN_OP_WRITE]		= { "write", IOSPAN_KIND_WRITE },
	[IOSPAN_OP_FSYNC]		= { "fsync", IOSPAN_KIND_SYNC },
	[IOSPAN_OP_FDATASYNC]		= { "fdatasync", IOSPAN_KIND_SYNC },
	[IOSPAN_OP_SYNC_FILE_RANGE]	= { "sync_file_range", IOSPAN_KIND_SYNC },
	[IOSPAN_OP_SYNCFS]		= { "syncfs", IOSPAN_KIND_SYNC },
	[IOSPAN_OP_SYNC]		= { "sync", IOSPAN_KIND_SYNC },
	[IOSPAN_OP_MSYNC]		= { "msync", IOSPAN_KIND_SYNC },
};

_Static_assert(ARRAY_SIZE(ops) == __IOSPAN_OP_MAX, "each op has a row");

const char *iospan_op_name(unsigned int op)
{
	return op < ARRAY_SIZE(ops) ? ops[op].name : NULL;
}

enum iospan_call_kind iospan_op_call_kind(unsigned int op)
{
	return op < ARRAY_SIZE(ops) ? ops[op].kind : IOSPAN_KIND_UNKNOWN;
}

#define DEFINE_NAMES(kind, ...)								\
	const char *iospan_##kind##_name(unsigned int value)				\
	{										\
		static const char *const names[] = { __VA_ARGS__ };			\
											\
		return value < ARRAY_SIZE(names) ? names[value] : NULL;			\
	}

DEFINE_NAMES(io_op, "write", "read", "flush", "other")
DEFINE_NAMES(link, "exact", "inferred")
DEFINE_NAMES(state, "unknown", "dirty", "written", "durable", "discarded", "failed", "volatile")
DEFINE_NAMES(trigger, "unknown", "sync", "periodic", "dirty_limit", "reclaim", "journal", "direct",
	     "other_call")
DEFINE_NAMES(category, "cpu", "sleep", "block", "durability", "stacks")
DEFINE_NAMES(counter, "cycles", "instructions", "cache-references", "cache-misses", "branches",
	     "branch-misses", "page-faults", "minor-faults", "major-faults", "context-switches",
	     "cpu-clock")
DEFINE_NAMES(outcome, "same", "slower", "faster", "inconclusive")
DEFINE_NAMES(measure, "mean", "work", "throughput", "p95", "p99")
DEFINE_NAMES(doubt, NULL, "few_calls", "noise", "other_work", "mixed", "outside_calls", "errors",
	     "missing")

const char *iospan_version(void)
{
	return IOSPAN_VERSION;
}
