/* SPDX-License-Identifier: GPL-2.0 */
/* What was meant by a mistyped word. */
#ifndef CTL_SUGGEST_H
#define CTL_SUGGEST_H

struct suggestion {
	const char *typed;
	const char *best;	/* NULL until something is near enough */
	unsigned int distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);

#endif /* CTL_SUGGEST_H */
