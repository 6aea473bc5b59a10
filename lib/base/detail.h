/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a culprit was up to, as it is decoded and as it is kept. */
#ifndef IOSPAN_DETAIL_H
#define IOSPAN_DETAIL_H

#include "base/attribute.h"
#include "base/pool.h"

#define VIAS_MAX	4

/* Room to decode one.  It starts as zero. */
struct detail {
	struct iospan_detail public;
	struct iospan_via vias[VIAS_MAX];
	unsigned int n_vias;
};

/* Takes the attribute that "walk" is at, if it is one of a detail's. */
bool detail_decode(struct detail *detail, struct attributes *walk);
/* NULL for NULL. */
const struct iospan_detail *detail_copy(struct pool *pool, const struct iospan_detail *detail);

/* NULL if nothing was decoded into it. */
static inline const struct iospan_detail *detail_of(const struct detail *detail)
{
	return detail->public.cause || detail->public.thread ? &detail->public : NULL;
}

#endif /* IOSPAN_DETAIL_H */
