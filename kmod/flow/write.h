/* SPDX-License-Identifier: GPL-2.0 */
/* A write's way through the filesystem.  Every write takes these steps, so they are inline. */
#ifndef IOSPAN_WRITE_H
#define IOSPAN_WRITE_H

#include <linux/uio.h>

#include "call/call.h"

/* Whether an attempt to write @bytes follows one that would have blocked, and wrote nothing. */
static inline bool iospan_request_retries(const struct iospan_request *req, size_t bytes)
{
	return (req->state & RQ_IO_URING) && bytes == req->bytes;
}

/* The filesystem is about to write, @how being RQ_COPIED or RQ_DIRECT. */
static __always_inline void iospan_request_write(struct iospan_request *req,
						 const struct kiocb *iocb, u64 offset,
						 size_t bytes, u32 how)
{
	const struct iospan_file *file = req->target.file;
	const struct inode *inode = req->target.inodes[1];
	u32 state = req->state | how;
	u64 size;

	/* Splicing may read directly, and a stacked filesystem writes to other files. */
	if (unlikely(!file || (iocb && iocb->ki_filp->f_mapping != file->mapping)))
		return;

	if (likely(!(req->state & RQ_WRITING)) || (iocb && iospan_request_retries(req, bytes))) {
		req->offset = offset;
		req->changes = READ_ONCE(file->changes);
		if (unlikely(!(state & RQ_SIZED)))
			req->bytes = bytes;
		state |= RQ_PLACED | RQ_SIZED;
	}
	/* A direct write may be synced by FUA or by a worker, where no hook would see it. */
	if (how == RQ_DIRECT && unlikely(iocb_is_dsync(iocb)))
		state |= RQ_DSYNC;

	size = i_size_read(inode);
	if (offset + bytes > size) {
		state |= RQ_MOVES;
		if (unlikely(offset > size) && (size & (BIT(file->shift) - 1)))
			state |= RQ_HOLE;
	}
	req->state = state;
}

/**
 * iospan_write_enters_fs() - a filesystem's write method is called
 * @req: the request
 * @from: the data
 */
static __always_inline void iospan_write_enters_fs(struct iospan_request *req,
						   const struct iov_iter *from)
{
	iospan_turn(req, STAGE_FS_CPU);
	if (unlikely(!(req->state & RQ_SIZED))) {
		req->bytes = iov_iter_count(from);
		req->state |= RQ_SIZED;
	}
}

/**
 * iospan_write_copies() - a write starts to copy into the page cache
 * @req: the request
 * @iocb: the kernel's control block
 * @from: the data
 */
static __always_inline void iospan_write_copies(struct iospan_request *req,
						const struct kiocb *iocb,
						const struct iov_iter *from)
{
	if (unlikely(!iospan_op_writes(req->op)))
		return;
	iospan_turn(req, STAGE_CACHE_CPU);
	iospan_request_write(req, iocb, iocb->ki_pos, iov_iter_count(from), RQ_COPIED);
}

/**
 * iospan_write_goes_direct() - a call starts direct I/O, which may be a read
 * @req: the request
 * @iocb: the kernel's control block
 * @from: the data
 */
static __always_inline void iospan_write_goes_direct(struct iospan_request *req,
						     const struct kiocb *iocb,
						     const struct iov_iter *from)
{
	if (!iospan_op_writes(req->op) || iov_iter_rw(from) != WRITE)
		return;
	iospan_mark(req, STAGE_FS_CPU);
	iospan_request_write(req, iocb, iocb->ki_pos, iov_iter_count(from), RQ_DIRECT);
}

/**
 * iospan_write_splices_at() - a copy between files says where it will write
 * @req: the request
 * @offset: in the file
 */
static inline void iospan_write_splices_at(struct iospan_request *req, u64 offset)
{
	if ((req->state & (RQ_SPLICE | RQ_PLACED)) != RQ_SPLICE)
		return;
	req->offset = offset;
	req->state |= RQ_PLACED;
}

/**
 * iospan_write_prepares() - a write will copy, but an append does not know where yet
 * @req: the request
 * @iocb: the kernel's control block
 * @from: the data
 */
static inline void iospan_write_prepares(struct iospan_request *req, const struct kiocb *iocb,
					 const struct iov_iter *from)
{
	size_t bytes = iov_iter_count(from);

	if (!req->target.file || iocb->ki_filp->f_mapping != req->target.file->mapping)
		return;
	if (!(req->state & RQ_SIZED))
		req->bytes = bytes;
	if (iospan_request_retries(req, bytes))
		req->state &= ~RQ_COPIED;
	if (!(req->state & RQ_WRITING)) {
		req->offset = iocb->ki_pos;
		req->state = iocb->ki_flags & IOCB_APPEND ? req->state & ~RQ_PLACED :
							    req->state | RQ_PLACED;
	}
	req->state |= RQ_PREPARING | RQ_SIZED;
}

/**
 * iospan_write_prepared() - and now starts to, under the inode's lock
 * @req: the request
 * @offset: where the filesystem begins
 */
static inline void iospan_write_prepared(struct iospan_request *req, u64 offset)
{
	if (!(req->state & RQ_PREPARING))
		return;
	req->state &= ~RQ_PREPARING;
	/* A write that failed before this may be lingering, with its file closed. */
	if (!READ_ONCE(req->target.file->mapping))
		return;
	iospan_mark(req, STAGE_CACHE_CPU);
	/* Past the end of the file, the first step may be to zero its old last block. */
	if ((req->state & (RQ_PLACED | RQ_WRITING)) == RQ_PLACED)
		offset = req->offset;
	iospan_request_write(req, NULL, offset, req->bytes, RQ_COPIED);
}

#endif /* IOSPAN_WRITE_H */
