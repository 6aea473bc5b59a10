/* SPDX-License-Identifier: GPL-2.0 */
/* Random choices that a seed repeats. */
#ifndef SEEDED_H
#define SEEDED_H

#include <stdbool.h>
#include <stdlib.h>

#define COUNT_OF(array)	(sizeof(array) / sizeof(*(array)))
#define ONE_OF(array)	((array)[below(COUNT_OF(array))])

static inline unsigned long below(unsigned long limit)
{
	return random() % limit;
}

static inline bool one_in(unsigned long chances)
{
	return !below(chances);
}

#endif /* SEEDED_H */
