/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The settings of this machine that bear on writes. */
#ifndef IOSPAN_FACTS_H
#define IOSPAN_FACTS_H

struct fact_sink {
	void (*take)(const char *name, const char *value, void *arg);
	void *arg;
};

/* Whatever cannot be read is left out. */
void machine_facts(const struct fact_sink *sink);
void cgroup_facts(const struct fact_sink *sink, const char *cgroup);

#endif /* IOSPAN_FACTS_H */
