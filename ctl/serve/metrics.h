/* SPDX-License-Identifier: GPL-2.0 */
/*
 * serve/ is a session as Prometheus metrics: each scrape (http.c) reads the totals anew and
 * writes them out (exposition.c).  Documentation/monitoring.rst lists them.
 */
#ifndef CTL_SERVE_METRICS_H
#define CTL_SERVE_METRICS_H

#include <stdio.h>

#include "live/session.h"

/* "by" has a bit for each further key to label by.  On an error nothing has been written. */
int metrics_write(FILE *file, const struct session *session, uint32_t by);

#endif /* CTL_SERVE_METRICS_H */
