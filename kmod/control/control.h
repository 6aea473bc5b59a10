/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: control: making, changing and ending sessions
 *
 * The first session brings up the tables and attaches the hooks that it needs, and
 * the last takes them down, so an idle module costs no time and next to no memory.
 *
 * Locks
 *   The control mutex, and inside it either the worker's or the mutex for attaching.
 * Contexts
 *   Process context.  All of this may sleep.
 */
#ifndef IOSPAN_CONTROL_H
#define IOSPAN_CONTROL_H

#include "hooks/hooks.h"
#include "attach.h"
#include "engine.h"

struct iospan_settings {
	u64 slower;
	u32 categories;
	u32 counters;
	struct iospan_filter *filter;
};

/* Changes the settings, which start as the session's or as the defaults. */
struct iospan_change {
	int (*edit)(struct iospan_settings *settings, void *arg);
	void *arg;
	const char *refusal;	/* set on failure, unless edit() failed */
};

int iospan_control_new(char *name, const struct iospan_follower *owner, u32 ring_bytes,
		       struct iospan_change *change);
int iospan_control_set(const char *name, struct iospan_change *change);
int iospan_control_delete(const char *name);
int iospan_control_finish(const char *name);
int iospan_control_follow(const char *name, const struct iospan_follower *follower);
void iospan_control_closed(const struct net *net, u32 portid);

void iospan_control_init(void);
void iospan_control_exit(void);

#endif /* IOSPAN_CONTROL_H */
