// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the module says of its sessions and of itself. */
#include <stdlib.h>

#include "base/attribute.h"
#include "base/pool.h"
#include "stream/decode.h"

struct session {
	struct iospan_session public;
	struct iospan_settings settings;
	struct pool pool;
};

struct status {
	struct iospan_status public;
	struct pool pool;
};

/* Room for a pointer to every attribute of a message, be they all empty. */
static void *list_for(struct pool *pool, size_t size)
{
	return pool_alloc(pool, size / NLA_HDRLEN * sizeof(void *));
}

static const struct iospan_loss *decode_loss(struct pool *pool, struct attributes *outer)
{
	struct attributes walk = attributes_in(outer->data, outer->size);
	struct iospan_loss loss = { .name = "", .meaning = "" };

	while (attribute_next(&walk)) {
		if (walk.type == IOSPAN_A_NAME)
			loss.name = attribute_string(&walk);
		else if (walk.type == IOSPAN_A_MEANING)
			loss.meaning = attribute_string(&walk);
		else if (walk.type == IOSPAN_A_COUNT)
			loss.count = attribute_u64(&walk);
	}
	outer->error = outer->error ?: walk.error;
	return pool_copy(pool, &loss, sizeof(loss));
}

static const struct iospan_hook *decode_hook(struct pool *pool, struct attributes *outer)
{
	struct attributes walk = attributes_in(outer->data, outer->size);
	struct iospan_hook hook = { .name = "", .meaning = "" };

	while (attribute_next(&walk)) {
		if (walk.type == IOSPAN_A_NAME)
			hook.name = attribute_string(&walk);
		else if (walk.type == IOSPAN_A_MEANING)
			hook.meaning = attribute_string(&walk);
		else if (walk.type == IOSPAN_A_HOOK_STATE)
			hook.state = attribute_u32(&walk);
	}
	outer->error = outer->error ?: walk.error;
	return pool_copy(pool, &hook, sizeof(hook));
}

static void append(uint32_t list[IOSPAN_FILTER_MAX], uint32_t value)
{
	for (size_t i = 0; i < IOSPAN_FILTER_MAX; i++) {
		if (!list[i]) {
			list[i] = value;
			return;
		}
	}
}

static void decode_setting(struct iospan_settings *settings, struct attributes *walk)
{
	switch (walk->type) {
	case IOSPAN_A_PERSISTENT:
		settings->persistent = true;
		break;
	case IOSPAN_A_SLOWER_NS:
		settings->slower_ns = attribute_u64(walk);
		settings->given |= IOSPAN_GIVEN_SLOWER;
		break;
	case IOSPAN_A_CATEGORIES:
		settings->categories = attribute_u32(walk);
		settings->given |= IOSPAN_GIVEN_CATEGORIES;
		break;
	case IOSPAN_A_COUNTERS:
		settings->counters = attribute_u32(walk);
		settings->given |= IOSPAN_GIVEN_COUNTERS;
		break;
	case IOSPAN_A_RING_BYTES:
		settings->ring_bytes = attribute_u32(walk);
		break;
	case IOSPAN_A_FILTER_PID:
		append(settings->pids, attribute_u32(walk));
		break;
	case IOSPAN_A_FILTER_DEV:
		append(settings->devs, attribute_u32(walk));
		break;
	case IOSPAN_A_FILTER_COMM:
		settings->comm = attribute_string(walk);
		break;
	case IOSPAN_A_FILTER_CGROUP:
		settings->cgroup = attribute_string(walk);
		break;
	case IOSPAN_A_FILTER_PATH:
		settings->path = attribute_string(walk);
		break;
	case IOSPAN_A_FILTER_OPS:
		settings->ops = attribute_u32(walk);
		break;
	}
}

static int decode_session(struct session *whole, const void *message, size_t size)
{
	struct attributes walk = attributes_in(pool_copy(&whole->pool, message, size), size);
	const struct iospan_loss **losses = list_for(&whole->pool, size);
	struct iospan_session *session = &whole->public;
	const struct iospan_loss *loss;

	whole->settings.size = sizeof(whole->settings);
	session->settings = &whole->settings;
	session->losses = losses;
	session->name = "";
	while (!whole->pool.failed && attribute_next(&walk)) {
		switch (walk.type) {
		case IOSPAN_A_SESSION:
			session->name = attribute_string(&walk);
			break;
		case IOSPAN_A_START_NS:
			session->start_ns = attribute_u64(&walk);
			break;
		case IOSPAN_A_NOW_NS:
			session->now_ns = attribute_u64(&walk);
			break;
		case IOSPAN_A_CALLS:
			session->calls = attribute_u64(&walk);
			break;
		case IOSPAN_A_RETAINED:
			session->retained = attribute_u64(&walk);
			break;
		case IOSPAN_A_WAITING:
			session->waiting = attribute_u64(&walk);
			break;
		case IOSPAN_A_LOSS:
			loss = decode_loss(&whole->pool, &walk);
			losses[session->n_losses++] = loss;
			if (loss && !strcmp(loss->name, "requests"))
				session->unseen = loss->count;
			break;
		default:
			decode_setting(&whole->settings, &walk);
		}
	}
	return whole->pool.failed ? -ENOMEM : walk.error;
}

void iospan_session_free(struct iospan_session *session)
{
	if (session)
		pool_release(&((struct session *)session)->pool);
	free(session);
}

uint64_t iospan_session_lost(const struct iospan_session *session, uint64_t received)
{
	return session->unseen + (session->retained > received ? session->retained - received : 0);
}

int iospan_session_decode(const void *message, size_t size, void *arg)
{
	struct session *session = calloc(1, sizeof(*session));
	struct iospan_session **result = arg;
	int error;

	if (!session)
		return -ENOMEM;
	error = decode_session(session, message, size);
	iospan_session_free(error ? &session->public : *result);
	if (!error)
		*result = &session->public;
	return error;
}

static int decode_status(struct status *whole, const void *message, size_t size)
{
	struct attributes walk = attributes_in(pool_copy(&whole->pool, message, size), size);
	const struct iospan_loss **losses = list_for(&whole->pool, size);
	const struct iospan_hook **hooks = list_for(&whole->pool, size);
	struct iospan_status *status = &whole->public;

	status->losses = losses;
	status->hooks = hooks;
	while (!whole->pool.failed && attribute_next(&walk)) {
		switch (walk.type) {
		case IOSPAN_A_VERSION:
			status->version = attribute_string(&walk);
			break;
		case IOSPAN_A_MEMORY_BYTES:
			status->memory_bytes = attribute_u64(&walk);
			break;
		case IOSPAN_A_CATEGORIES:
			status->categories = attribute_u32(&walk);
			break;
		case IOSPAN_A_HOOK:
			hooks[status->n_hooks++] = decode_hook(&whole->pool, &walk);
			break;
		case IOSPAN_A_LOSS:
			losses[status->n_losses++] = decode_loss(&whole->pool, &walk);
			break;
		}
	}
	return whole->pool.failed ? -ENOMEM : walk.error;
}

void iospan_status_free(struct iospan_status *status)
{
	if (status)
		pool_release(&((struct status *)status)->pool);
	free(status);
}

int iospan_status_decode(const void *message, size_t size, void *arg)
{
	struct status *status = calloc(1, sizeof(*status));
	struct iospan_status **result = arg;
	int error;

	if (!status)
		return -ENOMEM;
	error = decode_status(status, message, size);
	iospan_status_free(error ? &status->public : *result);
	if (!error)
		*result = &status->public;
	return error;
}
