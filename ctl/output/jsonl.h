/* SPDX-License-Identifier: GPL-2.0 */
/* JSON lines: requests and spans, then a summary.  Documentation/json.rst has the fields. */
#ifndef CTL_JSONL_H
#define CTL_JSONL_H

#include <iospan.h>

#include "util/json.h"

struct jsonl {
	struct json json;
	const struct iospan_model *model;
	const uint8_t *trace_id;	/* for requests that have none; may be NULL */
	uint64_t requests;		/* written so far */
	struct iospan_tally *tally;	/* of them; may be NULL */
	uint8_t name_lengths[IOSPAN_STAGES_MAX];	/* 0 for a name that needs escaping */
	char names[IOSPAN_STAGES_MAX][32];		/* of the stages, quoted */
};

static __always_inline void jsonl_stage_name(struct jsonl *jsonl, const char *key, uint32_t stage)
{
	struct json *json = &jsonl->json;
	char *at = json_key(json, key);

	memcpy(at, jsonl->names[stage], sizeof(*jsonl->names));
	json->at = at + jsonl->name_lengths[stage];
	if (__builtin_expect(!jsonl->name_lengths[stage], 0))
		json_quote(json, iospan_model_stage(jsonl->model, stage)->name);
}

/* What a stream should have held. */
struct counts {
	uint64_t requests;	/* that matched */
	uint64_t retained;	/* that are in it */
	uint64_t lost;		/* that should have been */
	bool cut_short;		/* so more may be lost */
	bool filtered;		/* as it was read from a recording */
	bool sample;		/* the totals are of the retained requests alone */
};

/* "received" is how many of the session's calls were read.  "session" may be NULL. */
struct counts counts_of(const struct iospan_session *session, uint64_t received);

struct jsonl *jsonl_new(FILE *file, const struct iospan_model *model);
/* Count the requests from now on, so that the summary agrees with them. */
void jsonl_keep_count(struct jsonl *jsonl);
/* Flush and free. */
void jsonl_close(struct jsonl *jsonl);

/* An iospan_request_fn and an iospan_span_fn, which write a line each. */
int jsonl_request(const struct iospan_request *request, void *jsonl);
int jsonl_span(const struct iospan_span_record *span, void *jsonl);
/* The members of a request, for a caller that adds its own. */
void jsonl_request_members(struct jsonl *jsonl, const struct iospan_request *request);
/* The last line.  "session" and "totals" may be NULL. */
void jsonl_summary(struct jsonl *jsonl, struct counts counts,
		   const struct iospan_session *session, const struct iospan_totals *totals);

void json_counts_members(struct json *json, struct counts counts);
/* Members of the open object: pid, comm and cgroup. */
void json_task_members(struct json *json, const struct iospan_task *task);
/* "stages", by name. */
void json_stages(struct json *json, const char *key, const struct iospan_model *model,
		 const uint64_t stages[IOSPAN_STAGES_MAX]);
/* A row's requests, bytes, errors, latency_ns, max_ns, percentiles and stages. */
void json_row_members(struct json *json, const struct iospan_model *model,
		      const struct iospan_row *row);
/* What IOSPAN_KEYS_VERDICT tells beside the ALL row: "verdict", "slowest" and "durability". */
void json_analysis_members(struct json *json, const struct iospan_model *model,
			   const struct iospan_totals *totals);
/* "losses", those that are not zero. */
void json_losses(struct json *json, const struct iospan_loss *const *losses, size_t n);

#endif /* CTL_JSONL_H */
