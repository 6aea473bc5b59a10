/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CTL_WATERFALL_H
#define CTL_WATERFALL_H

#include "output/render.h"

/* The table alone; render_waterfall() puts words around it. */
void draw_waterfall(const struct view *view, const struct iospan_request *request,
		    struct iospan_source *source);

#endif /* CTL_WATERFALL_H */
