// SPDX-License-Identifier: GPL-2.0
/* The container: columns, blocks and events. */
#include <errno.h>

#include "harness.h"
#include "recording/events.h"
#include "reel.h"

#define BLOCKS		3
#define BLOCK_CALLS	20

static uint32_t original[COLUMNS_WORDS];
static uint8_t packed[COLUMNS_PACKED_BYTES];

/* Records of so many lengths, whose words are constant, rising, random or mostly a sum. */
static size_t invent_records(size_t lengths, size_t words_max)
{
	size_t at = 0;

	for (;;) {
		size_t length = NLA_HDRLEN + chance(lengths) * 7, words = NLA_ALIGN(length) / 4;

		if (at + words > words_max)
			return 4 * at;
		memcpy(&original[at], &(struct nlattr){ length, chance(3) }, NLA_HDRLEN);
		for (size_t i = 1; i < words; i++)
			original[at + i] = i % 3 == 0 ? i : i % 3 == 1 ? at : chance(0) >> chance(64);
		if (words > 5 && chance(3000)) {
			original[at + 2] &= 0xffff;
			original[at + 1] = original[at + 2] + original[at + 4];
		}
		at += words;
	}
}

TEST(columns_give_back_any_records)
{
	static const size_t lengths[] = { 1, 6, 30, 300, 9000 };

	for (size_t round = 0; round < 60; round++) {
		size_t size = invent_records(lengths[round % 5], round < 10 ? COLUMNS_WORDS : chance(20000));
		ssize_t packed_size;

		memcpy(reel_columns.records, original, size);
		packed_size = columns_pack(&reel_columns, size, packed);
		ASSERT_GT(packed_size, 0);
		memset(&reel_columns, 0x5a, sizeof(reel_columns));
		ASSERT_EQ(size, columns_unpack(&reel_columns, packed, packed_size));
		ASSERT_EQ(0, memcmp(reel_columns.records, original, size));
		ASSERT_EQ(-EBADMSG, columns_unpack(&reel_columns, packed, chance(packed_size)));
	}
}

TEST(columns_store_what_is_constant_once)
{
	static struct wire wire;
	size_t size;

	for (uint64_t id = 1; id <= 60; id++)
		put_call(&wire, id, "/data/wal", 0);
	size = wire.size;
	wire_pack(&wire);
	EXPECT_LT(wire.size, size / 20);
}

FIXTURE(file) {
	int fd;
	uint64_t first_end, ends[BLOCKS], size;
};

FIXTURE_SETUP(file)
{
	static struct wire wire;

	self->fd = reel_begin();
	put_first_notes(&wire);
	self->first_end = reel_block(BLOCK_NOTES, wire.bytes, wire.size);
	for (size_t block = 0; block < BLOCKS; block++) {
		wire.size = 0;
		for (size_t i = 0; i < BLOCK_CALLS; i++)
			put_call(&wire, chance(0), "/data/wal", 0);
		wire_pack(&wire);
		self->ends[block] = reel_block(BLOCK_RECORDS, wire.bytes, wire.size);
	}
	self->size = reel_block(BLOCK_END, "", 0);
}

FIXTURE_TEARDOWN(file)
{
	close(self->fd);
}

struct outcome {
	int error;
	bool cut_short;
	uint64_t calls;
	uint64_t hash;
};

static int hash_batch(const void *batch, size_t size, void *arg)
{
	uint64_t *hash = arg;

	for (size_t i = 0; i < size / 4; i++)
		*hash = *hash * 31 + ((const uint32_t *)batch)[i];
	return 0;
}

static struct outcome read_file(int fd)
{
	struct iospan_reader *reader = iospan_reader_new(fd);
	const struct iospan_recording *recording;
	struct outcome outcome = { };
	const struct iospan_visitor visitor = {
		.size = sizeof(visitor), .batch = hash_batch, .arg = &outcome.hash,
	};

	lseek(fd, 0, SEEK_SET);
	outcome.error = iospan_reader_open(reader, &recording) ?: iospan_reader_walk(reader, &visitor);
	if (!outcome.error) {
		outcome.cut_short = recording->cut_short;
		outcome.calls = recording->calls;
	}
	iospan_reader_free(reader);
	return outcome;
}

TEST_F_TIMEOUT(file, cut_at_any_byte_gives_its_whole_blocks, 120)
{
	for (int64_t size = self->size; size >= 0; size--) {
		struct outcome outcome;
		uint64_t calls = 0;

		ASSERT_EQ(0, ftruncate(self->fd, size));
		outcome = read_file(self->fd);
		for (size_t block = 0; block < BLOCKS; block++)
			calls += self->ends[block] <= (uint64_t)size ? BLOCK_CALLS : 0;
		ASSERT_EQ((uint64_t)size < self->first_end ? -ENODATA : 0, outcome.error);
		ASSERT_EQ(calls, outcome.calls);
		ASSERT_EQ(!outcome.error && (uint64_t)size < self->size, outcome.cut_short);
	}
}

/* A few bits of a zstd frame mean nothing. */
TEST_F_TIMEOUT(file, a_flipped_bit_is_refused_or_changes_nothing, 120)
{
	struct outcome whole = read_file(self->fd), outcome;
	uint64_t refused = 0;

	for (uint64_t at = 0; at < self->size; at++) {
		uint8_t byte, flipped;

		ASSERT_EQ(1, pread(self->fd, &byte, 1, at));
		flipped = byte ^ 1 << chance(8);
		ASSERT_EQ(1, pwrite(self->fd, &flipped, 1, at));
		outcome = read_file(self->fd);
		ASSERT_EQ(1, pwrite(self->fd, &byte, 1, at));
		ASSERT_FALSE(outcome.cut_short);
		ASSERT_TRUE(outcome.error || outcome.hash == whole.hash);
		refused += !!outcome.error;
	}
	EXPECT_GT(refused, self->size * 9 / 10);
}

TEST(a_writer_pads_what_would_pass_for_a_bomb)
{
	static char zeros[BLOCK_CONTENT_MAX];
	int fd = reel_begin();

	reel_block(BLOCK_NOTES, "", 0);
	reel_block(99, zeros, sizeof(zeros));
	reel_block(BLOCK_END, "", 0);
	EXPECT_EQ(0, read_file(fd).error);
}

TEST(an_event_loses_addresses_and_stale_bytes)
{
	struct event_formats *formats = event_formats_new();
	struct waking clean, expected = sample_waking;
	struct iospan_event event;

	ASSERT_EQ(0, event_formats_add(formats, "sched", WAKING_FORMAT));
	ASSERT_TRUE(event_scrub(formats, &sample_waking, sizeof(clean), &clean));
	memset(expected.comm + 2, 0, 6);
	expected.lock = 0;
	expected.ip = 0;
	expected.padding = 0;
	EXPECT_EQ(0, memcmp(&expected, &clean, sizeof(clean)));

	ASSERT_TRUE(event_decode(formats, &clean, sizeof(clean), &event));
	EXPECT_STREQ("sched:waking", event.name);
	EXPECT_STREQ("comm=dd ip=0 dev=254:16 prio=-5 path=/a", event.text);
	EXPECT_EQ(77, event.tid);
	/* A field that lies outside the payload is left out. */
	ASSERT_TRUE(event_decode(formats, &clean, offsetof(struct waking, path), &event));
	EXPECT_STREQ("comm=dd ip=0 dev=254:16 prio=-5", event.text);
	event_formats_free(formats);
}

TEST_HARNESS_MAIN
