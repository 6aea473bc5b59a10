// SPDX-License-Identifier: GPL-2.0
/* Filters on this machine, rankings, ordered rows and sources, as a program calls them. */
#include <limits.h>

#include "harness.h"
#include "wire.h"

static void count_warning(const char *message, void *count)
{
	++*(int *)count;
}

#define FILTER(...)	\
	(&(struct iospan_filter){ .size = sizeof(struct iospan_filter), __VA_ARGS__ })
#define DEVICE(name)	FILTER(.n_devices = 1, .devices = (const char *[]){ name })

TEST(a_filter_is_resolved_or_refused)
{
	struct iospan_settings settings = { .size = sizeof(settings), .ring_bytes = 1 << 20 };
	struct iospan *io = iospan_new();
	const uint32_t nobody = INT_MAX;
	int warnings = 0;
	const struct iospan_filter untidy = {
		.size = sizeof(untidy), .path = "/dev/../dev//not-yet/", .comm = "systemd-journald",
		.warn = count_warning, .arg = &warnings,
	};

	ASSERT_EQ(0, iospan_filter_resolve(io, DEVICE("/proc"), &settings));
	EXPECT_NE(0, settings.devs[0]);
	ASSERT_EQ(0, iospan_filter_resolve(io, &untidy, &settings));
	EXPECT_EQ(1, warnings);
	EXPECT_EQ(0, settings.devs[0]);

	EXPECT_EQ(-EINVAL, iospan_filter_resolve(io, FILTER(.path = "/no/such/file"), &settings));
	EXPECT_STREQ("filter.path \"/no/such/file\": No such file or directory", iospan_error(io));
	EXPECT_EQ(-EINVAL, iospan_filter_resolve(io, DEVICE("/proc/self"), &settings));
	EXPECT_NE(NULL, strstr(iospan_error(io), "neither a block device nor a mount point"));
	EXPECT_EQ(-EINVAL, iospan_filter_resolve(io, FILTER(.n_pids = 1, .pids = &nobody),
						 &settings));
	EXPECT_EQ(-EINVAL, iospan_filter_resolve(io, FILTER(.from_ns = 1), &settings));
	EXPECT_EQ(-EINVAL, iospan_filter_resolve(io, &(struct iospan_filter){ }, &settings));

	/* Refusals have left it alone. */
	EXPECT_STREQ("/dev/not-yet", settings.path);
	EXPECT_STREQ("systemd-journal", settings.comm);
	EXPECT_EQ(1 << 20, settings.ring_bytes);
	iospan_free(io);
}

TEST(a_ranking_keeps_the_slowest)
{
	struct iospan_ranking *ranking = iospan_ranking_new(10, 0);

	for (uint64_t i = 0; i < 1000; i++) {
		const struct iospan_request request = { .latency_ns = i * 7 % 1000 };

		ASSERT_EQ(0, iospan_ranking_add(&request, ranking));
	}
	iospan_ranking_sort(ranking);
	ASSERT_EQ(10, ranking->n_requests);
	for (size_t i = 0; i < 10; i++)
		EXPECT_EQ(999 - i, ranking->requests[i]->latency_ns);
	iospan_ranking_free(ranking);
}

TEST(rows_come_in_order)
{
	static const struct iospan_request calls[] = {
		{ .task = { 10, "db" }, .latency_ns = 1 },
		{ .task = { 10, "db" }, .latency_ns = 1 },
		{ .task = { 9, "db" }, .latency_ns = 1 },
		{ .task = { 3, "log" }, .latency_ns = 5 },
	};
	static const char *const first[] = {
		[IOSPAN_ORDER_TIME] = "log[3]",
		[IOSPAN_ORDER_CALLS] = "db[10]",
		[IOSPAN_ORDER_NAME] = "db[9]",
	};
	struct iospan_tally *tally = iospan_tally_new(IOSPAN_KEYS_ALL);
	const struct iospan_row **rows;
	struct iospan_totals *totals;
	char label[32];

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		iospan_tally_add(&calls[i], tally);
	totals = iospan_tally_totals(tally);
	for (size_t order = 0; order < ARRAY_SIZE(first); order++) {
		if (!first[order])
			continue;
		ASSERT_EQ(3, iospan_totals_list(totals, IOSPAN_KEY_PROCESS, order, &rows));
		iospan_row_label(rows[0], label, sizeof(label));
		EXPECT_STREQ(first[order], label);
		free(rows);
	}
	iospan_totals_free(totals);
	iospan_tally_free(tally);
}

/* Three writes in one I/O. */
static int replay(iospan_batch_fn fn, void *fn_arg, void *unused)
{
	static struct wire wire;

	wire.size = 0;
	for (uint64_t id = 1; id <= 3; id++) {
		put_call(&wire, id, id < 3 ? "/data/wal/1" : "/data/log", IOSPAN_CALL_FOLLOWED);
		put_durability(&wire, id);
	}
	return fn(wire.bytes, wire.size, fn_arg);
}

static int count_request(const struct iospan_request *request, void *count)
{
	++*(int *)count;
	return 0;
}

TEST(kept_batches_are_a_source)
{
	struct iospan_source *source = iospan_source_new(NULL);
	struct iospan_model *model = sample_model();
	struct iospan_session *session = NULL;
	struct iospan_request *request;
	struct iospan_summary *summary;
	struct iospan_diff *diff;
	int sharers = 0;

	EXPECT_EQ(-EINVAL, iospan_summary_new(source, 0, &summary));
	EXPECT_STREQ("the source is not open", iospan_source_error(source));
	ASSERT_EQ(0, iospan_session_decode("", 0, &session));
	ASSERT_EQ(0, iospan_source_open_batches(source, &(struct iospan_batches){
		sizeof(struct iospan_batches), model, session, .replay = replay,
	}));
	EXPECT_EQ(-EINVAL, iospan_source_open_recording(source, 0));

	ASSERT_EQ(0, iospan_source_filter(source, FILTER(.path = "/data//wal/")));
	ASSERT_EQ(0, iospan_summary_new(source, 0, &summary));
	EXPECT_EQ(2, summary->counts->requests);
	EXPECT_EQ(2, summary->writes[IOSPAN_STATE_DURABLE]);
	EXPECT_STREQ("backup", summary->analysis->verdict->culprit->task.comm);
	EXPECT_EQ(-EINVAL, iospan_diff_new(summary, summary, 0.5, &diff));
	EXPECT_EQ(-ENOENT, iospan_source_request(source, 3, &request));
	EXPECT_EQ(0, iospan_source_sharers(source, summary->slowest, count_request, &sharers));
	EXPECT_EQ(2, sharers);

	ASSERT_EQ(0, iospan_source_filter(source, FILTER(.path = "/etc")));
	EXPECT_EQ(-ENOENT, iospan_source_slowest(source, &request));
	EXPECT_STREQ("/data/wal/1, /data/log", iospan_source_unmatched(source)->paths);
	ASSERT_EQ(0, iospan_source_filter(source, FILTER()));
	ASSERT_EQ(0, iospan_source_request(source, 3, &request));
	EXPECT_STREQ("/data/log", request->path);

	iospan_request_free(request);
	iospan_summary_free(summary);
	iospan_source_free(source);
	iospan_session_free(session);
	iospan_model_free(model);
}

TEST_HARNESS_MAIN
