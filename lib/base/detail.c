// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/detail.h"

static int decode_doing(struct iospan_detail *detail, struct attributes walk)
{
	while (attribute_next(&walk)) {
		if (walk.type == IOSPAN_A_NAME)
			detail->op = attribute_string(&walk);
		else if (walk.type == IOSPAN_A_PATH)
			detail->path = attribute_string(&walk);
		else if (walk.type == IOSPAN_A_DEVICE)
			detail->device = attribute_string(&walk);
		else if (walk.type == IOSPAN_A_DEV)
			detail->dev = attribute_u32(&walk);
		else if (walk.type == IOSPAN_A_BYTES)
			detail->bytes_per_second = attribute_u64(&walk);
	}
	return walk.error;
}

static int decode_relative(struct iospan_task *task, const char **how, struct attributes walk)
{
	while (attribute_next(&walk)) {
		if (walk.type == IOSPAN_A_HOW && how)
			*how = attribute_string(&walk);
		else
			attribute_task(&walk, task);
	}
	return walk.error;
}

static int decode_via(struct detail *detail, struct attributes walk)
{
	struct iospan_via *via = &detail->vias[detail->n_vias];

	if (detail->n_vias == VIAS_MAX)
		return 0;
	*(detail->n_vias++ ? &via[-1].next : &detail->public.via) = via;
	return decode_relative(&via->task, &via->how, walk);
}

bool detail_decode(struct detail *detail, struct attributes *walk)
{
	struct attributes nest = attributes_in(walk->data, walk->size);
	int error = 0;

	switch (walk->type) {
	case IOSPAN_A_CAUSE:
		detail->public.cause = attribute_u32(walk);
		break;
	case IOSPAN_A_TID:
		detail->public.tid = attribute_u32(walk);
		break;
	case IOSPAN_A_TRAITS:
		detail->public.traits = attribute_u32(walk);
		break;
	case IOSPAN_A_THREAD:
		detail->public.thread = attribute_string(walk);
		break;
	case IOSPAN_A_DOING:
		error = decode_doing(&detail->public, nest);
		break;
	case IOSPAN_A_VIA:
		error = decode_via(detail, nest);
		break;
	case IOSPAN_A_SPAWNER:
		error = decode_relative(&detail->public.spawner, NULL, nest);
		break;
	default:
		return false;
	}
	walk->error = walk->error ?: error;
	return true;
}

const struct iospan_detail *detail_copy(struct pool *pool, const struct iospan_detail *detail)
{
	struct iospan_detail *copy = pool_copy(pool, detail, sizeof(*detail));
	struct iospan_via *via;

	if (!copy)
		return NULL;
	copy->thread = pool_string(pool, copy->thread);
	copy->op = pool_string(pool, copy->op);
	copy->path = pool_string(pool, copy->path);
	copy->device = pool_string(pool, copy->device);
	copy->spawner.comm = pool_string(pool, copy->spawner.comm);
	copy->spawner.cgroup = pool_string(pool, copy->spawner.cgroup);
	for (const struct iospan_via **link = &copy->via; *link; link = &via->next) {
		via = pool_copy(pool, *link, sizeof(*via));
		*link = via;
		if (!via)
			break;
		via->task.comm = pool_string(pool, via->task.comm);
		via->task.cgroup = pool_string(pool, via->task.cgroup);
		via->how = pool_string(pool, via->how);
	}
	return copy;
}
