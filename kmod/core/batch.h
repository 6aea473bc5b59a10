/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_BATCH_H
#define IOSPAN_BATCH_H

#include "file.h"
#include "io.h"

enum iospan_data_flags {
	DATA_MOVES	= BIT(0),	/* it may need blocks or a size recorded */
	DATA_SYNC_ONLY	= BIT(1),	/* no background commit can prove it */
};

/* Some writes, summed. */
struct iospan_data {
	u64 bytes;		/* as written, overwrites included */
	u64 last;		/* when the last of them returned */
	u64 first;		/* when the first began */
	actor_t actor;		/* the last writer */
	u16 sessions;
	u8 flags;
};

static inline void iospan_data_add(struct iospan_data *sum, const struct iospan_data *data,
				   u64 bytes)
{
	sum->flags |= data->flags;
	if (!bytes)
		return;
	if (!sum->bytes || data->first < sum->first)
		sum->first = data->first;
	if (data->last >= sum->last) {
		sum->last = data->last;
		sum->actor = data->actor;
	}
	sum->bytes += bytes;
	sum->sessions |= data->sessions;
}

enum iospan_need {
	NEED_NOTHING,
	NEED_COMMIT,
	NEED_SYNC,
};

/*
 * Data of one file that left the page cache together.  Until it is posted to
 * the worker its file's lock guards it; from then on it is the worker's.
 */
struct iospan_batch {
	union {
		struct iospan_batch *next_ending;
		struct iospan_event event;
		struct list_head queue;		/* where it waits, or is parked */
	};
	struct hlist_node on_file;
	struct iospan_batch *next_in_io;
	struct iospan_file *file;
	struct iospan_piece *pieces;		/* of the retained writes in it */
	u64 start;				/* its range in the file */
	u64 end;
	struct iospan_data data;
	u64 held;				/* distinct bytes, at most */
	u64 born;				/* the mean time of its writes */
	u32 weight;				/* see iospan_batch_join() */
	actor_t debtor;				/* charged for it while it flies */

	struct_group(carriage,
		struct iospan_io *io;		/* NULL if none was seen */
		struct iospan_disk *disk;
		struct iospan_timeline line;
		u64 settled;			/* when writeback ended */
		u64 safe_after;			/* a flush from then on covers it */
		actor_t triggered_by;
		u8 trigger;
		u8 error;
		bool stable;			/* it needs no flush */
		bool inferred;
	);

	u64 returned;				/* of a call that synced it itself */
	struct iospan_commit commit;		/* or the sync that stood for one */
	u64 flush_queued;
	u64 flush_done;
	u32 refs;				/* the worker's own, and one a piece */
	u8 state;				/* enum iospan_state */
	u8 need;
	bool proved;				/* it has what it needs, but for a flush */
	bool synced;				/* and a sync proved it */
	bool merged;
	bool pooled;				/* with data of other files, to save memory */
	bool logged;				/* written to the journal itself */
	bool open;				/* posted, but still on its file for more to join */
	bool sealed;				/* no more may */
	bool late;				/* its I/O was over before its write was */
};

/* Whether it was written by its writers, not after they had returned. */
static inline bool iospan_batch_of_calls(const struct iospan_batch *batch)
{
	return batch->late || batch->trigger == IOSPAN_TRIGGER_DIRECT;
}

static inline bool iospan_batch_overlaps(const struct iospan_batch *batch, u64 start, u64 end)
{
	return batch->start < end && start < batch->end;
}

struct iospan_batch *iospan_batch_new(struct iospan_file *file, u64 start, u64 end, u64 now);
struct iospan_batch *iospan_batch_keep(const struct iospan_batch *batch);
void iospan_batch_put(struct iospan_batch *batch);
void iospan_batch_absorb(struct iospan_batch *batch, const struct iospan_batch *other);
void iospan_batch_join(struct iospan_batch *batch, u64 offset, const struct iospan_data *data,
		       const struct iospan_timeline *line, u64 safe_after);
void iospan_batch_close(struct iospan_batch *batch);
void iospan_batch_settle(struct iospan_batch *batch, u64 now);
void iospan_batches_complete(struct iospan_io *io);
void iospan_batches_end(struct iospan_file *file, u64 start, u64 end, u64 now);

#define BATCH_SEGMENTS	20

u64 iospan_batch_durable_at(const struct iospan_batch *batch);
unsigned int iospan_batch_segments(const struct iospan_batch *batch, u64 start, u64 returned,
				   u64 now, u64 *segments);

int iospan_batches_start(void);

#endif /* IOSPAN_BATCH_H */
