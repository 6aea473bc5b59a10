/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a fragment of C in the manual may take for granted.  manual.sh defines
 * FRAGMENT as its file, and gives the program the file that "fd" is to be.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <iospan.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int print(const struct iospan_request *request, void *arg)
{
	return printf("%s\n", iospan_op_name(request->op)) < 0 || fflush(stdout);
}

int main(int argc, char **argv)
{
	struct iospan_settings settings = { .size = sizeof(settings), .given = IOSPAN_GIVEN_SLOWER };
	struct iospan_handlers handlers = {
		.size = sizeof(handlers), .flags = IOSPAN_JOIN_CALLS_ONLY, .request = print,
	};
	static const char record[] = "record";
	const char *header = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
	struct iospan_joiner *joiner = iospan_joiner_new(&handlers);
	const struct iospan_recording *recording;
	int fd = open(argv[1], O_RDWR | O_CREAT, 0600);
	struct iospan *io = iospan_new();
	struct iospan_recorder *recorder;
	struct iospan_reader *reader;
	size_t size = sizeof(record);
	bool more;

	if (iospan_session_new(io, NULL, &settings))
		errx(1, "%s", iospan_error(io));
	/* Or the session would have nothing to tell: it ignores this process. */
	if (system("echo > fragment.data"))
		return 1;
	{
#include FRAGMENT
	}
	if (*iospan_error(io))
		errx(1, "%s", iospan_error(io));
	return 0;
}
