/* SPDX-License-Identifier: GPL-2.0 */
/* Each dies with the library's message if "result" is negative, and else returns it. */
#ifndef CTL_CHECK_H
#define CTL_CHECK_H

#include <iospan.h>

int session_check(struct iospan *io, int result);
int source_check(struct iospan_source *source, int result);

#endif /* CTL_CHECK_H */
