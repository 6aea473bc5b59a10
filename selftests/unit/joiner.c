// SPDX-License-Identifier: GPL-2.0
/* The decoder, and the joiner of a write's two records. */
#include <errno.h>

#include "harness.h"
#include "wire.h"

#define MANY	80000

FIXTURE(joiner) {
	struct iospan_joiner *joiner;
	struct iospan_request *last;
	size_t n;
};

static struct wire wire;
static uint64_t order[MANY];
static uint32_t states[MANY];

static int keep(const struct iospan_request *request, void *arg)
{
	FIXTURE_DATA(joiner) * self = arg;

	iospan_request_free(self->last);
	self->last = iospan_request_copy(request);
	order[self->n++] = request->id;
	states[request->id % MANY] = request->durability ? request->durability->state : UINT32_MAX;
	return 0;
}

static void begin(FIXTURE_DATA(joiner) * self, unsigned int flags)
{
	const struct iospan_handlers handlers = {
		.size = sizeof(handlers), .flags = flags, .request = keep, .arg = self,
	};

	self->joiner = iospan_joiner_new(&handlers);
}

static int feed(FIXTURE_DATA(joiner) * self)
{
	int result = iospan_joiner_feed(wire.bytes, wire.size, self->joiner);

	memset(wire.bytes, 0xff, wire.size);
	wire.size = 0;
	return result;
}

FIXTURE_SETUP(joiner)
{
}

FIXTURE_TEARDOWN(joiner)
{
	iospan_request_free(self->last);
	iospan_joiner_free(self->joiner);
}

TEST_F(joiner, joins_both_clocks)
{
	const struct iospan_request *request;

	begin(self, 0);
	put_call(&wire, 4211, "/data/wal", IOSPAN_CALL_FOLLOWED);
	ASSERT_EQ(0, feed(self));
	ASSERT_EQ(0, self->n);
	put_durability(&wire, 4211);
	ASSERT_EQ(0, feed(self));
	ASSERT_EQ(1, self->n);

	request = self->last;
	EXPECT_STREQ("/data/wal", request->path);
	EXPECT_EQ(41 * MS + 11000, request->segments[2].at_ns);
	EXPECT_STREQ("jbd2/vda-8", request->segments[1].waker->comm);
	EXPECT_EQ(NULL, request->segments[0].waker);
	EXPECT_EQ(990, request->culprit->task.pid);
	EXPECT_EQ(5, request->durability->n_segments);
	EXPECT_EQ(4, request->durability->n_stages);
	EXPECT_EQ(3 * MS, request->durability->stages[2].value);
	ASSERT_EQ(2, request->n_ios);
	EXPECT_EQ(SAMPLE_START + 5044 * MS, request->ios[0]->completed_ns);
}

TEST_F(joiner, a_write_with_no_second_record_is_unknown)
{
	begin(self, 0);
	put_call(&wire, 1, "/a", 0);
	put_call(&wire, 2, "/a", IOSPAN_CALL_FOLLOWED);
	put_durability(&wire, 3);
	put_u64(&wire, MISSED, 5);
	ASSERT_EQ(0, feed(self));
	ASSERT_EQ(0, iospan_joiner_finish(self->joiner));
	ASSERT_EQ(2, self->n);
	EXPECT_EQ(IOSPAN_STATE_UNKNOWN, states[1]);
	EXPECT_EQ(IOSPAN_STATE_UNKNOWN, states[2]);
	EXPECT_EQ(5, iospan_joiner_missed(self->joiner));
}

TEST_F(joiner, calls_only_never_waits)
{
	begin(self, IOSPAN_JOIN_CALLS_ONLY);
	put_call(&wire, 1, "/a", IOSPAN_CALL_FOLLOWED);
	ASSERT_EQ(0, feed(self));
	ASSERT_EQ(1, self->n);
	EXPECT_EQ(NULL, self->last->durability);
}

/* Writes whose second records come in any order, or never. */
static void shuffle(struct __test_metadata *_metadata, FIXTURE_DATA(joiner) * self, size_t count)
{
	static uint32_t expected[MANY];
	static uint64_t open[MANY];
	size_t n_open = 0;

	for (uint64_t id = 0; id < count; id++) {
		bool followed = !id || chance(4);

		put_call(&wire, id, "/a", followed ? IOSPAN_CALL_FOLLOWED : 0);
		expected[id] = IOSPAN_STATE_UNKNOWN;
		states[id] = UINT32_MAX;
		if (followed && id)
			open[n_open++] = id;
		if (n_open && chance(2)) {
			size_t i = chance(n_open);

			put_durability(&wire, open[i]);
			expected[open[i]] = IOSPAN_STATE_DURABLE;
			open[i] = open[--n_open];
		}
		ASSERT_EQ(0, feed(self));
	}
	/* The first write never settles, and yet only so much is held back behind it. */
	EXPECT_LE(count - self->n, n_open + 1 + 16384);
	ASSERT_EQ(0, iospan_joiner_finish(self->joiner));
	ASSERT_EQ(count, self->n);
	EXPECT_EQ(0, memcmp(expected, states, count * sizeof(*states)));
}

TEST_F(joiner, gives_each_request_once_with_its_own_fate)
{
	begin(self, IOSPAN_JOIN_ORDERED);
	shuffle(_metadata, self, MANY);
}

TEST_F(joiner, keeps_the_order_of_return)
{
	begin(self, IOSPAN_JOIN_ORDERED);
	shuffle(_metadata, self, 5000);
	for (size_t i = 0; i < self->n; i++)
		ASSERT_EQ(i, order[i]);
}

TEST_F(joiner, only_a_straggler_loses_its_place)
{
	begin(self, IOSPAN_JOIN_ORDERED);
	for (uint64_t id = 0; id < MANY; id++) {
		put_call(&wire, id, "/a", id ? 0 : IOSPAN_CALL_FOLLOWED);
		ASSERT_EQ(0, feed(self));
	}
	/* Nothing stays behind for it. */
	ASSERT_EQ(MANY - 1, self->n);
	for (size_t i = 0; i < self->n; i++)
		ASSERT_EQ(i + 1, order[i]);
	put_durability(&wire, 0);
	ASSERT_EQ(0, feed(self));
	EXPECT_EQ(IOSPAN_STATE_DURABLE, states[0]);
}

TEST_F(joiner, a_strict_order_holds_however_many_wait)
{
	static const char *const places[] = { "/tmp", "/no/such/directory" };

	for (size_t place = 0; place < ARRAY_SIZE(places); place++) {
		size_t before = __sanitizer_get_current_allocated_bytes();

		setenv("TMPDIR", places[place], 1);
		iospan_joiner_free(self->joiner);
		self->n = 0;
		begin(self, IOSPAN_JOIN_STRICT);
		/* One in a thousand waits to the end, and the rest for ten more calls. */
		for (uint64_t id = 0; id < MANY + 10; id++) {
			if (id < MANY)
				put_call(&wire, id, "/a", IOSPAN_CALL_FOLLOWED);
			if (id >= 10 && id % 1000 != 10)
				put_durability(&wire, id - 10);
			ASSERT_EQ(0, feed(self));
		}
		EXPECT_LT(__sanitizer_get_current_allocated_bytes(), before + (24 << 20));
		ASSERT_EQ(0, iospan_joiner_finish(self->joiner));
		ASSERT_EQ(MANY, self->n);
		for (size_t i = 0; i < MANY; i++) {
			ASSERT_EQ(i, order[i]);
			ASSERT_EQ(i % 1000 ? IOSPAN_STATE_DURABLE : IOSPAN_STATE_UNKNOWN, states[i]);
		}
	}
}

static void put_sync_at(uint64_t id, uint64_t minutes)
{
	struct nlattr *call = nest(&wire, CALL);

	put_u64(&wire, ID, id);
	put_u32(&wire, OP, IOSPAN_OP_FSYNC);
	put_u64(&wire, START_NS, SAMPLE_START + minutes * 60000 * MS);
	nest_end(&wire, call);
}

TEST_F(joiner, a_write_whose_fate_was_overwritten_is_not_kept_for_ever)
{
	begin(self, 0);
	put_call(&wire, 1, "/a", IOSPAN_CALL_FOLLOWED);
	put_sync_at(2, 1);
	put_u64(&wire, MISSED, 1);
	put_sync_at(3, 2);
	put_call(&wire, 4, "/a", IOSPAN_CALL_FOLLOWED);
	ASSERT_EQ(0, feed(self));
	ASSERT_EQ(2, self->n);
	put_sync_at(5, 60);
	ASSERT_EQ(0, feed(self));
	/* The write that came after the gap still waits. */
	ASSERT_EQ(4, self->n);
	EXPECT_EQ(1, self->last->id);
	EXPECT_EQ(IOSPAN_STATE_UNKNOWN, states[1]);
}

static const char *path_of(uint64_t id)
{
	static char path[1200];
	size_t length = id % 97 ? 200 + id % 3 * 4 : 1100;

	/* Runs of like paths, a few sizes of them, and now and then one that is all its own. */
	memset(path, 'a' + id / 500 % 26, length);
	sprintf(path + length, "%08x", (uint32_t)(id * 2654435761));
	return path;
}

static int check_path(const struct iospan_request *request, void *count)
{
	++*(size_t *)count;
	return !!strcmp(request->path, path_of(request->id));
}

TEST_F(joiner, a_long_backlog_comes_back_unchanged)
{
	const struct iospan_handlers handlers = {
		.size = sizeof(handlers), .request = check_path, .arg = &self->n,
	};

	self->joiner = iospan_joiner_new(&handlers);
	for (uint64_t id = 0; id < MANY; id++) {
		put_call(&wire, id, path_of(id), IOSPAN_CALL_FOLLOWED);
		ASSERT_EQ(0, feed(self));
	}
	for (uint64_t id = 0; id < MANY; id += 2) {
		put_durability(&wire, id);
		ASSERT_EQ(0, feed(self));
	}
	ASSERT_EQ(0, iospan_joiner_finish(self->joiner));
	EXPECT_EQ(MANY, self->n);
}

TEST_F(joiner, skips_what_it_does_not_know)
{
	struct nlattr *call;

	begin(self, 0);
	put(&wire, 9000, "future", 6);
	call = nest(&wire, CALL);
	put(&wire, 9001, "x", 1);
	put_u64(&wire, ID, 9);
	put_u32(&wire, OP, IOSPAN_OP_FSYNC);
	nest_end(&wire, call);
	ASSERT_EQ(0, feed(self));
	ASSERT_EQ(1, self->n);
	EXPECT_EQ(9, self->last->id);
	EXPECT_EQ(IOSPAN_UNKNOWN, self->last->offset);
	EXPECT_EQ(NULL, self->last->durability);
}

TEST_F(joiner, refuses_malformed_records)
{
	begin(self, 0);
	for (int fault = 0; fault < 4; fault++) {
		struct nlattr *call = nest(&wire, CALL);

		if (fault == 0)
			put(&wire, IOSPAN_A_PATH, "open", 4);
		else if (fault == 1)
			put_u32(&wire, ID, 1);
		else if (fault == 2)
			put_amount(&wire, STAGE, STAGE_IDS, 1);
		else
			put_u64(&wire, ID, 1)->nla_len = 100;
		nest_end(&wire, call);
		EXPECT_EQ(-EBADMSG, feed(self));
	}
	EXPECT_EQ(0, self->n);
}

TEST(options_of_any_size)
{
	struct {
		struct iospan_handlers known;
		uint64_t future;
	} handlers = { .known.size = sizeof(handlers) };
	struct iospan_joiner *joiner = iospan_joiner_new(&handlers.known);

	EXPECT_NE(NULL, joiner);
	iospan_joiner_free(joiner);
	handlers.future = 1;
	EXPECT_EQ(NULL, iospan_joiner_new(&handlers.known));
	handlers.known.size = 0;
	EXPECT_EQ(NULL, iospan_joiner_new(&handlers.known));
}

TEST_HARNESS_MAIN
