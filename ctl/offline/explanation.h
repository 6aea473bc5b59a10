/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CTL_EXPLANATION_H
#define CTL_EXPLANATION_H

#include "offline/survey.h"

/* All that "run" and "report" say: verdict, losses, the slowest request, durability. */
void render_explanation(const struct view *view, const struct survey *survey, struct source *source,
			const struct iospan_session *session, const struct iospan_totals *totals,
			uint64_t lost);

#endif /* CTL_EXPLANATION_H */
