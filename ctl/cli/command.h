/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tool parses and prints, and every answer comes from the library.  cli/ is the
 * parsing: a subcommand is one file in commands/, with one DEFINE_COMMAND, whose table
 * of flags serves both the parser and the help.
 *
 * Each folder uses only those before it:
 *
 *	util, cli, output, live, offline, export, top, serve, commands
 */
#ifndef CTL_COMMAND_H
#define CTL_COMMAND_H

#include "cli/options.h"

/* The headings of "iospan --help". */
enum command_group {
	GROUP_TRACE,
	GROUP_ALWAYS_ON,
	GROUP_EXPLAIN,
	GROUP_RECORDINGS,
};

struct command {
	const char *name;
	enum command_group group;
	const char *summary;		/* one line, in lower case, with no full stop */
	const char *operands;		/* such as "[FILE] ID" */
	int min_operands;
	int max_operands;		/* or OPERANDS_COMMAND */
	unsigned int shared;		/* enum shared_options */
	const struct flag *flags;	/* its own, up to one with no name; may be NULL */
	const char *examples;		/* whole lines, not indented */
	/* Returns the exit status.  "operands" ends in NULL. */
	int (*main)(struct options *options, char **operands);
};

/* The operands are a command line: options end at the first of them. */
#define OPERANDS_COMMAND	(-1)

#define DEFINE_COMMAND(id)							\
	static const struct command id##_command;				\
	static const struct command *const id##_entry				\
		__attribute__((used, section("commands"))) = &id##_command;	\
	static const struct command id##_command

#endif /* CTL_COMMAND_H */
