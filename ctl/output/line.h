/* SPDX-License-Identifier: GPL-2.0 */
/* A line of text for each request, under a line of titles. */
#ifndef CTL_LINE_H
#define CTL_LINE_H

#include <iospan.h>
#include <stdio.h>

/* Prints the titles, and returns the "lines" that the others take. */
void *lines_open(FILE *file, const struct iospan_model *model);
/* An iospan_request_fn. */
int lines_request(const struct iospan_request *request, void *lines);
void lines_close(void *lines);

#endif /* CTL_LINE_H */
