/* SPDX-License-Identifier: GPL-2.0 */
/*
 * live/ is what the tool does around a running module: choosing or making a session
 * (here), running a command in it, reading it until it is time to stop, and writing a
 * recording.  Everything in it dies with one line on failure.
 */
#ifndef CTL_SESSION_H
#define CTL_SESSION_H

#include "cli/options.h"
#include "util/check.h"

enum session_use {
	/* --session or "default"; if there is none, say how to start one. */
	SESSION_EXISTING,
	/* The same, but a temporary one if settings were given or "default" is absent. */
	SESSION_ANY,
	/* As SESSION_ANY, but a temporary one retains nothing unless --slower is given. */
	SESSION_TOTALS,
	/* As SESSION_ANY, but a temporary one retains from 1 ms unless --slower is given. */
	SESSION_SLOW,
	/* A temporary one, which retains everything unless --slower is given. */
	SESSION_OWN,
	/* The same for a command of ours, whose descendants cannot be reading our output. */
	SESSION_COMMAND,
};

struct session {
	struct iospan *io;
	struct iospan_model *model;
	bool own;			/* temporary, and made by us */
};

/* A connection, with no session chosen. */
struct iospan *session_connect(void);
/* With the filters resolved on this machine.  Its strings last as long as the connection. */
struct iospan_settings session_settings(struct iospan *io, const struct options *options);

void session_open(struct session *session, const struct options *options, enum session_use use);
/* Have a session that is not our own wake us, and ignore us and whoever reads our output. */
void session_follow(struct session *session, unsigned int flags);
void session_close(struct session *session);

#endif /* CTL_SESSION_H */
