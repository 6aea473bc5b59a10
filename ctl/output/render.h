/* SPDX-License-Identifier: GPL-2.0 */
/*
 * output/ turns the library's answers into text for people (here) and JSON (jsonl.h).  It
 * decides how a thing is said, and never what is so.  Any FILE will do, open_memstream()'s
 * included.
 */
#ifndef CTL_RENDER_H
#define CTL_RENDER_H

#include <iospan.h>
#include <stdio.h>

#include "util/text.h"

struct view {
	FILE *file;
	const struct iospan_model *model;
	struct style style;
	/* Optional: its I/Os tell which disk lies under a volume. */
	const struct iospan_request *sample;
};

static inline struct view view_of(FILE *file, const struct iospan_model *model)
{
	return (struct view){ .file = file, .model = model, .style = style_of(file) };
}

/* For iospan_analysis_free(). */
struct iospan_analysis *analyse(const struct iospan_model *model,
				const struct iospan_totals *totals);

/* The totals that these take hold IOSPAN_KEYS_VERDICT.  None ends with a blank line. */

/* "12,408 requests, 9.31 s inside calls.  p50 11 us  p99 48 ms  max 1.2 s  none lost" */
void render_headline(const struct view *view, const struct iospan_totals *totals, uint64_t lost);
/* The same, without the percentiles. */
void render_count(const struct view *view, const struct iospan_totals *totals, uint64_t lost);
/* The stage tree of all calls, beside the slowest 1%. */
void render_stage_tree(const struct view *view, const struct iospan_analysis *analysis);
/* These two print nothing if no data was written. */
void render_time_to_durable(const struct view *view, const struct iospan_analysis *analysis);
void render_risk(const struct view *view, const struct iospan_analysis *analysis);
/* What follows a headline: a blank line, the verdict and the stage tree. */
void render_calls(const struct view *view, const struct iospan_analysis *analysis);
/* The same, and then durability. */
void render_clocks(const struct view *view, const struct iospan_totals *totals);
/* The headline, and then both clocks. */
void render_top_down(const struct view *view, const struct iospan_totals *totals, uint64_t lost);
/* A line for each loss that is not zero. */
void render_losses(const struct view *view, const struct iospan_loss *const *losses, size_t n);

/* A paragraph, wrapped on a terminal.  Escape users' text first. */
void render_paragraph(const struct view *view, const char *colour, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* "backup[990] in /batch, which held the lock (inferred)" */
/* To follow a culprit's name where there is no room for more. */
static inline const char *unless_exact(uint32_t link)
{
	return link == IOSPAN_LINK_EXACT ? "" : " (inferred)";
}

/* Its thread, its work and the chain that leads to it, as far as those are known. */
void render_detail(const struct view *view, const struct iospan_task *task,
		   const struct iospan_detail *detail);
struct long_text text_culprit(const struct iospan_task *task, const char *how, uint32_t link);

/* "#4211 write 4 KiB /data/log/0001, 1.2 s", with no newline. */
void render_request_title(const struct view *view, const struct iospan_request *request);

/* Where a run of segments ends, from the request's start. */
static inline uint64_t segments_end(const struct iospan_segment *segments, size_t n)
{
	return n ? segments[n - 1].at_ns + segments[n - 1].for_ns : 0;
}

/* The other requests that an I/O carried. */
struct sharers {
	uint64_t count;
	uint64_t ids[8];	/* the first of them */
};

/* Count "other" in "sharers" if it has an I/O in common with "request". */
void sharers_add(struct sharers *sharers, const struct iospan_request *request,
		 const struct iospan_request *other);
/* Those in a source.  Dies on failure. */
struct sharers find_sharers(struct iospan_source *source, const struct iospan_request *request);
/* The title and both clocks.  "sharers" and "source", which gives marks, may be NULL. */
void render_waterfall(const struct view *view, const struct iospan_request *request,
		      const struct sharers *sharers, struct iospan_source *source);

#endif /* CTL_RENDER_H */
