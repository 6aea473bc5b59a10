// SPDX-License-Identifier: GPL-2.0
/* The top-down view in words: what happened, what held it up, and what is not yet safe. */
#include <string.h>

#include "output/render.h"
#include "output/rows.h"
#include "util/fail.h"

#define GAIN_SHOWN_MAX	1000

struct iospan_analysis *analyse(const struct iospan_model *model,
				const struct iospan_totals *totals)
{
	return must(iospan_analysis_new(model, totals));
}

static struct text text_calls(const struct iospan_row *all)
{
	struct text errors = { };

	if (!all->calls)
		return text_format("0 requests: no write or sync to a file or block device");
	if (all->errors)
		errors = text_format(" (%s failed)", text_count(all->errors).s);
	return text_format("%s request%s%s, %s inside calls", text_count(all->calls).s,
			   plural(all->calls), errors.s, text_time(all->latency_ns).s);
}

static struct text text_lost(uint64_t lost)
{
	return text_format("%s lost", lost ? text_count(lost).s : "none");
}

void render_count(const struct view *view, const struct iospan_totals *totals, uint64_t lost)
{
	fprintf(view->file, "%s; %s.\n", text_calls(iospan_totals_row(totals, IOSPAN_KEY_ALL)).s,
		text_lost(lost).s);
}

void render_headline(const struct view *view, const struct iospan_totals *totals, uint64_t lost)
{
	const struct iospan_row *all = iospan_totals_row(totals, IOSPAN_KEY_ALL);
	struct text calls = text_calls(all), spread;
	bool narrow;

	if (!all->calls) {
		render_count(view, totals, lost);
		return;
	}
	spread = text_format("p50 %s  p99 %s  max %s  %s", text_estimate(iospan_percentile(all, 0.5)).s,
			     text_estimate(iospan_percentile(all, 0.99)).s, text_max(all).s,
			     text_lost(lost).s);
	narrow = view->style.bars && (int)(strlen(calls.s) + 3 + strlen(spread.s)) > view->style.columns;
	fprintf(view->file, "%s.%s%s\n", calls.s, narrow ? "\n" : "  ", spread.s);
}

struct long_text text_culprit(const struct iospan_task *task, const char *how, uint32_t link)
{
	struct long_text text;

	snprintf(text.s, sizeof(text.s), "%.8192s%s%.1024s (%s)", text_task(task).s,
		 how ? ", which " : "", how ? text_escape(how).s : "",
		 iospan_link_name(link) ?: "inferred");
	return text;
}

void render_detail(const struct view *view, const struct iospan_task *task,
		   const struct iospan_detail *detail)
{
	bool named = detail && detail->thread && strcmp(detail->thread, task->comm ?: "");

	if (!detail)
		return;
	if (named || detail->op)
		render_paragraph(view, "", "In the way: its %s%s%s%s%s%s%s.", named ? "thread " : "",
				 named ? text_escape(detail->thread).s : "",
				 named && detail->op ? "'s " : "", text_escape(detail->op ?: "").s,
				 detail->path ? " (" : "", text_escape(detail->path ?: "").s,
				 detail->path ? ")" : "");
	for (const struct iospan_via *via = detail->via; via; via = via->next)
		render_paragraph(view, "", "By way of %s, which %s.", text_process(&via->task).s,
				 text_escape(via->how ?: "was ahead").s);
}

static void render_culprit(const struct view *view, const struct iospan_finding *verdict)
{
	const struct iospan_row *culprit = verdict->culprit;
	bool parent = verdict->party != &culprit->task;

	render_paragraph(view, culprit->self ? "" : view->style.alert, "%s: %s%s%s.",
			 culprit->self ? "The program is slowing itself" :
			 verdict->culprit_share > 0.5 ? "Mostly behind" : "Partly behind",
			 parent ? text_process(verdict->party).s : "",
			 parent ? " and its children, such as " : "",
			 text_culprit(&culprit->task, culprit->how, culprit->link).s);
	render_detail(view, &culprit->task, culprit->detail);
	if (!culprit->self && verdict->without_ns)
		render_paragraph(view, "", "Without %s they would take about %s.",
				 text_escape(verdict->party->comm ?: "it").s,
				 text_time(verdict->without_ns).s);
}

static const char *words_for(const struct iospan_stage *stage)
{
	return *stage->summary ? stage->summary : stage->name;
}

static const char *full_stop(const char *sentence)
{
	return *sentence && sentence[strlen(sentence) - 1] == '.' ? "" : ".";
}

static struct text text_gain(double gain)
{
	if (gain >= GAIN_SHOWN_MAX)
		return text_format("over %dx", GAIN_SHOWN_MAX);
	return text_format(gain < 9.95 ? "up to %.1fx" : "up to %.0fx", gain);
}

static struct text text_place(const struct view *view, const char *device)
{
	if (!device)
		return (struct text){ };
	for (size_t i = 0; view->sample && i < view->sample->n_ios; i++) {
		const struct iospan_io *io = view->sample->ios[i];

		if (io->top_device && !strcmp(io->top_device, device))
			return text_format(", on %s over %s", text_escape(device).s,
					   text_escape(io->device).s);
	}
	return text_format(", on %s", text_escape(device).s);
}

static void render_limit(const struct view *view, const struct iospan_row *limit)
{
	render_paragraph(view, "", "The limit is %s, for the %s %s.", text_escape(limit->name ?: "one").s,
			 limit->task.cgroup ? "cgroup" : "disk",
			 text_escape(limit->task.cgroup ?: limit->device ?: "?").s);
}

static void render_bottleneck(const struct view *view, const char *title,
			      const struct iospan_finding *verdict)
{
	const struct iospan_row *culprit = verdict->culprit;
	const char *advice = verdict->advice;

	render_paragraph(view, view->style.bold,
			 "%s: %s%s (%s). Without it these calls would be %s faster.", title,
			 text_escape(words_for(verdict->stage)).s, text_place(view, verdict->device).s,
			 text_percent(verdict->share).s, text_gain(verdict->gain).s);
	if (culprit)
		render_culprit(view, verdict);
	if (verdict->limit)
		render_limit(view, verdict->limit);
	/* It may end in a command, which must be neither folded nor given a full stop. */
	if (advice != verdict->stage->advice)
		fprintf(view->file, "Try: %s\n", text_escape(advice).s);
	else if (*advice)
		render_paragraph(view, "", "Try: %s%s", text_escape(advice).s, full_stop(advice));
}

static void render_groups(const struct view *view, const struct iospan_analysis *analysis)
{
	for (size_t i = 0; i < analysis->n_groups; i++) {
		const struct iospan_group *group = analysis->groups[i];
		struct long_text title;

		snprintf(title.s, sizeof(title.s), "In %.512s (%s request%s, %s)",
			 text_escape(group->name).s, text_count(group->calls->calls).s,
			 plural(group->calls->calls), text_time(group->calls->latency_ns).s);
		fputc('\n', view->file);
		if (group->like_all)
			render_paragraph(view, "", "%s: the same as for all.", title.s);
		else
			render_bottleneck(view, title.s, group->verdict);
	}
}

/* Bottleneck, culprit and advice; and those of the slowest 1% and of threads, where they differ. */
static void render_verdict(const struct view *view, const struct iospan_analysis *analysis)
{
	const struct iospan_finding *whole = analysis->verdict, *tail = analysis->slowest_verdict;

	if (!whole)
		return;
	render_bottleneck(view, "Bottleneck", whole);
	if (analysis->all->submit_ns)
		render_paragraph(view, "", "Submitting to io_uring or AIO blocked the callers for %s.",
				 text_time(analysis->all->submit_ns).s);
	if (tail &&
	    (tail->stage != whole->stage || (tail->culprit && tail->culprit != whole->culprit))) {
		fputc('\n', view->file);
		render_bottleneck(view, "In the slowest 1%", tail);
	}
	render_groups(view, analysis);
}

static bool has_times(const struct iospan_totals *totals)
{
	return iospan_totals_row(totals, IOSPAN_KEY_DURABILITY)->n_buckets ||
	       iospan_totals_row(totals, IOSPAN_KEY_RISK)->n_buckets;
}

void render_time_to_durable(const struct view *view, const struct iospan_analysis *analysis)
{
	const struct iospan_finding *verdict = analysis->durable_verdict;
	const struct iospan_totals *totals = analysis->totals;
	struct text p50 = text_estimate(iospan_durable_percentile(totals, 0.5));
	struct text p99 = text_estimate(iospan_durable_percentile(totals, 0.99));

	if (!has_times(totals))
		return;
	if (verdict)
		render_paragraph(view, "", "Time to durable: p50 %s, p99 %s; %s of it %s.", p50.s, p99.s,
				 text_percent(verdict->share).s,
				 text_escape(words_for(verdict->stage)).s);
	else
		render_paragraph(view, "", "Time to durable: p50 %s, p99 %s.", p50.s, p99.s);
}

static bool has_data(const struct iospan_analysis *analysis)
{
	for (int state = 0; state < __IOSPAN_STATE_MAX; state++)
		if (analysis->state_bytes[state])
			return true;
	return has_times(analysis->totals);
}

void render_risk(const struct view *view, const struct iospan_analysis *analysis)
{
	static const struct {
		enum iospan_state state;
		const char *words;
	} unsafe[] = {
		{ IOSPAN_STATE_DIRTY, "still dirty" },
		{ IOSPAN_STATE_WRITTEN, "written and not yet durable" },
		{ IOSPAN_STATE_FAILED, "lost to I/O errors" },
		{ IOSPAN_STATE_VOLATILE, "in memory only" },
		{ IOSPAN_STATE_UNKNOWN, "of unknown fate" },
	};
	uint64_t oldest = analysis->oldest_ns;
	char list[512] = "", *at = list;

	if (!has_data(analysis))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(unsafe); i++)
		if (analysis->state_bytes[unsafe[i].state])
			at += sprintf(at, "%s%.16s %s", *list ? ", " : "",
				      text_bytes(analysis->state_bytes[unsafe[i].state]).s,
				      unsafe[i].words);
	if (*list && oldest)
		sprintf(at, "; the oldest has waited %.16s", text_time(oldest).s);
	render_paragraph(view, analysis->state_bytes[IOSPAN_STATE_FAILED] ? view->style.alert : "",
			 "Not yet safe: %s (mmap stores and earlier data are not counted).",
			 *list ? list : "nothing");
}

void render_calls(const struct view *view, const struct iospan_analysis *analysis)
{
	if (!analysis->all->latency_ns)
		return;
	fputc('\n', view->file);
	render_verdict(view, analysis);
	fputc('\n', view->file);
	render_stage_tree(view, analysis);
}

void render_clocks(const struct view *view, const struct iospan_totals *totals)
{
	struct iospan_analysis *analysis = analyse(view->model, totals);

	render_calls(view, analysis);
	if (has_data(analysis))
		fputc('\n', view->file);
	render_time_to_durable(view, analysis);
	render_risk(view, analysis);
	iospan_analysis_free(analysis);
}

void render_top_down(const struct view *view, const struct iospan_totals *totals, uint64_t lost)
{
	render_headline(view, totals, lost);
	render_clocks(view, totals);
}

void render_losses(const struct view *view, const struct iospan_loss *const *losses, size_t n)
{
	for (size_t i = 0; i < n; i++)
		if (losses[i]->count)
			render_paragraph(view, view->style.alert, "Gap in the trace: %s %s.",
					 text_count(losses[i]->count).s,
					 text_escape(losses[i]->meaning).s);
}
