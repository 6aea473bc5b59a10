// SPDX-License-Identifier: LGPL-2.1-or-later
#include <errno.h>
#include <stdlib.h>

#include "base/filter.h"
#include "base/options.h"

#define COMM_LENGTH	15	/* the kernel cuts a name off here */

char *iospan_tidy_comm(const char *typed)
{
	return strndup(typed, COMM_LENGTH);
}

/* A copy without doubled or trailing slashes. */
static char *tidy_slashes(const char *prefix, const char *path)
{
	char *copy = malloc(strlen(prefix) + strlen(path) + 1), *at;

	if (!copy)
		return NULL;
	for (at = stpcpy(copy, prefix); *path; path++)
		if (*path != '/' || at == copy || at[-1] != '/')
			*at++ = *path;
	at -= at > copy + 1 && at[-1] == '/';
	*at = '\0';
	return copy;
}

char *iospan_tidy_path(const char *typed)
{
	return tidy_slashes("", typed);
}

char *iospan_tidy_cgroup(const char *typed)
{
	size_t root = strlen(CGROUP_ROOT);

	if (!strncmp(typed, CGROUP_ROOT, root) && (!typed[root] || typed[root] == '/'))
		typed += root;
	else if (!strncmp(typed, "0::", 3))	/* as /proc/PID/cgroup has it */
		typed += 3;
	return tidy_slashes("/", typed);
}

static const char *keep_tidy(struct pool *pool, char *(*tidy)(const char *), const char *typed)
{
	char *name = typed ? tidy(typed) : NULL;
	const char *kept = pool_string(pool, name);

	pool->failed |= typed && !name;
	free(name);
	return kept;
}

/* The name of a filter that has an empty value, or NULL. */
static const char *find_empty(const struct iospan_filter *filter)
{
	for (size_t i = 0; i < filter->n_pids; i++)
		if (!filter->pids || !filter->pids[i])
			return "pid";
	for (size_t i = 0; i < filter->n_devices; i++)
		if (!filter->devices || !filter->devices[i] || !*filter->devices[i])
			return "device";
	if (filter->comm && !*filter->comm)
		return "comm";
	if (filter->cgroup && !*filter->cgroup)
		return "cgroup";
	return filter->path && !*filter->path ? "path" : NULL;
}

int filter_copy(struct iospan_filter *ours, const struct iospan_filter *theirs, struct pool *pool,
		struct message *error)
{
	const char *empty;

	if (!options_copy(ours, sizeof(*ours), theirs))
		return message_set(error, -EINVAL, "the filter has no size, or needs a newer libiospan");
	ours->prefix = ours->prefix ?: "filter.";
	empty = find_empty(ours);
	if (empty)
		return message_set(error, -EINVAL, "%s%s has an empty value", ours->prefix, empty);
	ours->pids = pool_copy(pool, ours->pids, ours->n_pids * sizeof(*ours->pids));
	ours->comm = keep_tidy(pool, iospan_tidy_comm, ours->comm);
	ours->cgroup = keep_tidy(pool, iospan_tidy_cgroup, ours->cgroup);
	ours->path = keep_tidy(pool, iospan_tidy_path, ours->path);
	return pool->failed ? message_set(error, -ENOMEM, "out of memory") : 0;
}
