// SPDX-License-Identifier: GPL-2.0
/*
 * In "iospan trace | tee log", each line that tee writes would be traced and so make
 * another.  A process is downstream if its standard input is a pipe that we, or
 * another such process, write.  One that merely holds the pipe, as the shell does
 * while it builds the pipeline, is not.
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "live/downstream.h"
#include "util/text.h"

/* The shell may not have started the next command yet. */
#define PATIENCE	20
#define PATIENCE_US	10000

struct pipeline {
	uint32_t *pids;
	size_t n;
};

static void add(struct pipeline *pipeline, uint32_t pid)
{
	for (size_t i = 0; i < pipeline->n; i++)
		if (pipeline->pids[i] == pid)
			return;
	if (pipeline->n < IOSPAN_FILTER_MAX)
		pipeline->pids[pipeline->n++] = pid;
}

static bool add_readers(struct pipeline *pipeline, const struct stat *pipe)
{
	DIR *processes = opendir("/proc");
	const struct dirent *entry;
	bool found = false;

	if (!processes)
		return true;
	while ((entry = readdir(processes))) {
		uint32_t pid = strtoul(entry->d_name, NULL, 10);
		struct statx input;

		/* Another process's input may lie on a server that does not answer. */
		if (pid && !statx(dirfd(processes), text_format("%u/fd/0", pid).s,
				  AT_STATX_DONT_SYNC, STATX_INO | STATX_TYPE, &input) &&
		    S_ISFIFO(input.stx_mode) && input.stx_ino == pipe->st_ino &&
		    makedev(input.stx_dev_major, input.stx_dev_minor) == pipe->st_dev) {
			add(pipeline, pid);
			found = true;
		}
	}
	closedir(processes);
	return found;
}

static void follow(struct pipeline *pipeline, const struct stat *pipe, int tries)
{
	while (S_ISFIFO(pipe->st_mode) && !add_readers(pipeline, pipe) && tries--)
		usleep(PATIENCE_US);
}

static void follow_outputs(struct pipeline *pipeline, uint32_t pid)
{
	DIR *fds = opendir(text_format("/proc/%u/fd", pid).s);
	const struct dirent *entry;

	if (!fds)
		return;
	while ((entry = readdir(fds))) {
		long fd = strtol(entry->d_name, NULL, 10);
		struct stat link, file;

		/* The link's own mode tells how the descriptor was opened. */
		if (fd && fd != STDERR_FILENO &&
		    !fstatat(dirfd(fds), entry->d_name, &link, AT_SYMLINK_NOFOLLOW) &&
		    link.st_mode & 0200 && !fstatat(dirfd(fds), entry->d_name, &file, 0))
			follow(pipeline, &file, fd == STDOUT_FILENO ? PATIENCE : 0);
	}
	closedir(fds);
}

size_t find_downstream(uint32_t pids[IOSPAN_FILTER_MAX])
{
	struct pipeline pipeline = { .pids = pids };
	struct stat output;

	if (!fstat(STDOUT_FILENO, &output))
		follow(&pipeline, &output, PATIENCE);
	for (size_t i = 0; i < pipeline.n; i++)
		follow_outputs(&pipeline, pids[i]);
	return pipeline.n;
}
