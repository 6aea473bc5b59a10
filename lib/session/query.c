// SPDX-License-Identifier: LGPL-2.1-or-later
/* Asking the module what it knows now. */
#include <errno.h>
#include <inttypes.h>
#include <netlink/attr.h>
#include <netlink/msg.h>

#include "session/connection.h"
#include "stream/decode.h"
#include "totals/totals.h"

int iospan_model_get(struct iospan *io, struct iospan_model **model)
{
	int error;

	*model = iospan_model_new();
	if (!*model)
		return fail_for_memory(io);
	error = iospan_query(io, IOSPAN_CMD_MODEL_GET, 0, iospan_model_decode, *model);
	if (error) {
		iospan_model_free(*model);
		*model = NULL;
	}
	return error;
}

void iospan_use_model(struct iospan *io, const struct iospan_model *model)
{
	io->stage_limit = iospan_model_limit(model);
}

int iospan_session_get(struct iospan *io, struct iospan_session **session)
{
	*session = NULL;
	return iospan_query(io, IOSPAN_CMD_SESSION_GET, 0, iospan_session_decode, session);
}

struct session_walk {
	iospan_session_fn fn;
	void *arg;
};

static int give_session(const void *message, size_t size, void *arg)
{
	const struct session_walk *walk = arg;
	struct iospan_session *session = NULL;
	int result = iospan_session_decode(message, size, &session) ?: walk->fn(session, walk->arg);

	iospan_session_free(session);
	return result;
}

int iospan_sessions(struct iospan *io, iospan_session_fn fn, void *arg)
{
	struct session_walk walk = { fn, arg };
	struct nl_msg *message;

	return iospan_message(io, IOSPAN_CMD_SESSION_GET, NLM_F_DUMP, &message) ?:
	       iospan_exchange(io, io->queries, message, give_session, &walk);
}

int iospan_status_get(struct iospan *io, struct iospan_status **status)
{
	*status = NULL;
	return iospan_query(io, IOSPAN_CMD_STATUS_GET, 0, iospan_status_decode, status);
}

int iospan_totals_get(struct iospan *io, uint32_t keys, struct iospan_totals **totals)
{
	int error;

	/* Where a limit is the cause, it stands in place of a culprit. */
	if (keys & IOSPAN_KEY_BIT(CULPRIT))
		keys |= IOSPAN_KEY_BIT(LIMIT);
	*totals = iospan_totals_new();
	if (!*totals)
		return fail_for_memory(io);
	error = iospan_query(io, IOSPAN_CMD_TOTALS_GET, keys, iospan_totals_decode, *totals);
	if (error) {
		iospan_totals_free(*totals);
		*totals = NULL;
	}
	return error;
}

struct request_walk {
	struct iospan_decoder *decoder;
	iospan_request_fn fn;
	void *arg;
};

static int give_request(const void *message, size_t size, void *arg)
{
	const struct request_walk *walk = arg;
	struct iospan_request *request;
	int error = iospan_decode_call(walk->decoder, message, size, &request);

	if (error)
		return error;
	if (request_wrote(request) && !request->durability)
		iospan_decode_unknown_durability(walk->decoder);
	return walk->fn(request, walk->arg);
}

/* All of them, unless there is an "id". */
static int ask(struct iospan *io, unsigned int command, const uint64_t *id,
	       iospan_request_fn fn, void *arg)
{
	struct request_walk walk = { iospan_decoder_new(), fn, arg };
	struct nl_msg *message;
	int result;

	if (!walk.decoder)
		return fail_for_memory(io);
	iospan_decoder_limit(walk.decoder, io->stage_limit);
	result = iospan_session_message(io, command, id ? 0 : NLM_F_DUMP, &message);
	if (!result) {
		if (id)
			nla_put_u64(message, IOSPAN_A_ID, *id);
		result = iospan_exchange(io, io->queries, message, give_request, &walk);
	}
	iospan_decoder_free(walk.decoder);
	return result;
}

int iospan_requests(struct iospan *io, iospan_request_fn fn, void *arg)
{
	return ask(io, IOSPAN_CMD_REQUEST_GET, NULL, fn, arg);
}

int iospan_request_get(struct iospan *io, uint64_t id, iospan_request_fn fn, void *arg)
{
	int result = ask(io, IOSPAN_CMD_REQUEST_GET, &id, fn, arg);

	if (result == -ENOENT)
		fail(io, result, "session \"%s\" does not retain request %" PRIu64,
		     io->session, id);
	return result;
}

int iospan_inflight(struct iospan *io, iospan_request_fn fn, void *arg)
{
	return ask(io, IOSPAN_CMD_INFLIGHT_GET, NULL, fn, arg);
}
