// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel looks a descriptor up at another moment than we do, and in between
 * it may be closed or replaced.  A second look misses one that has been put back,
 * so the latest calls that could do that are remembered.
 */
#include <linux/hash.h>

#include "call.h"

#define CLOSING_BITS	8

/* No lock: a torn entry can only raise a doubt, or leave it to the second look. */
static struct closing {
	unsigned long key;
	u64 at;
} closings[1 << CLOSING_BITS];

static unsigned long key_of(unsigned int fd)
{
	return (unsigned long)current->files + ((unsigned long)fd << 40);
}

/**
 * iospan_descriptor_closing() - remember that a descriptor is about to be closed or replaced
 * @fd: the descriptor
 */
void iospan_descriptor_closing(unsigned int fd)
{
	struct closing *closing = &closings[hash_long(key_of(fd), CLOSING_BITS)];

	WRITE_ONCE(closing->key, key_of(fd));
	WRITE_ONCE(closing->at, iospan_now());
}

/**
 * iospan_descriptor_closed_since() - ask about that
 * @fd: the descriptor
 * @since: from this time on
 *
 * Return: whether it may have been.
 */
bool iospan_descriptor_closed_since(unsigned int fd, u64 since)
{
	const struct closing *closing = &closings[hash_long(key_of(fd), CLOSING_BITS)];

	return READ_ONCE(closing->key) == key_of(fd) && READ_ONCE(closing->at) >= since;
}
