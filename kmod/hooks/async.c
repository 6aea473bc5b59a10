// SPDX-License-Identifier: GPL-2.0
/* io_uring and Linux AIO.  A request's key is the kernel's own, which begins with its kiocb. */
#include <linux/aio_abi.h>
#include <linux/io_uring_types.h>
#include <trace/events/io_uring.h>

#include "hooks.h"

/* The thread turns to other work.  Task context. */
static void __maybe_unused moves_on(struct ftrace_regs *fregs)
{
	struct iospan_request *req = iospan_request_current();

	if (req && (req->state & RQ_ASYNC))
		iospan_call_end(iospan_task_current());
}

#ifdef CONFIG_IO_URING
/* The starts of the private structs io_rw and io_sync, in io_uring/rw.c and sync.c. */
struct uring_rw {
	struct kiocb kiocb;
	u64 addr;
	u32 len;
};

struct uring_sync {
	struct file *file;
	loff_t len;
	loff_t off;
	int flags;
};

/* In the submitter or its polling thread.  The file is not looked up yet. */
static __always_inline void uring_begin(struct io_kiocb *kreq, int fd, u32 len, u32 fsync_flags)
{
	enum iospan_op op = IOSPAN_OP_WRITE;
	struct iospan_request *req;
	u32 state = RQ_IO_URING;

	switch (kreq->opcode) {
	case IORING_OP_FSYNC:
		op = fsync_flags & IORING_FSYNC_DATASYNC ? IOSPAN_OP_FDATASYNC : IOSPAN_OP_FSYNC;
		break;
	case IORING_OP_SYNC_FILE_RANGE:
		op = IOSPAN_OP_SYNC_FILE_RANGE;
		break;
	case IORING_OP_WRITE:
	case IORING_OP_WRITE_FIXED:
		state |= RQ_SIZED;
		break;
	case IORING_OP_WRITEV:
#if HAVE_WRITEV_FIXED
	case IORING_OP_WRITEV_FIXED:
#endif
		break;
	default:
		iospan_async_forget(kreq, true);
		return moves_on(NULL);
	}
	req = iospan_async_begin(kreq, op, state);
	if (req)
		iospan_async_asks(req, kreq->flags & REQ_F_FIXED_FILE ? -1 : fd, 0,
				  state & RQ_SIZED ? len : 0);
}

static void on_submit(struct io_kiocb *kreq)
{
	uring_begin(kreq, kreq->cqe.fd, ((const struct uring_rw *)&kreq->cmd)->len,
		    ((const struct uring_sync *)&kreq->cmd)->flags);
}

PROBE(IO_URING_SUBMIT, on_submit(kreq), IO_URING_SUBMIT_ARGS)

/*
 * A malformed entry is never submitted, and yet completes.  Of @kreq only the opcode
 * and flags are set.  One that fails after its submission starts again.
 */
static void on_malformed(const struct io_uring_sqe *sqe, struct io_kiocb *kreq)
{
	uring_begin(kreq, READ_ONCE(sqe->fd), READ_ONCE(sqe->len), READ_ONCE(sqe->fsync_flags));
}

PROBE(io_uring_req_failed, on_malformed(sqe, kreq),
	const struct io_uring_sqe *sqe, struct io_kiocb *kreq, int error)

/* (req, flags), in the submitter or a worker. */
static void issued(struct ftrace_regs *fregs)
{
	struct io_kiocb *kreq = ARG(struct io_kiocb *, 0);

	iospan_async_bind(kreq, kreq->file);
}

/* (kiocb, result), in any context. */
static void rw_ended(struct ftrace_regs *fregs)
{
	iospan_async_io_ended(ARG(void *, 0));
}

/*
 * io_uring_complete fires only for an entry that reaches the ring, and so not if
 * it is skipped or overflows.  The next hooks see those before they are freed.
 */
static void complete_list(const struct io_wq_work_node *node)
{
	const struct io_kiocb *kreq;

	for (; node; node = node->next) {
		kreq = container_of(node, struct io_kiocb, comp_list);
		if (!(kreq->flags & REQ_F_REISSUE))
			iospan_async_complete(kreq, kreq->cqe.res);
	}
}

/* (ctx), under its lock. */
static void __maybe_unused completions_flushed(struct ftrace_regs *fregs)
{
	complete_list(ARG(struct io_ring_ctx *, 0)->submit_state.compl_reqs.first);
}

/* (ctx, the first of a list) */
static void __maybe_unused requests_freed(struct ftrace_regs *fregs)
{
	complete_list(ARG(struct io_wq_work_node *, 1));
}

/* (req, ...) */
static void __maybe_unused completion_posted(struct ftrace_regs *fregs)
{
	const struct io_kiocb *kreq = ARG(struct io_kiocb *, 0);

	iospan_async_complete(kreq, kreq->cqe.res);
}

/*
 * (work), before its worker goes on down its chain.  It is over if nobody else
 * holds it.  Stable kernels differ in whether the worker has let go by now.
 */
static void __maybe_unused work_ends(struct ftrace_regs *fregs)
{
	const struct io_kiocb *kreq =
		container_of(ARG(struct io_wq_work *, 0), typeof(*kreq), work);

	if (atomic_read_acquire(&kreq->refs) <= 1)
		iospan_async_complete(kreq, kreq->cqe.res);
}

PROBE_EITHER(io_uring_queue_async_work, moves_on(NULL), IO_URING_QUEUE_ARGS)
PROBE(io_uring_cqring_wait, moves_on(NULL), void *ctx, int min_events)
/* In the submitter or a worker. */
PROBE(io_uring_complete, iospan_async_complete(req, IO_URING_COMPLETE_RES), IO_URING_COMPLETE_ARGS)
#endif /* CONFIG_IO_URING */

#ifdef CONFIG_AIO
/* The start of fs/aio.c's private struct aio_kiocb, whose layout dates from Linux 5.1. */
struct aio_request {
	union {
		struct kiocb rw;
		struct {
			struct file *file;
			struct work_struct work;
		} fsync;
		struct {
			struct file *file;
			struct wait_queue_head *head;
			__poll_t events;
			bool flags[3];
			struct wait_queue_entry wait;
			struct work_struct work;
		} poll;
	};
	void *ctx;
	void *cancel;
	struct io_event result;
};

/* In the submitter. */
static struct iospan_request *aio_begin(struct aio_request *kreq, enum iospan_op op, u32 state)
{
	struct iospan_request *req;

	if (!iospan_eligible(kreq->rw.ki_filp, op))
		return NULL;
	req = iospan_async_begin(kreq, op, RQ_AIO | state);
	if (!req)
		return NULL;
	iospan_async_from_iocb(req, kreq->result.obj);
	return iospan_async_bind(kreq, kreq->rw.ki_filp);
}

/* (kiocb, iocb, ...) */
static void aio_write_begins(struct ftrace_regs *fregs)
{
	struct aio_request *kreq = ARG(struct aio_request *, 0);
	const struct iocb *iocb = ARG(struct iocb *, 1);
	struct iospan_request *req;

	req = aio_begin(kreq, IOSPAN_OP_WRITE,
			iocb->aio_lio_opcode == IOCB_CMD_PWRITE ? RQ_SIZED : 0);
	if (req)
		iospan_async_asks(req, -1, iocb->aio_offset, iocb->aio_nbytes);
}

/* (fsync, iocb, datasync) */
static void aio_sync_begins(struct ftrace_regs *fregs)
{
	struct aio_request *kreq = ARG(struct aio_request *, 0);
	const struct iocb *iocb = ARG(struct iocb *, 1);
	bool datasync = ARG(unsigned long, 2) & 0xff;

	/* Unless it is about to be refused, it is the worker's from here. */
	if (aio_begin(kreq, datasync ? IOSPAN_OP_FDATASYNC : IOSPAN_OP_FSYNC, 0) &&
	    !(iocb->aio_buf || iocb->aio_offset || iocb->aio_nbytes || iocb->aio_rw_flags) &&
	    kreq->fsync.file->f_op->fsync)
		moves_on(fregs);
}

/* (kiocb, ...).  Its completion is not that of a refused write which had the same address. */
static void aio_read_begins(struct ftrace_regs *fregs)
{
	iospan_async_forget(ARG(void *, 0), true);
	moves_on(fregs);
}

/* (work), in a kernel worker. */
static void aio_sync_runs(struct ftrace_regs *fregs)
{
	struct aio_request *kreq =
		container_of(ARG(struct work_struct *, 0), typeof(*kreq), fsync.work);

	iospan_async_bind(kreq, kreq->fsync.file);
}

/* (iocb), in any context. */
static void aio_completes(struct ftrace_regs *fregs)
{
	const struct aio_request *kreq = ARG(struct aio_request *, 0);

	iospan_async_complete(kreq, kreq->result.res);
}
#endif /* CONFIG_AIO */

#define UNPOSTED	"io_uring's skipped and overflowed completions"

static struct iospan_hook hooks[] = {
#ifdef CONFIG_IO_URING
	TRACEPOINT(io_uring_complete, ANY_SESSION, NULL),
#if IO_URING_POLL_FREES
	FUNCTION(io_free_batch_list, requests_freed, ANY_SESSION, UNPOSTED),
#else
	FUNCTION(__io_submit_flush_completions, completions_flushed, ANY_SESSION, UNPOSTED),
#endif
#if IO_URING_POST_FREES
	FUNCTION(io_req_complete_post, completion_posted, ANY_SESSION, UNPOSTED),
#else
	FUNCTION(io_wq_free_work, work_ends, ANY_SESSION, UNPOSTED),
#endif
	TRACEPOINT_EITHER(io_uring_queue_async_work, ANY_SESSION, "sched.worker"),
	TRACEPOINT(io_uring_cqring_wait, ANY_SESSION, "the end of io_uring's fs.cpu"),
	TRACEPOINT(IO_URING_SUBMIT, ANY_SESSION, "io_uring"),
	TRACEPOINT(io_uring_req_failed, ANY_SESSION, "io_uring's malformed entries"),
	FUNCTION(io_write, issued, ANY_SESSION, "io_uring's writes"),
	FUNCTION(io_fsync, issued, ANY_SESSION, "io_uring's fsync"),
	FUNCTION(io_sync_file_range, issued, ANY_SESSION, "io_uring's sync_file_range"),
	FUNCTION(io_complete_rw, rw_ended, ANY_SESSION, "io_uring's fs.completion"),
	FUNCTION(io_wq_submit_work, moves_on, ANY_SESSION, "the end of io_uring's fs.cpu"),
#endif
#ifdef CONFIG_AIO
	FUNCTION(aio_complete, aio_completes, ANY_SESSION, "AIO"),
	FUNCTION(aio_write, aio_write_begins, ANY_SESSION, "AIO's writes"),
	FUNCTION(aio_fsync, aio_sync_begins, ANY_SESSION, "AIO's fsync"),
	FUNCTION(aio_fsync_work, aio_sync_runs, ANY_SESSION, "the stages of AIO's fsync"),
	FUNCTION(aio_read, aio_read_begins, ANY_SESSION, "the end of AIO's fs.cpu"),
#endif
	{}
};

static const struct iospan_rule rules[] = {
	{ "io_write", RULE_ISSUING },
	{ "io_fsync", RULE_ISSUING },
	{ "io_sync_file_range", RULE_ISSUING },
	{ "aio_write", RULE_ISSUING },
	{ "aio_fsync_work", RULE_ISSUING },
	{ "io_wq_worker", RULE_ROOT },
	{ "io_wqe_worker", RULE_ROOT },
	{ "io_sq_thread", RULE_ROOT },
	{}
};

struct iospan_layer iospan_async_layer = { .hooks = hooks, .rules = rules };
