/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The ids and sizes of writes that await their DURABILITY records.  A zeroed one is empty. */
#ifndef IOSPAN_WAITING_H
#define IOSPAN_WAITING_H

#include <stdbool.h>
#include <stdint.h>

struct waiting {
	void *tree;
	struct stretch *recent;
	uint64_t writes;
	uint64_t bytes;
	bool failed;		/* memory ran out, and a write was left out */
};

void waiting_add(struct waiting *waiting, uint64_t id, uint64_t bytes);
/* False if it is not there. */
bool waiting_take(struct waiting *waiting, uint64_t id, uint64_t *bytes);
void waiting_release(struct waiting *waiting);

#endif /* IOSPAN_WAITING_H */
