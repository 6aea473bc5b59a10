// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * spans FILE: tag writes with what the program was doing.
 *
 *	cc -pthread spans.c $(pkg-config --cflags --libs libiospan-span) -o spans
 *	iospan start; ./spans /data/log; iospan stat --by span
 */
#include <err.h>
#include <fcntl.h>
#include <iospan.h>
#include <pthread.h>
#include <unistd.h>

static int log_fd;

static void append(const char *table)
{
	const struct iospan_argument args[] = { { "table", table } };
	const struct iospan_span_options options = {
		.size = sizeof(options),
		.category = "wal",
		.n_args = 1,
		.args = args,
	};
	static const char record[4096];
	uint64_t span;

	iospan_span_open(&span, "append", &options);
	if (write(log_fd, record, sizeof(record)) < 0)
		err(1, "write");
	iospan_span_close(span);
}

/* Another thread finishes the transaction, and its sync counts towards it. */
static void *commit(void *handed_over)
{
	uint64_t transaction = *(uint64_t *)handed_over;

	iospan_span_attach(transaction);
	if (fdatasync(log_fd))
		err(1, "fdatasync");
	iospan_span_close(transaction);
	return NULL;
}

int main(int argc, char **argv)
{
	uint64_t transaction;
	pthread_t committer;

	if (argc != 2)
		errx(2, "usage: spans FILE");
	log_fd = open(argv[1], O_WRONLY | O_CREAT | O_APPEND, 0600);
	if (log_fd < 0)
		err(1, "%s", argv[1]);

	/* A server would pass its request's header as options.traceparent. */
	iospan_span_open(&transaction, "transaction", NULL);
	append("orders");
	append("stock");
	iospan_span_detach(transaction);

	if (pthread_create(&committer, NULL, commit, &transaction))
		errx(1, "cannot start a thread");
	return pthread_join(committer, NULL);
}
