// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A write's CALL record is written when it returns, and its DURABILITY record
 * perhaps half a minute later.  The joiner holds the undecoded CALL in between,
 * in a queue that keeps the order of return and a hash table that finds it by id.
 */
#include <stdlib.h>
#include <sys/queue.h>

#include "base/attribute.h"
#include "base/options.h"
#include "stream/decode.h"
#include "stream/delta.h"
#include "stream/spill.h"

#define HELD_BACK_MAX	16384
#define CHUNK_MIN	16	/* requests; fewer are not worth a trip to the spill file */
/* A DURABILITY record that has not come in this long was among those overwritten. */
#define DESPAIR_NS	UINT64_C(600000000000)
#define FIRST_BITS	10
#define PACK_FROM	4096	/* waiting writes; fewer stay in the CPU's cache as they are */

struct held {
	TAILQ_ENTRY(held) queue;
	struct held *next;		/* in its chain, while it waits */
	union {
		uint64_t id;
		struct chunk *chunk;	/* of many requests that are held back */
	};
	uint64_t start_ns;
	struct delta_base *base;	/* if "call" is only its difference from this */
	void *durability;
	uint16_t durability_size;
	uint16_t call_size;
	bool waiting;			/* else it is only held back, behind one that is */
	bool aside;			/* it has lost its place */
	bool is_chunk;
	uint32_t call[];
};

/* In a chunk, each is followed by its two records. */
struct label {
	uint16_t call_size;
	uint16_t durability_size;
};

TAILQ_HEAD(queue, held);

struct iospan_joiner {
	struct iospan_handlers handlers;
	struct iospan_decoder *decoder;

	struct queue queue;
	struct queue aside;
	struct held **chains;
	unsigned int bits;
	uint64_t multiplier;
	size_t waiting;
	size_t held_back;		/* but not in chunks */
	size_t spill_at;
	uint64_t missed;
	uint64_t now_ns;		/* the latest start of a call */
	uint64_t gap_ns;		/* what that was when records were last missed */
	struct spill spill;

	struct delta_bases bases;
	uint32_t scratch[DELTA_RECORD_MAX / sizeof(uint32_t)];
};

struct iospan_joiner *iospan_joiner_new(const struct iospan_handlers *handlers)
{
	struct iospan_joiner *joiner = calloc(1, sizeof(*joiner));

	if (!joiner)
		return NULL;
	TAILQ_INIT(&joiner->queue);
	TAILQ_INIT(&joiner->aside);
	joiner->spill_at = HELD_BACK_MAX;
	joiner->bits = FIRST_BITS;
	/* Random, so that no file can choose ids that share a chain. */
	arc4random_buf(&joiner->multiplier, sizeof(joiner->multiplier));
	joiner->multiplier |= 1;
	joiner->chains = calloc(1U << FIRST_BITS, sizeof(void *));
	joiner->decoder = iospan_decoder_new();
	if (joiner->chains && joiner->decoder &&
	    options_copy(&joiner->handlers, sizeof(joiner->handlers), handlers))
		return joiner;
	iospan_joiner_free(joiner);
	return NULL;
}

void iospan_joiner_use_model(struct iospan_joiner *joiner, const struct iospan_model *model)
{
	iospan_decoder_limit(joiner->decoder, iospan_model_limit(model));
}

/* Ids come in runs, and neighbours in a run get neighbouring chains, which are in cache. */
static struct held **chain_of(const struct iospan_joiner *joiner, uint64_t id)
{
	uint64_t run = (id >> 6) * joiner->multiplier >> (64 - joiner->bits);

	return &joiner->chains[run ^ (id & 63)];
}

static struct held **find(const struct iospan_joiner *joiner, uint64_t id)
{
	struct held **link = chain_of(joiner, id);

	while (*link && (*link)->id != id)
		link = &(*link)->next;
	return link;
}

static void rechain(struct iospan_joiner *joiner, const struct queue *queue)
{
	struct held *held;

	TAILQ_FOREACH(held, queue, queue) {
		if (held->waiting) {
			struct held **chain = chain_of(joiner, held->id);

			held->next = *chain;
			*chain = held;
		}
	}
}

static int grow(struct iospan_joiner *joiner)
{
	struct held **chains = calloc((size_t)4 << joiner->bits, sizeof(void *));

	if (!chains)
		return -ENOMEM;
	free(joiner->chains);
	joiner->chains = chains;
	joiner->bits += 2;
	rechain(joiner, &joiner->queue);
	rechain(joiner, &joiner->aside);
	return 0;
}

static int give(struct iospan_joiner *joiner, const void *call, size_t call_size,
		const void *durability, size_t durability_size)
{
	struct iospan_request *request;
	int error = iospan_decode_call(joiner->decoder, call, call_size, &request);

	if (!error && durability)
		error = iospan_decode_durability(joiner->decoder, durability, durability_size);
	if (error)
		return error;
	if (joiner->handlers.flags & IOSPAN_JOIN_CALLS_ONLY)
		request->durability = NULL;
	else if (request_wrote(request) && !request->durability)
		iospan_decode_unknown_durability(joiner->decoder);
	return joiner->handlers.request(request, joiner->handlers.arg);
}

/* Its CALL record, which lasts until the next is held or unpacked. */
static const void *call_of(struct iospan_joiner *joiner, const struct held *held, size_t *size)
{
	*size = held->base ? delta_unpack(held->base, held->call, joiner->scratch) : held->call_size;
	return held->base ? joiner->scratch : held->call;
}

static int give_held(struct iospan_joiner *joiner, const struct held *held,
		     const void *durability, size_t durability_size)
{
	size_t size;
	const void *call = call_of(joiner, held, &size);

	return give(joiner, call, size, durability, durability_size);
}

static int give_chunk(struct iospan_joiner *joiner, const struct chunk *chunk)
{
	char *bytes = malloc(CHUNK_MAX);
	ssize_t size = bytes ? spill_get(&joiner->spill, chunk, bytes) : -ENOMEM;
	int result = size < 0 ? (int)size : 0;

	for (const char *at = bytes; !result && at < bytes + size;) {
		const struct label *label = (const void *)at;
		const char *call = at + sizeof(*label), *fate = call + NLA_ALIGN(label->call_size);

		result = give(joiner, call, label->call_size, label->durability_size ? fate : NULL,
			      label->durability_size);
		at = fate + NLA_ALIGN(label->durability_size);
	}
	free(bytes);
	return result;
}

static void drop(struct iospan_joiner *joiner, struct held *held)
{
	TAILQ_REMOVE(held->aside ? &joiner->aside : &joiner->queue, held, queue);
	if (held->is_chunk)
		spill_drop(&joiner->spill, held->chunk);
	delta_base_put(held->base);
	free(held->durability);
	free(held);
}

static void stop_waiting(struct iospan_joiner *joiner, struct held **link, struct held *held)
{
	*link = held->next;
	held->waiting = false;
	joiner->waiting--;
}

static bool is_loose(const struct held *held)
{
	return held && !held->waiting && !held->is_chunk;
}

/* Give out the front of the queue, up to the first write that waits. */
static int release(struct iospan_joiner *joiner)
{
	struct held *held, *next;
	int result = 0;

	for (held = TAILQ_FIRST(&joiner->queue); held && !held->waiting && !result; held = next) {
		joiner->held_back -= is_loose(held);
		result = held->is_chunk ? give_chunk(joiner, held->chunk) :
			 give_held(joiner, held, held->durability, held->durability_size);
		next = TAILQ_NEXT(held, queue);
		drop(joiner, held);
	}
	return result;
}

/* Give out a write that has waited, and then those that waited for it. */
static int conclude(struct iospan_joiner *joiner, struct held **link, struct held *held,
		    const void *durability, size_t size)
{
	int result;

	stop_waiting(joiner, link, held);
	result = give_held(joiner, held, durability, size);
	drop(joiner, held);
	return result ?: release(joiner);
}

/* Whether a finished request should queue behind those before it. */
static bool holds_back(const struct iospan_joiner *joiner, const struct held *place)
{
	return joiner->handlers.flags & (IOSPAN_JOIN_ORDERED | IOSPAN_JOIN_STRICT) &&
	       place != TAILQ_FIRST(&joiner->queue);
}

static char *append(char *at, const void *bytes, size_t size)
{
	if (size)
		memcpy(at, bytes, size);
	memset(at + size, 0, NLA_ALIGN(size) - size);
	return at + NLA_ALIGN(size);
}

/* Put a chunk in place of the finished requests from "*from" on, if there are enough. */
static int spill_run(struct iospan_joiner *joiner, struct held **from, char *bytes)
{
	struct held *first = *from, *held, *next, *stand_in;
	char *at = bytes;
	size_t n = 0;

	for (held = first; is_loose(held); held = TAILQ_NEXT(held, queue), n++) {
		size_t size;
		const void *call = call_of(joiner, held, &size);
		const struct label label = { size, held->durability_size };

		if (sizeof(label) + NLA_ALIGN(size) + NLA_ALIGN(label.durability_size) >
		    (size_t)(bytes + CHUNK_MAX - at))
			break;
		at = append(at, &label, sizeof(label));
		at = append(at, call, size);
		at = append(at, held->durability, label.durability_size);
	}
	*from = held;
	if (n < CHUNK_MIN && !is_loose(held))
		return 0;

	stand_in = malloc(sizeof(*stand_in));
	if (!stand_in)
		return -ENOMEM;
	*stand_in = (struct held){
		.chunk = spill_put(&joiner->spill, bytes, at - bytes), .is_chunk = true,
	};
	if (!stand_in->chunk) {
		free(stand_in);
		return -ENOMEM;
	}
	TAILQ_INSERT_BEFORE(first, stand_in, queue);
	for (; first != held; first = next) {
		next = TAILQ_NEXT(first, queue);
		drop(joiner, first);
	}
	joiner->held_back -= n;
	return 0;
}

static int spill_queue(struct iospan_joiner *joiner)
{
	struct held *held = TAILQ_FIRST(&joiner->queue);
	char *bytes = malloc(CHUNK_MAX);
	int error = bytes ? 0 : -ENOMEM;

	while (held && !error) {
		if (is_loose(held))
			error = spill_run(joiner, &held, bytes);
		else
			held = TAILQ_NEXT(held, queue);
	}
	free(bytes);
	/* The longer the queue that is left, the more seldom it is gone through. */
	joiner->spill_at = HELD_BACK_MAX + 2 * joiner->held_back + joiner->waiting / 4;
	return error;
}

/* One more finished request is in the queue. */
static int hold_back(struct iospan_joiner *joiner)
{
	int result = 0;

	joiner->held_back++;
	if (joiner->handlers.flags & IOSPAN_JOIN_STRICT)
		return joiner->held_back > joiner->spill_at ? spill_queue(joiner) : 0;
	while (!result && joiner->held_back > HELD_BACK_MAX) {
		struct held *first = TAILQ_FIRST(&joiner->queue);

		if (first->waiting) {
			TAILQ_REMOVE(&joiner->queue, first, queue);
			TAILQ_INSERT_TAIL(&joiner->aside, first, queue);
			first->aside = true;
		}
		result = release(joiner);
	}
	return result;
}

static struct held *hold(struct iospan_joiner *joiner, const void *call, size_t size)
{
	struct delta_base *base = NULL;
	struct held *held;
	size_t packed;

	if (joiner->waiting >= PACK_FROM)
		base = delta_pack(&joiner->bases, call, size, joiner->scratch, &packed);
	if (base) {
		call = joiner->scratch;
		size = packed;
	}
	held = malloc(sizeof(*held) + size);
	if (!held) {
		delta_base_put(base);
		return NULL;
	}
	*held = (struct held){ .base = base, .call_size = size };
	memcpy(held->call, call, size);
	TAILQ_INSERT_TAIL(&joiner->queue, held, queue);
	return held;
}

static int await(struct iospan_joiner *joiner, uint64_t id, const void *call, size_t size)
{
	struct held **link, *held;

	if (joiner->waiting >> joiner->bits && grow(joiner))
		return -ENOMEM;
	link = find(joiner, id);
	if (*link)
		return -EBADMSG;
	held = hold(joiner, call, size);
	if (!held)
		return -ENOMEM;
	held->id = id;
	held->start_ns = joiner->now_ns;
	held->waiting = true;
	*link = held;
	joiner->waiting++;
	return 0;
}

/* Whether a DURABILITY record is still to come. */
static bool is_followed(const void *call, size_t size, uint64_t *id, uint64_t *now_ns)
{
	struct attributes walk = attributes_in(call, size);
	bool followed = false;

	while (attribute_next(&walk)) {
		if (walk.type == IOSPAN_A_ID)
			*id = attribute_u64(&walk);
		else if (walk.type == IOSPAN_A_START_NS && attribute_u64(&walk) > *now_ns)
			*now_ns = attribute_u64(&walk);
		else if (walk.type == IOSPAN_A_FLAGS)
			followed = attribute_u32(&walk) & IOSPAN_CALL_FOLLOWED;
		else if (walk.type == IOSPAN_A_DURABILITY)
			return false;
	}
	return followed;
}

static int take_call(struct iospan_joiner *joiner, const void *call, size_t size)
{
	uint64_t id = 0;

	if (joiner->handlers.select) {
		struct iospan_request *request;
		int error = iospan_decode_call(joiner->decoder, call, size, &request);

		if (error || !joiner->handlers.select(request, joiner->handlers.arg))
			return error;
	}
	if (joiner->handlers.flags & IOSPAN_JOIN_CALLS_ONLY)
		return give(joiner, call, size, NULL, 0);
	if (is_followed(call, size, &id, &joiner->now_ns))
		return await(joiner, id, call, size);
	if (!holds_back(joiner, NULL))
		return give(joiner, call, size, NULL, 0);
	if (!hold(joiner, call, size))
		return -ENOMEM;
	return hold_back(joiner);
}

static uint64_t id_of(const void *record, size_t size)
{
	struct attributes walk = attributes_in(record, size);

	while (attribute_next(&walk))
		if (walk.type == IOSPAN_A_ID)
			return attribute_u64(&walk);
	return 0;
}

static int give_fate(struct iospan_joiner *joiner, uint64_t id, const void *record, size_t size)
{
	struct iospan_request *request;

	iospan_decode_call(joiner->decoder, NULL, 0, &request);
	request->id = id;
	return iospan_decode_durability(joiner->decoder, record, size) ?:
	       joiner->handlers.fate(request, joiner->handlers.arg);
}

static int take_durability(struct iospan_joiner *joiner, const void *record, size_t size)
{
	uint64_t id = id_of(record, size);
	struct held **link = find(joiner, id);
	struct held *held = *link;

	/* Its call was not selected, was overwritten, or came before the reader did. */
	if (!held)
		return joiner->handlers.fate ? give_fate(joiner, id, record, size) : 0;
	if (!held->aside && holds_back(joiner, held)) {
		held->durability = malloc(size + 1);
		if (!held->durability)
			return -ENOMEM;
		memcpy(held->durability, record, size);
		held->durability_size = size;
		stop_waiting(joiner, link, held);
		return hold_back(joiner);
	}
	return conclude(joiner, link, held, record, size);
}

static int take_span(struct iospan_joiner *joiner, const void *record, size_t size)
{
	struct iospan_span_record *span;

	return iospan_decode_span(joiner->decoder, record, size, &span) ?:
	       joiner->handlers.span(span, joiner->handlers.arg);
}

static void take_gap(struct iospan_joiner *joiner, uint64_t missed)
{
	joiner->missed += missed;
	if (missed)
		joiner->gap_ns = joiner->now_ns;
}

static struct held *oldest_waiting(const struct iospan_joiner *joiner)
{
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot see TAILQ_REMOVE() move a head. */
	return TAILQ_FIRST(&joiner->aside) ?: TAILQ_FIRST(&joiner->queue);
}

static int give_up(struct iospan_joiner *joiner, struct held *held)
{
	return conclude(joiner, find(joiner, held->id), held, NULL, 0);
}

/* Or a reader that runs for months would keep every write whose second record it missed. */
static int give_up_on_lost(struct iospan_joiner *joiner)
{
	struct held *held;
	int result = 0;

	while (!result && joiner->gap_ns && (held = oldest_waiting(joiner)) && held->waiting &&
	       held->start_ns <= joiner->gap_ns && joiner->now_ns - held->start_ns > DESPAIR_NS)
		result = give_up(joiner, held);
	return result;
}

int iospan_joiner_feed(const void *batch, size_t size, void *arg)
{
	struct attributes walk = attributes_in(batch, size);
	struct iospan_joiner *joiner = arg;
	int result = 0;

	while (!result && attribute_next(&walk)) {
		if (walk.type == IOSPAN_A_CALL && joiner->handlers.request)
			result = take_call(joiner, walk.data, walk.size);
		else if (walk.type == IOSPAN_A_DURABILITY && (joiner->waiting || joiner->handlers.fate))
			result = take_durability(joiner, walk.data, walk.size);
		else if (walk.type == IOSPAN_A_SPAN && joiner->handlers.span)
			result = take_span(joiner, walk.data, walk.size);
		else if (walk.type == IOSPAN_A_MISSED)
			take_gap(joiner, attribute_u64(&walk));
	}
	return result ?: walk.error ?: give_up_on_lost(joiner);
}

int iospan_joiner_finish(struct iospan_joiner *joiner)
{
	int result = release(joiner);

	while (!result && oldest_waiting(joiner))
		result = give_up(joiner, oldest_waiting(joiner));
	return result;
}

uint64_t iospan_joiner_missed(const struct iospan_joiner *joiner)
{
	return joiner->missed;
}

void iospan_joiner_free(struct iospan_joiner *joiner)
{
	if (!joiner)
		return;
	while (!TAILQ_EMPTY(&joiner->aside))
		drop(joiner, TAILQ_FIRST(&joiner->aside));
	while (!TAILQ_EMPTY(&joiner->queue))
		drop(joiner, TAILQ_FIRST(&joiner->queue));
	spill_release(&joiner->spill);
	delta_bases_release(&joiner->bases);
	iospan_decoder_free(joiner->decoder);
	free(joiner->chains);
	free(joiner);
}
