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
	struct quoted_name {
		char text[31];
		uint8_t length;		/* 0 for a name that needs escaping */
	} names[];			/* of the stages */
};

static __always_inline void jsonl_stage_name(struct jsonl *jsonl, const char *key, uint32_t stage)
{
	const struct quoted_name *name = &jsonl->names[stage];
	struct json *json = &jsonl->json;
	char *at = json_key(json, key);

	memcpy(at, name, sizeof(*name));
	json->at = at + name->length;
	if (__builtin_expect(!name->length, 0))
		json_quote(json, iospan_model_stage(jsonl->model, stage)->name);
}

/* "received" is how many of the session's calls were read.  "session" may be NULL. */
struct iospan_counts counts_of(const struct iospan_session *session, uint64_t received);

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
void jsonl_summary(struct jsonl *jsonl, struct iospan_counts counts,
		   const struct iospan_session *session, const struct iospan_totals *totals);

void json_counts_members(struct json *json, struct iospan_counts counts);
void json_detail_members(struct json *json, const struct iospan_detail *detail);
/* Members of the open object: pid, comm and cgroup. */
void json_task_members(struct json *json, const struct iospan_task *task);
/* A row's stages, by name. */
void json_stages(struct json *json, const char *key, const struct iospan_model *model,
		 const struct iospan_row *row);
/* A row's requests, bytes, errors, latency_ns, max_ns, percentiles and stages. */
void json_row_members(struct json *json, const struct iospan_model *model,
		      const struct iospan_row *row);
/* What IOSPAN_KEYS_VERDICT tells beside the ALL row: "verdict", "slowest" and "durability". */
void json_analysis_members(struct json *json, const struct iospan_model *model,
			   const struct iospan_totals *totals);
/* "losses", those that are not zero. */
void json_losses(struct json *json, const struct iospan_loss *const *losses, size_t n);

#endif /* CTL_JSONL_H */
