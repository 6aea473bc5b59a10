/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading a session's records until it is time to stop: the command has exited
 * and --linger is over, --duration is over, a signal came, or the consumer has
 * had enough.  Everything here dies with one line on failure.
 */
#ifndef CTL_CAPTURE_H
#define CTL_CAPTURE_H

#include <stdio.h>

#include "live/child.h"
#include "live/session.h"

struct capture {
	struct session session;
	const struct options *options;
	struct child child;		/* its pid is 0 if there is no command */
	/* Counted by a session that was there before us. */
	uint64_t calls_before;
	uint64_t retained_before;
	uint64_t unseen_before;
};

struct capture_consumer {
	/* Each returns 0, a positive number to stop, or a negative errno. */
	iospan_batch_fn batch;
	/*
	 * Optional: before each sleep, and every 100 ms while records come.  It may
	 * set the time by which it wants to be called again, if none do.
	 */
	int (*tick)(void *arg, uint64_t *due_ns);
	void *arg;
	/* Optional: the capture ends when nobody reads this any more. */
	FILE *output;
	/* It may be slower than a writer, and takes batches of any size: a backlog is put aside. */
	bool slow;
};

/* With a "command" (it may be NULL or empty) the session is our own, and the command is held. */
void capture_open(struct capture *capture, const struct options *options, char **command,
		  enum session_use use);
/*
 * Release the command and read.  A session of our own is then finished and read
 * to its end, so "batch" is still called after it has asked to stop.
 */
void capture_run(struct capture *capture, const struct capture_consumer *consumer);
/* Wait for the command, and return its exit status, or 0 if there is none. */
int capture_close(struct capture *capture);

#endif /* CTL_CAPTURE_H */
