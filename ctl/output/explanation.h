/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CTL_EXPLANATION_H
#define CTL_EXPLANATION_H

#include "output/render.h"

/* All that "run" and "report" say: verdict, losses, the slowest request, durability. */
void render_explanation(const struct view *view, const struct iospan_summary *summary,
			struct iospan_source *source);

#endif /* CTL_EXPLANATION_H */
