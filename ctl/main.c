// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "util/fail.h"
#include "util/interrupt.h"
#include "util/output.h"
#include "util/suggest.h"

/* The linker gathers DEFINE_COMMAND's entries between these. */
extern const struct command *const __start_commands[], *const __stop_commands[];

#define for_each_command(entry)	\
	for (const struct command *const *entry = __start_commands; entry < __stop_commands; entry++)

static void print_help(FILE *file)
{
	static const char *const headings[] = {
		[GROUP_TRACE] = "Trace now",
		[GROUP_ALWAYS_ON] = "Leave it running",
		[GROUP_EXPLAIN] = "Explain",
		[GROUP_RECORDINGS] = "Recordings",
	};

	fputs("Usage: iospan COMMAND [OPTION...]\n\n"
	      "Why a write was slow, behind whom, and how long its data took to become durable.\n",
	      file);
	for (size_t group = 0; group < ARRAY_SIZE(headings); group++) {
		fprintf(file, "\n%s:\n", headings[group]);
		for_each_command(entry)
			if ((*entry)->group == group)
				fprintf(file, "  %-9s %s\n", (*entry)->name, (*entry)->summary);
	}
	fputs("\nExamples:\n"
	      "  iospan run -- dd if=/dev/zero of=file bs=4k count=100 conv=fsync\n"
	      "  iospan start; iospan stat 1\n\n"
	      "\"iospan COMMAND --help\" lists a command's options; \"iospan --version\" the version.\n",
	      file);
}

static const struct command *find_command(const char *name)
{
	struct suggestion suggestion = { .typed = name + strspn(name, "-") };

	for_each_command(entry) {
		if (!strcmp((*entry)->name, name))
			return *entry;
		suggestion_offer(&suggestion, (*entry)->name);
	}
	suggestion_offer(&suggestion, "version");
	suggestion_offer(&suggestion, "help");
	if (suggestion.best)
		die_usage("\"%s\" is not a command; did you mean \"%s\"?", name, suggestion.best);
	die_usage("\"%s\" is not a command; see \"iospan --help\"", name);
}

static bool asks_for(const char *word, const char *option, const char *letter)
{
	return !strcmp(word, option) || !strcmp(word, option + 2) || !strcmp(word, letter);
}

static int dispatch(int argc, char **argv)
{
	const struct command *command;
	struct options options;
	char **operands;

	if (argc < 2) {
		print_help(stderr);
		return STATUS_USAGE;
	}
	if (asks_for(argv[1], "--version", "-V")) {
		printf("iospan %s\n", IOSPAN_VERSION);
		return 0;
	}
	if (asks_for(argv[1], "--help", "-h")) {
		if (argc > 2 && !asks_for(argv[2], "--help", "-h") &&
		    !asks_for(argv[2], "--version", "-V"))
			options_help(find_command(argv[2]));
		else
			print_help(stdout);
		return 0;
	}
	command = find_command(argv[1]);
	operands = options_parse(command, argc - 1, argv + 1, &options);
	return command->main(&options, operands);
}

/*
 * Or a socket or a recording would get the number, and with it our messages.  Writing to
 * these fails as it did, and a command finds them closed.
 */
static void occupy_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) < 0)
			exit(failure_status);
}

int main(int argc, char **argv)
{
	int status;

	occupy_closed_streams();
	/* Only the character set: numbers and messages are the same everywhere. */
	setlocale(LC_CTYPE, "");
	atexit(output_abandon_all);
	interrupt_release();
	status = dispatch(argc, argv);
	output_commit(output_open(NULL, stdout));
	return status;
}
