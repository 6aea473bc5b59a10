// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "serve/http.h"
#include "util/fail.h"
#include "util/interrupt.h"
#include "util/parse.h"
#include "util/text.h"

#define CLIENTS_MAX	128
#define IDLE_SECONDS	30U
#define REQUEST_BYTES	((size_t)16 * 1024)
#define LOOPBACK	"127.0.0.1"

#define TEXT		"text/plain; charset=utf-8"
#define EXPOSITION	"text/plain; version=0.0.4; charset=utf-8"

struct server {
	http_page_fn page;
	void *arg;
	/* The newest connections.  Each new one takes the next place, from whoever has it. */
	struct MHD_Connection *clients[CLIENTS_MAX];
	unsigned int next;
};

static struct addrinfo *resolve(const char *address)
{
	const struct addrinfo hints = {
		.ai_flags = AI_PASSIVE | AI_NUMERICSERV,
		.ai_socktype = SOCK_STREAM,
	};
	const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
	bool bracketed = colon && address[0] == '[' && colon[-1] == ']';
	struct addrinfo *found;
	uint64_t number;
	char *host;
	int error;

	if (parse_number(port, &number) || number > UINT16_MAX)
		die_usage("--listen '%s': expected ADDR:PORT, with a port up to 65535", address);
	host = must(colon ? strndup(address + bracketed, colon - address - 2 * bracketed) :
			    strdup(LOOPBACK));
	error = getaddrinfo(*host ? host : NULL, text_format("%u", (uint16_t)number).s, &hints, &found);
	if (error)
		die("cannot listen on %s: %s", address, gai_strerror(error));
	free(host);
	return found;
}

int http_listen(const char *address)
{
	struct addrinfo *found = resolve(address);
	int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, found->ai_addr, found->ai_addrlen) || listen(fd, SOMAXCONN))
		die("cannot listen on %s: %s", address, strerror(errno));
	freeaddrinfo(found);
	return fd;
}

static void announce(int listener)
{
	char host[NI_MAXHOST], port[NI_MAXSERV];
	struct sockaddr_storage address;
	socklen_t size = sizeof(address);

	if (!getsockname(listener, (struct sockaddr *)&address, &size) &&
	    !getnameinfo((struct sockaddr *)&address, size, host, sizeof(host), port, sizeof(port),
			 NI_NUMERICHOST | NI_NUMERICSERV))
		note(strchr(host, ':') ? "serving http://[%s]:%s/metrics" :
					 "serving http://%s:%s/metrics", host, port);
}

/*
 * An idle timeout does not stop clients that send a byte now and then from
 * holding every place.  So the oldest gives way, and a scraper always gets in.
 */
static void track(void *arg, struct MHD_Connection *client, void **place,
		  enum MHD_ConnectionNotificationCode event)
{
	struct server *server = arg;
	struct MHD_Connection **slot = *place;

	if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
		if (slot && *slot == client)
			*slot = NULL;
		return;
	}
	slot = &server->clients[server->next++ % CLIENTS_MAX];
	if (*slot)
		shutdown(MHD_get_connection_info(*slot, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
			 SHUT_RDWR);
	*slot = client;
	*place = slot;
}

static enum MHD_Result reply(struct MHD_Connection *client, unsigned int status, const char *type,
			     const char *text)
{
	struct MHD_Response *response =
		MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
	enum MHD_Result result;

	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	result = MHD_queue_response(client, status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result reply_with_page(struct server *server, struct MHD_Connection *client)
{
	enum MHD_Result result = MHD_NO;
	char *text = NULL;
	size_t size;
	FILE *file = open_memstream(&text, &size);
	bool whole = file && server->page(file, server->arg);

	if (file && !fclose(file))
		result = whole ? reply(client, MHD_HTTP_OK, EXPOSITION, text) :
				 reply(client, MHD_HTTP_SERVICE_UNAVAILABLE, TEXT, text);
	free(text);
	return result;
}

/* Answering on the first call reads no body, and closes the connection after the reply. */
static enum MHD_Result answer(void *server, struct MHD_Connection *client, const char *url,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **state)
{
	if (strcmp(method, MHD_HTTP_METHOD_GET) && strcmp(method, MHD_HTTP_METHOD_HEAD))
		return reply(client, MHD_HTTP_METHOD_NOT_ALLOWED, TEXT, "Use GET.\n");
	if (strcmp(url, "/metrics"))
		return reply(client, MHD_HTTP_NOT_FOUND, TEXT, "The metrics are at /metrics.\n");
	return reply_with_page(server, client);
}

void http_serve(int listener, http_page_fn page, void *arg, uint64_t deadline_ns)
{
	struct server server = { .page = page, .arg = arg };
	struct MHD_Daemon *daemon;
	int events;

	/* A client or a log that has gone must not end the server. */
	signal(SIGPIPE, SIG_IGN);
	daemon = MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, answer, &server,
				  MHD_OPTION_LISTEN_SOCKET, listener,
				  MHD_OPTION_NOTIFY_CONNECTION, track, &server,
				  MHD_OPTION_CONNECTION_LIMIT, 2U * CLIENTS_MAX,
				  MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
				  MHD_OPTION_CONNECTION_MEMORY_LIMIT, REQUEST_BYTES,
				  MHD_OPTION_END);
	if (!daemon)
		die("cannot start the HTTP server: %s", strerror(errno));
	events = MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
	announce(listener);

	while (!interrupted() && now_ns() < deadline_ns) {
		MHD_UNSIGNED_LONG_LONG wait_ms;

		if (MHD_get_timeout(daemon, &wait_ms) != MHD_YES)
			wait_ms = IDLE_SECONDS * 1000ULL;
		wait_until(events, MIN(deadline_ns, now_ns() + wait_ms * NS_PER_MS));
		MHD_run(daemon);
	}
	MHD_stop_daemon(daemon);
}
