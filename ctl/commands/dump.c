// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <unistd.h>

#include "cli/command.h"
#include "live/capture.h"
#include "live/writer.h"
#include "util/fail.h"
#include "util/interrupt.h"
#include "util/parse.h"
#include "util/text.h"

#define NO_TRIGGER	UINT64_MAX

struct trigger {
	struct iospan_joiner *joiner;
	bool fired;
	uint64_t id;
	uint64_t latency_ns;
};

static uint64_t bound_ns = NO_TRIGGER;

static int judge(const struct iospan_request *request, void *arg)
{
	struct trigger *trigger = arg;

	if (!trigger->fired && request->latency_ns >= bound_ns)
		*trigger = (struct trigger){ trigger->joiner, true, request->id, request->latency_ns };
	return trigger->fired;
}

static void check_bound(struct iospan *io)
{
	struct iospan_session *session;
	uint64_t slower_ns;

	session_check(io, iospan_session_get(io, &session));
	slower_ns = session->settings->slower_ns;
	iospan_session_free(session);
	if (bound_ns < slower_ns)
		die("the session retains only calls of %s or more, so a trigger at %s would miss some; lower it with \"iospan set --slower\"",
		    text_time(slower_ns).s, text_time(bound_ns).s);
}

static void await_trigger(struct capture *capture, struct writer *writer)
{
	struct trigger trigger = { };
	const struct iospan_handlers handlers = {
		.size = sizeof(handlers), .flags = IOSPAN_JOIN_CALLS_ONLY,
		.request = judge, .arg = &trigger,
	};

	trigger.joiner = must(iospan_joiner_new(&handlers));
	if (isatty(STDERR_FILENO))
		note("waiting for a call of %s or more; Ctrl-C gives up", text_time(bound_ns).s);
	capture_run(capture, &(struct capture_consumer){
		.batch = iospan_joiner_feed, .arg = trigger.joiner,
	});
	iospan_joiner_free(trigger.joiner);
	if (!trigger.fired)
		die("no call took %s, so nothing was written", text_time(bound_ns).s);
	note("request %" PRIu64 " took %s", trigger.id, text_time(trigger.latency_ns).s);
	iospan_recorder_fact(writer->recorder, "run.trigger",
			     text_format("%" PRIu64, trigger.id).s);
}

static int dump_main(struct options *options, char **operands)
{
	struct capture capture;
	struct iospan *io;
	struct writer writer;
	bool whole;

	if (bound_ns == NO_TRIGGER && (writer_has_events() || options->duration_ns))
		die_usage("--event and --duration apply while waiting for a --trigger");
	writer_open(&writer, options, false);
	capture_open(&capture, options, NULL, SESSION_EXISTING);
	io = capture.session.io;
	check_bound(io);
	writer_arm(&writer, io, 0);
	if (bound_ns != NO_TRIGGER)
		await_trigger(&capture, &writer);

	writer_begin(&writer);
	session_check(io, iospan_recorder_snapshot(writer.recorder));
	whole = writer_finish(&writer);
	capture_close(&capture);
	return whole ? 0 : failure_status;
}

static const struct flag flags[] = {
	{ "trigger", "TIME", "first wait for a call at least this slow", parse_time, &bound_ns, 0 },
	EVENT_FLAG,
	ATTACH_FLAG,
	{ }
};

DEFINE_COMMAND(dump) = {
	.name = "dump",
	.group = GROUP_RECORDINGS,
	.summary = "write what the flight recorder holds to a file",
	.operands = "-o FILE",
	.shared = OPT_OUTPUT | OPT_SESSION | OPT_DURATION,
	.flags = flags,
	.examples = "iospan dump -o night.iospan\n"
		    "iospan dump -o stall.iospan --trigger 500ms --event block:block_rq_issue\n",
	.main = dump_main,
};
