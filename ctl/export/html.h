/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CTL_EXPORT_HTML_H
#define CTL_EXPORT_HTML_H

#include "offline/playback.h"

/* The page is no stream: it picks what to show in one walk, and shows it in another. */
void export_html(FILE *file, struct playback *playback);

#endif /* CTL_EXPORT_HTML_H */
