// SPDX-License-Identifier: GPL-2.0
/* What is printed of a known request.  json-c is the outside reader of our JSON. */
#include <inttypes.h>
/* Its name for a type is ours for a function. */
#define json_bool json_c_bool
#include <json-c/json_object.h>
#include <json-c/json_pointer.h>
#include <json-c/json_tokener.h>
#undef json_bool

#include "output/activity.h"
#include "output/jsonl.h"
#include "output/line.h"
#include "output/render.h"
#include "live/batch_queue.h"

#include "harness.h"
#include "wire.h"

FIXTURE(render) {
	struct iospan_model *model;
	struct batch_queue *queue;
	FILE *file;
	char *text;
	size_t size;
};

FIXTURE_SETUP(render)
{
	self->model = sample_model();
	self->queue = batch_queue_new();
	self->file = open_memstream(&self->text, &self->size);
}

FIXTURE_TEARDOWN(render)
{
	fclose(self->file);
	free(self->text);
	batch_queue_free(self->queue);
	iospan_model_free(self->model);
}

static void add_write(struct batch_queue *queue, uint64_t id, const char *path)
{
	static struct wire wire;

	wire.size = 0;
	put_call(&wire, id, path, IOSPAN_CALL_FOLLOWED);
	put_durability(&wire, id);
	batch_queue_add(wire.bytes, wire.size, queue);
}

static void walk(struct batch_queue *queue, iospan_request_fn fn, void *arg)
{
	const struct iospan_handlers handlers = { sizeof(handlers), .request = fn, .arg = arg };
	struct iospan_joiner *joiner = iospan_joiner_new(&handlers);

	if (batch_queue_replay(iospan_joiner_feed, joiner, queue) || iospan_joiner_finish(joiner))
		abort();
	iospan_joiner_free(joiner);
}

static void write_json(FIXTURE_DATA(render) * self)
{
	struct jsonl *jsonl = jsonl_new(self->file, self->model);

	walk(self->queue, jsonl_request, jsonl);
	jsonl_close(jsonl);
	fflush(self->file);
}

static struct json_object *parse(const char *line)
{
	struct json_tokener *tokener = json_tokener_new();
	struct json_object *object;

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	object = json_tokener_parse_ex(tokener, line, strcspn(line, "\n"));
	json_tokener_free(tokener);
	return object;
}

static const char *at(struct json_object *object, const char *pointer)
{
	return json_pointer_get(object, pointer, &object) ? "absent" : json_object_get_string(object);
}

TEST_F(render, json_has_the_documented_fields)
{
	static const char *const fields[][2] = {
		{ "/type", "request" }, { "/id", "4211" }, { "/op", "write" }, { "/tid", "815" },
		{ "/cgroup", "/db" }, { "/offset", "8192" }, { "/start_ns", "91200000000" },
		{ "/stages/fs.journal.start", "41000000" }, { "/stages/device", "absent" },
		{ "/segments/1/at_ns", "11000" }, { "/segments/1/waker", "jbd2/vda-8" },
		{ "/culprit/comm", "backup" }, { "/culprit/link", "inferred" },
		{ "/durability/state", "durable" }, { "/durability/durable_ns", "5061000000" },
		{ "/durability/stages/device", "3000000" }, { "/ios/0/sector", "270336" },
		{ "/ios/0/completed_ns", "5044000000" }, { "/ios/2", "absent" },
	};
	struct json_object *request;

	add_write(self->queue, 4211, "/data/wal/0001");
	write_json(self);
	request = parse(self->text);
	ASSERT_NE(NULL, request);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		EXPECT_STREQ(fields[i][1], at(request, fields[i][0]));
	json_object_put(request);
}

/* Enough of them to cross the queue's blocks and the writer's buffer many times. */
TEST_F(render, any_path_stays_text)
{
	static const char *const pieces[][2] = {
		{ "a", "a" }, { "\"", "\"" }, { "\\", "\\" }, { "\n", "\n" }, { "\033", "\033" },
		{ "</script>", "</script>" }, { "\u00e9", "\u00e9" }, { "\u2028", "\u2028" },
		{ "\U0001f4be", "\U0001f4be" }, { "\xff", "\\xff" }, { "\xc3/", "\\xc3/" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },
	};
	static char meant[2000][1024];
	const char *line;

	for (size_t id = 0; id < ARRAY_SIZE(meant); id++) {
		char path[1024] = "";

		for (int n = chance(80); n; n--) {
			size_t piece = chance(ARRAY_SIZE(pieces));

			strcat(path, pieces[piece][0]);
			strcat(meant[id], pieces[piece][1]);
		}
		add_write(self->queue, id, path);
	}
	write_json(self);
	EXPECT_EQ(NULL, strpbrk(self->text, "<\033"));
	line = self->text;
	for (size_t id = 0; id < ARRAY_SIZE(meant); id++, line = rawmemchr(line, '\n') + 1) {
		struct json_object *request = parse(line);

		ASSERT_NE(NULL, request);
		ASSERT_STREQ(meant[id], at(request, "/path"));
		json_object_put(request);
	}
	EXPECT_EQ('\0', *line);
}

TEST(digits_agree_with_printf)
{
	uint64_t power = 1;

	for (int i = 0; i < 200000; i++) {
		uint64_t value = i < 40 ? power - !(i % 2) : chance(0) >> chance(64);
		char ours[32], theirs[32];

		power *= i % 2 ? 10 : 1;
		*put_decimal(ours, value) = '\0';
		snprintf(theirs, sizeof(theirs), "%" PRIu64, value);
		ASSERT_STREQ(theirs, ours);
	}
}

static int draw(const struct iospan_request *request, void *view)
{
	struct iospan_request neighbour = *request;
	struct sharers sharers = { };

	sharers_add(&sharers, request, request);
	neighbour.id = 4212;
	sharers_add(&sharers, request, &neighbour);
	neighbour.n_ios = 0;
	sharers_add(&sharers, request, &neighbour);
	render_waterfall(view, request, &sharers, NULL);
	return 0;
}

#define EXPECT_SAYS(words)	EXPECT_STREQ(words, strstr(self->text, words) ? words : self->text)

TEST_F(render, the_waterfall_names_who_took_part)
{
	struct view view = view_of(self->file, self->model);

	add_write(self->queue, 4211, "/data/\033[2J");
	walk(self->queue, draw, &view);
	fflush(self->file);
	EXPECT_SAYS("#4211 write 4 KiB /data/\\x1b[2J, 41 ms\n");
	EXPECT_SAYS("Behind: backup[990] in /batch, which held the transaction open (inferred).");
	EXPECT_SAYS("durable after 5.06 s");
	EXPECT_SAYS("the periodic flush");
	EXPECT_SAYS("1 other request: #4212\n");
	EXPECT_SAYS("caller postgres");
	EXPECT_SAYS("2 ms  device vda");
	EXPECT_SAYS("16 ms  journal jbd2/vda-8");
	EXPECT_SAYS("kworker/u4:2");
	EXPECT_EQ(NULL, strchr(self->text, '\033'));
}

TEST_F(render, a_line_sits_under_its_titles)
{
	void *lines = lines_open(self->file, self->model);

	add_write(self->queue, 4211, "/data/\n");
	walk(self->queue, lines_request, lines);
	lines_close(lines);
	fflush(self->file);
	EXPECT_SAYS(" ID       COMM            PID     OP            SIZE  LATENCY  MOSTLY      ");
	EXPECT_SAYS(" 4211     postgres        812     write        4 KiB    41 ms  fs.journal.start 100%");
	EXPECT_SAYS(" /data/\\x0a  behind backup[990] in /batch (inferred)\n");
	EXPECT_EQ(strstr(self->text, "PATH") - self->text,
		  strstr(self->text, "/data") - strchr(self->text, '\n') - 1);
}

TEST_F(render, the_verdict_comes_first)
{
	struct iospan_tally *tally = iospan_tally_new(IOSPAN_KEYS_VERDICT);
	struct view view = view_of(self->file, self->model);
	struct iospan_totals *totals;

	add_write(self->queue, 1, "/a");
	add_write(self->queue, 2, "/a");
	walk(self->queue, iospan_tally_add, tally);
	totals = iospan_tally_totals(tally);
	render_top_down(&view, totals, 3);
	fflush(self->file);
	EXPECT_SAYS("2 requests, 82.1 ms inside calls.");
	EXPECT_SAYS("3 lost\n\nBottleneck: waiting to join the journal (100%).");
	EXPECT_SAYS("Mostly behind: backup[990] in /batch");
	EXPECT_SAYS("Try: something else.");
	EXPECT_SAYS("\nfs.journal.start ");
	EXPECT_SAYS("99% of it dirty in the page cache");
	EXPECT_SAYS("Not yet safe: nothing");
	iospan_totals_free(totals);
	iospan_tally_free(tally);
}

TEST_F(render, stat_gives_its_percentiles_once)
{
	struct iospan_tally *tally = iospan_tally_new(IOSPAN_KEYS_VERDICT);
	struct view view = view_of(self->file, self->model);
	struct sample sample = { .interval_ns = 1000 * MS };

	add_write(self->queue, 1, "/a");
	walk(self->queue, iospan_tally_add, tally);
	sample.totals = iospan_tally_totals(tally);
	render_sample(&view, &sample);
	fflush(self->file);
	EXPECT_SAYS("no errors.\n1 request, 41 ms inside calls; none lost.\np50 41 ms  p90 41 ms  ");
	EXPECT_SAYS("p99.99 41 ms  max 41 ms\n\nBottleneck: ");
	iospan_totals_free(sample.totals);
	iospan_tally_free(tally);
}

TEST_HARNESS_MAIN
