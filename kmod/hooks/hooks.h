/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: hooks: from kernel events to calls on flow/
 *
 * A layer is one table: the tracepoints and functions to hook, rules that name a
 * sleep from the functions on its stack, and for a filesystem its quirks.  There is
 * a file for each part of the kernel, and in fs/ one for each filesystem.  A hook
 * only picks its arguments apart and passes them on.
 *
 * Locks
 *   None, but for what a filesystem keeps to itself.  control/ attaches the hooks,
 *   under its own mutex.
 * Contexts
 *   Every hook runs with preemption off, and none may sleep.  Each says where it is
 *   called.  At a function's entry the kernel has not checked its arguments yet.
 */
#ifndef IOSPAN_HOOKS_H
#define IOSPAN_HOOKS_H

#include <linux/delay.h>
#include <linux/tracepoint.h>

#include "flow/flow.h"

struct iospan_hook {
	const char *name;
	const char *costs;	/* what is lost without it; NULL if nothing works */
	u32 categories;		/* any of these needs it */
	void *probe;					/* of a tracepoint */
	void (*entry)(struct ftrace_regs *fregs);	/* or of a function */
	ftrace_func_t direct;		/* for one on every write's way, see HOT_FUNCTION() */
	const void *exported;		/* the function, if a module may name it */

	/* Under the attach lock. */
	struct tracepoint *tracepoint;
	unsigned long address;
	bool attached;
	bool failed;
};

struct iospan_layer {
	const char *module;		/* that it may be built as */
	const char *landmark;		/* a tracepoint that shows that it is there */
	struct iospan_hook *hooks;	/* attached in this order, and detached in reverse */
	const struct iospan_rule *rules;
	struct iospan_filesystem filesystem;	/* if it is one */

	/* Under the attach lock. */
	bool present;
	bool resolved;
	struct module *owner;
};

#ifdef IOSPAN_DEBUG
extern unsigned int iospan_hook_delay_us;

/* Holds a hook open, so that a missing wait at unload has something to race with. */
static inline void iospan_hook_dawdle(void)
{
	if (unlikely(READ_ONCE(iospan_hook_delay_us)) && in_task() && !irqs_disabled())
		udelay(min(READ_ONCE(iospan_hook_delay_us), 2000U));
}
#else
static inline void iospan_hook_dawdle(void)
{
}
#endif

/* From 6.13 on, tracepoints may leave preemption on. */
#define PROBE_GUARDED(statement)			\
do {							\
	if (KERNEL_FROM(6, 13))				\
		preempt_disable_notrace();		\
	iospan_hook_dawdle();				\
	statement;					\
	if (KERNEL_FROM(6, 13))				\
		preempt_enable_notrace();		\
} while (0)

/*
 * Defines the probe of a tracepoint, whose header must have been included: the
 * build fails unless the prototypes agree.  @body may use the parameters.
 */
#define PROBE(event, body, ...)		PROBE_(event, body, ##__VA_ARGS__)
#define PROBE_(event, body, ...)					\
	static void probe_##event(void *data, ##__VA_ARGS__)		\
	{								\
		check_trace_callback_type_##event(probe_##event);	\
		PROBE_GUARDED(body);					\
	}

/*
 * For a tracepoint whose prototype has changed, which stable kernels do too: the
 * header picks between two lists of parameters, each given in parentheses.
 */
#define PROBE_EITHER(event, body, ...)	PROBE_EITHER_(event, body, __VA_ARGS__)
#define PROBE_EITHER_(event, body, old, new)					\
	static void __maybe_unused old_##event(void *data, UNWRAP old)		\
	{									\
		PROBE_GUARDED(body);						\
	}									\
	static void __maybe_unused new_##event(void *data, UNWRAP new)		\
	{									\
		static_assert(FITS(event, old_##event) || FITS(event, new_##event)); \
		PROBE_GUARDED(body);						\
	}

#define UNWRAP(...)		__VA_ARGS__
#define FITS(event, probe) \
	__same_type(&check_trace_callback_type_##event, void (*)(typeof(&probe)))

#define TRACEPOINT_EITHER(event, needed_by, loss)				\
	{ .name = #event, .categories = needed_by, .costs = loss,		\
	  .probe = FITS(event, old_##event) ? (void *)old_##event : (void *)new_##event }

#define TRACEPOINT(event, needed_by, loss)	TRACEPOINT_(event, needed_by, loss)
#define TRACEPOINT_(event, needed_by, loss)	\
	{ .name = #event, .probe = probe_##event, .categories = needed_by, .costs = loss }

#define FUNCTION(function, handler, needed_by, loss, ...)				\
	{ .name = __stringify(function), .entry = handler, .categories = needed_by,	\
	  .costs = loss, __VA_ARGS__ }

/*
 * Functions share one ftrace_ops and a dispatcher.  A handler that every write
 * passes is worth an ops of its own, which calls what DEFINE_HOT() makes.
 */
#define DECLARE_HOT(handler)							\
	void handler##_hot(unsigned long ip, unsigned long parent_ip,		\
			   struct ftrace_ops *ops, struct ftrace_regs *fregs)

#define DEFINE_HOT(handler)							\
	DECLARE_HOT(handler)							\
	{									\
		preempt_disable_notrace();					\
		iospan_hook_dawdle();						\
		handler(fregs);							\
		preempt_enable_notrace();					\
	}

#define HOT_FUNCTION(function, handler, needed_by, loss, ...)			\
	{ .name = #function, .direct = handler##_hot, .categories = needed_by,	\
	  .costs = loss, __VA_ARGS__ }

/* Either @kind of hook, on a function that the linker can find and so spare us the search. */
#define EXPORTED(kind, function, ...)	kind(function, __VA_ARGS__, .exported = function)

/* Argument @n of a hooked function. */
#define ARG(type, n)	((type)ftrace_arg(fregs, n))

/* For functions that a header declares: fails the build unless this is its type. */
#define EXPECT(function, type)	static_assert(__same_type(&function, type))

#define NO_HOOKS	((struct iospan_hook []){ {} })
#define TYPES(...)	((const char *const []){ __VA_ARGS__, NULL })

/* Beside the categories: the hooks that any session needs. */
#define HOOKS_BASE	BIT(31)
/* I/O cannot be linked without following the data, nor the other way round. */
#define HOOKS_DATA	(IOSPAN_CATEGORY_BLOCK | IOSPAN_CATEGORY_DURABILITY)

#define ANY_SESSION	HOOKS_BASE
#define FOR_CPU		IOSPAN_CATEGORY_CPU
#define FOR_SLEEP	IOSPAN_CATEGORY_SLEEP
#define FOR_DATA	HOOKS_DATA

void iospan_syscalls_init(void);

/* Shared by the filesystems. */
DECLARE_HOT(iospan_write_method);
void iospan_fsync_method(struct ftrace_regs *fregs);
void iospan_shutdown_method(struct ftrace_regs *fregs);

/*
 * In the order of attaching.  sched_switch keeps every other hook's idea of the current
 * task, so it comes first and goes last.  Kbuild lists the filesystems.
 */
#define IOSPAN_LAYERS(layer) \
	layer(sched) layer(cache) layer(block) IOSPAN_FILESYSTEMS(layer) layer(async) layer(syscall)

#define DECLARE_LAYER(name)	extern struct iospan_layer iospan_##name##_layer;

IOSPAN_LAYERS(DECLARE_LAYER)

#endif /* IOSPAN_HOOKS_H */
