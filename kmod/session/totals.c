// SPDX-License-Identifier: GPL-2.0
/*
 * Totals of every request, kept by each CPU and folded by whoever reads them.
 *
 * A call adds to one histogram and two rows: one for its file, and one for its
 * process, device and op together, from which those keys and the cgroup are all
 * derived.  Tables are small.  A newcomer to a full one takes the place of a
 * row that has been idle or that it outweighs alone, and is otherwise "other".
 */
#include "count.h"
#include "session.h"

#define PROBES		4
#define IDLE_NS		(60 * NSEC_PER_SEC)

/**
 * iospan_sums_add() - add up two rows
 * @to: the sum
 * @from: what to add
 */
void iospan_sums_add(struct iospan_sums *to, const struct iospan_sums *from)
{
	unsigned int i;

	to->bytes += from->bytes;
	to->max = max(to->max, from->max);
	to->errors += from->errors;
	for (i = 0; i < NR_CALL_STAGES; i++)
		to->stages[i] += from->stages[i];
	for (i = 0; i < NR_BANDS; i++)
		to->bands[i] += from->bands[i];
}

static u64 latency_of(const struct iospan_sums *sums)
{
	unsigned int i;
	u64 sum = 0;

	for (i = 0; i < NR_CALL_STAGES; i++)
		sum += sums->stages[i];
	return sum;
}

static __always_inline struct iospan_row *
row_at(struct iospan_totals *totals, enum iospan_table table, u64 key, unsigned int probe)
{
	unsigned int bits = iospan_tables[table].bits;

	return &totals->rows[iospan_tables[table].first +
			     ((key >> (64 - bits)) + probe) % BIT(bits)];
}

static struct iospan_name *label_who(process_t process, const struct iospan_volume *volume)
{
	struct iospan_label label = {};

	if (!iospan_process_read(process, &label.who))
		return NULL;
	if (volume)
		memcpy(label.device, volume->id, sizeof(label.device));
	return iospan_name_new(&label, sizeof(label));
}

static struct iospan_name *label_for(enum iospan_table table, const struct iospan_request *req)
{
	switch (table) {
	case TABLE_FILE:
		return iospan_name_get(req->target.name);
	case TABLE_SPAN:
		return iospan_name_new(req->tag.name,
				       strnlen(req->tag.name, sizeof(req->tag.name)));
	default:
		return label_who(req->target.process, req->target.volume);
	}
}

static bool has_heir(enum iospan_table table)
{
	return table < TABLE_DEVICE;
}

/* In TABLE_CGROUP, or with no cgroup in TABLE_DEVICE. */
static u64 heir_key(enum iospan_table table, u64 cgroup_id, dev_t dev, unsigned int op)
{
	if (table == TABLE_DEVICE)
		cgroup_id = 0;
	return ((cgroup_id * GOLDEN_RATIO_64 + dev) * BIT(OP_BITS) + op + 1) * GOLDEN_RATIO_64 | 1;
}

/* The row that has @key, or else a free one, or else NULL. */
static __always_inline struct iospan_row *probe(struct iospan_totals *totals,
						enum iospan_table table, u64 key)
{
	struct iospan_row *row;
	unsigned int i;

	for (i = 0; i < PROBES; i++) {
		row = row_at(totals, table, key, i);
		if (row->key == key || !row->key)
			return row;
	}
	return NULL;
}

/* Under the lock.  A process that has gone still counts for its cgroup, device and op. */
static void evict(struct iospan_totals *totals, enum iospan_table table, struct iospan_row *row)
{
	const struct iospan_label *label = (const void *)row->label->text;
	struct iospan_row *heir = NULL;
	u64 key;

	while (!heir && has_heir(table)) {
		key = heir_key(++table, label->who.cgroup_id, row->dev, row->op);
		heir = probe(totals, table, key);
	}
	if (heir && !heir->key) {
		*heir = *row;
		heir->key = key;
	} else {
		iospan_sums_add(&(heir ?: iospan_other_row(totals, table))->sums, &row->sums);
		iospan_name_put(row->label);
	}
	memset(&row->sums, 0, sizeof(row->sums));
}

static dev_t device_of(const struct iospan_request *req)
{
	return req->target.volume ? req->target.volume->dev : 0;
}

/* Makes @row the one for @key.  False if there is no memory for its label. */
static noinline bool occupy(struct iospan_totals *totals, enum iospan_table table,
			    struct iospan_row *row, u64 key, const struct iospan_request *req)
{
	struct iospan_name *label = label_for(table, req);

	if (!label)
		return false;
	spin_lock(&totals->lock);
	if (row->key)
		evict(totals, table, row);
	row->key = key;
	row->label = label;
	row->dev = device_of(req);
	row->op = req->op;
	spin_unlock(&totals->lock);
	return true;
}

static __always_inline bool gives_way(const struct iospan_row *row,
				      const struct iospan_request *req)
{
	u64 latency = req->cursor - req->start;

	return elapsed(row->used, req->cursor) >= IDLE_NS ||
	       (latency >= SLOW_NS && latency_of(&row->sums) <= latency);
}

static __always_inline struct iospan_row *admit(struct iospan_totals *totals,
						enum iospan_table table, u64 key,
						const struct iospan_request *req)
{
	struct iospan_row *row = probe(totals, table, key);
	const struct iospan_process_info *who;

	if (row && row->key)
		return row;
	if (!row && table != TABLE_DEVICE) {
		row = row_at(totals, table, key, req->id % PROBES);
		if (!gives_way(row, req))
			row = NULL;
	}
	if (row && occupy(totals, table, row, key, req))
		return row;

	who = has_heir(table) ? iospan_process_peek(req->target.process) : NULL;
	if (!who)
		return iospan_other_row(totals, has_heir(table) ? TABLE_DEVICE : table);
	key = heir_key(table + 1, who->cgroup_id, device_of(req), req->op);
	return iospan_totals_admit(totals, table + 1, key, req);
}

/* Finds the row for @key, or makes one, or gives the row that stands in for it. */
struct iospan_row *iospan_totals_admit(struct iospan_totals *totals, enum iospan_table table,
				       u64 key, const struct iospan_request *req)
{
	/* A writer of many files comes here on every call, so that case is compiled apart. */
	if (table == TABLE_FILE)
		return admit(totals, TABLE_FILE, key, req);
	return admit(totals, table, key, req);
}

/* A row for @key in a table of suspects.  The newcomer takes the place of the lightest. */
static struct iospan_row *suspect_row(struct iospan_totals *totals, enum iospan_table table,
				      u64 key, u64 ns, u64 now)
{
	struct iospan_row *row = probe(totals, table, key), *lightest = NULL;
	unsigned int i;

	for (i = 0; !row && i < PROBES; i++) {
		struct iospan_row *other = row_at(totals, table, key, i);

		if (elapsed(other->used, now) >= IDLE_NS)
			return other;
		if (!lightest || latency_of(&other->sums) < latency_of(&lightest->sums))
			lightest = other;
	}
	return row ?: latency_of(&lightest->sums) <= ns ? lightest : NULL;
}

/* A row describes its suspect as it was in the longest wait. */
static void add_suspect(struct iospan_totals *totals, const struct iospan_suspect *suspect,
			const char *waiter, u64 key, u64 ns, u64 now)
{
	enum iospan_table table = waiter ? TABLE_PAIR :
				  suspect->cause < __IOSPAN_CAUSE_MAX ? TABLE_CULPRIT : TABLE_LIMIT;
	struct iospan_row *row = suspect_row(totals, table, key, ns ?: suspect->ns, now);
	struct iospan_name *label;

	if (row && (row->key != key || ns > row->sums.max)) {
		label = iospan_suspect_label(suspect, waiter);
		spin_lock(&totals->lock);
		if (label && row->key && row->key != key)
			evict(totals, table, row);
		else if (label && row->key)
			iospan_name_put(row->label);
		if (label) {
			row->key = key;
			row->label = label;
		}
		spin_unlock(&totals->lock);
	}
	if (!row || row->key != key)
		row = iospan_other_row(totals, table);
	row->sums.stages[suspect->stage] += suspect->ns;
	if (ns)
		count_call(row, now, ns, iospan_bucket_of(ns) >> FINE_SHIFT, 0, true);
}

/* A call counts once for a row, with all of its stages there. */
static void add_suspects(struct iospan_totals *totals, const struct iospan_request *req)
{
	const struct iospan_suspect *suspects = req->blames.suspects;
	u64 keys[BLAME_SUSPECTS], waiter[TASK_COMM_LEN / sizeof(u64)], pair, ns;
	unsigned int i, j;
	u32 pid;
	bool named = iospan_process_name(req->target.process, &pid, (char *)waiter);

	for (i = 0; i < req->blamed.suspects; i++)
		keys[i] = iospan_suspect_key(&suspects[i]);
	for (i = 0; i < req->blamed.suspects; i++) {
		for (j = 0, ns = 0; j < req->blamed.suspects && (j >= i || keys[j] != keys[i]); j++)
			ns += keys[j] == keys[i] ? suspects[j].ns : 0;
		if (!keys[i] || !suspects[i].ns)
			continue;
		add_suspect(totals, &suspects[i], NULL, keys[i], ns, req->cursor);
		if (!named || suspects[i].cause >= __IOSPAN_CAUSE_MAX)
			continue;
		pair = ((keys[i] + waiter[0]) * GOLDEN_RATIO_64 + waiter[1]) * GOLDEN_RATIO_64 | 1;
		add_suspect(totals, &suspects[i], (char *)waiter, pair, ns, req->cursor);
	}
}

noinline void iospan_totals_add_unusual(struct iospan_totals *totals,
					const struct iospan_request *req)
{
	u64 latency = req->cursor - req->start;
	struct iospan_row *row;
	unsigned int i;

	if (req->state & RQ_SPANNED) {
		row = iospan_totals_admit(totals, TABLE_SPAN, req->tag.name_key | 1, req);
		count_call(row, req->cursor, latency, iospan_bucket_of(latency) >> FINE_SHIFT,
			   req->result, false);
		for (i = 0; i < req->nr_segments; i++)
			row->sums.stages[segment_stage(req->segments[i])] +=
				segment_ns(req->segments[i]);
	}
	totals->submit_ns += req->submit_ns;
	if (req->blamed.suspects)
		add_suspects(totals, req);
}

/**
 * iospan_totals_calls() - count a session's requests
 * @session: the session
 *
 * Return: how many it has had.
 */
u64 iospan_totals_calls(const struct iospan_session *session)
{
	unsigned int i;
	u64 calls = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		for (i = 0; i < NR_FINE; i++)
			calls += READ_ONCE(session->totals[cpu]->fine[i]);
	return calls;
}

/**
 * iospan_totals_rows() - visit each CPU's rows, with interrupts off
 * @session: the session
 * @table: whose rows
 * @visit: called for each
 * @arg: passed to @visit
 *
 * The row for "other" has no label.  TABLE_WHO stands for all calls: it brings its heirs
 * along.
 */
void iospan_totals_rows(const struct iospan_session *session, enum iospan_table table,
			void (*visit)(const struct iospan_row *row, enum iospan_table table,
				      void *arg),
			void *arg)
{
	enum iospan_table last = table == TABLE_WHO ? TABLE_DEVICE : table, t;
	struct iospan_totals *totals;
	const struct iospan_row *row;
	unsigned int i;
	int cpu;

	for_each_possible_cpu(cpu) {
		totals = session->totals[cpu];
		spin_lock_irq(&totals->lock);
		for (t = table; t <= last; t++) {
			row = &totals->rows[iospan_tables[t].first];
			for (i = 0; i < BIT(iospan_tables[t].bits); i++, row++)
				if (row->key)
					visit(row, t, arg);
			visit(iospan_other_row(totals, t), t, arg);
		}
		spin_unlock_irq(&totals->lock);
		cond_resched();
	}
}

int iospan_totals_init(struct iospan_session *session)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		session->totals[cpu] = iospan_table_alloc(sizeof(struct iospan_totals));
		if (!session->totals[cpu])
			return -ENOMEM;
		spin_lock_init(&session->totals[cpu]->lock);
	}
	return 0;
}

void iospan_totals_destroy(struct iospan_session *session)
{
	unsigned int i;
	int cpu;

	for_each_possible_cpu(cpu) {
		for (i = 0; session->totals[cpu] && i < NR_ROWS; i++)
			iospan_name_put(session->totals[cpu]->rows[i].label);
		iospan_table_free(session->totals[cpu], sizeof(struct iospan_totals));
	}
}
