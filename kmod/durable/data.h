/* SPDX-License-Identifier: GPL-2.0 */
/* Some writes, summed: what chunks and extents know of the data in them. */
#ifndef IOSPAN_DATA_H
#define IOSPAN_DATA_H

#include "object/object.h"

#define DATA_RUNS	5
#define DATA_SLOT_SHIFT	21	/* writes that begin in one slot of 2 ms are one run */

enum iospan_data_flags {
	DATA_MOVES	= BIT(0),	/* it may need blocks or a size recorded */
};

/* Writes that began at an even pace. */
struct iospan_run {
	u64 first;
	u64 last;
	u64 bytes;
};

/* When the earlier of some writes began.  The rest form one run, from @since on. */
struct iospan_runs {
	u64 since;
	u64 bytes;		/* of all that are listed */
	u32 pace;		/* of the newest, in ns a KiB; 0 if it may not be extended */
	u32 count;
	struct iospan_run run[DATA_RUNS];	/* oldest first */
};

struct iospan_data {
	u64 bytes;		/* as written, overwrites included */
	u64 last;		/* when the last of them returned */
	u64 latest;		/* and when it began */
	u64 first;		/* when the first began */
	process_t process;		/* the last writer */
	u16 sessions;
	u8 flags;
	struct iospan_runs *runs;	/* its own; NULL if they are all one run */
};

static __always_inline bool iospan_same_slot(u64 a, u64 b)
{
	return !((a ^ b) >> DATA_SLOT_SHIFT);
}

void iospan_data_resume(struct iospan_data *data, u64 start);
void iospan_data_add_runs(struct iospan_data *sum, const struct iospan_data *data, u64 bytes);
void iospan_data_scale_runs(struct iospan_data *data, u64 bytes);
void iospan_data_free_runs(struct iospan_data *data);
void iospan_data_spread(const struct iospan_data *data, u64 until, u64 *buckets);

/* Adds @bytes of @data, as a fair sample of it. */
static __always_inline void iospan_data_add(struct iospan_data *sum,
					    const struct iospan_data *data, u64 bytes)
{
	sum->flags |= data->flags;
	if (!bytes)
		return;
	if (unlikely(sum->bytes || data->runs))
		iospan_data_add_runs(sum, data, bytes);
	if (!sum->bytes || data->first < sum->first)
		sum->first = data->first;
	if (data->last >= sum->last) {
		sum->last = data->last;
		sum->process = data->process;
	}
	sum->latest = max(sum->latest, data->latest);
	sum->bytes += bytes;
	sum->sessions |= data->sessions;
}

/* Takes a fair sample of @bytes away. */
static inline void iospan_data_remove(struct iospan_data *data, u64 bytes)
{
	if (unlikely(data->runs))
		iospan_data_scale_runs(data, data->bytes - bytes);
	data->bytes -= bytes;
}

static inline void iospan_data_release(struct iospan_data *data)
{
	if (unlikely(data->runs))
		iospan_data_free_runs(data);
}

extern const struct iospan_part iospan_data_part;

#endif /* IOSPAN_DATA_H */
