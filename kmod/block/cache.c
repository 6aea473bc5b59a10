// SPDX-License-Identifier: GPL-2.0
/*
 * Who has lately written most to a disk's cache.  Each CPU keeps a few weights
 * for each disk, halving them every half second.  A newcomer to a full set
 * wears the lightest entry down before it takes its place, so a heavy user
 * survives any number of light ones.  Readers take no lock: the answer is
 * always labelled as inferred.
 */
#include <linux/hash.h>
#include <linux/percpu.h>

#include "base/base.h"
#include "block.h"

#define SET_BITS	5
#define WAYS		8
#define HALF_LIFE_SHIFT	29
#define CANDIDATES	16

struct entry {
	unsigned long key;
	u64 weight;
	u64 at;
	process_t process;
};

#define USAGE_BYTES	(sizeof(struct entry) * WAYS << SET_BITS)

static struct entry __percpu *usage;

static struct entry *set_of(struct entry *table, unsigned long key)
{
	return table + hash_long(key, SET_BITS) * WAYS;
}

static u64 weight_at(const struct entry *entry, u64 now)
{
	u64 halvings = elapsed(entry->at >> HALF_LIFE_SHIFT, now >> HALF_LIFE_SHIFT);

	return halvings < 64 ? entry->weight >> halvings : 0;
}

static noinline void add_new(struct entry *set, unsigned long key, process_t process, u64 weight,
			     u64 now)
{
	struct entry *entry, *lightest = set;

	for (entry = set + 1; entry < set + WAYS; entry++)
		if (weight_at(entry, now) < weight_at(lightest, now))
			lightest = entry;
	if (weight_at(lightest, now) > weight)
		lightest->weight -= weight;
	else
		*lightest = (struct entry){ key, weight, now, process };
}

/**
 * iospan_cache_filled() - count a write that has gone into a disk's cache
 * @disk: a whole disk
 * @process: whose.  Nobody's counts too, against blaming the others.
 * @weight: its bytes
 * @now: the time
 *
 * Preemption must be off.  An interrupt that adds to the same set can cost no more than one
 * weight.
 */
void iospan_cache_filled(const struct iospan_disk *disk, process_t process,
			 u64 weight, u64 now)
{
	unsigned long key = (unsigned long)disk;
	struct entry *set = set_of(this_cpu_ptr(usage), key), *entry;

	for (entry = set; entry->key != key || entry->process != process;)
		if (++entry == set + WAYS)
			return add_new(set, key, process, weight, now);
	if (unlikely((entry->at ^ now) >> HALF_LIFE_SHIFT))
		entry->weight = weight_at(entry, now);
	entry->weight += weight;
	entry->at = now;
}

/**
 * iospan_cache_filler() - find who filled a disk's cache, in any context
 * @disk: a whole disk
 * @least: the smallest weight that counts
 * @since: from this time on
 * @now: the time
 *
 * Return: of those active, the one with over half of the weight, or 0.
 */
process_t iospan_cache_filler(const struct iospan_disk *disk, u64 least,
			      u64 since, u64 now)
{
	unsigned long key = (unsigned long)disk;
	u64 weights[CANDIDATES], total = 0, weight;
	process_t candidates[CANDIDATES];
	struct entry *set, *entry;
	int cpu, i, count = 0;

	for_each_possible_cpu(cpu) {
		set = set_of(per_cpu_ptr(usage, cpu), key);
		for (entry = set; entry < set + WAYS; entry++) {
			if (entry->key != key || entry->at < since)
				continue;
			weight = weight_at(entry, now);
			total += weight;
			for (i = 0; i < count && candidates[i] != entry->process; i++)
				;
			if (i < count) {
				weights[i] += weight;
			} else if (count < CANDIDATES) {
				candidates[count] = entry->process;
				weights[count++] = weight;
			}
		}
	}
	for (i = 0; i < count; i++)
		if (weights[i] * 2 > total && weights[i] >= least)
			return candidates[i];
	return 0;
}

static int start_usage(void)
{
	usage = iospan_percpu_alloc(USAGE_BYTES);
	return usage ? 0 : -ENOMEM;
}

static void stop_usage(void)
{
	iospan_percpu_free(usage, USAGE_BYTES);
}

const struct iospan_part iospan_cache_part = { .start = start_usage, .stop = stop_usage };
