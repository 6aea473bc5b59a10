/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_SPAN_H
#define IOSPAN_SPAN_H

#include <linux/list.h>

#include "actor.h"
#include "counters.h"

#define TRACE_ID_BYTES	16

struct iospan_request;
struct iospan_task;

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

/* For the sender's thread.  These may sleep. */
struct iospan_span *iospan_span_alloc(void);
int iospan_span_open(struct iospan_span *span);
int iospan_span_close(u64 id);
int iospan_span_detach(u64 id);
int iospan_span_attach(u64 id);
void iospan_span_free(struct iospan_span *span);

/* From hooks. */
void iospan_span_count(struct iospan_span *span, const struct iospan_request *req);
void iospan_spans_exit(struct iospan_task *task);
void iospan_spans_process_exit(void);

void iospan_spans_discard(struct iospan_task *task);
void iospan_spans_purge(void);

#endif /* IOSPAN_SPAN_H */
