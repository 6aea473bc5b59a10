/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Why the last call on an object failed. */
#ifndef IOSPAN_MESSAGE_H
#define IOSPAN_MESSAGE_H

struct message {
	char text[4096];	/* it may quote a path */
};

/* Returns "error". */
int message_set(struct message *message, int error, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* For any object whose member "error" is a message. */
#define fail(object, ...)	message_set(&(object)->error, __VA_ARGS__)
#define fail_for_memory(object)	fail(object, -ENOMEM, "out of memory")

#endif /* IOSPAN_MESSAGE_H */
