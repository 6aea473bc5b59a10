/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Sockets that the library keeps.  A program may close descriptors that are not its
 * own, as a daemon does, and the number then comes to mean something else.
 */
#ifndef IOSPAN_DESCRIPTOR_H
#define IOSPAN_DESCRIPTOR_H

#include <stdint.h>
#include <sys/socket.h>

/* A number that the kernel gives to no other socket; or 0 if "fd" is none. */
static inline uint64_t socket_cookie(int fd)
{
	socklen_t size = sizeof(uint64_t);
	uint64_t cookie;

	return getsockopt(fd, SOL_SOCKET, SO_COOKIE, &cookie, &size) ? 0 : cookie;
}

#endif /* IOSPAN_DESCRIPTOR_H */
