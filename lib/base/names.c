// SPDX-License-Identifier: LGPL-2.1-or-later
#include "iospan.h"

#define DEFINE_NAMES(kind, ...)								\
	const char *iospan_##kind##_name(unsigned int value)				\
	{										\
		static const char *const names[] = { __VA_ARGS__ };			\
											\
		return value < sizeof(names) / sizeof(*names) ? names[value] : NULL;	\
	}

DEFINE_NAMES(op, "write", "fsync", "fdatasync", "sync_file_range", "syncfs", "sync", "msync")
DEFINE_NAMES(io_op, "write", "read", "flush", "other")
DEFINE_NAMES(link, "exact", "inferred")
DEFINE_NAMES(state, "unknown", "dirty", "written", "durable", "discarded", "failed", "volatile")
DEFINE_NAMES(trigger, "unknown", "sync", "periodic", "dirty_limit", "reclaim", "journal", "direct",
	     "other_call")
DEFINE_NAMES(category, "cpu", "sleep", "block", "durability", "stacks")
DEFINE_NAMES(counter, "cycles", "instructions", "cache-references", "cache-misses", "branches",
	     "branch-misses", "page-faults", "minor-faults", "major-faults", "context-switches",
	     "cpu-clock")

const char *iospan_version(void)
{
	return IOSPAN_VERSION;
}
