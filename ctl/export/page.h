/* SPDX-License-Identifier: GPL-2.0 */
/* The text of page.html, page.css and page.js, which html.c embeds. */
#ifndef CTL_EXPORT_PAGE_H
#define CTL_EXPORT_PAGE_H

extern const char page_html[], page_css[], page_js[];

#endif /* CTL_EXPORT_PAGE_H */
