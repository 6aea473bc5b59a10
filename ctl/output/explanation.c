// SPDX-License-Identifier: GPL-2.0
#include "output/explanation.h"
#include "output/settings.h"

static void render_writes(const struct view *view, const uint64_t *writes)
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

void render_explanation(const struct view *view, const struct iospan_summary *summary,
			struct iospan_source *source)
{
	const struct iospan_analysis *analysis = summary->analysis;
	const struct iospan_session *session = summary->session;
	struct sharers sharers = { };
	struct view sampled = *view;

	if (summary->slowest)
		sharers = find_sharers(source, summary->slowest);
	sampled.sample = summary->slowest;
	render_headline(view, summary->totals, summary->counts->lost);
	if (!analysis->all->calls)
		render_filters(view, session->settings);
	render_calls(&sampled, analysis);
	render_losses(view, session->losses, session->n_losses);
	if (summary->slowest) {
		fputs("\nSlowest: ", view->file);
		render_waterfall(view, summary->slowest, &sharers, source);
	}
	if (!(session->settings->categories & IOSPAN_CATEGORY_DURABILITY) ||
	    (!analysis->all->bytes && !summary->data_is_partial))
		return;
	fputc('\n', view->file);
	render_time_to_durable(view, analysis);
	render_writes(view, summary->writes);
	if (summary->data_is_partial)
		render_paragraph(view, "",
				 "Not yet safe: unknown under a filter, since not every write was kept.");
	else
		render_risk(view, analysis);
}
