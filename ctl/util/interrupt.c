// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "util/interrupt.h"
#include "util/output.h"

int closed_pipe_status;

static volatile sig_atomic_t catching, caught, forward_to;
static volatile sig_atomic_t unheeded;	/* a signal came that no wait has returned for */

static void on_interrupt(int number, siginfo_t *info, void *context)
{
	int saved = errno;

	if (!catching) {
		output_abandon_all();
		signal(number, SIG_DFL);
		raise(number);
	}
	/* The terminal has signalled the whole process group. */
	if (forward_to && info->si_code != SI_KERNEL)
		kill(forward_to, number);
	caught = number;
	unheeded = true;
	errno = saved;
}

static void on_child(int number, siginfo_t *info, void *context)
{
	unheeded = true;
}

static void on_closed_pipe(int number, siginfo_t *info, void *context)
{
	output_abandon_all();
	_exit(closed_pipe_status);
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *), bool if_ignored)
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigaction old;

	sigaction(number, NULL, &old);
	if (if_ignored || old.sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

/* What was ignored stays so, for nohup and for the command that inherits it. */
void interrupt_release(void)
{
	catching = false;
	handle(SIGINT, on_interrupt, false);
	handle(SIGTERM, on_interrupt, false);
	handle(SIGHUP, on_interrupt, false);
	handle(SIGPIPE, on_closed_pipe, false);
}

/* A script's background jobs ignore SIGINT, and yet it stops them with "kill -INT". */
void interrupt_catch(void)
{
	catching = true;
	handle(SIGINT, on_interrupt, true);
	handle(SIGTERM, on_interrupt, true);
	handle(SIGPIPE, on_closed_pipe, true);
	handle(SIGCHLD, on_child, true);
}

int interrupted(void)
{
	return caught;
}

void interrupt_forward(int pid)
{
	forward_to = pid;
}

bool wait_for_any(struct pollfd *fds, size_t n, uint64_t deadline_ns)
{
	uint64_t now = now_ns(), left = deadline_ns > now ? deadline_ns - now : 0;
	struct timespec timeout = { (time_t)(left / NS_PER_S), (long)(left % NS_PER_S) };
	sigset_t all, usual, asleep;
	bool ready;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &usual);
	/* Nothing else says that a command has exited, and we may have been started with it blocked. */
	asleep = usual;
	sigdelset(&asleep, SIGCHLD);
	ready = !unheeded && ppoll(fds, n, deadline_ns == NEVER ? NULL : &timeout, &asleep) > 0;
	unheeded = false;
	sigprocmask(SIG_SETMASK, &usual, NULL);
	return ready;
}

bool wait_until(int fd, uint64_t deadline_ns)
{
	return wait_for_any(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, deadline_ns);
}
