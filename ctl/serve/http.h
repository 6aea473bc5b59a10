/* SPDX-License-Identifier: GPL-2.0 */
/* An HTTP server for /metrics, on libmicrohttpd, in the calling thread. */
#ifndef CTL_SERVE_HTTP_H
#define CTL_SERVE_HTTP_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Write the page and return true, or write why there is none. */
typedef bool (*http_page_fn)(FILE *file, void *arg);

/* A socket for "ADDR:PORT", "[ADDR]:PORT", ":PORT" or "PORT" on loopback.  Dies on failure. */
int http_listen(const char *address);
/* Until a signal or the deadline. */
void http_serve(int listener, http_page_fn page, void *arg, uint64_t deadline_ns);

#endif /* CTL_SERVE_HTTP_H */
