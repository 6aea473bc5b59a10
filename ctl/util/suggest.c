// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "util/suggest.h"

#define WORD_MAX	32

/* Insertions, deletions, changes and swaps of neighbours. */
static unsigned int distance(const char *a, size_t m, const char *b, size_t n)
{
	unsigned int d[WORD_MAX + 1][WORD_MAX + 1];

	for (size_t i = 0; i <= m; i++) {
		for (size_t j = 0; j <= n; j++) {
			if (!i || !j) {
				d[i][j] = i + j;
				continue;
			}
			d[i][j] = d[i - 1][j - 1] + (tolower((unsigned char)a[i - 1]) != b[j - 1]);
			d[i][j] = MIN(d[i][j], MIN(d[i - 1][j], d[i][j - 1]) + 1);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				d[i][j] = MIN(d[i][j], d[i - 2][j - 2] + 1);
		}
	}
	return d[m][n];
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
	size_t typed = strnlen(suggestion->typed, WORD_MAX), length = strnlen(name, WORD_MAX);
	unsigned int edits = distance(suggestion->typed, typed, name, length);

	/* An abbreviation counts as one slip. */
	if (typed > 2 && !strncmp(suggestion->typed, name, typed))
		edits = MIN(edits, 1);
	if (edits <= (typed > 3 ? 2 : 1) && (!suggestion->best || edits < suggestion->distance)) {
		suggestion->best = name;
		suggestion->distance = edits;
	}
}
