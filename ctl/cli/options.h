/* SPDX-License-Identifier: GPL-2.0 */
/* The options that commands share, and how a command adds its own. */
#ifndef CTL_OPTIONS_H
#define CTL_OPTIONS_H

#include <iospan.h>

enum shared_options {
	OPT_JSON	= 1 << 0,
	OPT_OUTPUT	= 1 << 1,
	OPT_SESSION	= 1 << 2,
	OPT_SLOWER	= 1 << 3,
	OPT_PID		= 1 << 4,
	OPT_FILTER	= 1 << 5,	/* --comm, --cgroup, --path, --device, --op */
	OPT_HOOKS	= 1 << 6,	/* --categories, --counters */
	OPT_RING	= 1 << 7,
	OPT_DURATION	= 1 << 8,
	OPT_LINGER	= 1 << 9,

	OPT_SETTINGS	= OPT_SLOWER | OPT_PID | OPT_FILTER | OPT_HOOKS,
};

struct options {
	bool json;
	const char *output;
	const char *session;
	uint64_t duration_ns;		/* 0 is for ever */
	uint64_t linger_ns;
	/*
	 * As typed, since a recording's paths and devices are not this machine's.
	 * session_settings() resolves them.
	 */
	struct iospan_settings settings;
	const char *devices[IOSPAN_FILTER_MAX];
};

struct flag {
	const char *name;		/* without the dashes */
	const char *value;		/* its name in the help, or NULL if it takes none */
	const char *help;
	/* Returns NULL, or what is wrong with the text; see util/parse.h. */
	const char *(*parse)(const char *text, void *target);
	void *target;
	char letter;
};

struct command;

/* Handles --help and usage errors itself.  Returns the operands. */
char **options_parse(const struct command *command, int argc, char **argv, struct options *options);
void options_help(const struct command *command);
/* Whether any filter was given. */
bool options_have_filter(const struct options *options);
/* The filters, for the library.  It points into the options. */
struct iospan_filter options_filter(const struct options *options);

#endif /* CTL_OPTIONS_H */
