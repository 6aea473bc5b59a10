/* SPDX-License-Identifier: GPL-2.0 */
/* A small recording in memory, written a block at a time. */
#ifndef SELFTESTS_REEL_H
#define SELFTESTS_REEL_H

#include <sys/mman.h>
#include <unistd.h>

#include "recording/blocks.h"
#include "recording/columns.h"
#include "wire.h"

#define WAKING_FORMAT									\
	"name: waking\nID: 300\nformat:\n"						\
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"	\
	"\tfield:char comm[8];\toffset:8;\tsize:8;\tsigned:1;\n"			\
	"\tfield:void * lock;\toffset:16;\tsize:8;\tsigned:0;\n"			\
	"\tfield:unsigned long ip;\toffset:24;\tsize:8;\tsigned:0;\n"			\
	"\tfield:dev_t dev;\toffset:32;\tsize:4;\tsigned:0;\n"				\
	"\tfield:short prio;\toffset:36;\tsize:2;\tsigned:1;\n"				\
	"\tfield:__data_loc char[] path;\toffset:40;\tsize:4;\tsigned:1;\n"		\
	"\nprint fmt: \"%d\", REC->prio / 0\n"

struct waking {
	uint16_t type, flags;
	int32_t pid;
	char comm[8];
	uint64_t lock, ip;
	uint32_t dev;
	int16_t prio, padding;
	uint32_t path_at;
	char path[4];
};

static const struct waking sample_waking = {
	300, 0, 77, "dd\0stale", 0xffff888001234560, 0xffffffff81234567, 254 << 20 | 16, -5, 0x5a5a,
	4 << 16 | offsetof(struct waking, path), "/a",
};

static struct block_file reel;
static struct columns reel_columns;

static inline int reel_begin(void)
{
	block_file_release(&reel);
	reel.fd = memfd_create("reel", 0);
	reel.offset = 0;
	reel.sequence = 0;
	if (block_write_header(&reel))
		abort();
	return reel.fd;
}

/* Returns where the block ends. */
static inline uint64_t reel_block(enum block_kind kind, const void *content, size_t size)
{
	memcpy(reel.content, content, size);
	if (block_write(&reel, kind, size, 0, UINT64_MAX))
		abort();
	return reel.offset;
}

/* Set a wire's attributes out in columns, in its place. */
static inline void wire_pack(struct wire *wire)
{
	static uint8_t packed[COLUMNS_PACKED_BYTES];

	memcpy(reel_columns.records, wire->bytes, wire->size);
	wire->size = columns_pack(&reel_columns, wire->size, packed);
	memcpy(wire->bytes, packed, wire->size);
}

static inline void put_first_notes(struct wire *wire)
{
	struct nlattr *note = put(wire, NOTE_STAGE, "", 0);

	put_u64(wire, ID, COMMIT);
	put_string(wire, NAME, "fs.commit");
	put_u32(wire, CLOCKS, IOSPAN_CLOCK_CALL);
	nest_end(wire, note);
	note = put(wire, NOTE_EVENT_FORMAT, "", 0);
	put_string(wire, CATEGORY, "sched");
	put_string(wire, VALUE, WAKING_FORMAT);
	nest_end(wire, note);
	note = put(wire, NOTE_FACT, "", 0);
	put_string(wire, NAME, "host.name");
	put_string(wire, VALUE, "db1");
	nest_end(wire, note);
}

static inline void put_waking(struct wire *wire)
{
	struct nlattr *event = put(wire, EVENT_RECORD, &(struct event_header){ SAMPLE_START + MS, 1 },
				   sizeof(struct event_header));

	memcpy(wire->bytes + wire->size, &sample_waking, sizeof(sample_waking));
	wire->size += sizeof(sample_waking);
	nest_end(wire, event);
}

#endif /* SELFTESTS_REEL_H */
