// SPDX-License-Identifier: GPL-2.0
/* The server of "iospan serve", on a loopback port of the kernel's choice. */
#include <netinet/in.h>

#include "harness.h"
#include "serve/http.h"
#include "util/interrupt.h"

static bool break_a_pipe(FILE *file, void *unused)
{
	raise(SIGPIPE);
	fputs("the page\n", file);
	raise(SIGTERM);
	return true;
}

TEST(a_broken_pipe_does_not_end_the_server)
{
	static const char request[] = "GET /metrics HTTP/1.0\r\n\r\n";
	int listener = http_listen("127.0.0.1:0"), client = socket(AF_INET, SOCK_STREAM, 0);
	struct sockaddr_in address;
	socklen_t size = sizeof(address);
	char reply[512] = "";

	ASSERT_EQ(0, getsockname(listener, (struct sockaddr *)&address, &size));
	ASSERT_EQ(0, connect(client, (struct sockaddr *)&address, size));
	ASSERT_EQ(strlen(request), write(client, request, strlen(request)));
	/* The usual 0 would pass for success. */
	closed_pipe_status = 1;
	interrupt_catch();
	http_serve(listener, break_a_pipe, NULL, now_ns() + 20 * NS_PER_S);
	ASSERT_LT(0, recv(client, reply, sizeof(reply) - 1, MSG_WAITALL));
	EXPECT_NE(NULL, strstr(reply, "\r\n\r\nthe page\n"));
}

TEST(a_port_may_come_from_a_crlf_file)
{
	EXPECT_EQ(0, close(http_listen("127.0.0.1:0\r")));
}

TEST_HARNESS_MAIN
