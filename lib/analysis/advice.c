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
	bool cpu = !strcmp(limit->name ?: "", "cpu.max");

	fprintf(out, "raising the %s of its own cgroup", limit->name ?: "limit");
	if (!is_own_cgroup(limit->task.cgroup))
		return;
	fputs(cpu ? ", or lifting it: echo max > " : ", or of one above it: cat ", out);
	put_quoted(out, CGROUPS, limit->task.cgroup, cpu ? "/cpu.max" : "/io.max");
}

static void limit_io(FILE *out, const struct iospan_row *culprit, const char *name)
{
	const struct iospan_detail *detail = culprit->detail;
	uint64_t rate = detail->bytes_per_second / RATE_DIVISOR;
	bool reads = is_doing(detail, "read");
	char after[32];

	rate = rate < RATE_LEAST ? RATE_LEAST : rate;
	fprintf(out, "moving %s to another disk, or limiting its %s", name, reads ? "reads" : "writes");
	if (!detail->device) {
		fputs(" with io.max", out);
	} else if (is_own_cgroup(culprit->task.cgroup)) {
		fprintf(out, ": echo '%u:%u %cbps=%" PRIu64 "' > ", major(detail->dev),
			minor(detail->dev), reads ? 'r' : 'w', rate);
		put_quoted(out, CGROUPS, culprit->task.cgroup, "/io.max");
	} else {
		fputs(" by starting it under: systemd-run --scope -p ", out);
		snprintf(after, sizeof(after), " %" PRIu64, rate);
		put_quoted(out, reads ? "IOReadBandwidthMax=/dev/" : "IOWriteBandwidthMax=/dev/",
			   detail->device, after);
	}
}

/* These causes have the same remedy whoever it was.  False for the others. */
static bool advise_anyone(FILE *out, const struct iospan_detail *detail, const char *name)
{
	const char *file = detail->path ?: "the file";

	if (detail->cause == IOSPAN_CAUSE_DISCARD)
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

static void advise_self(FILE *out, const struct iospan_detail *detail, const char *name)
{
	if (detail->cause == IOSPAN_CAUSE_DIRTY)
		fputs("writing no faster than the disk can, O_DIRECT, or a higher vm.dirty_bytes", out);
	else if (detail->cause == IOSPAN_CAUSE_QUEUE || detail->cause == IOSPAN_CAUSE_ORDERED ||
		 detail->cause == IOSPAN_CAUSE_CACHE)
		fprintf(out, "having %s do less I/O at once, or moving %s to another disk", name,
			detail->path ?: "its files");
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
		if (is_own_cgroup(culprit->task.cgroup)) {
			fputs(": echo 256M > ", out);
			put_quoted(out, CGROUPS, culprit->task.cgroup, "/memory.high");
		}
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
	if (culprit->self)
		advise_self(out, culprit->detail, thread);
	else
		advise_on_neighbour(out, culprit, party);
}

void advise(struct iospan_finding *verdict, char text[ADVICE_SIZE])
{
	FILE *out = fmemopen(text, ADVICE_SIZE, "w");

	if (!out)
		return;
	if (verdict->limit)
		advise_on_limit(out, verdict->limit);
	else if (verdict->culprit && verdict->culprit->detail)
		advise_on_culprit(out, verdict->culprit, verdict->party);
	/* Half a command is worse than none. */
	if (ftell(out) > 0 && ftell(out) < ADVICE_SIZE - 1)
		verdict->advice = text;
	fclose(out);
}
