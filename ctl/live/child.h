/* SPDX-License-Identifier: GPL-2.0 */
/* The command that is traced.  It is held before exec, so that a session can name its pid. */
#ifndef CTL_CHILD_H
#define CTL_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

struct child {
	pid_t pid;
	const char *name;
	int gate;		/* a byte releases it; it answers with errno if exec fails */
	bool exited;
	int status;		/* as a shell would give it */
};

void child_fork(struct child *child, char **command);
/* Dies with status 126 or 127 if the command cannot start. */
void child_release(struct child *child);
/* Whether it has exited. */
bool child_reap(struct child *child, bool wait);

#endif /* CTL_CHILD_H */
