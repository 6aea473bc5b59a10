// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * What to do about a finding.  A stage's own advice is for when nobody is to blame.
 * The same wait behind a neighbour, behind one's own work or at one's own limit has
 * three different remedies.  A command comes last, after a colon, ready to paste.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "analysis/analysis.h"

#define CGROUPS		"/sys/fs/cgroup"
/* A neighbour is held to this part of what it moved, and to no less than that many bytes. */
#define RATE_DIVISOR	4
#define RATE_LEAST	(128 << 10)

/* As one word for a shell. */
static void put_quoted(FILE *out, const char *before, const char *text, const char *after)
{
	fprintf(out, "'%s", before);
	for (; *text; text++)
		fputs(*text == '\'' ? "'\\''" : (char []){ *text, 0 }, out);
	fprintf(out, "%s'", after);
}

/* The module cuts a very long path short. */
static bool is_own_cgroup(const char *cgroup)
{
	size_t length = cgroup ? strlen(cgroup) : 0;

	return length > 1 && (length < 3 || strcmp(cgroup + length - 3, "..."));
}

static bool is_doing(const struct iospan_detail *detail, const char *part)
{
	return detail->op && strstr(detail->op, part);
}

static void advise_on_limit(FILE *out, const struct iospan_row *limit)
{
	const char *name = limit->name ?: "limit", *cgroup = limit->task.cgroup;
	char file[IOSPAN_NAME_MAX];

	if (!strcmp(name, "wbt_lat_usec")) {
		fputs("turning the disk's writeback throttling off", out);
		if (limit->device) {
			fputs(": echo 0 > ", out);
			put_quoted(out, "/sys/block/", limit->device, "/queue/wbt_lat_usec");
		}
	} else if (!strcmp(name, "io.cost")) {
		fputs("raising the io.weight of its cgroup, or correcting the disk's io.cost.model", out);
	} else if (!strcmp(name, "io.latency")) {
		fputs("relaxing the io.latency of the cgroup that is protected from it: grep -r . --include=io.latency " CGROUPS,
		      out);
	} else {
		fprintf(out, "raising the %s of its own cgroup", name);
		if (!is_own_cgroup(cgroup))
			return;
		fputs(strcmp(name, "cpu.max") ? ", or of one above it: cat " :
						", or lifting it: echo max > ", out);
		snprintf(file, sizeof(file), "/%s", name);
		put_quoted(out, CGROUPS, cgroup, file);
	}
}

/* A limit on a cgroup that the victim is in would slow that too. */
static bool can_be_limited(const struct iospan_row *culprit)
{
	return is_own_cgroup(culprit->task.cgroup) &&
	       !(culprit->detail->traits & IOSPAN_TRAIT_SAME_CGROUP);
}

/* The command that writes a value to one of its cgroup's files.  Writeback needs both controllers. */
static void set_limit(FILE *out, const struct iospan_row *culprit, const char *value,
		      const char *file)
{
	const char *cgroup = culprit->task.cgroup;
	char above[ADVICE_SIZE];

	fputs(": ", out);
	if (culprit->detail->traits & IOSPAN_TRAIT_NO_CONTROLLERS) {
		fputs("echo '+io +memory' | tee", out);
		for (const char *slash = cgroup; slash; slash = strchr(slash + 1, '/')) {
			snprintf(above, sizeof(above), "%.*s", (int)(slash - cgroup), cgroup);
			fputc(' ', out);
			put_quoted(out, CGROUPS, above, "/cgroup.subtree_control");
		}
		fputs(" && ", out);
	}
	fprintf(out, "echo '%s' > ", value);
	put_quoted(out, CGROUPS, cgroup, file);
}

static void limit_io(FILE *out, const struct iospan_row *culprit, const char *name)
{
	const struct iospan_detail *detail = culprit->detail;
	uint64_t rate = detail->bytes_per_second / RATE_DIVISOR;
	bool reads = is_doing(detail, "read");
	char value[64];

	rate = rate < RATE_LEAST ? RATE_LEAST : rate;
	fprintf(out, "moving %s to another disk, or limiting its %s", name, reads ? "reads" : "writes");
	if (!detail->device) {
		fputs(" with io.max", out);
	} else if (can_be_limited(culprit)) {
		snprintf(value, sizeof(value), "%u:%u %cbps=%" PRIu64, major(detail->dev),
			 minor(detail->dev), reads ? 'r' : 'w', rate);
		set_limit(out, culprit, value, "/io.max");
	} else {
		fputs(" by starting it under: systemd-run --scope -p ", out);
		snprintf(value, sizeof(value), " %" PRIu64, rate);
		put_quoted(out, reads ? "IOReadBandwidthMax=/dev/" : "IOWriteBandwidthMax=/dev/",
			   detail->device, value);
	}
}

/* These causes have the same remedy whoever it was.  False for the others. */
static bool advise_anyone(FILE *out, const struct iospan_detail *detail, const char *name)
{
	const char *file = detail->path ?: "the file";

	if (is_doing(detail, "trim"))
		fprintf(out, "running %s at a quiet time, or on less at once", name);
	else if (detail->cause == IOSPAN_CAUSE_DISCARD)
		fputs("mounting with nodiscard, and running fstrim at a quiet time", out);
	else if (detail->cause == IOSPAN_CAUSE_GROWTH)
		fprintf(out, "setting the size of %s ahead, with ftruncate or fallocate", file);
	else if (detail->cause == IOSPAN_CAUSE_LOCK && is_doing(detail, "sync"))
		fprintf(out, "syncing %s less often, or from the thread that writes it: %s holds its lock throughout each %s",
			file, name, detail->op);
	else
		return false;
	return true;
}

/* Whether it was in the way by how much it read or wrote. */
static bool is_about_volume(const struct iospan_detail *detail)
{
	return detail->cause == IOSPAN_CAUSE_QUEUE || detail->cause == IOSPAN_CAUSE_ORDERED ||
	       detail->cause == IOSPAN_CAUSE_CACHE;
}

static void advise_self(FILE *out, const struct iospan_row *culprit, const char *name)
{
	const struct iospan_detail *detail = culprit->detail;

	if (detail->cause == IOSPAN_CAUSE_DIRTY)
		fputs("writing no faster than the disk can, O_DIRECT, or a higher vm.dirty_bytes", out);
	if (!is_about_volume(detail))
		return;
	fprintf(out, "having %s do less I/O at once, or moving its files%s%s%s to another disk",
		name, detail->path ? " (" : "", detail->path ?: "", detail->path ? ")" : "");
	/* A short-lived process will be gone by then, and a main thread is seldom the one to idle. */
	if (detail->cause == IOSPAN_CAUSE_QUEUE && (detail->traits & IOSPAN_TRAIT_PRIORITY) &&
	    !detail->spawner.pid && !(culprit->self && detail->tid == culprit->task.pid))
		fprintf(out, ", or, to cut the longest waits only: ionice -c idle -p %u", detail->tid);
}

static void advise_on_neighbour(FILE *out, const struct iospan_row *culprit,
				const struct iospan_task *party)
{
	const char *name = party->comm ?: "it";

	switch (culprit->detail->cause) {
	case IOSPAN_CAUSE_QUEUE:
	case IOSPAN_CAUSE_CACHE:
		limit_io(out, culprit, name);
		break;
	case IOSPAN_CAUSE_DIRTY:
		fprintf(out, "having %s write with O_DIRECT, or limiting its memory", name);
		if (can_be_limited(culprit))
			set_limit(out, culprit, "256M", "/memory.high");
		break;
	/* A limit on its I/O would only keep the journal waiting for longer. */
	case IOSPAN_CAUSE_HANDLE:
	case IOSPAN_CAUSE_ORDERED:
	case IOSPAN_CAUSE_TRANSACTION:
		fprintf(out, "moving %s to another filesystem, so that it shares no journal", name);
		break;
	case IOSPAN_CAUSE_CPU:
		fprintf(out, "moving %s to other CPUs, or lowering its priority", name);
		/* Each thread has its own. */
		if (party == &culprit->task && culprit->detail->tid)
			fprintf(out, ": renice -n 19 -p %u", culprit->detail->tid);
		break;
	}
}

static void advise_on_culprit(FILE *out, const struct iospan_row *culprit,
			      const struct iospan_task *party)
{
	const char *thread = culprit->detail->thread ?: "it";

	if (advise_anyone(out, culprit->detail, thread))
		return;
	/* A program's other processes are no more to be fenced off than its threads. */
	if (culprit->self || ((culprit->detail->traits & IOSPAN_TRAIT_SAME_PROGRAM) &&
			      is_about_volume(culprit->detail)))
		advise_self(out, culprit, thread);
	else
		advise_on_neighbour(out, culprit, party);
}

void advise(struct iospan_finding *verdict, char text[ADVICE_SIZE])
{
	FILE *out = fmemopen(text, ADVICE_SIZE, "w");

	if (!out)
		return;
	/* The disk's own limit binds for whoever fills it, and a neighbour can be told to stop. */
	if (verdict->limit &&
	    (verdict->limit->task.cgroup || !verdict->culprit || verdict->culprit->self))
		advise_on_limit(out, verdict->limit);
	else if (verdict->culprit && verdict->culprit->detail)
		advise_on_culprit(out, verdict->culprit, verdict->party);
	/* Half a command is worse than none. */
	if (ftell(out) > 0 && ftell(out) < ADVICE_SIZE - 1)
		verdict->advice = text;
	fclose(out);
}
