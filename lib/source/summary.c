// SPDX-License-Identifier: LGPL-2.1-or-later
/* The totals of a source's requests, found without holding the writes that wait. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/compare.h"
#include "source/source.h"
#include "source/waiting.h"

struct counter {
	struct summary *summary;
	struct iospan_tally *tally;
	struct waiting waiting;
	struct waiting dirty, written;	/* those that ended so */
	bool any;
	uint64_t longest_ns;
	bool failed;			/* for want of memory */
};

static const struct iospan_durability unknown_fate = { .state = IOSPAN_STATE_UNKNOWN };

static void count_fate(struct counter *s, const struct iospan_durability *durability,
		       uint64_t writes, uint64_t bytes)
{
	s->summary->writes[durability->state] += writes;
	iospan_tally_add_fate(s->tally, durability, bytes);
}

/* Counts every call, and has only those joined that may turn out to be the slowest. */
static bool count_call(const struct iospan_request *call, void *arg)
{
	struct counter *s = arg;

	if (iospan_tally_add(call, s->tally))
		s->failed = true;
	if (call->durability)
		s->summary->writes[call->durability->state]++;
	else if (call->flags & IOSPAN_CALL_FOLLOWED)
		waiting_add(&s->waiting, call->id, MAX(call->result, 0));
	else if (request_wrote(call))
		count_fate(s, &unknown_fate, 1, call->result);

	if (s->any && call->latency_ns <= s->longest_ns)
		return false;
	s->any = true;
	s->longest_ns = call->latency_ns;
	return true;
}

static int take_fate(const struct iospan_request *request, void *arg)
{
	const struct iospan_durability *fate = request->durability ?: &unknown_fate;
	struct counter *s = arg;
	uint64_t bytes;

	if (!waiting_take(&s->waiting, request->id, &bytes))
		return 0;
	count_fate(s, fate, 1, bytes);
	if (bytes && fate->state == IOSPAN_STATE_DIRTY)
		waiting_add(&s->dirty, request->id, 0);
	else if (bytes && fate->state == IOSPAN_STATE_WRITTEN)
		waiting_add(&s->written, request->id, 0);
	return 0;
}

static int take_candidate(const struct iospan_request *request, void *arg)
{
	struct counter *s = arg;

	if (request->latency_ns == s->longest_ns) {
		iospan_request_free(s->summary->slowest);
		s->summary->slowest = iospan_request_copy(request);
		s->failed |= !s->summary->slowest;
	}
	return take_fate(request, s);
}

static int place_call(const struct iospan_request *call, void *arg)
{
	struct counter *s = arg;
	uint64_t bytes;

	if (waiting_take(&s->dirty, call->id, &bytes))
		tally_add_place(s->tally, call, IOSPAN_STATE_DIRTY);
	else if (waiting_take(&s->written, call->id, &bytes))
		tally_add_place(s->tally, call, IOSPAN_STATE_WRITTEN);
	return 0;
}

static int count_all(struct counter *s, struct iospan_source *source)
{
	int error = iospan_source_walk(source, &(struct iospan_handlers){
		.size = sizeof(struct iospan_handlers), .arg = s,
		.select = count_call, .request = take_candidate, .fate = take_fate,
	}, NULL);

	count_fate(s, &unknown_fate, s->waiting.writes, s->waiting.bytes);
	waiting_release(&s->waiting);

	/* Few writes end at risk, so a second walk costs less than keeping the place of all. */
	if (!error && s->dirty.writes + s->written.writes > 1 &&
	    (!source->totals || source->selection))
		error = source_replay(source, &(struct iospan_handlers){
			.size = sizeof(struct iospan_handlers), .flags = IOSPAN_JOIN_CALLS_ONLY,
			.request = place_call, .arg = s,
		}, NULL);
	waiting_release(&s->dirty);
	waiting_release(&s->written);
	if (!error && (s->failed || s->waiting.failed || s->dirty.failed || s->written.failed))
		return fail_for_memory(source);
	return error;
}

static bool settle_totals(struct summary *summary, const struct iospan_tally *tally)
{
	struct iospan_totals *counted = iospan_tally_totals(tally);
	const struct iospan_source *source = summary->source;
	const struct iospan_row *all;

	if (!counted)
		return false;
	all = iospan_totals_row(counted, IOSPAN_KEY_ALL);
	summary->public.length_ns = source_holds_all(source) ? all->now_ns - all->start_ns : 0;
	summary->totals = counted;
	if (source->totals) {
		summary->totals = iospan_totals_refine(source->totals, counted, source->selection);
		iospan_totals_free(counted);
	}
	if (summary->totals)
		summary->analysis = iospan_analysis_new(source->model, summary->totals);
	return summary->analysis;
}

static void count_missing(struct iospan_summary *summary, const struct iospan_source *source)
{
	const struct iospan_row *all = summary->analysis->all, *whole;
	uint64_t read_ns = all->latency_ns + source->unchosen_ns;
	const struct iospan_counts *counts = summary->counts;

	if (!source->totals || !all->calls)
		return;
	summary->missing_calls = source->session->unseen;
	summary->missing_ns = all->latency_ns / all->calls * summary->missing_calls;

	/* The totals have every call.  A filter has the retained, and any other may be its own. */
	whole = iospan_totals_row(source->totals, IOSPAN_KEY_ALL);
	if (source->selection && whole->calls > source->calls &&
	    (counts->sample || counts->lost > summary->missing_calls)) {
		summary->missing_calls += counts->sample ? whole->calls - source->calls :
					  counts->lost - summary->missing_calls;
		summary->missing_ns += whole->latency_ns - MIN(whole->latency_ns, read_ns);
	}
}

static void publish(struct summary *summary)
{
	const struct iospan_source *source = summary->source;
	struct iospan_summary *public = &summary->public;
	double rate = public->length_ns ?
		      1e9 * (double)summary->analysis->all->bytes / (double)public->length_ns : 0;

	summary->counts = source->counts;
	public->model = source->model;
	public->session = source->session;
	public->counts = &summary->counts;
	public->totals = summary->totals;
	public->analysis = summary->analysis;
	public->slowest = summary->slowest;
	public->writes = summary->writes;
	public->syncs = summary->keys & IOSPAN_KEY_BIT(OP) ? count_syncs(summary->totals) : 0;
	public->bytes_per_second = rate < (double)INT64_MAX ? (uint64_t)rate : INT64_MAX;
	count_missing(public, source);
	public->data_is_partial = source->selection && source->totals &&
		iospan_totals_row(source->totals, IOSPAN_KEY_ALL)->calls > source->calls;
}

static int summarise(struct summary *summary)
{
	struct counter counter = { .summary = summary, .tally = iospan_tally_new(summary->keys) };
	int error;

	if (!counter.tally)
		return fail_for_memory(summary->source);
	error = count_all(&counter, summary->source);
	if (!error && settle_totals(summary, counter.tally))
		publish(summary);
	else if (!error)
		error = fail_for_memory(summary->source);
	iospan_tally_free(counter.tally);
	return error;
}

int iospan_summary_new(struct iospan_source *source, uint32_t keys, struct iospan_summary **result)
{
	struct summary *summary = calloc(1, sizeof(*summary));
	int error;

	*result = NULL;
	if (!summary)
		return fail_for_memory(source);
	summary->source = source;
	summary->keys = keys | IOSPAN_KEYS_VERDICT;
	error = summarise(summary);
	if (error)
		iospan_summary_free(&summary->public);
	else
		*result = &summary->public;
	return error;
}

void iospan_summary_free(struct iospan_summary *public)
{
	struct summary *summary = (struct summary *)public;

	if (!summary)
		return;
	iospan_request_free(summary->slowest);
	iospan_analysis_free(summary->analysis);
	iospan_totals_free(summary->totals);
	free(summary);
}
