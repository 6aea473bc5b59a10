/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which bytes of which files have been written.  A zeroed one is empty. */
#ifndef IOSPAN_EXTENTS_H
#define IOSPAN_EXTENTS_H

#include "iospan.h"

struct extents {
	void *tree;
	size_t n;
};

/*
 * Returns how many of the write's bytes were there already.  With no room for
 * another extent it errs low, so that too much is called unsafe and never too little.
 */
uint64_t extents_add(struct extents *extents, const struct iospan_request *write);
void extents_release(struct extents *extents);

#endif /* IOSPAN_EXTENTS_H */
