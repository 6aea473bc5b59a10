/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A tracefs instance of our own.  Errors are left on the connection. */
#ifndef IOSPAN_RECORDING_INSTANCE_H
#define IOSPAN_RECORDING_INSTANCE_H

#include "iospan.h"
#include "recording/format.h"

struct instance;

typedef int (*instance_format_fn)(const char *system, const char *text, void *arg);
typedef int (*instance_event_fn)(const struct event_header *header, const void *payload,
				 size_t size, void *arg);

int instance_new(struct iospan *io, struct instance **instance);
void instance_free(struct instance *instance);
const char *instance_directory(const struct instance *instance);
int instance_enable(struct instance *instance, const char *name);
/* The format of each event that is enabled. */
int instance_formats(struct instance *instance, instance_format_fn fn, void *arg);
/* What has gathered, one CPU after another; never more than the buffers hold. */
int instance_drain(struct instance *instance, instance_event_fn fn, void *arg);
/* Returns how many events were overwritten unread. */
uint64_t instance_stop(struct instance *instance);

#endif /* IOSPAN_RECORDING_INSTANCE_H */
