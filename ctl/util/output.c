// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel resolves the name, so that fs.protected_symlinks and its kin apply as they
 * do to a shell's ">".  From then on the directory is held open, and whoever can
 * change the path can no longer change where the file goes.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/fail.h"
#include "util/output.h"

static struct output *unpublished;

void output_abandon_all(void)
{
	for (struct output *output = unpublished; output; output = output->next)
		if (!output->kept)
			unlinkat(output->directory, basename(output->temporary), 0);
}

static void __noreturn cannot_write(const struct output *output)
{
	die("cannot write %s: %m", output->name);
}

/* The path of "name" in the directory of "path". */
static char *beside(const char *path, const char *name)
{
	char *result;

	if (asprintf(&result, "%.*s%s", (int)(basename(path) - path), path, name) < 0)
		die("out of memory");
	return result;
}

static void hold_directory(struct output *output, char *target)
{
	char *path = beside(target, ".");

	output->target = target;
	output->directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (output->directory < 0)
		cannot_write(output);
	free(path);
}

/*
 * Through a symbolic link, the file is replaced and the link stays.  realpath() obeys
 * no rule of the kernel's, so it must arrive at the file that the kernel "found".
 */
static void hold_directory_of(struct output *output, const struct stat *found)
{
	char *target = realpath(output->name, NULL);
	struct stat status;

	if (!target)
		cannot_write(output);
	hold_directory(output, target);
	if (fstatat(output->directory, basename(target), &status, AT_SYMLINK_NOFOLLOW))
		cannot_write(output);
	if (status.st_dev != found->st_dev || status.st_ino != found->st_ino)
		die("cannot write %s: it changed while it was being opened", output->name);
}

/* fs.protected_regular guards files in sticky directories, but only against O_CREAT. */
static void ask_to_replace(const struct output *output)
{
	struct stat directory;
	int fd;

	if (!fstat(output->directory, &directory) && !(directory.st_mode & S_ISVTX))
		return;
	fd = openat(output->directory, basename(output->target),
		    O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	if (fd < 0)
		cannot_write(output);
	close(fd);
}

static void open_temporary(struct output *output)
{
	char name[sizeof(".iospan-XXXXXX")];
	uint32_t random;
	int fd;

	do {
		if (getrandom(&random, sizeof(random), GRND_INSECURE) < 0)
			cannot_write(output);
		snprintf(name, sizeof(name), ".iospan-%06" PRIx32, random >> 8);
		fd = openat(output->directory, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	} while (fd < 0 && errno == EEXIST);
	if (fd < 0)
		cannot_write(output);
	output->temporary = beside(output->target, name);
	output->next = unpublished;
	unpublished = output;
	output->file = fdopen(fd, "w");
}

static void open_in_place(struct output *output)
{
	int fd = open(output->name, O_WRONLY | O_APPEND | O_CREAT | O_NOCTTY | O_CLOEXEC, 0600);

	if (fd >= 0)
		output->file = fdopen(fd, "a");
}

static bool target_exists(const struct output *output)
{
	return !faccessat(output->directory, basename(output->target), F_OK, 0);
}

static int rename_temporary(const struct output *output, const char *path)
{
	return renameat(output->directory, basename(output->temporary), output->directory,
			basename(path));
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
	if (stat(path, &status)) {
		if (errno != ENOENT)
			cannot_write(output);
		hold_directory(output, must(strdup(path)));
		open_temporary(output);
	} else if (S_ISREG(status.st_mode) && !names_a_descriptor(path)) {
		hold_directory_of(output, &status);
		ask_to_replace(output);
		open_temporary(output);
	} else {
		open_in_place(output);
	}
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
	if ((target_exists(output) && fsync(fileno(output->file))) ||
	    rename_temporary(output, output->target))
		cannot_write(output);
	while (*link != output)
		link = &(*link)->next;
	*link = output->next;
	close(output->directory);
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
	if (!target_exists(output)) {
		output_publish(output);
		return;
	}
	output->kept = true;
	if (asprintf(&partial, "%s.partial%s", output->target, strrchr(output->temporary, '-')) < 0)
		return;
	if (!rename_temporary(output, partial)) {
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
