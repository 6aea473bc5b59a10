// SPDX-License-Identifier: GPL-2.0
/* Folds each CPU's totals into the rows that were asked for. */
#include <linux/jhash.h>

#include "netlink.h"
#include "rows.h"

#define DEFAULT_KEYS	(BIT(IOSPAN_KEY_ALL) | BIT(IOSPAN_KEY_BAND) | BIT(IOSPAN_KEY_CULPRIT))
#define FOLDED_KEYS	(GENMASK(IOSPAN_KEY_CULPRIT, IOSPAN_KEY_PROCESS) | \
			 GENMASK(IOSPAN_KEY_THREAD_CULPRIT, IOSPAN_KEY_LIMIT))
#define GROUP_BITS	10

/* Rows that agree on the key.  The first lends its label to all. */
struct fold {
	enum iospan_key key;
	struct iospan_sums other;
	struct iospan_row groups[1 << GROUP_BITS];
};

static const struct iospan_label *label_of(const struct iospan_row *row)
{
	return (const void *)row->label->text;
}

/* 0 where the row does not say. */
static u64 group_of(enum iospan_key key, const struct iospan_row *row, enum iospan_table table)
{
	if (!row->label)
		return 0;
	switch (key) {
	case IOSPAN_KEY_PROCESS:
		return table == TABLE_WHO ? label_of(row)->who.pid : 0;
	case IOSPAN_KEY_THREAD:
		if (table != TABLE_WHO)
			return 0;
		return BIT_ULL(32) | jhash(label_of(row)->who.comm, TASK_COMM_LEN, 0);
	case IOSPAN_KEY_CGROUP:
		if (table == TABLE_DEVICE)
			return 0;
		return BIT_ULL(32) |
		       jhash(label_of(row)->who.cgroup, strlen(label_of(row)->who.cgroup), 0);
	case IOSPAN_KEY_DEVICE:
		return row->dev;
	case IOSPAN_KEY_OP:
		return row->op + 1;
	case IOSPAN_KEY_CULPRIT:
	case IOSPAN_KEY_LIMIT:
	case IOSPAN_KEY_THREAD_CULPRIT:
	case IOSPAN_KEY_FILE:
	case IOSPAN_KEY_SPAN:
		return row->key;
	default:
		return 0;
	}
}

/* With interrupts off. */
static void fold_row(const struct iospan_row *row, enum iospan_table table, void *arg)
{
	struct fold *fold = arg;
	u64 id = group_of(fold->key, row, table);
	struct iospan_row *group;
	unsigned int i;

	for (i = 0; id && i < 32; i++) {
		group = &fold->groups[(hash_64(id, GROUP_BITS) + i) % ARRAY_SIZE(fold->groups)];
		if (group->key == id)
			return iospan_sums_add(&group->sums, &row->sums);
		if (!group->key) {
			*group = *row;
			group->key = id;
			iospan_name_get(group->label);
			return;
		}
	}
	iospan_sums_add(&fold->other, &row->sums);
}

static void put_band(struct iospan_buffer *out, unsigned int band, u64 count)
{
	iospan_put_bucket(out, band << FINE_SHIFT, (band + 1) << FINE_SHIFT, count);
}

/* The latency is taken from the stages, so that they agree even while calls are being added. */
static void put_sums(struct iospan_buffer *out, const struct iospan_sums *sums, const u64 *fine)
{
	unsigned int band;
	u64 calls = 0;

	for (band = 0; !fine && band < NR_BANDS; band++) {
		put_band(out, band, sums->bands[band]);
		calls += sums->bands[band];
	}
	put_u64(out, IOSPAN_A_CALLS, fine ? iospan_put_buckets(out, fine) : calls);
	put_u64(out, IOSPAN_A_BYTES, sums->bytes);
	put_u64(out, IOSPAN_A_ERRORS, sums->errors);
	put_u64(out, IOSPAN_A_MAX_NS, sums->max);
	put_u64(out, IOSPAN_A_LATENCY_NS,
		iospan_put_amounts(out, IOSPAN_A_STAGE, sums->stages, NR_CALL_STAGES));
}

static void put_label(struct iospan_buffer *out, enum iospan_key key, const struct iospan_row *row)
{
	switch (key) {
	case IOSPAN_KEY_CULPRIT:
	case IOSPAN_KEY_LIMIT:
	case IOSPAN_KEY_THREAD_CULPRIT:
		return put_raw(out, row->label->text, row->label->len);
	case IOSPAN_KEY_THREAD:
		return put_text(out, IOSPAN_A_NAME, label_of(row)->who.comm, TASK_COMM_LEN);
	case IOSPAN_KEY_PROCESS:
		return iospan_put_process_info(out, &label_of(row)->who);
	case IOSPAN_KEY_CGROUP:
		return put_string(out, IOSPAN_A_CGROUP, label_of(row)->who.cgroup);
	case IOSPAN_KEY_FILE:
		iospan_put_path(out, row->label);
		return put_u32(out, IOSPAN_A_DEV, new_encode_dev(row->dev));
	case IOSPAN_KEY_DEVICE:
		put_text(out, IOSPAN_A_DEVICE, label_of(row)->device,
			 sizeof(label_of(row)->device));
		return put_u32(out, IOSPAN_A_DEV, new_encode_dev(row->dev));
	case IOSPAN_KEY_OP:
		return put_u32(out, IOSPAN_A_OP, row->op);
	default:
		return put_string(out, IOSPAN_A_NAME, row->label->text);
	}
}

static void put_keyed(struct iospan_replies *replies, const struct iospan_session *session,
		      enum iospan_key key, struct fold *fold)
{
	/* The others are all derived from TABLE_WHO. */
	static const u8 tables[__IOSPAN_KEY_MAX] = {
		[IOSPAN_KEY_FILE]		= TABLE_FILE,
		[IOSPAN_KEY_SPAN]		= TABLE_SPAN,
		[IOSPAN_KEY_CULPRIT]		= TABLE_CULPRIT,
		[IOSPAN_KEY_LIMIT]		= TABLE_LIMIT,
		[IOSPAN_KEY_THREAD_CULPRIT]	= TABLE_PAIR,
	};
	struct iospan_buffer *out;
	struct iospan_row *group;

	fold->key = key;
	memset(&fold->other, 0, sizeof(fold->other));
	iospan_totals_rows(session, tables[key], fold_row, fold);

	for (group = fold->groups; group < fold->groups + ARRAY_SIZE(fold->groups); group++) {
		if (!group->key)
			continue;
		out = iospan_row_begin(replies, key);
		put_label(out, key, group);
		put_sums(out, &group->sums, NULL);
		iospan_reply_end(replies);
		iospan_name_put(group->label);
		group->key = 0;
	}
	if (memchr_inv(fold->other.bands, 0, sizeof(fold->other.bands))) {
		out = iospan_row_begin(replies, key);
		put_flag(out, IOSPAN_A_OTHER, true);
		put_sums(out, &fold->other, NULL);
		iospan_reply_end(replies);
	}
}

struct overall {
	struct iospan_sums sums;
	u64 submit_ns;
	u64 fine[NR_FINE];
	u64 band_stages[NR_BANDS][NR_CALL_STAGES];
};

static void fold_all(const struct iospan_row *row, enum iospan_table table, void *sums)
{
	iospan_sums_add(sums, &row->sums);
}

static void put_overall(struct iospan_replies *replies, const struct iospan_session *session,
			u32 keys, struct overall *all)
{
	const struct iospan_totals *totals;
	struct iospan_buffer *out;
	unsigned int i, band;
	int cpu;

	iospan_totals_rows(session, TABLE_WHO, fold_all, &all->sums);
	for_each_possible_cpu(cpu) {
		totals = session->totals[cpu];
		all->submit_ns += READ_ONCE(totals->submit_ns);
		for (i = 0; i < NR_FINE; i++)
			all->fine[i] += READ_ONCE(totals->fine[i]);
		for (band = 0; band < NR_BANDS; band++)
			for (i = 0; i < NR_CALL_STAGES; i++)
				all->band_stages[band][i] +=
					READ_ONCE(totals->band_stages[band][i]);
	}

	if (keys & BIT(IOSPAN_KEY_ALL)) {
		out = iospan_row_begin(replies, IOSPAN_KEY_ALL);
		put_u64(out, IOSPAN_A_START_NS, session->started);
		put_u64(out, IOSPAN_A_NOW_NS, ktime_get_mono_fast_ns());
		if (all->submit_ns)
			put_u64(out, IOSPAN_A_SUBMIT_NS, all->submit_ns);
		put_sums(out, &all->sums, all->fine);
		iospan_reply_end(replies);
	}
	for (band = 0; band < NR_BANDS && (keys & BIT(IOSPAN_KEY_BAND)); band++) {
		if (!all->sums.bands[band])
			continue;
		out = iospan_row_begin(replies, IOSPAN_KEY_BAND);
		put_band(out, band, all->sums.bands[band]);
		put_u64(out, IOSPAN_A_LATENCY_NS,
			iospan_put_amounts(out, IOSPAN_A_STAGE, all->band_stages[band],
					   NR_CALL_STAGES));
		iospan_reply_end(replies);
	}
}

static void put_disks(struct iospan_replies *replies, const struct iospan_session *session)
{
	const struct iospan_disk_stats *before;
	const struct iospan_disk *disk;
	struct iospan_disk_stats now;
	struct iospan_buffer *out;
	unsigned int i;

	for (i = 0; i < DISKS; i++) {
		disk = iospan_disk_at(i);
		before = &session->disks[i];
		if (!disk)
			continue;
		iospan_disk_stats_sum(i, &now);
		if (now.ios == before->ios)
			continue;
		out = iospan_row_begin(replies, IOSPAN_KEY_DISK);
		put_text(out, IOSPAN_A_DEVICE, disk->name, sizeof(disk->name));
		put_u32(out, IOSPAN_A_DEV, new_encode_dev(disk->dev));
		put_u64(out, IOSPAN_A_CALLS, now.ios - before->ios);
		put_u64(out, IOSPAN_A_BYTES, now.bytes - before->bytes);
		put_u64(out, IOSPAN_A_ERRORS, now.errors - before->errors);
		put_u64(out, IOSPAN_A_BUSY_NS, now.busy_ns - before->busy_ns);
		put_u64(out, IOSPAN_A_QUEUE_NS, now.queue_ns - before->queue_ns);
		put_u64(out, IOSPAN_A_LATENCY_NS, now.service_ns - before->service_ns);
		iospan_reply_end(replies);
	}
}

int iospan_answer_totals(struct iospan_query *query)
{
	const struct nlattr *attr = query->attrs ? query->attrs[IOSPAN_A_KEYS] : NULL;
	u32 keys = attr ? nla_get_u32(attr) : DEFAULT_KEYS;
	struct iospan_session *session;
	enum iospan_key key;
	struct workspace {
		struct overall all;
		struct fold fold;
	} *work;

	work = iospan_table_alloc(sizeof(*work));
	if (!work)
		return -ENOMEM;
	session = iospan_lock_session(query);
	if (session) {
		if (keys & (BIT(IOSPAN_KEY_ALL) | BIT(IOSPAN_KEY_BAND)))
			put_overall(&query->replies, session, keys, &work->all);
		for (key = 0; key < __IOSPAN_KEY_MAX; key++)
			if (keys & FOLDED_KEYS & BIT(key))
				put_keyed(&query->replies, session, key, &work->fold);
		if (keys & BIT(IOSPAN_KEY_DISK))
			put_disks(&query->replies, session);
		if (session->categories & IOSPAN_CATEGORY_DURABILITY)
			iospan_put_durability(&query->replies, session, keys);
		iospan_worker_unlock();
	}
	iospan_table_free(work, sizeof(*work));
	return session ? 0 : iospan_no_session(query->extack);
}
