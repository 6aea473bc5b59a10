/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_TOTALS_H
#define IOSPAN_TOTALS_H

#include "call/call.h"

#define SLOW_NS		NSEC_PER_MSEC	/* such a call may take an idler row's place */

struct iospan_session;

struct iospan_sums {
	u64 bytes;
	u64 max;
	u64 errors;
	u64 stages[NR_CALL_STAGES];
	u64 bands[NR_BANDS];		/* calls */
};

/* What a row of any table before that of files stands for. */
struct iospan_label {
	char device[32];
	struct iospan_process_info who;
};

struct iospan_row {
	u64 key;			/* 0 if it is free */
	u64 used;
	struct iospan_sums sums;
	struct iospan_name *label;	/* a reference: a path, a name or a struct iospan_label */
	dev_t dev;
	u8 op;
};

enum iospan_table {
	TABLE_WHO,		/* by process, device and op */
	TABLE_CGROUP,		/* the same by cgroup, for those with no row there */
	TABLE_DEVICE,		/* and by device and op alone; these rows stay */
	TABLE_FILE,
	TABLE_SPAN,
	TABLE_CULPRIT,		/* the labels of these three are attributes */
	TABLE_LIMIT,
	TABLE_PAIR,		/* by culprit and the name of the thread that waited */
	NR_TABLES,
};

static const struct {
	u16 first;
	u8 bits;
} iospan_tables[NR_TABLES] = {
	[TABLE_WHO]	= { 0, 7 },
	[TABLE_CGROUP]	= { 128, 6 },
	[TABLE_FILE]	= { 192, 8 },
	[TABLE_SPAN]	= { 448, 6 },
	[TABLE_CULPRIT]	= { 512, 6 },
	[TABLE_DEVICE]	= { 576, 6 },
	[TABLE_LIMIT]	= { 640, 3 },
	[TABLE_PAIR]	= { 648, 6 },
};

/**
 * iospan_row_home() - where a row is first looked for
 * @table: its table
 * @key: well mixed at the top, and never 0
 *
 * Return: its offset in bytes.
 */
static __always_inline u32 iospan_row_home(enum iospan_table table, u64 key)
{
	return (iospan_tables[table].first + (key >> (64 - iospan_tables[table].bits))) *
	       sizeof(struct iospan_row);
}

#define NR_ROWS		(128 + 64 + 256 + 64 + 64 + 64 + 8 + 64)

/*
 * One CPU's share of a session's totals.  That CPU adds to it with interrupts
 * off, and takes the lock only to give a row a new key.
 */
struct iospan_totals {
	u64 fine[NR_FINE];
	u64 band_stages[NR_BANDS][NR_CALL_STAGES];
	u64 submit_ns;
	spinlock_t lock;
	struct iospan_row rows[NR_ROWS + NR_TABLES];
};

/* For all that has no row of its own in @table.  Its key is 0. */
static __always_inline struct iospan_row *iospan_other_row(struct iospan_totals *totals,
							   enum iospan_table table)
{
	return &totals->rows[NR_ROWS + table];
}

struct iospan_row *iospan_totals_admit(struct iospan_totals *totals, enum iospan_table table,
				       u64 key, const struct iospan_request *req);
void iospan_totals_add_unusual(struct iospan_totals *totals, const struct iospan_request *req);

void iospan_sums_add(struct iospan_sums *to, const struct iospan_sums *from);
u64 iospan_totals_calls(const struct iospan_session *session);
void iospan_totals_rows(const struct iospan_session *session, enum iospan_table table,
			void (*visit)(const struct iospan_row *row, enum iospan_table table,
				      void *arg),
			void *arg);

int iospan_totals_init(struct iospan_session *session);
void iospan_totals_destroy(struct iospan_session *session);

#endif /* IOSPAN_TOTALS_H */
