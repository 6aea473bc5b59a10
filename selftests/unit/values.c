// SPDX-License-Identifier: GPL-2.0
/* Option values as people type them, and figures as they read them. */
#include <locale.h>

#include "cli/filter.h"
#include "util/parse.h"
#include "util/suggest.h"
#include "util/text.h"

#include "harness.h"

TEST(times)
{
	static const struct { const char *text; uint64_t ns; } good[] = {
		{ "10ms", 10000000 }, { "10 MS", 10000000 }, { "0.5s", 500000000 }, { "0", 0 },
		{ ".1us", 100 }, { "3\u00b5s", 3000 }, { " 2min\r\n", 120000000000 }, { "1e3ns", 1000 },
		{ "1h", 3600000000000 }, { "0.3ms", 300000 },
	};
	static const char *const bad[] = {
		"", "10", "ms", "-1s", "1,5s", "10 ms ago", "infs", "nans", "0x10s", "1e99s", "0.1ns",
		"10mb", "1..2s",
	};
	uint64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		EXPECT_EQ(NULL, parse_time(good[i].text, &ns))
			TH_LOG("%s", good[i].text);
		EXPECT_EQ(good[i].ns, ns);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_NE(NULL, parse_time(bad[i], &ns))
			TH_LOG("%s", bad[i]);
	}
	EXPECT_EQ(NULL, parse_seconds("2", &ns));
	EXPECT_EQ(2000000000, ns);
}

TEST(sizes_and_numbers)
{
	uint64_t value;

	EXPECT_EQ(NULL, parse_size("1.5 GiB", &value));
	EXPECT_EQ(3U << 29, value);
	EXPECT_EQ(NULL, parse_size("64k", &value));
	EXPECT_EQ(65536, value);
	EXPECT_NE(NULL, parse_size("9999999T", &value));
	EXPECT_EQ(NULL, parse_number("18446744073709551615", &value));
	EXPECT_EQ(UINT64_MAX, value);
	EXPECT_NE(NULL, parse_number("18446744073709551616", &value));
	EXPECT_NE(NULL, parse_number("-1", &value));
	EXPECT_NE(NULL, parse_number("12x", &value));
}

TEST(lists)
{
	uint32_t bits = 0, pids[IOSPAN_FILTER_MAX] = { };

	EXPECT_EQ(NULL, parse_ops("Write, sync-file-range,", &bits));
	EXPECT_EQ(1U << IOSPAN_OP_WRITE | 1U << IOSPAN_OP_SYNC_FILE_RANGE, bits);
	EXPECT_NE(NULL, strstr(parse_ops("fsyn", &bits), "fdatasync"));
	EXPECT_NE(NULL, parse_ops("", &bits));
	EXPECT_EQ(NULL, parse_pids("7, 8\n9\n", pids));
	EXPECT_EQ(9, pids[2]);
	EXPECT_NE(NULL, parse_pids("0", pids));
	EXPECT_NE(NULL, parse_pids("4294967297", pids));
	EXPECT_NE(NULL, parse_pids("1,2,3,4,5,6", pids));
}

TEST(choices)
{
	unsigned int op;

	EXPECT_EQ(NULL, parse_choice(" FSync\r\n", iospan_op_name, &op));
	EXPECT_EQ(IOSPAN_OP_FSYNC, op);
	EXPECT_NE(NULL, parse_choice("fsync write", iospan_op_name, &op));
	EXPECT_NE(NULL, parse_choice(" ", iospan_op_name, &op));
}

TEST(names_are_tidied)
{
	static const struct {
		const char *(*parse)(const char *text, void *target);
		const char *typed;
		const char *meant;
	} cases[] = {
		{ parse_cgroup, "/sys/fs/cgroup/db/", "/db" },
		{ parse_cgroup, "db//wal", "/db/wal" },
		{ parse_cgroup, "/sys/fs/cgroup", "/" },
		{ parse_cgroup, "0::/db", "/db" },
		{ parse_path, "/data//wal/", "/data/wal" },
		{ parse_path, "/", "/" },
		{ parse_comm, "systemd-journald", "systemd-journal" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *value = NULL;

		ASSERT_EQ(NULL, cases[i].parse(cases[i].typed, &value));
		EXPECT_STREQ(cases[i].meant, value);
		EXPECT_NE(NULL, cases[i].parse("again", &value));
		free(value);
	}
}

#define EXPECT_TEXT(wanted, text)	EXPECT_EQ(0, strcmp(wanted, (text).s))

TEST(figures)
{
	EXPECT_TEXT("999 ns", text_time(999));
	EXPECT_TEXT("1 ms", text_time(999999));
	EXPECT_TEXT("9.31 s", text_time(9310000000));
	EXPECT_TEXT("1.05 us", text_time(1050));
	EXPECT_TEXT("10 ms", text_time(9996000));
	EXPECT_TEXT("81%", text_percent(0.812));
	EXPECT_TEXT("4 KiB", text_bytes(4096));
	EXPECT_TEXT("1023 B", text_bytes(1023));
	EXPECT_TEXT("1,000,001", text_count(1000001));
	EXPECT_TEXT("<1%", text_percent(0.001));
	EXPECT_TEXT("ENOSPC", text_errno(28));
}

TEST(text_stays_text)
{
	EXPECT_TEXT("a\\x1b[2J\\x0a\\xc3\\xa9", text_escape("a\033[2J\n\u00e9"));
	EXPECT_TEXT("###", text_bar(0.3, 10));
	ASSERT_NE(NULL, setlocale(LC_CTYPE, "C.UTF-8"));
	EXPECT_TEXT("\u00e9\\xff\\xc2\\x9b\\xc0\\xaf", text_escape("\u00e9\xff\xc2\x9b\xc0\xaf"));
	EXPECT_TEXT("\u2588\u258c", text_bar(0.15, 10));
}

static const char *suggest(const char *typed)
{
	static const char *const names[] = { "run", "start", "stat", "status", "inflight" };
	struct suggestion suggestion = { .typed = typed };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		suggestion_offer(&suggestion, names[i]);
	return suggestion.best ?: "nothing";
}

TEST(suggestions)
{
	EXPECT_STREQ("run", suggest("rnu"));
	EXPECT_STREQ("status", suggest("stauts"));
	EXPECT_STREQ("inflight", suggest("inf"));
	EXPECT_STREQ("nothing", suggest("frobnicate"));
}

TEST_HARNESS_MAIN
