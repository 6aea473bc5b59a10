// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "offline/survey.h"
#include "offline/waiting.h"
#include "util/fail.h"

struct surveyor {
	struct survey *survey;
	struct iospan_tally *tally;
	struct waiting waiting;
	struct waiting dirty, written;	/* those that ended so */
	uint64_t longest_ns;
};

static const struct iospan_durability unknown_fate = { .state = IOSPAN_STATE_UNKNOWN };

static void count_fate(struct surveyor *s, const struct iospan_durability *durability,
		       uint64_t writes, uint64_t bytes)
{
	s->survey->writes[durability->state] += writes;
	iospan_tally_add_fate(s->tally, durability, bytes);
}

/* Counts every call, and has only those joined that may turn out to be the slowest. */
static bool count_call(const struct iospan_request *call, void *arg)
{
	struct surveyor *s = arg;
	struct survey *survey = s->survey;

	if (survey->selection && !selection_takes(survey->selection, call)) {
		survey->unchosen_ns += call->latency_ns;
		return false;
	}
	if (iospan_tally_add(call, s->tally))
		die("out of memory");
	if (call->durability)
		survey->writes[call->durability->state]++;
	else if (call->flags & IOSPAN_CALL_FOLLOWED)
		waiting_add(&s->waiting, call->id, MAX(call->result, 0));
	else if (call->op == IOSPAN_OP_WRITE && call->result > 0)
		count_fate(s, &unknown_fate, 1, call->result);

	if (survey->requests++ && call->latency_ns <= s->longest_ns)
		return false;
	s->longest_ns = call->latency_ns;
	return true;
}

static int take_fate(const struct iospan_request *request, void *arg)
{
	const struct iospan_durability *fate = request->durability ?: &unknown_fate;
	struct surveyor *s = arg;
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
	struct surveyor *s = arg;

	if (request->latency_ns == s->longest_ns) {
		iospan_request_free(s->survey->slowest);
		s->survey->slowest = must(iospan_request_copy(request));
	}
	return take_fate(request, s);
}

static int place_call(const struct iospan_request *call, void *arg)
{
	struct surveyor *s = arg;
	uint64_t bytes;

	if (waiting_take(&s->dirty, call->id, &bytes))
		iospan_tally_add_place(s->tally, call, IOSPAN_STATE_DIRTY);
	else if (waiting_take(&s->written, call->id, &bytes))
		iospan_tally_add_place(s->tally, call, IOSPAN_STATE_WRITTEN);
	return 0;
}

static void settle_totals(struct surveyor *s, const struct iospan_totals *session)
{
	struct survey *survey = s->survey;
	struct iospan_totals *counted = must(iospan_tally_totals(s->tally));
	const struct iospan_row *all = iospan_totals_row(counted, IOSPAN_KEY_ALL);

	survey->length_ns = all->now_ns - all->start_ns;
	survey->totals = counted;
	if (!session)
		return;
	survey->totals = must(iospan_totals_refine(session, counted,
						   survey->selection && survey->selection->narrows));
	iospan_totals_free(counted);
}

void survey_take(struct survey *survey, struct source *source)
{
	struct surveyor s = { .survey = survey, .tally = must(iospan_tally_new(survey->keys)) };

	source->walk(source, &(struct iospan_handlers){
		.size = sizeof(struct iospan_handlers), .arg = &s,
		.select = count_call, .request = take_candidate, .fate = take_fate,
	});
	count_fate(&s, &unknown_fate, s.waiting.writes, s.waiting.bytes);
	waiting_release(&s.waiting);

	/* Few writes end at risk, so a second walk costs less than keeping the place of all. */
	if (s.dirty.writes + s.written.writes > 1 &&
	    (!source->totals || (survey->selection && survey->selection->narrows)))
		source->walk(source, &(struct iospan_handlers){
			.size = sizeof(struct iospan_handlers), .flags = IOSPAN_JOIN_CALLS_ONLY,
			.request = place_call, .arg = &s,
		});
	waiting_release(&s.dirty);
	waiting_release(&s.written);
	settle_totals(&s, source->totals);
	iospan_tally_free(s.tally);
}

void survey_release(struct survey *survey)
{
	iospan_request_free(survey->slowest);
	iospan_totals_free(survey->totals);
}

struct sharing {
	const struct iospan_request *request;
	struct sharers sharers;
};

/* A call that shares is joined, lest its DURABILITY record count it again. */
static bool call_shares(const struct iospan_request *call, void *arg)
{
	struct sharers sharers = { };

	sharers_add(&sharers, ((struct sharing *)arg)->request, call);
	return sharers.count;
}

static int count_sharer(const struct iospan_request *other, void *arg)
{
	struct sharing *sharing = arg;

	sharers_add(&sharing->sharers, sharing->request, other);
	return 0;
}

struct sharers find_sharers(struct source *source, const struct iospan_request *request)
{
	struct sharing sharing = { .request = request };

	if (request->n_ios)
		source->walk(source, &(struct iospan_handlers){
			.size = sizeof(struct iospan_handlers), .arg = &sharing,
			.select = call_shares, .request = count_sharer, .fate = count_sharer,
		});
	return sharing.sharers;
}
