/* SPDX-License-Identifier: GPL-2.0 */
/* Two recordings side by side, for people and as JSON. */
#ifndef CTL_COMPARISON_H
#define CTL_COMPARISON_H

#include <iospan.h>
#include <stdio.h>

void render_diff(FILE *file, const struct iospan_diff *diff);
void json_diff(FILE *file, const struct iospan_diff *diff);

#endif /* CTL_COMPARISON_H */
