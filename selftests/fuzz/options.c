// SPDX-License-Identifier: GPL-2.0
/* One text through every parser of option values. */
#include <assert.h>
#include <string.h>

#include "cli/filter.h"
#include "fuzz.h"
#include "util/fail.h"
#include "util/parse.h"
#include "util/suggest.h"
#include "util/text.h"

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static const char *const seeds[] = {
		"10 MS", "0.5s", "1.5GiB", "812,990", "write, fsync", "/sys/fs/cgroup/db/",
		"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01",
	};

	for (size_t i = 0; i < ARRAY_SIZE(seeds); i++)
		add_seed(seeds[i], strlen(seeds[i]));
	return 0;
}

static void try_name(const char *(*parse)(const char *text, void *target), const char *text)
{
	char *name = NULL;

	if (!parse(text, &name))
		assert(*name);
	free(name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct suggestion suggestion = { .typed = text };
	uint32_t bits = 0, pids[IOSPAN_FILTER_MAX] = { };
	uint8_t trace_id[IOSPAN_TRACE_ID_SIZE];
	uint64_t value, again;

	/* What is printed can be typed back, to within its three figures. */
	if (!parse_time(text, &value) && value < INT64_MAX / 2) {
		assert(!parse_time(text_time(value).s, &again));
		assert(again <= value + value / 100 && value <= again + again / 100);
	}
	if (!parse_ops(text, &bits))
		assert(bits && bits < 1U << __IOSPAN_OP_MAX);
	if (!parse_pids(text, pids))
		assert(pids[0]);
	parse_seconds(text, &value);
	parse_size(text, &value);
	parse_number(text, &value);
	iospan_traceparent_parse(text, trace_id, &value);
	try_name(parse_comm, text);
	try_name(parse_cgroup, text);
	try_name(parse_path, text);
	suggestion_offer(&suggestion, "inflight");
	assert(!strpbrk(text_escape(text).s, "\033\n\r\x9b"));
	free(text);
	return 0;
}
