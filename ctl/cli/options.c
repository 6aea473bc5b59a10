// SPDX-License-Identifier: GPL-2.0
/* The command line: one table of flags serves the parser and the help. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/filter.h"
#include "util/fail.h"
#include "util/parse.h"
#include "util/suggest.h"
#include "util/text.h"

#define FLAGS_MAX	40
#define FIRST_CODE	256	/* of getopt's, for flags with no letter */

static const char *parse_slower(const char *text, void *target)
{
	struct iospan_settings *settings = target;

	settings->given |= IOSPAN_GIVEN_SLOWER;
	return parse_time(text, &settings->slower_ns);
}

static const char *parse_bits(const char *text, const char *(*name)(unsigned int), uint32_t *bits)
{
	return parse_matches(text, "none") ? NULL : parse_names(text, name, bits);
}

static const char *parse_categories(const char *text, void *target)
{
	struct iospan_settings *settings = target;

	settings->given |= IOSPAN_GIVEN_CATEGORIES;
	return parse_bits(text, iospan_category_name, &settings->categories);
}

static const char *parse_counters(const char *text, void *target)
{
	struct iospan_settings *settings = target;

	settings->given |= IOSPAN_GIVEN_COUNTERS;
	return parse_bits(text, iospan_counter_name, &settings->counters);
}

static const char *parse_ring(const char *text, void *target)
{
	uint64_t bytes = 0;
	const char *fault = parse_size(text, &bytes);

	*(uint32_t *)target = bytes;
	return fault ?: bytes < 64 << 10 || bytes > 1 << 30 ? "expected 64K to 1G" : NULL;
}

/* Returns how many there are.  The last is --help, which has no parser. */
static size_t gather_flags(const struct command *command, struct options *options,
			   struct flag flags[FLAGS_MAX])
{
	struct iospan_settings *settings = &options->settings;
	const struct {
		unsigned int bit;
		struct flag flag;
	} shared[] = {
		{ OPT_JSON, { "json", NULL, "write JSON", parse_true, &options->json, 0 } },
		{ OPT_OUTPUT, { "output", "FILE", "write to FILE; - is standard output",
				parse_string, &options->output, 'o' } },
		{ OPT_SESSION, { "session", "NAME", "this session, and not \"default\"",
				 parse_string, &options->session, 0 } },
		{ OPT_DURATION, { "duration", "TIME", "stop after so long",
				  parse_duration, &options->duration_ns, 0 } },
		{ OPT_LINGER, { "linger", "TIME", "then wait, at most so long, for the data to be safe",
				parse_seconds, &options->linger_ns, 0 } },
		{ OPT_SLOWER, { "slower", "TIME", "keep only calls at least this slow, such as 10ms",
				parse_slower, settings, 0 } },
		{ OPT_PID, { "pid", "PID,...", "only these processes and their descendants",
			     parse_pids, settings->pids, 'p' } },
		{ OPT_FILTER, { "comm", "NAME", "only tasks of this name",
				parse_comm, &settings->comm, 0 } },
		{ OPT_FILTER, { "cgroup", "PATH", "only this cgroup and those below it",
				parse_cgroup, &settings->cgroup, 0 } },
		{ OPT_FILTER, { "path", "PATH", "only this file, or those below this directory",
				parse_path, &settings->path, 0 } },
		{ OPT_FILTER, { "device", "DEVICE", "only this node, mapper name or mount point",
				parse_device, options->devices, 0 } },
		{ OPT_FILTER, { "op", "OP,...", "only write, fsync, fdatasync, syncfs, sync, ...",
				parse_ops, &settings->ops, 0 } },
		{ OPT_HOOKS, { "categories", "LIST", "hooks: cpu, sleep, block, durability, stacks (all)",
			       parse_categories, settings, 0 } },
		{ OPT_HOOKS, { "counters", "LIST", "count cycles, instructions, page-faults, ... (none)",
			       parse_counters, settings, 0 } },
		{ OPT_RING, { "ring", "SIZE", "kernel memory for retained records",
			      parse_ring, &settings->ring_bytes, 0 } },
	};
	size_t n = 0;

	for (const struct flag *flag = command->flags; flag && flag->name; flag++)
		flags[n++] = *flag;
	for (size_t i = 0; i < ARRAY_SIZE(shared); i++)
		if (command->shared & shared[i].bit)
			flags[n++] = shared[i].flag;
	flags[n++] = (struct flag){ .name = "help", .help = "show this", .letter = 'h' };
	return n;
}

void options_help(const struct command *command)
{
	struct flag flags[FLAGS_MAX];
	struct options unused;
	size_t n = gather_flags(command, &unused, flags);

	printf("Usage: iospan %s [OPTION...]%s%s\n\n%c%s.\n\nOptions:\n", command->name,
	       command->operands ? " " : "", command->operands ?: "",
	       command->summary[0] & ~0x20, command->summary + 1);
	for (size_t i = 0; i < n; i++)
		printf("  %3s --%-18s %s\n",
		       flags[i].letter ? text_format("-%c,", flags[i].letter).s : "",
		       text_format("%s %s", flags[i].name, flags[i].value ?: "").s, flags[i].help);
	puts("\nExamples:");
	for (const char *line = command->examples; line && *line;) {
		int length = (int)strcspn(line, "\n");

		printf("  %.*s\n", length, line);
		line += length + !!line[length];
	}
}

static int code_of(const struct flag *flags, size_t i)
{
	return flags[i].letter ?: FIRST_CODE + (int)i;
}

static const struct flag *flag_of(const struct flag *flags, size_t n, int code)
{
	for (size_t i = 0; i < n; i++)
		if (code_of(flags, i) == code)
			return &flags[i];
	return NULL;
}

static void __noreturn refuse(const struct command *command, const struct flag *flags, size_t n,
			      const char *word)
{
	const struct flag *flag = flag_of(flags, n, optopt);
	struct text name = optopt ? text_format("-%c", optopt) :
				    text_format("%.*s", (int)strcspn(word, "="), word);
	struct suggestion suggestion = { .typed = name.s + strspn(name.s, "-") };

	if (flag && flag->value)
		die_usage("--%s needs a value: --%s %s", flag->name, flag->name, flag->value);
	if (flag)
		die_usage("--%s takes no value", flag->name);
	for (size_t i = 0; i < n; i++)
		suggestion_offer(&suggestion, flags[i].name);
	if (suggestion.best)
		die_usage("%s has no option %s; did you mean --%s?", command->name, name.s,
			  suggestion.best);
	die_usage("%s has no option %s; see \"iospan %s --help\"", command->name, name.s,
		  command->name);
}

static void check_operands(const struct command *command, int n, char **operands)
{
	if (n < command->min_operands)
		die_usage("something is missing; use \"iospan %s [OPTION...] %s\"", command->name,
			  command->operands);
	if (command->max_operands != OPERANDS_COMMAND && n > command->max_operands)
		die_usage("%s did not expect \"%s\"; see \"iospan %s --help\"", command->name,
			  operands[command->max_operands], command->name);
}

char **options_parse(const struct command *command, int argc, char **argv, struct options *options)
{
	char letters[2 * FLAGS_MAX + 3], *at = letters;
	struct option longs[FLAGS_MAX + 1] = { };
	struct flag flags[FLAGS_MAX];
	size_t n = gather_flags(command, options, flags);
	int code;

	*options = (struct options){ .settings.size = sizeof(options->settings) };
	at = stpcpy(at, command->max_operands == OPERANDS_COMMAND ? "+:" : ":");
	for (size_t i = 0; i < n; i++) {
		longs[i] = (struct option){ flags[i].name, !!flags[i].value, NULL, code_of(flags, i) };
		if (flags[i].letter)
			at += sprintf(at, "%c%s", flags[i].letter, flags[i].value ? ":" : "");
	}
	while ((code = getopt_long(argc, argv, letters, longs, NULL)) != -1) {
		const struct flag *flag = flag_of(flags, n, code);
		const char *fault;

		if (!flag)
			refuse(command, flags, n, argv[optind - 1]);
		if (!flag->parse) {
			options_help(command);
			exit(0);
		}
		fault = flag->parse(optarg, flag->target);
		if (fault)
			die_usage("--%s \"%s\": %s", flag->name, optarg ?: "", fault);
	}
	check_operands(command, argc - optind, argv + optind);
	return argv + optind;
}

bool options_have_filter(const struct options *options)
{
	const struct iospan_settings *settings = &options->settings;

	return settings->pids[0] || settings->comm || settings->cgroup || settings->path ||
	       settings->ops || options->devices[0];
}

static void warn_of_filter(const char *message, void *unused)
{
	note("%s", message);
}

struct iospan_filter options_filter(const struct options *options)
{
	const struct iospan_settings *settings = &options->settings;
	struct iospan_filter filter = {
		.size = sizeof(filter), .prefix = "--", .warn = warn_of_filter,
		.slower_ns = settings->slower_ns, .ops = settings->ops,
		.comm = settings->comm, .cgroup = settings->cgroup, .path = settings->path,
		.pids = settings->pids, .devices = options->devices,
	};

	for (size_t i = 0; i < IOSPAN_FILTER_MAX; i++) {
		filter.n_pids += !!settings->pids[i];
		filter.n_devices += !!options->devices[i];
	}
	return filter;
}
