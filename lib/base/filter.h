/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A filter as a program gave it, checked and tidied without looking at this machine. */
#ifndef IOSPAN_FILTER_H
#define IOSPAN_FILTER_H

#include "base/message.h"
#include "base/pool.h"
#include "iospan.h"

#define CGROUP_ROOT	"/sys/fs/cgroup"

/* The copy has a prefix.  That and its devices are still the program's. */
int filter_copy(struct iospan_filter *ours, const struct iospan_filter *theirs, struct pool *pool,
		struct message *error);

#endif /* IOSPAN_FILTER_H */
