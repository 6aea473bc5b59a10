// SPDX-License-Identifier: GPL-2.0
/*
 * Requests that outlive their system call: io_uring and AIO.
 *
 * One is bound to a thread while that thread works on it, and then has the same
 * clock as any call.  In between it waits for its I/O or for a worker.  It may
 * complete on another CPU while still bound, so whichever comes last of the
 * completion and the unbinding closes it.
 */
#include <asm/syscall.h>
#include <linux/compat.h>
#include <linux/file.h>
#include <linux/irq_work.h>
#include <linux/uaccess.h>

#include "internal.h"

#define BUCKET_BITS	10
#define ASYNC_MAX	8192

struct async {
	struct hlist_node node;
	struct llist_node deferred;
	const void *key;
	atomic_t holders;	/* the table, and the thread that it is bound to */
	bool bound;		/* set under the bucket's lock */
	bool ignored;
	u64 io_ended;
	u64 done;
	s64 result;
	bool has_facts;
	struct iospan_request req;
	struct iospan_wait_facts facts;		/* from the worker that ended it */
	unsigned long iocb;	/* AIO's, in userspace */
};

/* The lock is taken with interrupts off, and also guards its requests' targets. */
struct bucket {
	spinlock_t lock;
	struct hlist_head asyncs;
};

static struct bucket *buckets;
static atomic_t nr_asyncs;
static LLIST_HEAD(deferred);

/* Type-safe for those who look at what a task is bound to. */
static struct iospan_pool pool = {
	.name = "iospan_async",
	.size = sizeof(struct async),
	.align = SMP_CACHE_BYTES,
	.reserve = 128,
	.flags = SLAB_TYPESAFE_BY_RCU,
};

static struct bucket *bucket_of(const void *key)
{
	return &buckets[hash_ptr(key, BUCKET_BITS)];
}

static struct async *find(struct bucket *bucket, const void *key)
{
	struct async *async;

	hlist_for_each_entry(async, &bucket->asyncs, node)
		if (async->key == key)
			return async;
	return NULL;
}

/* A worker that ends a request may have been kept from it, by a lock or for want of a CPU. */
static void ask_worker(struct async *async)
{
	const struct iospan_task *worker = iospan_task_current();
	u64 since = READ_ONCE(async->req.cursor);

	if (async->has_facts || !in_task() || !(current->flags & PF_WQ_WORKER))
		return;
	async->has_facts = true;
	async->facts = (struct iospan_wait_facts){ .hog = iospan_worker_hog(since) };
	if (worker)
		async->facts.wakers = worker->wait.contention;
}

static void async_free(struct async *async)
{
	iospan_request_drop(&async->req);
	iospan_target_clear(&async->req.target);
	iospan_pool_put(&pool, async);
	atomic_dec(&nr_asyncs);
}

static void finish(struct async *async)
{
	static const struct iospan_wait_facts no_facts;
	struct iospan_request *req = &async->req;
	unsigned long flags;

	if (!async->ignored && req->target.file) {
		local_irq_save(flags);
		iospan_gap_charge(req, async->io_ended, async->done,
				  async->has_facts ? &async->facts : &no_facts);
		local_irq_restore(flags);
		req->result = async->result;
		iospan_request_close(req);
	}
	async_free(async);
}

static void finish_deferred(struct irq_work *work)
{
	struct async *async, *next;

	llist_for_each_entry_safe(async, next, llist_del_all(&deferred), deferred)
		finish(async);
}

static DEFINE_IRQ_WORK(finish_work, finish_deferred);

void iospan_async_unbind(struct iospan_task *task, u64 now, bool in_scheduler)
{
	struct async *async = container_of(task->request, struct async, req);
	struct iospan_request *req = &async->req;

	iospan_charge(req, req->stage, min(now, READ_ONCE(async->done) ?: now));
	if (unlikely(req->state & RQ_COUNTING))
		iospan_counts_pause(&req->counts, current);
	iospan_task_bind(task, NULL);
	smp_store_release(&async->bound, false);	/* pairs with iospan_async_bind() */

	if (!atomic_dec_and_test(&async->holders))
		return;
	if (!in_scheduler)
		finish(async);
	else if (llist_add(&async->deferred, &deferred))
		irq_work_queue(&finish_work);
}

/**
 * iospan_call_end() - end whatever a task is still bound to
 * @task: the thread's task
 */
void iospan_call_end(struct iospan_task *task)
{
	struct iospan_request *req = task->request;

	if (req->state & RQ_ASYNC) {
		iospan_async_unbind(task, iospan_now(), false);
	} else if (req->state & RQ_LINGERING) {
		/* How long ago it went back to userspace is not known. */
		iospan_call_finish(task, req->cursor);
	} else {
		iospan_request_drop(req);
		iospan_task_bind(task, NULL);
	}
}

/* Takes it out of the table, whose hold passes to the caller. */
static struct async *extract(const void *key)
{
	struct bucket *bucket = bucket_of(key);
	unsigned long flags;
	struct async *async;

	if (hlist_empty(&bucket->asyncs))
		return NULL;
	spin_lock_irqsave(&bucket->lock, flags);
	async = find(bucket, key);
	if (async)
		hlist_del(&async->node);
	spin_unlock_irqrestore(&bucket->lock, flags);
	return async;
}

static void release(struct async *async)
{
	if (in_task() && iospan_request_current() == &async->req)
		iospan_async_unbind(iospan_task_current(), async->done ?: iospan_now(), false);
	if (atomic_dec_and_test(&async->holders))
		finish(async);
}

static void ignore(struct async *async, bool lost)
{
	if (!async)
		return;
	if (lost)
		iospan_lose_request();
	async->ignored = true;
	release(async);
}

/**
 * iospan_async_forget() - drop a request without counting it
 * @key: the kernel's own request
 * @lost: its completion was never reported, as opposed to its being no request
 */
void iospan_async_forget(const void *key, bool lost)
{
	struct async *async = extract(key);

	ignore(async, lost && async && async->req.target.file);
}

/**
 * iospan_async_begin() - an io_uring or AIO request is submitted
 * @key: the kernel's own request
 * @op: its op
 * @state: RQ_* bits to start with
 *
 * In the submitter, to which it is bound.  It counts for nothing until it has a file.
 *
 * Return: the request, or NULL if it was lost.
 */
struct iospan_request *iospan_async_begin(const void *key, enum iospan_op op, u32 state)
{
	struct iospan_task *task = iospan_task_enter();
	struct bucket *bucket = bucket_of(key);
	struct async *async = NULL;
	struct iospan_request *req;
	u64 now = iospan_now();
	unsigned long flags;

	if (task && task->request)
		iospan_call_end(task);
	if (unlikely(!hlist_empty(&bucket->asyncs)))
		iospan_async_forget(key, true);
	if (task && atomic_read(&nr_asyncs) < ASYNC_MAX)
		async = iospan_pool_get(&pool);
	if (unlikely(!async)) {
		iospan_lose_request();
		return NULL;
	}
	atomic_inc(&nr_asyncs);

	memset(async, 0, offsetof(struct async, req.segments));
	req = &async->req;
	memset(&req->rich, 0, sizeof(req->rich));
	async->key = key;
	async->bound = true;
	atomic_set(&async->holders, 2);
	req->pid = current->tgid;
	req->tid = current->pid;
	iospan_request_open(req, task, op, state, now);

	spin_lock_irqsave(&bucket->lock, flags);
	hlist_add_head(&async->node, &bucket->asyncs);
	spin_unlock_irqrestore(&bucket->lock, flags);
	return req;
}

static struct async *claim(const void *key)
{
	struct iospan_wait_facts facts = {};
	struct bucket *bucket = bucket_of(key);
	struct async *async;
	unsigned long flags;

	spin_lock_irqsave(&bucket->lock, flags);
	async = find(bucket, key);
	if (async && smp_load_acquire(&async->bound))	/* pairs with iospan_async_unbind() */
		async = NULL;
	if (async) {
		async->bound = true;
		atomic_inc(&async->holders);
		facts.hog = iospan_worker_hog(async->req.cursor);
		iospan_gap_charge(&async->req, 0, iospan_now(), &facts);
	}
	spin_unlock_irqrestore(&bucket->lock, flags);
	return async;
}

/* The thread's own target is idle, and serves as a cache. */
static bool aim(struct iospan_task *task, const void *key, struct file *filp)
{
	struct iospan_target *cached = &task->own.target;
	struct iospan_request *req = task->request;
	bool eligible = iospan_eligible(filp, req->op);

	if (eligible &&
	    (iospan_target_is(cached, filp) || iospan_target_set(cached, &task->lock, filp))) {
		iospan_target_copy(&req->target, &bucket_of(key)->lock, cached);
		iospan_request_set_op(req, req->op);
		return true;
	}
	if (eligible)
		iospan_lose_request();
	iospan_async_forget(key, false);
	return false;
}

/**
 * iospan_async_bind() - the current thread starts to work on a request
 * @key: the kernel's own request
 * @filp: the file, which the caller holds
 *
 * Return: the request, or NULL if it is none or was lost.
 */
struct iospan_request *iospan_async_bind(const void *key, struct file *filp)
{
	struct iospan_task *task = iospan_task_current();
	struct iospan_request *req = task ? task->request : NULL;
	struct async *async;

	if (!req || !(req->state & RQ_ASYNC) || container_of(req, struct async, req)->key != key) {
		if (req)
			iospan_call_end(task);
		task = hlist_empty(&bucket_of(key)->asyncs) ? NULL : iospan_task_enter();
		async = task ? claim(key) : NULL;
		if (!async) {
			/* With this part unseen, not even its offset would be known. */
			ignore(extract(key), true);
			return NULL;
		}
		req = &async->req;
		req->stage = STAGE_VFS_CPU;
		if (req->state & RQ_COUNTING)
			iospan_counts_resume(&req->counts, current);
	}
	if (iospan_op_syncs(req->op)) {
		req->state |= RQ_RICH;
		req->issued = req->cursor;
	}
	iospan_task_bind(task, req);
	return req->target.file || aim(task, key, filp) ? req : NULL;
}

/**
 * iospan_async_io_ended() - the filesystem is done with a request, whose result is still to
 *	come
 * @key: the kernel's own request
 *
 * Context: Any context.
 */
void iospan_async_io_ended(const void *key)
{
	struct bucket *bucket = bucket_of(key);
	unsigned long flags;
	struct async *async;

	if (hlist_empty(&bucket->asyncs))
		return;
	spin_lock_irqsave(&bucket->lock, flags);
	async = find(bucket, key);
	if (async) {
		async->io_ended = iospan_now();
		ask_worker(async);
	}
	spin_unlock_irqrestore(&bucket->lock, flags);
}

/* Whether it is now known to be a request with a target, or to be none. */
static bool aim_late(struct async *async, struct file *filp)
{
	struct iospan_request *req = &async->req;

	if (!iospan_eligible(filp, req->op))
		return true;
	if (!iospan_target_set(&req->target, &bucket_of(async->key)->lock, filp))
		return false;
	iospan_request_set_op(req, req->op);
	return true;
}

/*
 * io_uring has cancelled or refused it without issuing it, and so perhaps without
 * looking for its file.  Only the submitter can name that and pass the filters,
 * and no other thread can have been bound to the request.
 */
static noinline void never_issued(struct async *async)
{
	struct file *filp = ((const struct kiocb *)async->key)->ki_filp;
	const struct iospan_request *req = &async->req;
	bool known = false;

	if (!filp && async->result == -EBADF)
		return;
	/* One that has succeeded was issued unseen, and where it wrote is not known. */
	if (async->result < 0 && in_task() && current->pid == req->tid &&
	    !(current->flags & PF_EXITING)) {
		if (filp) {
			known = aim_late(async, filp);
		} else if (req->fd >= 0 && !iospan_descriptor_closed_since(req->fd, req->start)) {
			filp = fget_raw(req->fd);
			known = filp && aim_late(async, filp);
			if (filp)
				fput(filp);
		}
	} else {
		known = filp && !iospan_eligible(filp, req->op);
	}
	if (!known)
		iospan_lose_request();
}

/**
 * iospan_async_complete() - a request has its result
 * @key: the kernel's own request
 * @result: what the caller gets
 *
 * Any context but the scheduler's.  The kernel has yet to let go of the request's file.
 */
void iospan_async_complete(const void *key, long result)
{
	struct async *async = extract(key);

	if (!async)
		return;
	async->result = result;
	if (unlikely(!async->req.target.file))
		never_issued(async);
	ask_worker(async);
	WRITE_ONCE(async->done, iospan_now());
	release(async);
}

/**
 * iospan_async_from_iocb() - note an AIO request's control block
 * @req: the request
 * @iocb: its address in userspace
 */
void iospan_async_from_iocb(struct iospan_request *req, unsigned long iocb)
{
	container_of(req, struct async, req)->iocb = iocb;
}

/* The iocb at which the current io_submit() stopped after it had @taken some, or 0. */
static unsigned long refused_iocb(long taken)
{
	size_t size = in_compat_syscall() ? sizeof(u32) : sizeof(long);
	unsigned long args[6], iocb = 0;

	syscall_get_arguments(current, task_pt_regs(current), args);
	if (taken >= (int)args[1] ||
	    copy_from_user_nofault(&iocb, (void __user *)args[2] + taken * size, size))
		return 0;
	return iocb;
}

/*
 * io_submit() returns, and the task is bound to the last request that it worked
 * on.  One that it has refused will never complete.  If it took others first it
 * returns their number, and the error is not to be had.
 */
void iospan_async_submitted(struct iospan_task *task, long result)
{
	const struct async *async = container_of(task->request, struct async, req);

	if (result < 0)
		iospan_async_complete(async->key, result);
	else if (!(async->req.state & RQ_WRITING) && async->iocb == refused_iocb(result))
		iospan_async_forget(async->key, true);
	/* Another CPU may have completed it first. */
	if (task->request)
		iospan_async_unbind(task, iospan_now(), false);
}

/* Shows @visit each request under the lock of its target, and whether a thread has it. */
void iospan_async_walk(void (*visit)(const struct iospan_request *req, bool bound, void *arg),
		       void *arg)
{
	struct bucket *bucket;
	struct async *async;

	for (bucket = buckets; bucket < buckets + (1 << BUCKET_BITS); bucket++) {
		if (hlist_empty(&bucket->asyncs))
			continue;
		spin_lock_irq(&bucket->lock);
		hlist_for_each_entry(async, &bucket->asyncs, node)
			visit(&async->req, READ_ONCE(async->bound), arg);
		spin_unlock_irq(&bucket->lock);
	}
}

unsigned int iospan_async_count(void)
{
	return atomic_read(&nr_asyncs);
}

/* Lets go of one hold on it, once no hook is attached or running. */
void iospan_async_discard(struct iospan_request *req)
{
	struct async *async = container_of(req, struct async, req);

	if (atomic_dec_and_test(&async->holders))
		async_free(async);
}

void iospan_async_purge(void)
{
	struct hlist_node *next;
	struct bucket *bucket;
	struct async *async;

	irq_work_sync(&finish_work);
	for (bucket = buckets; bucket < buckets + (1 << BUCKET_BITS); bucket++)
		hlist_for_each_entry_safe(async, next, &bucket->asyncs, node)
			iospan_async_discard(&async->req);
}

static int start_async(void)
{
	int i;

	buckets = iospan_table_alloc(sizeof(*buckets) << BUCKET_BITS);
	if (!buckets)
		return -ENOMEM;
	for (i = 0; i < 1 << BUCKET_BITS; i++)
		spin_lock_init(&buckets[i].lock);
	return iospan_pool_start(&pool);
}

static void stop_async(void)
{
	iospan_table_free(buckets, sizeof(*buckets) << BUCKET_BITS);
}

const struct iospan_part iospan_async_part = { .start = start_async, .stop = stop_async };
