// SPDX-License-Identifier: GPL-2.0
/*
 * Who has lately used most of something shared.  Each CPU keeps a few weights
 * for each account, halving them every half second.  A newcomer to a full set
 * wears the lightest entry down before it takes its place, so a heavy user
 * survives any number of light ones.  Readers take no lock: the answer is
 * always labelled as inferred.
 */
#include <linux/hash.h>
#include <linux/percpu.h>

#include "clock.h"
#include "ledger.h"
#include "memory.h"

#define SET_BITS	5
#define WAYS		8
#define HALF_LIFE_SHIFT	29
#define CANDIDATES	16

struct entry {
	unsigned long key;
	u64 weight;
	u64 at;
	actor_t actor;
};

#define LEDGER_BYTES	(sizeof(struct entry) * WAYS << SET_BITS)

static struct entry __percpu *ledger;

static unsigned long key_of(const void *object, enum iospan_account account)
{
	return (unsigned long)object + account;
}

static struct entry *set_of(struct entry *table, unsigned long key)
{
	return table + hash_long(key, SET_BITS) * WAYS;
}

static u64 weight_at(const struct entry *entry, u64 now)
{
	u64 halvings = elapsed(entry->at >> HALF_LIFE_SHIFT, now >> HALF_LIFE_SHIFT);

	return halvings < 64 ? entry->weight >> halvings : 0;
}

static noinline void add_new(struct entry *set, unsigned long key, actor_t actor, u64 weight,
			     u64 now)
{
	struct entry *entry, *lightest = set;

	for (entry = set + 1; entry < set + WAYS; entry++)
		if (weight_at(entry, now) < weight_at(lightest, now))
			lightest = entry;
	if (weight_at(lightest, now) > weight)
		lightest->weight -= weight;
	else
		*lightest = (struct entry){ key, weight, now, actor };
}

/*
 * Nobody's work counts too, against blaming the others.  Preemption must be off;
 * an interrupt that adds to the same set can cost no more than one weight.
 */
void iospan_ledger_add(const void *object, enum iospan_account account, actor_t actor,
		       u64 weight, u64 now)
{
	unsigned long key = key_of(object, account);
	struct entry *set = set_of(this_cpu_ptr(ledger), key), *entry;

	for (entry = set; entry->key != key || entry->actor != actor;)
		if (++entry == set + WAYS)
			return add_new(set, key, actor, weight, now);
	if (unlikely((entry->at ^ now) >> HALF_LIFE_SHIFT))
		entry->weight = weight_at(entry, now);
	entry->weight += weight;
	entry->at = now;
}

/*
 * Of those active since @since, the one with over half of the weight and no
 * less than @least.  Any context.
 */
actor_t iospan_ledger_top(const void *object, enum iospan_account account, u64 least,
			  u64 since, u64 now)
{
	unsigned long key = key_of(object, account);
	u64 weights[CANDIDATES], total = 0, weight;
	actor_t candidates[CANDIDATES];
	struct entry *set, *entry;
	int cpu, i, count = 0;

	for_each_possible_cpu(cpu) {
		set = set_of(per_cpu_ptr(ledger, cpu), key);
		for (entry = set; entry < set + WAYS; entry++) {
			if (entry->key != key || entry->at < since)
				continue;
			weight = weight_at(entry, now);
			total += weight;
			for (i = 0; i < count && candidates[i] != entry->actor; i++)
				;
			if (i < count) {
				weights[i] += weight;
			} else if (count < CANDIDATES) {
				candidates[count] = entry->actor;
				weights[count++] = weight;
			}
		}
	}
	for (i = 0; i < count; i++)
		if (weights[i] * 2 > total && weights[i] >= least)
			return candidates[i];
	return 0;
}

/* Whether anyone but @actor, with a weight of @least, was active since @since.  Any context. */
bool iospan_ledger_others(const void *object, enum iospan_account account, actor_t actor,
			  u64 least, u64 since, u64 now)
{
	unsigned long key = key_of(object, account);
	struct entry *set, *entry;
	int cpu;

	for_each_possible_cpu(cpu) {
		set = set_of(per_cpu_ptr(ledger, cpu), key);
		for (entry = set; entry < set + WAYS; entry++)
			if (entry->key == key && entry->actor && entry->actor != actor &&
			    entry->at >= since && weight_at(entry, now) >= least)
				return true;
	}
	return false;
}

int iospan_ledger_start(void)
{
	ledger = iospan_percpu_alloc(LEDGER_BYTES);
	return ledger ? 0 : -ENOMEM;
}

void iospan_ledger_stop(void)
{
	iospan_percpu_free(ledger, LEDGER_BYTES);
}
