// SPDX-License-Identifier: GPL-2.0
/* Totals, and what they mean, as JSON. */
#include "output/jsonl.h"
#include "output/render.h"
#include "util/fail.h"

static const struct {
	const char *key;
	double fraction;
} percentiles[] = {
	{ "p50", 0.5 }, { "p90", 0.9 }, { "p99", 0.99 }, { "p99.9", 0.999 }, { "p99.99", 0.9999 },
};

struct iospan_counts counts_of(const struct iospan_session *session, uint64_t received)
{
	struct iospan_counts counts = { .requests = received, .retained = received };

	if (session) {
		counts.requests = session->calls;
		counts.lost = iospan_session_lost(session, received);
	}
	return counts;
}

void json_stages(struct json *json, const char *key, const struct iospan_model *model,
		 const struct iospan_row *row)
{
	json_object(json, key);
	for (uint32_t id = 0; id < iospan_model_limit(model); id++) {
		uint64_t ns = iospan_row_stage(row, id);

		if (ns) {
			json_untrusted_key(json, iospan_model_stage(model, id)->name);
			json_u64(json, NULL, ns);
		}
	}
	json_object_end(json);
}

/* The values, and then "bounds" for those that are only bounds. */
static void put_percentiles(struct json *json, const struct iospan_estimate *estimates,
			    bool max_is_bound)
{
	bool bounds = max_is_bound;

	json_object(json, "percentiles_ns");
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++) {
		json_u64(json, percentiles[i].key, estimates[i].ns);
		bounds |= estimates[i].bound;
	}
	json_object_end(json);
	if (!bounds)
		return;
	json_object(json, "bounds");
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
		if (estimates[i].bound)
			json_string(json, percentiles[i].key,
				    estimates[i].bound == IOSPAN_BOUND_AT_MOST ? "at_most" : "at_least");
	json_string(json, "max", max_is_bound ? "at_most" : NULL);
	json_object_end(json);
}

static void put_sums(struct json *json, const struct iospan_model *model,
		     const struct iospan_row *row)
{
	struct iospan_estimate estimates[ARRAY_SIZE(percentiles)];

	json_u64(json, "bytes", row->bytes);
	json_u64(json, "errors", row->errors);
	json_u64(json, "latency_ns", row->latency_ns);
	if (row->calls) {
		json_u64(json, "max_ns", row->max_ns);
		for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
			estimates[i] = iospan_percentile(row, percentiles[i].fraction);
		put_percentiles(json, estimates, row->max_is_bound);
	}
	json_stages(json, "stages", model, row);
}

void json_row_members(struct json *json, const struct iospan_model *model,
		      const struct iospan_row *row)
{
	json_u64(json, "requests", row->calls);
	put_sums(json, model, row);
}

static void put_verdict(struct json *json, const struct iospan_finding *verdict)
{
	const struct iospan_row *culprit;

	if (!verdict)
		return;
	culprit = verdict->culprit;
	json_object(json, "verdict");
	json_string(json, "stage", verdict->stage->name);
	json_string(json, "summary", verdict->stage->summary);
	json_double(json, "share", verdict->share);
	json_double(json, "gain", verdict->gain);
	json_string(json, "device", verdict->device);
	if (culprit) {
		json_object(json, culprit->self ? "self_inflicted" : "culprit");
		json_task_members(json, verdict->party);
		if (verdict->party != &culprit->task)
			json_string(json, "child", culprit->task.comm);
		else
			json_detail_members(json, culprit->detail);
		json_string(json, "how", culprit->how);
		json_string(json, "link", iospan_link_name(culprit->link));
		json_double(json, "share", verdict->culprit_share);
		if (verdict->without_ns)
			json_u64(json, "without_ns", verdict->without_ns);
		json_object_end(json);
	}
	if (verdict->limit) {
		json_object(json, "limit");
		json_string(json, "cgroup", verdict->limit->task.cgroup);
		json_string(json, "device", verdict->limit->device);
		json_string(json, "name", verdict->limit->name);
		json_object_end(json);
	}
	json_string(json, "advice", verdict->advice);
	json_object_end(json);
}

static void put_groups(struct json *json, const struct iospan_model *model,
		       const struct iospan_analysis *analysis)
{
	json_array(json, "groups");
	for (size_t i = 0; i < analysis->n_groups; i++) {
		const struct iospan_group *group = analysis->groups[i];

		json_object(json, NULL);
		json_string(json, "thread", group->name);
		json_u64(json, "requests", group->calls->calls);
		json_u64(json, "latency_ns", group->calls->latency_ns);
		json_stages(json, "stages", model, group->calls);
		put_verdict(json, group->verdict);
		json_object_end(json);
	}
	json_array_end(json);
}

static void put_durability(struct json *json, const struct iospan_model *model,
			   const struct iospan_analysis *analysis)
{
	const struct iospan_totals *totals = analysis->totals;
	const struct iospan_row *settled = iospan_totals_row(totals, IOSPAN_KEY_DURABILITY);
	const struct iospan_row *risk = iospan_totals_row(totals, IOSPAN_KEY_RISK);
	struct iospan_estimate estimates[ARRAY_SIZE(percentiles)];

	json_object(json, "durability");
	json_object(json, "bytes");
	for (unsigned int state = 0; iospan_state_name(state); state++)
		json_u64(json, iospan_state_name(state), analysis->state_bytes[state]);
	json_object_end(json);
	json_u64(json, "oldest_ns", analysis->oldest_ns);
	if (settled->n_buckets || risk->n_buckets) {
		for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
			estimates[i] = iospan_durable_percentile(totals, percentiles[i].fraction);
		put_percentiles(json, estimates, settled->max_is_bound);
	}
	if (settled->bytes) {
		json_u64(json, "max_ns", settled->max_ns);
		json_stages(json, "stages", model, analysis->to_durable);
	}
	json_object_end(json);
}

void json_analysis_members(struct json *json, const struct iospan_model *model,
			   const struct iospan_totals *totals)
{
	struct iospan_analysis *analysis = analyse(model, totals);

	if (analysis->all->submit_ns)
		json_u64(json, "submit_ns", analysis->all->submit_ns);
	put_verdict(json, analysis->verdict);
	if (analysis->n_groups)
		put_groups(json, model, analysis);
	if (analysis->slowest->latency_ns) {
		json_object(json, "slowest");
		json_u64(json, "latency_ns", analysis->slowest->latency_ns);
		json_stages(json, "stages", model, analysis->slowest);
		put_verdict(json, analysis->slowest_verdict);
		json_object_end(json);
	}
	put_durability(json, model, analysis);
	iospan_analysis_free(analysis);
}

void json_losses(struct json *json, const struct iospan_loss *const *losses, size_t n)
{
	json_object(json, "losses");
	for (size_t i = 0; i < n; i++) {
		if (losses[i]->count) {
			json_untrusted_key(json, losses[i]->name);
			json_u64(json, NULL, losses[i]->count);
		}
	}
	json_object_end(json);
}

void json_counts_members(struct json *json, struct iospan_counts counts)
{
	json_u64(json, "requests", counts.requests);
	json_u64(json, "retained", counts.retained);
	json_u64(json, "lost", counts.lost);
	if (counts.cut_short)
		json_bool(json, "cut_short", true);
	if (counts.sample)
		json_bool(json, "retained_only", true);
}

void jsonl_summary(struct jsonl *jsonl, struct iospan_counts counts,
		   const struct iospan_session *session, const struct iospan_totals *totals)
{
	struct iospan_totals *counted = NULL, *refined = NULL;
	struct json *json = &jsonl->json;

	if (totals && jsonl->tally) {
		counted = must(iospan_tally_totals(jsonl->tally));
		refined = must(iospan_totals_refine(totals, counted, false));
		totals = refined;
	}
	json_object(json, NULL);
	json_string(json, "type", "summary");
	json_counts_members(json, counts);
	if (session)
		json_losses(json, session->losses, session->n_losses);
	if (totals) {
		put_sums(json, jsonl->model, iospan_totals_row(totals, IOSPAN_KEY_ALL));
		json_analysis_members(json, jsonl->model, totals);
	}
	json_object_end(json);
	json_newline(json);
	iospan_totals_free(refined);
	iospan_totals_free(counted);
}
