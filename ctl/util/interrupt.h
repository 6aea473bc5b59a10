/* SPDX-License-Identifier: GPL-2.0 */
/* Time, and the signals that ask a command to wind up: SIGINT, SIGTERM and SIGHUP. */
#ifndef CTL_INTERRUPT_H
#define CTL_INTERRUPT_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NS_PER_US	UINT64_C(1000)
#define NS_PER_MS	UINT64_C(1000000)
#define NS_PER_S	UINT64_C(1000000000)
#define NEVER		UINT64_MAX

uint64_t now_ns(void);
/* Add it to such a time to get that of the wall clock. */
uint64_t unix_offset_now(void);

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
