/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's harness, whose fixtures are global functions with no prototype. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#include "kselftest_harness.h"

/* The sanitizer has it, but gcc installs no header for it. */
size_t __sanitizer_get_current_allocated_bytes(void);
