/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's harness, whose fixtures are global functions with no prototype. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#include "kselftest_harness.h"
