/* SPDX-License-Identifier: GPL-2.0 */
/* OTLP/JSON as "trace" uses it, of this machine and now. */
#ifndef CTL_EXPORT_OTLP_H
#define CTL_EXPORT_OTLP_H

#include "output/jsonl.h"

void *otlp_open_here(FILE *file, const struct iospan_model *model);
int otlp_request(const struct iospan_request *request, void *otlp);
int otlp_span(const struct iospan_span_record *span, void *otlp);
/* End the line, and hand it to the FILE. */
void otlp_flush(void *otlp);
void otlp_close(void *otlp, struct iospan_counts counts);

#endif /* CTL_EXPORT_OTLP_H */
