// SPDX-License-Identifier: LGPL-2.1-or-later
/* Totals like the module's, counted from requests. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/pool.h"
#include "totals/extents.h"
#include "totals/totals.h"

#define ROWS_MAX	1024	/* of one key, beside "other" */
#define CHAINS		4096

/* Sixteen buckets to a power of two keep any percentile within 5%. */
#define BUCKET_BITS	4
#define BUCKETS		((65U - BUCKET_BITS) << BUCKET_BITS)

#define BYTES_PER_MIB	1048576.0

#define CALLER_KEYS	(IOSPAN_KEY_BIT(PROCESS) | IOSPAN_KEY_BIT(CGROUP) | IOSPAN_KEY_BIT(FILE) | \
			 IOSPAN_KEY_BIT(DEVICE) | IOSPAN_KEY_BIT(OP) | IOSPAN_KEY_BIT(SPAN) |	   \
			 IOSPAN_KEY_BIT(THREAD))
#define CULPRIT_KEYS	(IOSPAN_KEY_BIT(CULPRIT) | IOSPAN_KEY_BIT(THREAD_CULPRIT))

struct entry {
	struct entry *next;
	uint64_t hash;
	struct row *row;
	uint64_t counts[BUCKETS];
};

struct fine_row {
	struct row row;
	uint64_t counts[BUCKETS];
};

struct iospan_tally {
	uint32_t keys;
	struct fine_row all;
	struct fine_row durable;
	struct fine_row risk;
	double durable_stages[STAGE_IDS];		/* ns times bytes */
	struct extents dirty;
	struct extents written;
	struct row bands[BUCKETS];
	struct pool pool;				/* the rows' later stages */

	struct iospan_totals *keyed;			/* owns the entries' rows */
	struct entry *chains[CHAINS];
	unsigned int n_rows[__IOSPAN_KEY_MAX];
	struct iospan_row probe;	/* too large to zero for each lookup */
};

static unsigned int bucket_index(uint64_t ns)
{
	unsigned int shift;

	if (ns < 1U << BUCKET_BITS)
		return ns;
	shift = 63 - __builtin_clzll(ns) - BUCKET_BITS;
	return (shift << BUCKET_BITS) + (ns >> shift);
}

static struct iospan_bucket bucket_at(unsigned int index, uint64_t count)
{
	unsigned int shift = index >> BUCKET_BITS ? (index >> BUCKET_BITS) - 1 : 0;
	uint64_t low = (uint64_t)(index - (shift << BUCKET_BITS)) << shift;

	return (struct iospan_bucket){ low, low + (UINT64_C(1) << shift) ?: UINT64_MAX, count };
}

struct iospan_tally *iospan_tally_new(uint32_t keys)
{
	struct iospan_tally *tally = calloc(1, sizeof(*tally));

	if (!tally)
		return NULL;
	tally->keys = keys;
	tally->keyed = iospan_totals_new();
	if (tally->keyed)
		return tally;
	free(tally);
	return NULL;
}

void iospan_tally_free(struct iospan_tally *tally)
{
	if (!tally)
		return;
	for (size_t i = 0; i < CHAINS; i++) {
		while (tally->chains[i]) {
			struct entry *entry = tally->chains[i];

			tally->chains[i] = entry->next;
			free(entry);
		}
	}
	extents_release(&tally->dirty);
	extents_release(&tally->written);
	iospan_totals_free(tally->keyed);
	pool_release(&tally->pool);
	free(tally);
}

static struct iospan_row *probe_for(struct iospan_tally *tally, uint32_t key)
{
	memset(&tally->probe, 0, offsetof(struct iospan_row, start_ns));
	tally->probe.key = key;
	tally->probe.detail = NULL;
	return &tally->probe;
}

static uint64_t hash_of(const struct iospan_row *row)
{
	uint32_t pid = row->detail && row->detail->spawner.pid ? row->detail->spawner.pid : row->task.pid;
	uint64_t hash = row->key + ((row->inode + pid + row->op + row->dev) << 4);
	const char *name = row->key == IOSPAN_KEY_CGROUP ? row->task.cgroup : row->name;

	for (; name && *name; name++)
		hash = hash * 31 + *name;
	return hash * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

static struct entry *find(const struct iospan_tally *tally, uint64_t hash)
{
	struct entry *entry = tally->chains[hash % CHAINS];

	while (entry && (entry->hash != hash || row_compare(&entry->row->public, &tally->probe)))
		entry = entry->next;
	return entry;
}

/* The entry for the probe: its own while there is room, and then "other". */
static struct entry *lookup(struct iospan_tally *tally)
{
	uint32_t key = tally->probe.key;
	uint64_t hash = hash_of(&tally->probe);
	struct entry *entry = find(tally, hash);

	if (!entry && tally->n_rows[key] >= ROWS_MAX) {
		probe_for(tally, key)->other = true;
		hash = hash_of(&tally->probe);
		entry = find(tally, hash);
	}
	if (entry)
		return entry;

	entry = calloc(1, sizeof(*entry));
	if (!entry)
		return NULL;
	entry->row = (struct row *)totals_add(tally->keyed, &tally->probe);
	if (!entry->row) {
		free(entry);
		return NULL;
	}
	entry->hash = hash;
	entry->next = tally->chains[hash % CHAINS];
	tally->chains[hash % CHAINS] = entry;
	tally->n_rows[key]++;
	return entry;
}

static void raise_to(uint64_t *max, uint64_t value)
{
	if (*max < value)
		*max = value;
}

static inline void add_stage(struct iospan_tally *tally, struct row *row, uint32_t id, uint64_t ns)
{
	if (id >= IOSPAN_STAGE_LATER && !row->later) {
		row->later = pool_alloc(&tally->pool, LATER_STAGES * sizeof(*row->later));
		if (!row->later)
			return;
	}
	row_add_stage(row, id, ns);
}

static void add_sums(struct iospan_tally *tally, struct row *whole,
		     const struct iospan_request *request)
{
	struct iospan_row *row = &whole->public;

	row->calls++;
	row->errors += request->result < 0;
	if (request_wrote(request))
		row->bytes += request->result;
	row->latency_ns += request->latency_ns;
	row->submit_ns += request->submit_ns;
	raise_to(&row->max_ns, request->latency_ns);
	for (size_t i = 0; i < request->n_stages; i++)
		add_stage(tally, whole, request->stages[i].id, request->stages[i].value);
}

/* Fill in the probe.  False if the request has no row under this key. */
static bool identify(struct iospan_row *probe, const struct iospan_request *request)
{
	switch (probe->key) {
	case IOSPAN_KEY_PROCESS:
		probe->task = request->task;
		return true;
	case IOSPAN_KEY_CGROUP:
		probe->task.cgroup = request->task.cgroup;
		return true;
	case IOSPAN_KEY_FILE:
		probe->path = request->path;
		probe->inode = request->inode;
		probe->dev = request->dev;
		return true;
	case IOSPAN_KEY_DEVICE:
		probe->device = request->device;
		probe->dev = request->dev;
		return true;
	case IOSPAN_KEY_THREAD:
		probe->name = request->task.comm;
		return probe->name;
	case IOSPAN_KEY_OP:
		probe->op = request->op;
		return true;
	default:
		probe->name = request->span_name;
		return probe->name;
	}
}

static int add_keyed(struct iospan_tally *tally, uint32_t key, const struct iospan_request *request)
{
	struct entry *entry;

	if (!identify(probe_for(tally, key), request))
		return 0;
	entry = lookup(tally);
	if (!entry)
		return -ENOMEM;
	add_sums(tally, entry->row, request);
	entry->counts[bucket_index(request->latency_ns)]++;
	return 0;
}

static int add_culprit(struct iospan_tally *tally, uint32_t key,
		       const struct iospan_request *request)
{
	const struct iospan_culprit *culprit = request->culprit;
	struct iospan_row *probe = probe_for(tally, key);
	uint64_t ns = culprit->for_ns;
	struct entry *entry;

	probe->name = key == IOSPAN_KEY_THREAD_CULPRIT ? request->task.comm : NULL;
	probe->task = culprit->task;
	probe->how = culprit->how;
	probe->link = culprit->link;
	probe->self = culprit->self;
	probe->detail = culprit->detail;
	entry = lookup(tally);
	if (!entry)
		return -ENOMEM;
	add_stage(tally, entry->row, culprit->stage, culprit->for_ns);
	for (size_t i = 0; i < culprit->n_other_waits; i++) {
		const struct iospan_amount *wait = &culprit->other_waits[i];

		add_stage(tally, entry->row, wait->id, wait->value);
		ns += wait->value;
	}
	entry->row->public.calls++;
	entry->row->public.latency_ns += ns;
	raise_to(&entry->row->public.max_ns, ns);
	entry->counts[bucket_index(ns)]++;
	return 0;
}

void iospan_tally_add_fate(struct iospan_tally *tally, const struct iospan_durability *durability,
			   uint64_t bytes)
{
	bool at_risk = durability->state == IOSPAN_STATE_DIRTY ||
		       durability->state == IOSPAN_STATE_WRITTEN;
	struct fine_row *fine = at_risk ? &tally->risk : &tally->durable;
	uint64_t ns = 0;

	fine->row.public.state_bytes[durability->state] += bytes;
	if (!at_risk && durability->state != IOSPAN_STATE_DURABLE)
		return;
	for (size_t i = 0; i < durability->n_stages; i++) {
		struct iospan_amount stage = durability->stages[i];

		ns += stage.value;
		if (!at_risk)
			tally->durable_stages[stage.id] += (double)stage.value * (double)bytes;
	}
	fine->row.public.bytes += bytes;
	fine->counts[bucket_index(ns)] += bytes;
	raise_to(&fine->row.public.max_ns, ns);
}

void tally_add_place(struct iospan_tally *tally, const struct iospan_request *write, uint32_t state)
{
	if (state == IOSPAN_STATE_DIRTY)
		tally->risk.row.public.state_bytes[state] -= extents_add(&tally->dirty, write);
	else if (state == IOSPAN_STATE_WRITTEN)
		tally->risk.row.public.state_bytes[state] -= extents_add(&tally->written, write);
}

int iospan_tally_add(const struct iospan_request *request, void *arg)
{
	struct iospan_tally *tally = arg;
	struct iospan_row *all = &tally->all.row.public;

	if (!all->calls || request->start_ns < all->start_ns)
		all->start_ns = request->start_ns;
	raise_to(&all->now_ns, request->start_ns + request->latency_ns);
	add_sums(tally, &tally->all.row, request);
	tally->all.counts[bucket_index(request->latency_ns)]++;
	add_sums(tally, &tally->bands[bucket_index(request->latency_ns)], request);
	if (request->durability && request_wrote(request)) {
		iospan_tally_add_fate(tally, request->durability, request->result);
		tally_add_place(tally, request, request->durability->state);
	}

	for (uint32_t left = tally->keys & CALLER_KEYS; left; left &= left - 1)
		if (add_keyed(tally, __builtin_ctz(left), request))
			return -ENOMEM;
	for (uint32_t left = tally->keys & CULPRIT_KEYS; left && request->culprit; left &= left - 1)
		if (add_culprit(tally, __builtin_ctz(left), request))
			return -ENOMEM;
	return tally->pool.failed ? -ENOMEM : 0;
}

static bool put_row(struct iospan_totals *totals, struct row row, const uint64_t *counts)
{
	struct iospan_bucket buckets[BUCKETS];

	row.public.buckets = buckets;
	for (unsigned int i = 0; i < BUCKETS; i++)
		if (counts[i])
			buckets[row.public.n_buckets++] = bucket_at(i, counts[i]);
	return totals_add(totals, &row.public);
}

static bool put_fine_row(struct iospan_totals *totals, const struct iospan_tally *tally,
			 const struct fine_row *fine, uint32_t key)
{
	uint64_t later[LATER_STAGES] = { };
	struct row row = fine->row;

	row.public.key = key;
	row.later = row.later ?: later;
	for (uint32_t id = 0; key == IOSPAN_KEY_DURABILITY && id < STAGE_IDS; id++) {
		double weighted = tally->durable_stages[id] / BYTES_PER_MIB;

		row_add_stage(&row, id,
			      weighted < (double)UINT64_MAX ? (uint64_t)weighted : UINT64_MAX);
	}
	return !(tally->keys & 1U << key) || put_row(totals, row, fine->counts);
}

static bool put_bands(struct iospan_totals *totals, const struct iospan_tally *tally)
{
	for (unsigned int i = 0; i < BUCKETS; i++) {
		struct row band = tally->bands[i];
		struct iospan_row *row = &band.public;
		struct iospan_bucket bucket = bucket_at(i, row->calls);

		row->key = IOSPAN_KEY_BAND;
		row->buckets = &bucket;
		row->n_buckets = 1;
		if (row->calls && !totals_add(totals, row))
			return false;
	}
	return true;
}

struct iospan_totals *iospan_tally_totals(const struct iospan_tally *tally)
{
	struct iospan_totals *totals = iospan_totals_new();
	bool ok = totals && put_fine_row(totals, tally, &tally->all, IOSPAN_KEY_ALL) &&
		  put_fine_row(totals, tally, &tally->durable, IOSPAN_KEY_DURABILITY) &&
		  put_fine_row(totals, tally, &tally->risk, IOSPAN_KEY_RISK) &&
		  (!(tally->keys & IOSPAN_KEY_BIT(BAND)) || put_bands(totals, tally));

	for (size_t i = 0; i < CHAINS; i++)
		for (const struct entry *entry = tally->chains[i]; ok && entry; entry = entry->next)
			ok = put_row(totals, *entry->row, entry->counts);
	if (ok)
		return totals;
	iospan_totals_free(totals);
	return NULL;
}
