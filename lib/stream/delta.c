// SPDX-License-Identifier: LGPL-2.1-or-later
/* For each 32 words of the record, a delta has a mask and then the words that it marks. */
#include <stdlib.h>
#include <string.h>

#include "stream/delta.h"

#define WORD	sizeof(uint32_t)
#define GROUP	32

struct delta_base {
	size_t holders;
	size_t n_words;
	uint32_t words[];
};

void delta_base_put(struct delta_base *base)
{
	if (base && !--base->holders)
		free(base);
}

void delta_bases_release(struct delta_bases *bases)
{
	for (size_t i = 0; i < DELTA_BASES; i++)
		delta_base_put(bases->by_size[i]);
}

/* Returns the words written, or 0 if that would be over half of the record. */
static size_t difference(const struct delta_base *base, const uint32_t *record, uint32_t *delta)
{
	size_t n_words = base->n_words, used = 0;

	for (size_t first = 0; first < n_words; first += GROUP) {
		size_t end = first + GROUP < n_words ? first + GROUP : n_words, mask_at = used++;
		uint32_t mask = 0;

		for (size_t i = first; i < end; i++) {
			if (record[i] != base->words[i]) {
				mask |= UINT32_C(1) << (i - first);
				delta[used++] = record[i];
			}
		}
		delta[mask_at] = mask;
		if (used > n_words / 2)
			return 0;
	}
	return used;
}

struct delta_base *delta_pack(struct delta_bases *bases, const uint32_t *record, size_t size,
			      uint32_t *delta, size_t *delta_size)
{
	struct delta_base **slot = &bases->by_size[size / WORD % DELTA_BASES], *base = *slot;

	if (size % WORD || size > DELTA_RECORD_MAX)
		return NULL;
	*delta_size = base && base->n_words == size / WORD ? WORD * difference(base, record, delta) : 0;
	if (*delta_size) {
		base->holders++;
		return base;
	}

	/* The next ones are more likely to be like this than like the old base. */
	delta_base_put(base);
	base = malloc(sizeof(*base) + size);
	*slot = base;
	if (base) {
		base->holders = 1;
		base->n_words = size / WORD;
		memcpy(base->words, record, size);
	}
	return NULL;
}

size_t delta_unpack(const struct delta_base *base, const uint32_t *delta, uint32_t *record)
{
	memcpy(record, base->words, base->n_words * WORD);
	for (size_t first = 0; first < base->n_words; first += GROUP)
		for (uint32_t mask = *delta++; mask; mask &= mask - 1)
			record[first + __builtin_ctz(mask)] = *delta++;
	return base->n_words * WORD;
}
