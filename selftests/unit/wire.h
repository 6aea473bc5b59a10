/* SPDX-License-Identifier: GPL-2.0 */
/* Attribute bytes as <linux/iospan.h> lays them out, and seeded chance. */
#ifndef SELFTESTS_WIRE_H
#define SELFTESTS_WIRE_H

#include <linux/netlink.h>
#include <stdlib.h>
#include <string.h>

#include "stream/decode.h"
#include "totals/totals.h"

#define MS	UINT64_C(1000000)

struct wire {
	size_t size;
	char bytes[IOSPAN_MESSAGE_MAX];
};

static inline struct nlattr *put(struct wire *wire, int type, const void *data, size_t size)
{
	struct nlattr *header = (void *)(wire->bytes + wire->size);

	memset(header, 0, NLA_ALIGN(NLA_HDRLEN + size));
	*header = (struct nlattr){ NLA_HDRLEN + size, type };
	memcpy(header + 1, data, size);
	wire->size += NLA_ALIGN(header->nla_len);
	return header;
}

#define put_value(wire, type, value_type, ...)	\
	put(wire, IOSPAN_A_##type, &(value_type) { __VA_ARGS__ }, sizeof(value_type))
#define put_u32(wire, type, value)	put_value(wire, type, uint32_t, value)
#define put_u64(wire, type, value)	put_value(wire, type, uint64_t, value)
#define put_amount(wire, type, id, ns)	put_value(wire, type, struct iospan_amount, id, ns)
#define put_string(wire, type, text)	put(wire, IOSPAN_A_##type, text, strlen(text) + 1)
#define put_flag(wire, type)		put(wire, IOSPAN_A_##type, "", 0)
#define nest(wire, type)		put(wire, IOSPAN_A_##type | NLA_F_NESTED, "", 0)

static inline void nest_end(struct wire *wire, struct nlattr *header)
{
	header->nla_len = wire->bytes + wire->size - (char *)header;
}

static inline void put_task(struct wire *wire, uint32_t pid, const char *comm)
{
	put_u32(wire, PID, pid);
	put_string(wire, COMM, comm);
}

enum { CPU, FS, JOURNAL, JOURNAL_START, COMMIT, DEVICE, DIRTY, CALL, COMMIT_LOG, COMMIT_FLUSH };

static inline struct iospan_model *sample_model(void)
{
	static const char *const stages[][3] = {
		[CPU] = { "cpu", NULL, "copying" },
		[FS] = { "fs", NULL, "" },
		[JOURNAL] = { "fs.journal", "fs", "" },
		[JOURNAL_START] = { "fs.journal.start", "fs.journal", "waiting to join the journal" },
		[COMMIT] = { "fs.journal.commit", "fs.journal", "waiting for a commit" },
		[DEVICE] = { "device", NULL, "waiting for the disk" },
		[DIRTY] = { "dirty", NULL, "dirty in the page cache" },
		[CALL] = { "call", NULL, "inside the call" },
		[COMMIT_LOG] = { "fs.journal.commit.log", "fs.journal.commit", "its log" },
		[COMMIT_FLUSH] = { "fs.journal.commit.flush", "fs.journal.commit", "its flush" },
	};
	struct iospan_model *model = iospan_model_new();
	static struct wire wire;

	for (size_t id = 0; id < sizeof(stages) / sizeof(*stages); id++) {
		wire.size = 0;
		put_u64(&wire, ID, id);
		put_string(&wire, NAME, stages[id][0]);
		if (stages[id][1])
			put_string(&wire, PARENT, stages[id][1]);
		put_string(&wire, SUMMARY, stages[id][2]);
		put_string(&wire, ADVICE, "something else");
		put_u32(&wire, CLOCKS, *stages[id][2] ? IOSPAN_CLOCK_CALL : 0);
		put_u32(&wire, FLAGS, id == DEVICE);
		if (iospan_model_decode(wire.bytes, wire.size, model))
			abort();
	}
	return model;
}

#define SAMPLE_START	(91200 * MS)

static inline void put_io(struct wire *wire, uint64_t id, bool completed)
{
	struct nlattr *io = nest(wire, IO);

	put_u64(wire, ID, id);
	put_u32(wire, IO_OP, IOSPAN_IO_WRITE);
	put_string(wire, DEVICE, "vda");
	put_u64(wire, SECTOR, 270336);
	put_u64(wire, BYTES, 65536);
	put_u32(wire, LINK, IOSPAN_LINK_EXACT);
	put_u64(wire, QUEUED_NS, SAMPLE_START + 5042 * MS);
	put_u64(wire, ISSUED_NS, SAMPLE_START + 5042 * MS);
	if (completed)
		put_u64(wire, COMPLETED_NS, SAMPLE_START + 5044 * MS);
	put_task(wire, 40, "kworker/u4:2");
	nest_end(wire, io);
}

/* A write that waited 41 ms for the journal. */
static inline void put_call(struct wire *wire, uint64_t id, const char *path, uint32_t flags)
{
	struct nlattr *call = nest(wire, CALL), *inner;

	put_flag(wire, PAD);
	put_u64(wire, ID, id);
	put_u32(wire, OP, IOSPAN_OP_WRITE);
	put_u32(wire, FLAGS, flags);
	put_task(wire, 812, "postgres");
	put_u32(wire, TID, 815);
	put_string(wire, CGROUP, "/db");
	put_string(wire, PATH, path);
	put_string(wire, DEVICE, "vda");
	put_u64(wire, OFFSET, 8192);
	put_u64(wire, BYTES, 4096);
	put_u64(wire, RESULT, 4096);
	put_u64(wire, START_NS, SAMPLE_START);
	put_u64(wire, LATENCY_NS, 41 * MS + 30000);
	put_amount(wire, STAGE, CPU, 30000);
	put_amount(wire, STAGE, JOURNAL_START, 41 * MS);
	put_amount(wire, SEGMENT, CPU, 11000);
	inner = nest(wire, WAKER);
	put_u32(wire, INDEX, 1);
	put_task(wire, 77, "jbd2/vda-8");
	nest_end(wire, inner);
	put_amount(wire, SEGMENT, JOURNAL_START, 41 * MS);
	put_amount(wire, SEGMENT, CPU, 19000);
	inner = nest(wire, CULPRIT);
	put_task(wire, 990, "backup");
	put_string(wire, CGROUP, "/batch");
	put_string(wire, HOW, "held the transaction open");
	put_u32(wire, LINK, IOSPAN_LINK_INFERRED);
	put_amount(wire, STAGE, JOURNAL_START, 41 * MS);
	nest_end(wire, inner);
	put_io(wire, 7, false);
	nest_end(wire, call);
}

static inline void put_durability(struct wire *wire, uint64_t id)
{
	struct nlattr *durability = nest(wire, DURABILITY), *inner;

	put_u64(wire, ID, id);
	put_u32(wire, STATE, IOSPAN_STATE_DURABLE);
	put_u64(wire, WRITTEN_NS, SAMPLE_START + 5044 * MS);
	put_u64(wire, DURABLE_NS, SAMPLE_START + 5061 * MS);
	put_amount(wire, SEGMENT, CALL, 42 * MS);
	put_amount(wire, SEGMENT, DIRTY, 5000 * MS);
	put_amount(wire, SEGMENT, DEVICE, 2 * MS);
	put_amount(wire, SEGMENT, COMMIT, 16 * MS);
	put_amount(wire, SEGMENT, DEVICE, MS);
	put_u32(wire, TRIGGER, IOSPAN_TRIGGER_PERIODIC);
	inner = nest(wire, COMMITTER);
	put_task(wire, 77, "jbd2/vda-8");
	nest_end(wire, inner);
	put_io(wire, 7, true);
	put_io(wire, 8, true);
	nest_end(wire, durability);
}

/* The same on every run.  Below "limit", or any for 0. */
static inline uint64_t chance(uint64_t limit)
{
	static unsigned short seed[3] = { 4, 2, 11 };
	uint64_t high = (uint32_t)jrand48(seed), value = high << 32 | (uint32_t)jrand48(seed);

	return limit ? value % limit : value;
}

#endif /* SELFTESTS_WIRE_H */
