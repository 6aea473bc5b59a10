/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The block devices of the machine that a source is of, and which lie on which. */
#ifndef IOSPAN_DEVICES_H
#define IOSPAN_DEVICES_H

#include "iospan.h"

struct devices;

struct devices *devices_new(void);
void devices_free(struct devices *devices);
/* Each is a fact_sink's "take".  The second takes only mounts, of which the last counts. */
void devices_take_fact(const char *name, const char *value, void *devices);
void devices_take_mount(const char *name, const char *value, void *devices);
/* An iospan_request_fn.  Requests and their I/Os show what the facts may lack. */
int devices_learn(const struct iospan_request *request, void *devices);
/* Choose one, by any name that a filter takes, and all that is built on it.  -ENODEV or -ENOMEM. */
int devices_choose(struct devices *devices, const char *typed);
bool devices_chosen(const struct devices *devices, const char *kernel_name);
/* For people: all, or those that requests used.  It lasts as long as they do. */
const char *devices_list(struct devices *devices, bool only_used);

#endif /* IOSPAN_DEVICES_H */
