// SPDX-License-Identifier: GPL-2.0
/* The durability clock from the top down: each session's data, summed as it meets its fate. */
#include "internal.h"

#define FATES_BYTES	(__IOSPAN_STATE_MAX * sizeof(u64))

static struct iospan_account __rcu *accounts[NR_SESSIONS + 1] __read_mostly;

/**
 * iospan_account_init() - set up a zeroed account
 * @account: the account
 * @max_tracked: how many tracked writes it may have
 *
 * Return: 0 or -ENOMEM.
 */
int iospan_account_init(struct iospan_account *account, long max_tracked)
{
	account->max_tracked = max_tracked;
	INIT_LIST_HEAD(&account->waiting);
	INIT_LIST_HEAD(&account->finished);
	account->fates = iospan_percpu_alloc(FATES_BYTES);
	return account->fates ? 0 : -ENOMEM;
}

/**
 * iospan_account_destroy() - free what an account holds, also after a failed
 *	iospan_account_init()
 * @account: the account
 */
void iospan_account_destroy(struct iospan_account *account)
{
	unsigned int i;

	iospan_percpu_free(account->fates, FATES_BYTES);
	for (i = 0; i < NR_RANGES; i++)
		iospan_name_put(account->ranges[i].name);
}

/**
 * iospan_account_install() - count a session's data in an account, under the worker's lock
 * @number: the session's number
 * @account: the account, or NULL to stop.  A grace period must pass before the last is freed.
 */
void iospan_account_install(unsigned int number, struct iospan_account *account)
{
	rcu_assign_pointer(accounts[number], account);
}

/* Under the worker's lock. */
struct iospan_account *iospan_account_of(unsigned int number)
{
	return rcu_dereference_protected(accounts[number], true);
}

/**
 * iospan_account_fate() - sum an account over all CPUs
 * @account: the account
 * @state: a final state
 *
 * Return: the bytes that have ended in it.
 */
u64 iospan_account_fate(const struct iospan_account *account, enum iospan_state state)
{
	u64 bytes = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		bytes += READ_ONCE(per_cpu_ptr(account->fates, cpu)[state]);
	return bytes;
}

/**
 * iospan_accounts_add() - count data that has met its fate
 * @sessions: a bit for each, by number
 * @state: that fate
 * @bytes: how many
 */
void iospan_accounts_add(unsigned long sessions, enum iospan_state state, u64 bytes)
{
	struct iospan_account *account;

	preempt_disable();
	for (; sessions; sessions &= sessions - 1) {
		account = rcu_dereference_sched(accounts[__ffs(sessions)]);
		if (account)
			this_cpu_add(account->fates[state], bytes);
	}
	preempt_enable();
}

void iospan_accounts_lose(unsigned long sessions, u64 bytes)
{
	if (sessions)
		iospan_lose(LOSS_BYTES, bytes);
	iospan_accounts_add(sessions, IOSPAN_STATE_UNKNOWN, bytes);
	iospan_worker_wake(false);
}

static void rank(struct iospan_range *ranges, const struct iospan_writeback_extent *extent,
		 u64 start, u64 returned, u64 latency)
{
	struct iospan_range *range = &ranges[NR_RANGES - 1];

	if (latency <= range->latency)
		return;
	iospan_name_put(range->name);
	for (; range > ranges && range[-1].latency < latency; range--)
		*range = range[-1];
	*range = (struct iospan_range){
		.latency = latency,
		.start = start,
		.offset = extent->start,
		.bytes = extent->end - extent->start,
		.name = iospan_file_last_name(extent->file),
		.process = extent->data.process,
		.trigger = extent->trigger,
	};
	range->nr_segments = iospan_extent_segments(extent, start, returned, 0, range->segments);
}

/* In the worker: the extent has met its fate. */
void iospan_accounts_settle(const struct iospan_writeback_extent *extent)
{
	u64 bytes = extent->data.bytes, durable = iospan_extent_durable_at(extent);
	bool of_calls = iospan_extent_of_calls(extent);
	/* Then no one event made them all durable, and only their mean wait is known. */
	bool each_alone = of_calls && durable <= extent->data.last;
	u64 first = each_alone ? extent->born : extent->data.first;
	enum iospan_state state = iospan_extent_state(extent);
	u64 returned = of_calls ? U64_MAX : 0;
	unsigned long left = extent->data.sessions;
	struct iospan_account *account;
	u64 segments[EXTENT_SEGMENTS];
	unsigned int i, count;

	if (!bytes || !left)
		return;
	iospan_accounts_add(left, state, bytes);
	if (state == IOSPAN_STATE_UNKNOWN)
		iospan_lose(LOSS_BYTES, bytes);
	if (state != IOSPAN_STATE_DURABLE)
		return;

	count = iospan_extent_segments(extent, extent->born, returned, 0, segments);
	for (; left; left &= left - 1) {
		account = iospan_account_of(__ffs(left));
		if (!account)
			continue;
		account->max = max(account->max, elapsed(first, durable));
		if (each_alone)
			account->fine[iospan_bucket_of(elapsed(first, durable))] += bytes;
		else
			iospan_data_spread(&extent->data, durable, account->fine);
		for (i = 0; i < count; i++)
			account->stages[segment_stage(segments[i])] +=
				mul_u64_u64_shr(segment_ns(segments[i]), bytes, 20);
		if (extent->scope != SCOPE_POOLED)
			rank(account->ranges, extent, first, returned, elapsed(first, durable));
	}
}
