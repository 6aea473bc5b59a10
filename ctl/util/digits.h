/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CTL_DIGITS_H
#define CTL_DIGITS_H

#include <stdint.h>

/* A number in decimal, with no NUL.  Returns its end, and may store eight bytes past that. */
char *put_decimal(char *at, uint64_t value);

#endif /* CTL_DIGITS_H */
