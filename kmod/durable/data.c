// SPDX-License-Identifier: GPL-2.0
/*
 * When the writes in a sum were made, which says how long their bytes waited.
 *
 * Most sums are one burst, and need only its two ends.  The others keep a few
 * runs.  When there is one too many, the two neighbours whose span is least for
 * their age are joined, so a pause is kept for as long as it is long against the
 * wait.  Past a limit, a sum is taken to have come at an even pace.
 */
#include <linux/sizes.h>

#include "internal.h"

#define SLICES		16	/* of a run, in a histogram */
#define LISTS_MAX	2048	/* of runs, so that they never crowd out the data itself */

static atomic_t nr_lists;

static struct iospan_pool pool = {
	.name = "iospan_runs",
	.size = sizeof(struct iospan_runs),
	.reserve = 512,
};

/* The writes that no listed run has. */
static struct iospan_run open_run(const struct iospan_data *data)
{
	struct iospan_run run = { data->first, data->latest, data->bytes };

	if (!data->runs)
		return run;
	run.first = min(data->runs->since, data->latest);
	run.bytes -= min(run.bytes, data->runs->bytes);
	return run;
}

/* Joins two of the DATA_RUNS + 1 in @run. */
static void join_closest(struct iospan_run *run)
{
	u64 now = max(run[DATA_RUNS].last, run[DATA_RUNS - 1].last) + BIT(DATA_SLOT_SHIFT);
	u64 last, cost, least = U64_MAX;
	unsigned int i, best = 0;

	for (i = 0; i < DATA_RUNS; i++) {
		last = max(run[i].last, run[i + 1].last);
		cost = div64_u64(last - run[i].first, (elapsed(last, now) >> 10) + 1);
		if (cost < least) {
			least = cost;
			best = i;
		}
	}
	run[best].last = max(run[best].last, run[best + 1].last);
	run[best].bytes += run[best + 1].bytes;
	for (i = best + 1; i < DATA_RUNS; i++)
		run[i] = run[i + 1];
}

static void insert(struct iospan_runs *runs, struct iospan_run new)
{
	struct iospan_run run[DATA_RUNS + 1];
	unsigned int i;

	if (!new.bytes)
		return;
	memcpy(run, runs->run, sizeof(runs->run));
	for (i = runs->count; i && run[i - 1].first > new.first; i--)
		run[i] = run[i - 1];
	run[i] = new;
	if (runs->count == DATA_RUNS)
		join_closest(run);
	else
		runs->count++;
	memcpy(runs->run, run, sizeof(runs->run));
	runs->bytes += new.bytes;
	runs->pace = 0;
}

/* Lists the open run.  False if there is no memory for a list. */
static noinline bool close_run(struct iospan_data *data)
{
	struct iospan_run run = open_run(data);

	if (!data->runs) {
		data->runs = atomic_read(&nr_lists) < LISTS_MAX ? iospan_pool_get(&pool) : NULL;
		if (!data->runs)
			return false;
		atomic_inc(&nr_lists);
		memset(data->runs, 0, sizeof(*data->runs));
	}
	insert(data->runs, run);
	return true;
}

/* A write that began at @start, in a slot of its own, is about to be added. */
void iospan_data_resume(struct iospan_data *data, u64 start)
{
	struct iospan_runs *runs = data->runs;
	struct iospan_run run;
	u64 pace;

	/* A short burst may straddle two slots. */
	if (!runs && (atomic_read(&nr_lists) >= LISTS_MAX ||
		      elapsed(data->first, start) < BIT(DATA_SLOT_SHIFT)))
		return;
	run = open_run(data);
	pace = div64_u64(elapsed(run.first, start) * SZ_1K, run.bytes ?: 1);
	if (runs && abs((s64)(pace - runs->pace)) < runs->pace / 8) {
		/* A steady writer only makes its run longer. */
		runs->run[runs->count - 1].last = max(runs->run[runs->count - 1].last, run.last);
		runs->run[runs->count - 1].bytes += run.bytes;
		runs->bytes += run.bytes;
	} else if (close_run(data)) {
		data->runs->pace = pace > U32_MAX || !run.bytes ? 0 : pace;
	} else {
		return;
	}
	data->runs->since = start;
}

static struct iospan_run scaled(struct iospan_run run, u64 part, u64 whole)
{
	if (part != whole && run.bytes)
		run.bytes = mul_u64_u64_div_u64(run.bytes, part, whole);
	return run;
}

/* Before @bytes of @data are added to @sum. */
void iospan_data_add_runs(struct iospan_data *sum, const struct iospan_data *data, u64 bytes)
{
	unsigned int i;

	if (!sum->runs && !data->runs && iospan_same_slot(sum->first, data->latest) &&
	    iospan_same_slot(sum->latest, data->first))
		return;
	if (!close_run(sum))
		return;
	for (i = 0; data->runs && i < data->runs->count; i++)
		insert(sum->runs, scaled(data->runs->run[i], bytes, data->bytes));
	insert(sum->runs, scaled(open_run(data), bytes, data->bytes));
	sum->runs->since = data->first;
}

/* Before @data is left with @bytes. */
void iospan_data_scale_runs(struct iospan_data *data, u64 bytes)
{
	struct iospan_runs old = *data->runs;
	unsigned int i;

	*data->runs = (struct iospan_runs){ .since = old.since };
	for (i = 0; bytes && i < old.count; i++)
		insert(data->runs, scaled(old.run[i], bytes, data->bytes));
}

void iospan_data_free_runs(struct iospan_data *data)
{
	iospan_pool_put(&pool, data->runs);
	data->runs = NULL;
	atomic_dec(&nr_lists);
}

static void spread(struct iospan_run run, u64 until, u64 *buckets)
{
	u64 shortest = elapsed(run.last, until), longest = elapsed(run.first, until);
	u64 step = elapsed(shortest, longest) / SLICES;
	unsigned int i;

	if (step > longest / 256) {
		for (i = 0; i < SLICES; i++)
			buckets[iospan_bucket_of(shortest + step * i + step / 2)] +=
				run.bytes / SLICES;
		run.bytes %= SLICES;
	}
	buckets[iospan_bucket_of(shortest / 2 + longest / 2)] += run.bytes;
}

/**
 * iospan_data_spread() - add some data's bytes to a histogram of ages
 * @data: the writes, summed
 * @until: the time that ages are counted to
 * @buckets: NR_FINE of them
 */
void iospan_data_spread(const struct iospan_data *data, u64 until, u64 *buckets)
{
	unsigned int i;

	for (i = 0; data->runs && i < data->runs->count; i++)
		spread(data->runs->run[i], until, buckets);
	spread(open_run(data), until, buckets);
}

static int start_data(void)
{
	return iospan_pool_start(&pool);
}

const struct iospan_part iospan_data_part = { .start = start_data };
