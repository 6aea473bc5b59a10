/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef IOSPAN_RECORDING_FIELDS_H
#define IOSPAN_RECORDING_FIELDS_H

#include "iospan.h"

/* Up to one with no name. */
extern const struct iospan_field recorded_fields[];

#endif /* IOSPAN_RECORDING_FIELDS_H */
