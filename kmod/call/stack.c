// SPDX-License-Identifier: GPL-2.0
/*
 * Why the current task is going to sleep, from its stack.
 *
 * Unwinding costs thousands of instructions, and a workload sleeps in only a
 * few places.  So each CPU remembers the stacks that it has seen, with the
 * place of every return address.  If all those words are there again, at the
 * same distances, then so is the stack.  Only a new one is unwound and named.
 */
#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>

#include "call.h"

#define SET_BITS	4
#define WAYS		4
#define KNOWN_BITS	10
#define RULES_MAX	255

/* Touched only by its CPU, with interrupts off. */
struct memo {
	unsigned int generation;
	unsigned int victim;
	char symbol[KSYM_SYMBOL_LEN];
	struct iospan_stack stacks[WAYS << SET_BITS];
};

static struct memo __percpu *memos;
static unsigned int generation;

/* Rule 0 says nothing.  Constant once the module has loaded. */
static const struct iospan_rule *rules[RULES_MAX + 1] = { &(struct iospan_rule){ "" } };
static unsigned int nr_rules = 1;

/* Return addresses that have been looked up, each above the number of its rule. */
static unsigned long known[1 << KNOWN_BITS];

/**
 * iospan_stack_add_rules() - learn what some functions mean on a sleeper's stack, as the
 *	module loads
 * @rule: up to an empty one, or NULL
 */
void iospan_stack_add_rules(const struct iospan_rule *rule)
{
	for (; rule && rule->function && !WARN_ON(nr_rules > RULES_MAX); rule++)
		rules[nr_rules++] = rule;
}

/**
 * iospan_stacks_forget() - forget all addresses, since a module has gone and another may take
 *	them
 */
void iospan_stacks_forget(void)
{
	memset(known, 0, sizeof(known));
	WRITE_ONCE(generation, generation + 1);
}

/* Without the compiler's suffixes.  kallsyms takes no locks. */
static void function_at(unsigned long frame, char *symbol)
{
	sprint_symbol_no_offset(symbol, frame - 1);
	symbol[strcspn(symbol, ". ")] = 0;
}

/**
 * iospan_stack_symbol() - name a function
 * @frame: a return address in it
 * @name: room for STACK_NAME_MAX bytes.  It never gets an address.
 */
void iospan_stack_symbol(unsigned long frame, char *name)
{
	char symbol[KSYM_SYMBOL_LEN];

	function_at(frame, symbol);
	strscpy(name, symbol[0] == '0' ? "?" : symbol, STACK_NAME_MAX);
}

static bool matches(const char *pattern, const char *symbol)
{
	while (*pattern && *pattern == *symbol) {
		pattern++;
		symbol++;
	}
	return *pattern == *symbol || *pattern == '*';
}

static const struct iospan_rule *rule_for(struct memo *memo, unsigned long frame)
{
	unsigned long *slot = &known[hash_long(frame, KNOWN_BITS)];
	unsigned long entry = READ_ONCE(*slot);
	unsigned int i;

	if ((entry & ~0xffUL) == frame << 8)
		return rules[entry & 0xff];

	function_at(frame, memo->symbol);
	for (i = nr_rules - 1; i && !matches(rules[i]->function, memo->symbol); i--)
		;
	WRITE_ONCE(*slot, frame << 8 | i);
	return rules[i];
}

static struct iospan_reason explain(const struct iospan_rule *setting,
				    const struct iospan_rule *primitive)
{
	bool copying = setting->kind == RULE_COPYING;

	if (primitive->kind == RULE_NONE)
		return (struct iospan_reason){ REASON_PLAIN, setting->stage };
	if (setting->kind == RULE_METADATA)
		return (struct iospan_reason){ REASON_PLAIN, STAGE_FS_METADATA };
	if (primitive->kind == RULE_FOLIO_LOCK)
		return (struct iospan_reason){ REASON_FOLIO, STAGE_CACHE_LOCK };
	if (copying && primitive->kind == RULE_WRITEBACK)
		return (struct iospan_reason){ REASON_PLAIN, STAGE_CACHE_STABLE };
	if (copying)
		return (struct iospan_reason){ REASON_PLAIN, STAGE_CACHE_READ };
	if (primitive->kind == RULE_SUBMIT)
		return (struct iospan_reason){ REASON_PLAIN, primitive->stage, primitive->limit };
	return (struct iospan_reason){ REASON_IO, STAGE_BLOCK };
}

/* Folio locks, writeback and tags are all waited for with io_schedule(). */
static bool refines(const struct iospan_rule *outer, const struct iospan_rule *inner)
{
	return inner->kind == RULE_IO || outer->limit ||
	       (inner->kind == RULE_FOLIO_LOCK && outer->kind == RULE_WRITEBACK);
}

/* Drops the frames outside the root, and finds the reason in the others. */
static void classify(struct memo *memo, struct iospan_stack *stack)
{
	const struct iospan_rule *cause = NULL, *setting = rules[0], *primitive = rules[0], *rule;
	bool issuing = false, rooted = false;
	int i;

	for (i = 0; i < stack->count && !rooted; i++) {
		rule = rule_for(memo, stack->frames[i]);
		switch (rule->kind) {
		case RULE_STAGE ... RULE_COMMIT:
			cause = rule;
			break;
		case RULE_COPYING ... RULE_WITHIN:
			if (setting->kind == RULE_NONE)
				setting = rule;
			break;
		case RULE_WRITEBACK ... RULE_FOLIO_LOCK:
			if (primitive->kind == RULE_NONE ||
			    (setting->kind == RULE_NONE && refines(rule, primitive)))
				primitive = rule;
			break;
		case RULE_ISSUING:
			issuing = true;
			break;
		case RULE_ROOT:
			rooted = true;
			break;
		}
	}

	if (!cause)
		stack->reason = explain(setting, primitive);
	else if (cause->kind == RULE_STAGE)
		stack->reason = (struct iospan_reason){ REASON_PLAIN, cause->stage };
	else if (primitive->stage == STAGE_COMMIT_DATA || primitive->stage == STAGE_DEVICE_DISCARD)
		stack->reason = (struct iospan_reason){ REASON_PLAIN, primitive->stage };
	else
		stack->reason = (struct iospan_reason){ REASON_COMMIT, cause->stage };
	stack->reason.issuing = issuing || !rooted;
	stack->count = i;
}

/* Finds each frame's word on the stack.  Signed return addresses cannot be found. */
static bool locate(struct iospan_stack *stack, const unsigned long *here)
{
	const unsigned long *end = task_stack_page(current) + THREAD_SIZE;
	const unsigned long *word = here;
	int i;

	for (i = 0; i < stack->count; i++, word++) {
		while (word < end && READ_ONCE_NOCHECK(*word) != stack->frames[i])
			word++;
		if (word >= end)
			return false;
		stack->offsets[i] = word - here;
	}
	return stack->count;
}

static bool is_here(const struct iospan_stack *stack, const unsigned long *here)
{
	const unsigned long *end = task_stack_page(current) + THREAD_SIZE;
	int i = stack->count - 1;

	if (here + stack->offsets[i] >= end)
		return false;
	for (; i >= 0; i--)
		if (READ_ONCE_NOCHECK(here[stack->offsets[i]]) != stack->frames[i])
			return false;
	return true;
}

/**
 * iospan_stack_here() - why the current task is going to sleep, from sched_switch
 * @base: any address that the same call had on its stack.  Depths from it are the same however
 *	the stack was randomised.
 *
 * Return: its stack, good until the next call on this CPU.
 */
noinline const struct iospan_stack *iospan_stack_here(unsigned long base)
{
	const unsigned long *here = __builtin_frame_address(0);
	u16 depth = (base - (unsigned long)here) | 1;
	struct memo *memo = this_cpu_ptr(memos);
	struct iospan_stack *set, *stack;
	unsigned int skip;

	if (unlikely(memo->generation != READ_ONCE(generation))) {
		memo->generation = READ_ONCE(generation);
		memset(memo->stacks, 0, sizeof(memo->stacks));
	}

	set = &memo->stacks[hash_32(depth, SET_BITS) * WAYS];
	for (stack = set; stack < set + WAYS; stack++)
		if (stack->depth == depth && is_here(stack, here))
			return stack;

	for (stack = set; stack < set + WAYS && stack->depth; stack++)
		;
	if (stack == set + WAYS)
		stack = set + memo->victim++ % WAYS;
	stack->count = stack_trace_save(stack->frames, STACK_FRAMES, 0);
	for (skip = 0; skip < stack->count && within_module(stack->frames[skip], THIS_MODULE);
	     skip++)
		;
	stack->count -= skip;
	memmove(stack->frames, stack->frames + skip, stack->count * sizeof(*stack->frames));
	classify(memo, stack);
	stack->depth = locate(stack, here) ? depth : 0;
	return stack;
}

static int start_stacks(void)
{
	memos = iospan_percpu_alloc(sizeof(struct memo));
	return memos ? 0 : -ENOMEM;
}

static void stop_stacks(void)
{
	iospan_percpu_free(memos, sizeof(struct memo));
}

const struct iospan_part iospan_stacks_part = { .start = start_stacks, .stop = stop_stacks };
