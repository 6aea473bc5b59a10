// SPDX-License-Identifier: LGPL-2.1-or-later
/* A source behind its filter, and the count of what came through. */
#include <errno.h>
#include <stdlib.h>

#include "base/options.h"
#include "machine/machine.h"
#include "source/source.h"

struct walk {
	struct selection *selection;
	struct iospan_handlers theirs;
	uint64_t taken;
	uint64_t unchosen_ns;
};

/* Each call and each fate is seen once, and none is held. */
static bool learn_call(const struct iospan_request *call, void *devices)
{
	devices_learn(call, devices);
	return false;
}

static void give_facts(const struct iospan_recording *recording, const struct fact_sink *sink)
{
	for (size_t i = 0; i < recording->n_facts; i++)
		sink->take(recording->facts[i].name, recording->facts[i].value, sink->arg);
}

static int learn_devices(struct iospan_source *source, struct devices *devices)
{
	const struct fact_sink sink = { devices_take_fact, devices };
	int error;

	if (source->recording)
		give_facts(source->recording, &sink);
	else
		machine_facts(&sink);
	error = source_replay(source, &(struct iospan_handlers){
		.size = sizeof(struct iospan_handlers), .arg = devices, .select = learn_call,
		.request = devices_learn, .fate = devices_learn,
	}, NULL);
	/* By its end a recording knows of what was mounted on the way. */
	if (!error && source->recording)
		give_facts(source->recording, &(struct fact_sink){ devices_take_mount, devices });
	return error;
}

static int choose_device(struct iospan_source *source, struct selection *selection,
			 const char *name)
{
	const char *prefix = selection->filter.prefix, *list;
	int error = devices_choose(selection->devices, name);

	if (error != -ENODEV)
		return error ? fail_for_memory(source) : 0;
	list = devices_list(selection->devices, false);
	if (source->recording && *name == '/' && strncmp(name, "/dev/", strlen("/dev/")))
		return fail(source, error,
			    "no device was mounted on %s when the recording began; use %spath, or one of: %s",
			    name, prefix, list);
	return fail(source, error, "%sdevice \"%s\" matches no device of %s, which has: %s", prefix,
		    name, source->name, list);
}

static int choose_devices(struct iospan_source *source, struct selection *selection)
{
	int error;

	selection->devices = devices_new();
	if (!selection->devices)
		return fail_for_memory(source);
	error = learn_devices(source, selection->devices);
	for (size_t i = 0; !error && i < selection->filter.n_devices; i++)
		error = choose_device(source, selection, selection->filter.devices[i]);
	return error;
}

static uint64_t time_after(uint64_t start_ns, uint64_t ns)
{
	return ns < UINT64_MAX - start_ns ? start_ns + ns : UINT64_MAX;
}

static int prepare(struct iospan_source *source, struct selection *selection)
{
	const struct iospan_filter *filter = &selection->filter;
	uint64_t start_ns = source->session->start_ns;

	if (filter->to_ns && filter->to_ns <= filter->from_ns)
		return fail(source, -EINVAL, "%sto must come after %sfrom", filter->prefix,
			    filter->prefix);
	if (filter->path && *filter->path != '/')
		return fail(source, -EINVAL, "%spath must be absolute%s", filter->prefix,
			    source->recording ? ", as it was on the machine that was recorded" : "");
	selection->start_ns = start_ns;
	selection->from_ns = filter->from_ns ? time_after(start_ns, filter->from_ns) : 0;
	selection->to_ns = time_after(start_ns, filter->to_ns ?: UINT64_MAX);
	return filter->n_devices ? choose_devices(source, selection) : 0;
}

static bool narrows(const struct iospan_filter *filter)
{
	return filter->slower_ns || filter->ops || filter->n_pids || filter->comm ||
	       filter->cgroup || filter->path || filter->n_devices || filter->from_ns ||
	       filter->to_ns;
}

int iospan_source_filter(struct iospan_source *source, const struct iospan_filter *filter)
{
	struct selection *selection;
	int error;

	if (!source->session)
		return fail(source, -EINVAL, "%s is not open", source->name);
	selection = calloc(1, sizeof(*selection));
	if (!selection)
		return fail_for_memory(source);
	error = filter_copy(&selection->filter, filter, &selection->pool, &source->error) ?:
		prepare(source, selection);
	if (error || !narrows(&selection->filter)) {
		selection_free(selection);
		selection = NULL;
	}
	if (error)
		return error;
	selection_free(source->selection);
	source->selection = selection;
	return 0;
}

static bool takes(struct walk *walk, const struct iospan_request *call)
{
	if (selection_takes(walk->selection, call)) {
		walk->taken++;
		return true;
	}
	walk->unchosen_ns += call->latency_ns;
	return false;
}

static bool select_call(const struct iospan_request *call, void *arg)
{
	struct walk *walk = arg;

	return takes(walk, call) &&
	       (!walk->theirs.select || walk->theirs.select(call, walk->theirs.arg));
}

static int pass_request(const struct iospan_request *request, void *arg)
{
	const struct walk *walk = arg;

	return walk->theirs.request(request, walk->theirs.arg);
}

static int pass_if_taken(const struct iospan_request *request, void *walk)
{
	return takes(walk, request) ? pass_request(request, walk) : 0;
}

static int pass_fate(const struct iospan_request *request, void *arg)
{
	const struct walk *walk = arg;

	return walk->theirs.fate(request, walk->theirs.arg);
}

static int pass_span(const struct iospan_span_record *span, void *arg)
{
	const struct walk *walk = arg;

	return selection_takes_span(walk->selection, span) ?
	       walk->theirs.span(span, walk->theirs.arg) : 0;
}

static struct iospan_handlers behind_filter(struct walk *walk)
{
	const struct iospan_handlers *theirs = &walk->theirs;
	/* Where nothing is held, to select would only decode each call twice. */
	bool selects = theirs->select || !(theirs->flags & IOSPAN_JOIN_CALLS_ONLY);

	return (struct iospan_handlers){
		.size = sizeof(struct iospan_handlers), .flags = theirs->flags, .arg = walk,
		.select = selects ? select_call : NULL,
		.request = !theirs->request ? NULL : selects ? pass_request : pass_if_taken,
		.span = theirs->span ? pass_span : NULL,
		.fate = theirs->fate ? pass_fate : NULL,
	};
}

bool source_holds_all(const struct iospan_source *source)
{
	const struct iospan_settings *settings = source->session->settings;

	if (source->totals && source->calls >= source->session->calls)
		return true;
	/* A flight recorder overwrites, and its threshold may have been another. */
	return !settings->persistent &&
	       settings->slower_ns <= (source->selection ? source->selection->filter.slower_ns : 0);
}

static void count(struct iospan_source *source, uint64_t taken)
{
	const struct iospan_session *session = source->session;
	struct iospan_counts *counts = &source->counts;

	*counts = (struct iospan_counts){
		.requests = taken, .retained = taken,
		.cut_short = source->cut_short, .filtered = source->selection,
	};
	/* A flight recorder is meant to overwrite. */
	if (source->totals)
		counts->lost = session->settings->persistent ? session->unseen :
			       iospan_session_lost(session, source->calls);
	if (source->totals && !source->selection)
		counts->requests = session->calls;
	else
		counts->sample = !source_holds_all(source);
}

int iospan_source_walk(struct iospan_source *source, const struct iospan_handlers *handlers,
		       const struct iospan_visitor *visitor)
{
	struct walk walk = { .selection = source->selection };
	struct iospan_visitor our_visitor = { };
	struct iospan_handlers ours;
	int result;

	if ((handlers && !options_copy(&walk.theirs, sizeof(walk.theirs), handlers)) ||
	    (visitor && !options_copy(&our_visitor, sizeof(our_visitor), visitor)))
		return fail(source, -EINVAL, "the handlers or the visitor have no size, or need a newer libiospan");
	if (walk.selection && handlers) {
		ours = behind_filter(&walk);
		handlers = &ours;
	}
	if (walk.selection && !our_visitor.events_from_ns && !our_visitor.events_to_ns) {
		our_visitor.events_from_ns = walk.selection->from_ns;
		our_visitor.events_to_ns = walk.selection->to_ns;
	}
	result = source_replay(source, handlers, &our_visitor);
	if (!result && (!walk.selection || walk.theirs.request)) {
		count(source, walk.selection ? walk.taken : source->calls);
		source->unchosen_ns = walk.unchosen_ns;
	}
	return result;
}

const struct iospan_counts *iospan_source_counts(const struct iospan_source *source)
{
	return &source->counts;
}

const struct iospan_unmatched *iospan_source_unmatched(struct iospan_source *source)
{
	return source->selection ? selection_unmatched(source->selection) : NULL;
}
