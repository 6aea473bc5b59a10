// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "live/downstream.h"
#include "live/session.h"
#include "util/fail.h"
#include "util/interrupt.h"

struct iospan *session_connect(void)
{
	return must(iospan_new());
}

struct iospan_settings session_settings(struct iospan *io, const struct options *options)
{
	struct iospan_filter filter = options_filter(options);
	struct iospan_settings settings = options->settings;
	int error = iospan_filter_resolve(io, &filter, &settings);

	if (error == -EINVAL)
		die_usage("%s", iospan_error(io));
	session_check(io, error);
	return settings;
}

static bool output_may_feed_back(const struct options *options)
{
	return !options->output || !strcmp(options->output, "-");
}

static void make_own(struct session *session, const struct options *options, enum session_use use)
{
	struct iospan_settings settings = session_settings(session->io, options);

	if (!(settings.given & IOSPAN_GIVEN_SLOWER))
		settings.slower_ns = use == SESSION_TOTALS ? INT64_MAX :
				     use == SESSION_SLOW ? NS_PER_MS : 0;
	settings.given |= IOSPAN_GIVEN_SLOWER;
	/* These do not read the stream, so a ring of no fixed size would only grow. */
	if ((use == SESSION_TOTALS || use == SESSION_SLOW) && !settings.ring_bytes)
		settings.ring_bytes = settings.slower_ns == INT64_MAX ? 64 << 10 : 2 << 20;
	if (use != SESSION_COMMAND && output_may_feed_back(options))
		find_downstream(settings.mute_pids);
	session_check(session->io, iospan_session_new(session->io, options->session, &settings));
	session->own = true;
}

static bool use_existing(struct session *session, const struct options *options, bool needed)
{
	int error = iospan_session_use(session->io, options->session);

	if (error != -ESRCH)
		return !session_check(session->io, error);
	if (options->session)
		die("there is no session named \"%s\"; \"iospan start --session NAME\" starts one",
		    options->session);
	if (needed)
		die("no session is running; start one with \"iospan start\"");
	return false;
}

void session_open(struct session *session, const struct options *options, enum session_use use)
{
	bool own = use == SESSION_OWN || use == SESSION_COMMAND;

	if (!own && use != SESSION_EXISTING &&
	    (options_have_filter(options) || options->settings.given ||
	     options->settings.ring_bytes)) {
		if (options->session)
			die_usage("a running session has its own settings; drop --session, or change them with \"iospan set\"");
		own = true;
	}
	*session = (struct session){ .io = session_connect() };
	if (own || !use_existing(session, options, use == SESSION_EXISTING))
		make_own(session, options, use);
	session_check(session->io, iospan_model_get(session->io, &session->model));
	iospan_use_model(session->io, session->model);
}

void session_follow(struct session *session, unsigned int flags)
{
	uint32_t pids[IOSPAN_FILTER_MAX];

	if (!session->own)
		session_check(session->io,
			      iospan_follow(session->io, flags, pids, find_downstream(pids)));
}

void session_close(struct session *session)
{
	iospan_model_free(session->model);
	iospan_free(session->io);
}
