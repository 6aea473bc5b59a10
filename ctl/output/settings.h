/* SPDX-License-Identifier: GPL-2.0 */
/* A session's settings, for people and as JSON. */
#ifndef CTL_SETTINGS_H
#define CTL_SETTINGS_H

#include <iospan.h>

#include "util/json.h"

/* As the options that would give them, each after a space. */
void print_settings(FILE *file, const struct iospan_settings *settings);
/* An object, with its settings, counts and losses. */
void json_session(struct json *json, const struct iospan_session *session);
/* An array of the names of the bits that are set. */
void json_names(struct json *json, const char *key, uint32_t bits, const char *(*name)(unsigned int));
/* One line on standard output.  "done" is a word such as "Started". */
void confirm(const struct iospan_session *session, const char *done, bool as_json);

#endif /* CTL_SETTINGS_H */
