// SPDX-License-Identifier: GPL-2.0
#include "offline/explanation.h"
#include "output/settings.h"

static void render_writes(const struct view *view, const uint64_t writes[__IOSPAN_STATE_MAX])
{
	bool any = false;

	for (unsigned int state = 0; state < __IOSPAN_STATE_MAX; state++) {
		if (writes[state])
			fprintf(view->file, "%s %s %s", any ? "," : "Retained writes:",
				text_count(writes[state]).s, iospan_state_name(state));
		any |= writes[state];
	}
	fputs(any ? ".\n" : "", view->file);
}

/* With no request, a mistaken filter is the likeliest cause. */
static void render_filters(const struct view *view, const struct iospan_settings *settings)
{
	if (!settings->comm && !settings->cgroup && !settings->path && !settings->devs[0] &&
	    !settings->ops)
		return;
	fputs("Nothing matched the filters of:", view->file);
	print_settings(view->file, settings);
	fputc('\n', view->file);
}

void render_explanation(const struct view *view, const struct survey *survey, struct source *source,
			const struct iospan_session *session, const struct iospan_totals *totals,
			uint64_t lost)
{
	struct sharers sharers = { };
	struct view sampled = *view;

	if (survey->slowest)
		sharers = find_sharers(source, survey->slowest);
	sampled.sample = survey->slowest;
	render_headline(view, totals, lost);
	if (!iospan_totals_row(totals, IOSPAN_KEY_ALL)->calls)
		render_filters(view, session->settings);
	render_calls(&sampled, totals);
	render_losses(view, session->losses, session->n_losses);
	if (survey->slowest) {
		fputs("\nSlowest: ", view->file);
		render_waterfall(view, survey->slowest, &sharers, source);
	}
	if (iospan_totals_row(totals, IOSPAN_KEY_ALL)->bytes &&
	    session->settings->categories & IOSPAN_CATEGORY_DURABILITY) {
		fputc('\n', view->file);
		render_time_to_durable(view, totals);
		render_writes(view, survey->writes);
		render_risk(view, totals);
	}
}
