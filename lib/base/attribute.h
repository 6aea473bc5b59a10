/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Netlink attributes in plain bytes, which may come from a hostile file.  The
 * bytes are aligned to four.  This is inline because it runs some fifty times
 * a request.
 *
 *	struct attributes walk = attributes_in(bytes, size);
 *
 *	while (attribute_next(&walk))
 *		switch (walk.type) {
 *		case IOSPAN_A_ID:
 *			id = attribute_u64(&walk);
 *		}
 *	return walk.error;
 */
#ifndef IOSPAN_ATTRIBUTE_H
#define IOSPAN_ATTRIBUTE_H

#include <errno.h>
#include <linux/netlink.h>
#include <string.h>

#include "base/base.h"

struct attributes {
	const char *next;
	size_t left;
	int error;		/* -EBADMSG once anything was malformed */
	/* The present attribute. */
	unsigned int type;
	const char *data;
	size_t size;
};

static inline struct attributes attributes_in(const void *bytes, size_t size)
{
	return (struct attributes){ .next = bytes, .left = size };
}

static inline bool attribute_next(struct attributes *walk)
{
	const struct nlattr *header = (const void *)walk->next;
	size_t step;

	if (!walk->left)
		return false;
	if (walk->left < NLA_HDRLEN || header->nla_len < NLA_HDRLEN ||
	    header->nla_len > walk->left) {
		walk->error = -EBADMSG;
		return false;
	}
	walk->type = header->nla_type & NLA_TYPE_MASK;
	walk->data = walk->next + NLA_HDRLEN;
	walk->size = header->nla_len - NLA_HDRLEN;
	step = NLA_ALIGN(header->nla_len);
	if (step > walk->left)
		step = walk->left;
	walk->next += step;
	walk->left -= step;
	return true;
}

static inline void attribute_copy(struct attributes *walk, void *to, size_t size)
{
	if (__builtin_expect(walk->size == size, 1)) {
		memcpy(to, walk->data, size);
	} else {
		memset(to, 0, size);
		walk->error = -EBADMSG;
	}
}

static inline uint32_t attribute_u32(struct attributes *walk)
{
	uint32_t value;

	attribute_copy(walk, &value, sizeof(value));
	return value;
}

static inline uint64_t attribute_u64(struct attributes *walk)
{
	uint64_t value;

	attribute_copy(walk, &value, sizeof(value));
	return value;
}

/* Its id is below "limit", so that it can index a table. */
static inline struct iospan_amount attribute_amount(struct attributes *walk, uint32_t limit)
{
	const struct iospan_amount *amount = (const void *)walk->data;

	if (__builtin_expect(walk->size == sizeof(*amount) && amount->id < limit, 1))
		return (struct iospan_amount){ amount->id, amount->value };
	walk->error = -EBADMSG;
	return (struct iospan_amount){ };
}

/* A stage and its time.  One that "limit" has no room for counts as IOSPAN_STAGE_LATER. */
static inline struct iospan_amount attribute_stage(struct attributes *walk, uint32_t limit)
{
	const struct iospan_amount amount = attribute_amount(walk, STAGE_IDS - 1);
	uint32_t id = stage_from_module(amount.id);

	return (struct iospan_amount){ id < limit ? id : IOSPAN_STAGE_LATER, amount.value };
}

static inline const char *attribute_string(struct attributes *walk)
{
	if (walk->size && !walk->data[walk->size - 1])
		return walk->data;
	walk->error = -EBADMSG;
	return "";
}

/* Take a PID, COMM or CGROUP, and pass over anything else. */
static inline void attribute_task(struct attributes *walk, struct iospan_task *task)
{
	if (walk->type == IOSPAN_A_PID)
		task->pid = attribute_u32(walk);
	else if (walk->type == IOSPAN_A_COMM)
		task->comm = attribute_string(walk);
	else if (walk->type == IOSPAN_A_CGROUP)
		task->cgroup = attribute_string(walk);
}

/* Begin an attribute at "at", padding and all.  Returns where its payload goes. */
static inline void *attribute_frame(void *at, unsigned int type, size_t size)
{
	memset((char *)at + NLA_ALIGN(size), 0, NLA_ALIGNTO);
	*(struct nlattr *)at = (struct nlattr){ NLA_HDRLEN + size, type };
	return (char *)at + NLA_HDRLEN;
}

/* What one with a payload of this size takes up. */
static inline size_t attribute_room(size_t size)
{
	return NLA_HDRLEN + NLA_ALIGN(size);
}

#endif /* IOSPAN_ATTRIBUTE_H */
