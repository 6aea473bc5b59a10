// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "live/session.h"
#include "live/writer.h"
#include "util/fail.h"

#define EVENTS_MAX	256
#define ATTACHMENTS_MAX	64
#define LABEL_MAX	255

struct attachment {
	const char *name, *format, *path;
};

static const char *events[EVENTS_MAX];
static struct attachment attachments[ATTACHMENTS_MAX];
static size_t n_events, n_attachments;

const char *writer_parse_events(const char *text, void *unused)
{
	char *rest = must(strdup(text)), *name;
	size_t before = n_events;

	/* As in tracefs's directories: sched/sched_waking. */
	for (char *slash = rest; (slash = strchr(slash, '/'));)
		*slash = ':';
	while ((name = strsep(&rest, ", \t\r\n"))) {
		if (n_events == EVENTS_MAX)
			return "there are more than 256; \"system:*\" takes a whole system";
		if (*name)
			events[n_events++] = name;
	}
	return n_events > before ? NULL : "expected tracepoints, such as sched:sched_waking";
}

bool writer_has_events(void)
{
	return n_events;
}

const char *writer_parse_attachment(const char *text, void *unused)
{
	char *path = must(strdup(text)), *format = strsep(&path, "="), *name = strsep(&format, ":");
	const char *dot = path ? strrchr(basename(path), '.') : NULL;

	if (!*name || !path || !*path)
		return "expected NAME=FILE, or NAME:FORMAT=FILE";
	if (path - name > LABEL_MAX + 1)
		return "its name and format are longer than 255 bytes";
	if (n_attachments == ATTACHMENTS_MAX)
		return "there are more than 64";
	for (size_t i = 0; i < n_attachments; i++)
		if (!strcmp(attachments[i].name, name))
			return "another attachment has that name";
	attachments[n_attachments++] = (struct attachment){
		name, format && *format ? format : dot && dot[1] ? dot + 1 : "binary", path,
	};
	return NULL;
}

void writer_open(struct writer *writer, const struct options *options, bool has_command)
{
	if (!options->output)
		die_usage("say where the recording goes: -o FILE, or -o - for standard output");
	for (size_t i = 0; i < n_attachments && !has_command; i++)
		if (access(attachments[i].path, R_OK))
			die("cannot attach %s: %m", attachments[i].path);
	*writer = (struct writer){ .output = output_open(options->output, stdout) };
	if (isatty(fileno(writer->output->file)))
		die_usage("a recording is not for a terminal; give -o FILE, or a pipe");
	if (writer->output->file != stdout || !has_command)
		return;
	/* The command's own output must not get into the recording. */
	writer->output->file = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w");
	if (!writer->output->file || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		die("cannot write standard output: %m");
}

/* However we end, SIGKILL included, the tracepoints must not stay attached. */
static void remove_after_us(const char *directory)
{
	int lifeline[2];
	pid_t pid;
	char byte;

	pid = pipe2(lifeline, O_CLOEXEC) ? -1 : fork();
	if (pid < 0)
		die("cannot start a process: %m");
	if (pid) {
		close(lifeline[0]);
		return;
	}
	setsid();
	dup2(lifeline[0], STDIN_FILENO);
	closefrom(STDOUT_FILENO);
	if (TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1)) < 0)
		_exit(1);
	/* It is busy until the kernel has closed our other files too. */
	for (int tries = 0; tries < 100 && rmdir(directory) && errno == EBUSY; tries++)
		usleep(100000);
	_exit(0);
}

void writer_arm(struct writer *writer, struct iospan *io, uint64_t max_bytes)
{
	int error = 0;

	writer->io = io;
	writer->recorder = must(iospan_recorder_new(io, max_bytes));
	for (size_t i = 0; i < n_events && !error; i++)
		error = iospan_recorder_trace(writer->recorder, events[i]);
	if (iospan_recorder_instance(writer->recorder))
		remove_after_us(iospan_recorder_instance(writer->recorder));
	session_check(io, error);
}

void writer_begin(struct writer *writer)
{
	session_check(writer->io,
		      iospan_recorder_begin(writer->recorder, fileno(writer->output->file)));
}

static bool carry(struct writer *writer, const struct attachment *attachment)
{
	int fd = open(attachment->path, O_RDONLY | O_CLOEXEC), error;

	if (fd < 0) {
		note("cannot attach %s: %m", attachment->path);
		return false;
	}
	error = iospan_recorder_attach(writer->recorder, attachment->name, attachment->format, fd);
	if (error)
		note("%s", iospan_error(writer->io));
	close(fd);
	return !error;
}

bool writer_finish(struct writer *writer)
{
	struct output *output = writer->output;
	int error = iospan_recorder_summarise(writer->recorder);
	bool whole = true;

	for (size_t i = 0; i < n_attachments && !error; i++)
		whole &= carry(writer, &attachments[i]);
	if (error || iospan_recorder_end(writer->recorder)) {
		note("%s", iospan_error(writer->io));
		whole = false;
	}
	iospan_recorder_free(writer->recorder);
	if (whole)
		output_commit(output);
	else if (output->kept)
		note("%s is unchanged, and what was recorded is in %s", output->name, output->temporary);
	return whole;
}
