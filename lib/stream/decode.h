/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * From the module's messages to the public structures.  Nothing here knows whether the
 * bytes came from the kernel or from a file, so a session and a recording are read
 * alike.  Malformed bytes give -EBADMSG, and attributes that are not known are skipped.
 * The joiner then pairs each write's two records, with delta.c and spill.c to keep
 * those that wait small.
 */
#ifndef IOSPAN_DECODE_H
#define IOSPAN_DECODE_H

#include "base/base.h"

/* Each is an iospan_batch_fn that takes one message, and keeps a copy of it. */
struct iospan_model *iospan_model_new(void);
int iospan_model_decode(const void *message, size_t size, void *model);
int iospan_totals_decode(const void *message, size_t size, void *totals);
/* These store a new object through a pointer to a pointer, and free the one that was there. */
int iospan_session_decode(const void *message, size_t size, void *session);
int iospan_status_decode(const void *message, size_t size, void *status);

/* Room for one decoded record, which points into the bytes and lasts until the next. */
struct iospan_decoder;

struct iospan_decoder *iospan_decoder_new(void);
/* Stages from "limit" on count as IOSPAN_STAGE_LATER.  It is IOSPAN_STAGES_MAX at first. */
void iospan_decoder_limit(struct iospan_decoder *decoder, uint32_t limit);
void iospan_decoder_free(struct iospan_decoder *decoder);

/*
 * "call" is the inside of a CALL record, or a REQUEST_GET or INFLIGHT_GET message.
 * Either of the next two may then add to that request.  A joiner takes a
 * REQUEST_GET message too, if it is wrapped as a CALL record.
 */
int iospan_decode_call(struct iospan_decoder *decoder, const void *call, size_t size,
		       struct iospan_request **request);
int iospan_decode_durability(struct iospan_decoder *decoder, const void *record, size_t size);
void iospan_decode_unknown_durability(struct iospan_decoder *decoder);

int iospan_decode_span(struct iospan_decoder *decoder, const void *record, size_t size,
		       struct iospan_span_record **span);

#endif /* IOSPAN_DECODE_H */
