// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A write's CALL record is written when it returns, and its DURABILITY record
 * perhaps half a minute later.  The joiner holds the undecoded CALL in between,
 * in a queue that keeps the order of return and a hash table that finds it by id.
 */
#include <stdlib.h>
#include <sys/queue.h>

#include "attribute.h"
#include "decode.h"
#include "delta.h"
#include "options.h"

#define HELD_BACK_MAX	16384
#define FIRST_BITS	10
#define PACK_FROM	4096	/* waiting writes; fewer stay in the CPU's cache as they are */

struct held {
	TAILQ_ENTRY(held) queue;
	struct held *next;		/* in its chain, while it waits */
	uint64_t id;
	struct delta_base *base;	/* if "call" is only its difference from this */
	void *durability;
	uint16_t durability_size;
	uint16_t call_size;
	bool waiting;			/* else it is only held back, behind one that is */
	uint32_t call[];
};

struct iospan_joiner {
	struct iospan_handlers handlers;
	struct iospan_decoder *decoder;

	TAILQ_HEAD(, held) queue;
	struct held **chains;
	unsigned int bits;
	uint64_t multiplier;
	size_t waiting;
	size_t held_back;
	uint64_t missed;

	struct delta_bases bases;
	uint32_t scratch[DELTA_RECORD_MAX / sizeof(uint32_t)];
};

struct iospan_joiner *iospan_joiner_new(const struct iospan_handlers *handlers)
{
	struct iospan_joiner *joiner = calloc(1, sizeof(*joiner));

	if (!joiner)
		return NULL;
	TAILQ_INIT(&joiner->queue);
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

static int grow(struct iospan_joiner *joiner)
{
	struct held **chains = calloc((size_t)4 << joiner->bits, sizeof(void *));
	struct held *held;

	if (!chains)
		return -ENOMEM;
	free(joiner->chains);
	joiner->chains = chains;
	joiner->bits += 2;
	TAILQ_FOREACH(held, &joiner->queue, queue) {
		if (held->waiting) {
			struct held **chain = chain_of(joiner, held->id);

			held->next = *chain;
			*chain = held;
		}
	}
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

static int give_held(struct iospan_joiner *joiner, const struct held *held,
		     const void *durability, size_t size)
{
	if (!held->base)
		return give(joiner, held->call, held->call_size, durability, size);
	return give(joiner, joiner->scratch, delta_unpack(held->base, held->call, joiner->scratch),
		    durability, size);
}

static void drop(struct iospan_joiner *joiner, struct held *held)
{
	TAILQ_REMOVE(&joiner->queue, held, queue);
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

/* Give out the front of the queue: up to the first write that waits, or all. */
static int release(struct iospan_joiner *joiner, bool all)
{
	struct held *held, *next;
	int result = 0;

	for (held = TAILQ_FIRST(&joiner->queue); held && !result; held = next) {
		if (!held->waiting)
			joiner->held_back--;
		else if (all)
			stop_waiting(joiner, find(joiner, held->id), held);
		else
			break;
		result = give_held(joiner, held, held->durability, held->durability_size);
		next = TAILQ_NEXT(held, queue);
		drop(joiner, held);
	}
	return result;
}

/* Whether a finished request should queue behind those before it. */
static bool holds_back(const struct iospan_joiner *joiner, const struct held *place)
{
	return joiner->handlers.flags & IOSPAN_JOIN_ORDERED &&
	       place != TAILQ_FIRST(&joiner->queue) && joiner->held_back < HELD_BACK_MAX;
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
	held->waiting = true;
	*link = held;
	joiner->waiting++;
	return 0;
}

/* Whether a DURABILITY record is still to come. */
static bool is_followed(const void *call, size_t size, uint64_t *id)
{
	struct attributes walk = attributes_in(call, size);
	bool followed = false;

	while (attribute_next(&walk)) {
		if (walk.type == IOSPAN_A_ID)
			*id = attribute_u64(&walk);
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
	if (!(joiner->handlers.flags & IOSPAN_JOIN_CALLS_ONLY) && is_followed(call, size, &id))
		return await(joiner, id, call, size);
	if (!holds_back(joiner, NULL))
		return give(joiner, call, size, NULL, 0);
	if (!hold(joiner, call, size))
		return -ENOMEM;
	joiner->held_back++;
	return 0;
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
	int result;

	/* Its call was not selected, was overwritten, or came before the reader did. */
	if (!held)
		return joiner->handlers.fate ? give_fate(joiner, id, record, size) : 0;
	if (holds_back(joiner, held)) {
		held->durability = malloc(size + 1);
		if (!held->durability)
			return -ENOMEM;
		memcpy(held->durability, record, size);
		held->durability_size = size;
		stop_waiting(joiner, link, held);
		joiner->held_back++;
		return 0;
	}
	stop_waiting(joiner, link, held);
	result = give_held(joiner, held, record, size);
	drop(joiner, held);
	return result ?: release(joiner, false);
}

static int take_span(struct iospan_joiner *joiner, const void *record, size_t size)
{
	struct iospan_span_record *span;

	return iospan_decode_span(joiner->decoder, record, size, &span) ?:
	       joiner->handlers.span(span, joiner->handlers.arg);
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
			joiner->missed += attribute_u64(&walk);
	}
	return result ?: walk.error;
}

int iospan_joiner_finish(struct iospan_joiner *joiner)
{
	return release(joiner, true);
}

uint64_t iospan_joiner_missed(const struct iospan_joiner *joiner)
{
	return joiner->missed;
}

void iospan_joiner_free(struct iospan_joiner *joiner)
{
	struct held *held, *next;

	if (!joiner)
		return;
	for (held = TAILQ_FIRST(&joiner->queue); held; held = next) {
		next = TAILQ_NEXT(held, queue);
		drop(joiner, held);
	}
	delta_bases_release(&joiner->bases);
	iospan_decoder_free(joiner->decoder);
	free(joiner->chains);
	free(joiner);
}
