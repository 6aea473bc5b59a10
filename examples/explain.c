// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * explain [-c COMM] [-d DEVICE] [-s NANOSECONDS] [OLD [NEW]]: summarise the calls that pass
 * a filter, in the running session or in a recording, and compare two recordings.
 *
 *	cc explain.c $(pkg-config --cflags --libs libiospan) -o explain
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <iospan.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* All that it opens lasts until the program ends.  No "path" is the session "default". */
static struct iospan_source *open_source(const char *path)
{
	const struct iospan_source_options options = { .size = sizeof(options), .name = path };
	struct iospan_source *source = iospan_source_new(&options);
	int fd = path ? open(path, O_RDONLY) : -1;
	struct iospan *io = iospan_new();

	if (!source || !io)
		errx(1, "out of memory");
	if (path && fd < 0)
		err(1, "%s", path);
	if (path ? iospan_source_open_recording(source, fd) :
		   iospan_source_open_session(source, io))
		errx(1, "%s", iospan_source_error(source));
	return source;
}

/* Names may hold any bytes: a real tool escapes them before it prints them. */
static void print_summary(const struct iospan_summary *summary)
{
	const struct iospan_analysis *analysis = summary->analysis;
	const struct iospan_finding *verdict = analysis->verdict;

	printf("requests: %" PRIu64 ", %" PRIu64 " lost\n", summary->counts->requests,
	       summary->counts->lost);
	printf("inside calls: %" PRIu64 " ns\n", analysis->all->latency_ns);
	printf("p99: %" PRIu64 " ns\n", iospan_percentile(analysis->all, 0.99).ns);
	printf("at risk: %" PRIu64 " bytes\n", analysis->at_risk_bytes);
	if (summary->slowest)
		printf("slowest: #%" PRIu64 "\n", summary->slowest->id);
	if (!verdict)
		return;
	printf("bottleneck: %s\n", verdict->stage->name);
	if (verdict->culprit)
		printf("behind: %s\n", verdict->culprit->task.comm ?: "?");
	printf("try: %s\n", verdict->advice);
}

static void print_diff(const struct iospan_diff *diff)
{
	printf("outcome: %s\n", iospan_outcome_name(diff->outcome));
	if (diff->why)
		printf("because: %s\n", diff->why);
	if (diff->stage)
		printf("explained by: %s\n", diff->stage->name);
	for (size_t i = 0; i < diff->n_settings; i++)
		printf("setting: %s was %s, is %s\n", diff->settings[i]->name,
		       diff->settings[i]->before ?: "unset", diff->settings[i]->after ?: "unset");
}

static struct iospan_summary *summarise(struct iospan_source *source,
					const struct iospan_filter *filter)
{
	struct iospan_summary *summary;

	if (iospan_source_filter(source, filter) ||
	    iospan_summary_new(source, IOSPAN_KEYS_DIFF, &summary))
		errx(1, "%s", iospan_source_error(source));
	print_summary(summary);
	return summary;
}

int main(int argc, char **argv)
{
	struct iospan_filter filter = { .size = sizeof(filter) };
	struct iospan_summary *before;
	struct iospan_source *later;
	struct iospan_diff *diff;
	const char *device;
	char *end = "";
	int option;

	while (!*end && (option = getopt(argc, argv, "c:d:s:")) > 0 && option != '?') {
		if (option == 'c') {
			filter.comm = optarg;
		} else if (option == 'd') {
			device = optarg;
			filter.devices = &device;
			filter.n_devices = 1;
		} else {
			filter.slower_ns = strtoull(optarg, &end, 10);
		}
	}
	if (option > 0 || argc - optind > 2)
		errx(2, "usage: explain [-c COMM] [-d DEVICE] [-s NANOSECONDS] [OLD [NEW]]");

	before = summarise(open_source(argv[optind]), &filter);
	if (argc - optind < 2)
		return 0;
	later = open_source(argv[optind + 1]);
	if (iospan_diff_new(before, summarise(later, &filter), 0.5, &diff))
		errx(1, "%s", iospan_source_error(later));
	print_diff(diff);
	return 0;
}
