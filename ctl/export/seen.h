/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an export has written already, such as an I/O that many requests share.
 * Memory is fixed: an entry is forgotten after tens of thousands of newer ones,
 * and its subject is then written again.  A zeroed one is empty.
 */
#ifndef CTL_EXPORT_SEEN_H
#define CTL_EXPORT_SEEN_H

#include <iospan.h>
#include <string.h>

#define SEEN_SET_BITS	14
#define SEEN_WAYS	8

struct sighting {
	uint64_t key;
	uint64_t value;		/* the caller's; 0 in a new one */
};

struct seen {
	struct sighting sets[1 << SEEN_SET_BITS][SEEN_WAYS];	/* the newest first */
};

/* It stays valid until the next call. */
static inline struct sighting *seen_find(struct seen *seen, uint64_t key)
{
	struct sighting *set = seen->sets[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SEEN_SET_BITS)];

	for (size_t way = 0; way < SEEN_WAYS; way++)
		if (set[way].key == key)
			return &set[way];
	memmove(set + 1, set, (SEEN_WAYS - 1) * sizeof(*set));
	*set = (struct sighting){ .key = key };
	return set;
}

static inline bool seen_first(struct seen *seen, uint64_t key)
{
	return !seen_find(seen, key)->value++;
}

/* An I/O with no id is known by its time and place. */
static inline uint64_t io_key(const struct iospan_io *io)
{
	return io->id ?: (io->queued_ns ^ io->sector << 20) | UINT64_C(1) << 63;
}

#endif /* CTL_EXPORT_SEEN_H */
