/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_SPAN_H
#define IOSPAN_SPAN_H

#include <linux/list.h>

#include "object/object.h"

#define TRACE_ID_BYTES	16

/* What a span lends to the requests inside it. */
struct iospan_tag {
	u64 id;
	u64 name_key;
	u8 trace[TRACE_ID_BYTES];	/* all zero if there is none */
	char name[IOSPAN_NAME_MAX];
};

/* Its thread's alone, or while detached under the list's lock. */
struct iospan_span {
	struct iospan_tag tag;
	u64 parent_id;
	char category[IOSPAN_NAME_MAX];
	unsigned int nr_args;
	struct {
		char name[IOSPAN_NAME_MAX];
		char value[IOSPAN_SPAN_VALUE_MAX];
	} args[IOSPAN_SPAN_ARGS_MAX];

	struct iospan_span *outer;
	struct hlist_node detached;
	const struct signal_struct *process;	/* only ever compared */
	unsigned int depth;
	unsigned int quota;
	u32 tid;
	u32 sessions;			/* those that took a request inside it */
	u64 start;
	u64 resumed;
	u64 self_ns;
	u64 calls;
	u64 bytes;
	struct iospan_counts counts;
};

struct iospan_span *iospan_span_alloc(void);
void iospan_span_free(struct iospan_span *span);

#endif /* IOSPAN_SPAN_H */
