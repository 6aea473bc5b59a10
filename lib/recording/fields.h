/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef IOSPAN_RECORDING_FIELDS_H
#define IOSPAN_RECORDING_FIELDS_H

#include "iospan.h"

/* By number.  Those with no name never appear in a recording. */
extern const struct iospan_field recorded_fields[__IOSPAN_A_MAX];

#endif /* IOSPAN_RECORDING_FIELDS_H */
