/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOSPAN_ASYNC_H
#define IOSPAN_ASYNC_H

#include "call/call.h"

/* @key is the kernel's own request, which begins with its kiocb.  Preemption is off. */
struct iospan_request *iospan_async_begin(const void *key, enum iospan_op op, u32 state);
struct iospan_request *iospan_async_bind(const void *key, struct file *filp);
void iospan_async_unbind(struct iospan_task *task, u64 now, bool in_scheduler);
void iospan_async_forget(const void *key, bool lost);
void iospan_async_io_ended(const void *key);
void iospan_async_complete(const void *key, long result);
void iospan_async_from_iocb(struct iospan_request *req, unsigned long iocb);
void iospan_async_submitted(struct iospan_task *task, long result);

void iospan_async_walk(void (*visit)(const struct iospan_request *req, bool bound, void *arg),
		       void *arg);
unsigned int iospan_async_count(void);
void iospan_async_discard(struct iospan_request *req);

void iospan_async_purge(void);
extern const struct iospan_part iospan_async_part;

/**
 * iospan_async_asks() - note what the submitter asked for
 * @req: the request
 * @fd: the descriptor, or -1 if there is none to look up
 * @offset: in the file
 * @bytes: how many
 */
static inline void iospan_async_asks(struct iospan_request *req, int fd, u64 offset, u64 bytes)
{
	req->fd = fd;
	req->offset = offset;
	req->bytes = bytes;
}

#endif /* IOSPAN_ASYNC_H */
