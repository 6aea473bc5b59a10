/* SPDX-License-Identifier: GPL-2.0 */
/* The signals that ask a command to wind up: SIGINT, SIGTERM and SIGHUP. */
#ifndef CTL_INTERRUPT_H
#define CTL_INTERRUPT_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

#include "util/clock.h"

/* A reader that closes our pipe has had enough: we exit quietly, with this status. */
extern int closed_pipe_status;

/* From now on such a signal is only noted. */
void interrupt_catch(void);
/* From now on it kills, and unpublished output is removed.  A command starts so. */
void interrupt_release(void);
/* The signal that came, or 0. */
int interrupted(void);
/* Send those that do not come from the terminal on to a process too, or to none for 0. */
void interrupt_forward(int pid);
/* Sleep until "fd" (it may be -1) is readable, which gives true, the deadline, or a signal. */
bool wait_until(int fd, uint64_t deadline_ns);
/* The same, for any event that poll() would report. */
bool wait_for_any(struct pollfd *fds, size_t n, uint64_t deadline_ns);

#endif /* CTL_INTERRUPT_H */
