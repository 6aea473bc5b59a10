/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_STACK_H
#define IOSPAN_STACK_H

#include "base/base.h"

#define STACK_FRAMES	40
#define STACK_SHOWN	24
#define STACK_NAME_MAX	64

/* What a function's presence on a sleeper's stack says. */
enum iospan_rule_kind {
	RULE_NONE,
	/* Causes.  The outermost wins, over everything inside it. */
	RULE_STAGE,		/* the sleep is the rule's stage */
	RULE_COMMIT,		/* waiting for a commit, or carrying one out */
	/* Settings.  The innermost gives the meaning of a primitive. */
	RULE_COPYING,
	RULE_METADATA,
	RULE_WITHIN,		/* the rule's stage, unless something inside says more */
	/* Primitives.  The innermost counts, unless its caller says more. */
	RULE_WRITEBACK,		/* for data to reach the disk */
	RULE_IO,		/* for some other I/O */
	RULE_SUBMIT,		/* to submit an I/O, or for a discard: the rule's stage */
	RULE_FOLIO_LOCK,
	/* Landmarks. */
	RULE_ISSUING,		/* an asynchronous request is being carried out */
	RULE_ROOT,		/* nothing outside this matters */
};

struct iospan_rule {
	const char *function;	/* a trailing * matches any ending */
	u8 kind;
	u8 stage;
	u8 limit;		/* of RULE_SUBMIT: an enum iospan_limit, or 0 */
};

/* What is still to be found out about a sleep when it ends. */
enum iospan_reason_kind {
	REASON_PLAIN,
	REASON_IO,
	REASON_COMMIT,
	REASON_LOCK,		/* never from the stack: contention_begin says which */
	REASON_FOLIO,		/* a folio lock, or the read that it stands for */
};

struct iospan_reason {
	u8 kind;
	u8 stage;
	u8 limit;
	bool issuing;
};

struct iospan_stack {
	struct iospan_reason reason;
	u8 count;
	u16 depth;
	u16 offsets[STACK_FRAMES];
	unsigned long frames[STACK_FRAMES];
};

const struct iospan_stack *iospan_stack_here(unsigned long base);
void iospan_stack_symbol(unsigned long frame, char *name);

void iospan_stack_add_rules(const struct iospan_rule *rules);
void iospan_stacks_forget(void);
extern const struct iospan_part iospan_stacks_part;

#endif /* IOSPAN_STACK_H */
