// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/fail.h"
#include "util/output.h"

static struct output *unpublished;

void output_abandon_all(void)
{
	for (struct output *output = unpublished; output; output = output->next)
		if (!output->kept)
			unlink(output->temporary);
}

static void __noreturn cannot_write(const struct output *output)
{
	die("cannot write %s: %m", output->name);
}

static void open_temporary(struct output *output, const char *path)
{
	const char *slash;
	int fd;

	/* Through a symbolic link, the file is replaced and the link stays. */
	output->target = must(realpath(path, NULL) ?: strdup(path));
	slash = strrchr(output->target, '/');
	if (asprintf(&output->temporary, "%.*s.iospan-XXXXXX",
		     slash ? (int)(slash + 1 - output->target) : 0, output->target) < 0)
		cannot_write(output);
	fd = mkostemp(output->temporary, O_CLOEXEC);
	if (fd < 0)
		cannot_write(output);
	output->next = unpublished;
	unpublished = output;
	output->file = fdopen(fd, "w");
}

/* Such a name stands for a descriptor that the shell has opened, whatever lies behind it. */
static bool names_a_descriptor(const char *path)
{
	return !strncmp(path, "/dev/std", 8) || !strncmp(path, "/dev/fd/", 8) ||
	       !strncmp(path, "/proc/self/fd/", 14);
}

struct output *output_open(const char *path, FILE *fallback)
{
	struct output *output = must(calloc(1, sizeof(*output)));
	struct stat status;

	if (!path || !strcmp(path, "-")) {
		output->file = path ? stdout : fallback;
		output->name = output->file == stdout ? "standard output" : "standard error";
		return output;
	}
	output->name = path;
	if (stat(path, &status) ? errno == ENOENT :
	    S_ISREG(status.st_mode) && !names_a_descriptor(path))
		open_temporary(output, path);
	else
		output->file = fopen(path, "ae");
	if (!output->file)
		cannot_write(output);
	return output;
}

void output_flush(struct output *output)
{
	if (fflush(output->file) || ferror(output->file))
		cannot_write(output);
}

void output_publish(struct output *output)
{
	struct output **link = &unpublished;

	output_flush(output);
	if (!output->target)
		return;
	/* An old file gives way only to one that would survive a crash. */
	if ((!access(output->target, F_OK) && fsync(fileno(output->file))) ||
	    rename(output->temporary, output->target))
		cannot_write(output);
	while (*link != output)
		link = &(*link)->next;
	*link = output->next;
	free(output->temporary);
	free(output->target);
	output->temporary = NULL;
	output->target = NULL;
}

void output_keep(struct output *output)
{
	char *partial;

	if (!output->target || output->kept)
		return;
	if (access(output->target, F_OK)) {
		output_publish(output);
		return;
	}
	output->kept = true;
	if (asprintf(&partial, "%s.partial%s", output->target, strrchr(output->temporary, '-')) < 0)
		return;
	if (!rename(output->temporary, partial)) {
		free(output->temporary);
		output->temporary = partial;
	} else {
		free(partial);
	}
}

void output_commit(struct output *output)
{
	output_publish(output);
	if (output->file != stdout && output->file != stderr && fclose(output->file))
		cannot_write(output);
	free(output);
}
