// SPDX-License-Identifier: GPL-2.0
#include "survey.h"
#include "util/fail.h"
#include "waiting.h"

struct surveyor {
	struct survey *survey;
	struct iospan_tally *tally;
	struct waiting waiting;
	uint64_t longest_ns;
};

static const struct iospan_durability unknown_fate = { .state = IOSPAN_STATE_UNKNOWN };

static void count_fate(struct surveyor *s, const struct iospan_durability *durability,
		       uint64_t writes, uint64_t bytes)
{
	s->survey->writes[durability->state] += writes;
	if (s->tally)
		iospan_tally_add_fate(s->tally, durability, bytes);
}

/* Counts every call, and has only those joined that may turn out to be the slowest. */
static bool count_call(const struct iospan_request *call, void *arg)
{
	struct surveyor *s = arg;
	struct survey *survey = s->survey;

	if (survey->selection && !selection_takes(survey->selection, call))
		return false;
	if (s->tally && iospan_tally_add(call, s->tally))
		die("out of memory");
	if (call->durability)
		survey->writes[call->durability->state]++;
	else if (call->flags & IOSPAN_CALL_FOLLOWED)
		waiting_add(&s->waiting, call->id, s->tally ? call->result : 0);
	else if (call->op == IOSPAN_OP_WRITE && call->result > 0)
		count_fate(s, &unknown_fate, 1, call->result);

	if (survey->requests++ && call->latency_ns <= s->longest_ns)
		return false;
	s->longest_ns = call->latency_ns;
	return true;
}

static int take_fate(const struct iospan_request *request, void *arg)
{
	struct surveyor *s = arg;
	uint64_t bytes;

	if (waiting_take(&s->waiting, request->id, &bytes))
		count_fate(s, request->durability ?: &unknown_fate, 1, bytes);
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

void survey_take(struct survey *survey, struct source *source)
{
	struct surveyor s = {
		.survey = survey,
		.tally = survey->keys ? must(iospan_tally_new(survey->keys)) : NULL,
	};

	source->walk(source, &(struct iospan_handlers){
		.size = sizeof(struct iospan_handlers), .arg = &s,
		.select = count_call, .request = take_candidate, .fate = take_fate,
	});
	count_fate(&s, &unknown_fate, s.waiting.writes, s.waiting.bytes);
	waiting_release(&s.waiting);
	if (s.tally)
		survey->totals = must(iospan_tally_totals(s.tally));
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
