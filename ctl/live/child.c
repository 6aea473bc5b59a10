// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "live/child.h"
#include "util/fail.h"
#include "util/interrupt.h"

static void __noreturn hold_and_exec(int gate, char **command)
{
	int error;
	char go;

	/* If the parent fails first, the command must not run untraced. */
	if (read(gate, &go, 1) == 1) {
		execvp(command[0], command);
		error = errno;
		send(gate, &error, sizeof(error), MSG_NOSIGNAL);
	}
	_exit(STATUS_CANNOT_RUN);
}

void child_fork(struct child *child, char **command)
{
	int gate[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate))
		die("cannot start %s: %m", command[0]);
	*child = (struct child){ .pid = fork(), .name = command[0], .gate = gate[0] };
	if (child->pid < 0)
		die("cannot start %s: %m", command[0]);
	if (!child->pid) {
		close(gate[0]);
		hold_and_exec(gate[1], command);
	}
	close(gate[1]);
}

void child_release(struct child *child)
{
	int error;

	interrupt_forward(child->pid);
	send(child->gate, "", 1, MSG_NOSIGNAL);
	if (read(child->gate, &error, sizeof(error)) == sizeof(error)) {
		failure_status = error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
		die("cannot run %s: %s", child->name, strerror(error));
	}
	close(child->gate);
}

bool child_reap(struct child *child, bool wait)
{
	siginfo_t info = { };

	if (child->exited)
		return true;
	/* Signals are forwarded to its pid, which must stay taken until that has stopped. */
	if (waitid(P_PID, child->pid, &info, WEXITED | WNOWAIT | (wait ? 0 : WNOHANG)))
		die("cannot wait for %s: %m", child->name);
	if (!info.si_pid)
		return false;
	interrupt_forward(0);
	waitpid(child->pid, NULL, 0);
	child->status = info.si_status + (info.si_code == CLD_EXITED ? 0 : 128);
	child->exited = true;
	closed_pipe_status = child->status;
	return true;
}
