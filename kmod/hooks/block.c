// SPDX-License-Identifier: GPL-2.0
/* The block layer.  Submission runs in any task or in a softirq; completion anywhere. */
#include <linux/blk-mq.h>
#include <trace/events/block.h>

#include "core/dirty.h"
#include "core/ledger.h"
#include "core/writeback.h"
#include "hook.h"

static bool is_followed(const struct bio *bio)
{
	return bio_op(bio) == REQ_OP_READ || bio_op(bio) == REQ_OP_WRITE;
}

/* A bvec may span folios, and a folio bvecs. */
static void carry_bvec(struct iospan_carrier *carrier, struct bio_vec bvec)
{
	struct folio *folio;
	size_t offset, bytes;
	unsigned long pfn;

	for (; bvec.bv_len; bvec.bv_len -= bytes, bvec.bv_offset += bytes) {
		pfn = page_to_pfn(bvec.bv_page) + (bvec.bv_offset >> PAGE_SHIFT);
		folio = page_folio(pfn_to_page(pfn));
		offset = ((pfn - folio_pfn(folio)) << PAGE_SHIFT) + offset_in_page(bvec.bv_offset);
		bytes = folio_size(folio);
		/* A folio that is not under writeback can be split as we look. */
		if (unlikely(offset >= bytes))
			break;
		bytes = min_t(size_t, bvec.bv_len, bytes - offset);
		iospan_carrier_add(carrier, folio, offset, bytes);
	}
}

static void carry_folios(struct iospan_carrier *carrier, struct bio *bio)
{
	struct bvec_iter iter;
	struct bio_vec bvec;

	bio_for_each_bvec(bvec, bio, iter)
		carry_bvec(carrier, bvec);
	iospan_carrier_finish(carrier);
}

static void submit(struct bio *bio, bool throttled)
{
	struct iospan_task *task = in_task() ? iospan_task_current() : NULL;
	struct iospan_request *req = task ? task->request : NULL;
	struct iospan_carrier carrier;
	struct iospan_io *io;
	bool known;
	u64 now;

	if (!is_followed(bio) || !READ_ONCE(iospan_tracking))
		return;
	now = iospan_now();
	io = iospan_io_submit(bio, throttled, now, &known);
	if (req && !known)
		iospan_request_add_io(req, io);
	if (!io)
		return;

	if (in_task()) {
		io->submitter = req && req->target.file ? req->target.actor : iospan_actor(current);
		io->owner = current->flags & PF_KTHREAD ? 0 : io->submitter;
	}
	/* A direct write's buffer may be some other file's cache. */
	if (io->op == IOSPAN_IO_WRITE && !io->direct) {
		carrier = (struct iospan_carrier){
			.io = io,
			.committing = task ? task->committing : NULL,
			.syncing = req && (req->op != IOSPAN_OP_WRITE || (req->state & RQ_DSYNC)),
		};
		carry_folios(&carrier, bio);
	}

	if (!task || !task->committing)
		return;
	if (io->preflush || io->fua)
		iospan_commit_phase(task, PHASE_FLUSH, now);
	else if (task->committing->journal.phase == PHASE_DATA)
		iospan_ledger_add(task->committing, ACCOUNT_ORDERED, io->owner, io->bytes, now);
}

PROBE(block_bio_queue, submit(bio, false), struct bio *bio)

/* Only called where a cgroup has a limit on the disk.  The bio may be parked, or go straight on. */
static void __maybe_unused throttle_begins(struct ftrace_regs *fregs)
{
	struct bio *bio = ARG(struct bio *, 0);

	/* The rest of a split bio comes this way again, and is not queued again. */
	if (!bio_flagged(bio, BIO_TRACE_COMPLETION))
		submit(bio, true);
}

static void on_remap(struct bio *bio, dev_t dev, sector_t from)
{
	if (is_followed(bio) && READ_ONCE(iospan_tracking))
		iospan_io_remap(bio, dev, from, iospan_now());
}

PROBE(block_bio_remap, on_remap(bio, dev, from), struct bio *bio, dev_t dev, sector_t from)

/* The device that requests are for, if any I/O on it has been seen. */
static const struct iospan_disk *disk_of(const struct request_queue *queue)
{
	return queue->disk ? iospan_disk_seen(queue->disk->part0) : NULL;
}

static void on_issue(struct request *rq)
{
	struct iospan_bio_part part = { .bio = rq->bio };
	u64 now;

	if (!part.bio || !is_followed(part.bio))
		return;
	part.whole = disk_of(rq->q);
	now = iospan_now();
	for (; part.bio && part.whole; part.bio = part.bio->bi_next)
		iospan_io_issue(&part, now);
}

PROBE(block_rq_issue, on_issue(rq), struct request *rq)

static void on_request_complete(struct request *rq, blk_status_t status, unsigned int bytes)
{
	struct iospan_bio_part part = { .bio = rq->bio };
	u64 now;

	if (!part.bio || !is_followed(part.bio))
		return;
	part.whole = disk_of(rq->q);
	part.error = unlikely(status) ? -blk_status_to_errno(status) : 0;
	part.sequenced = rq->rq_flags & RQF_FLUSH_SEQ;
	now = iospan_now();
	for (; part.bio && part.whole; part.bio = part.bio->bi_next) {
		part.bytes = min(bytes, part.bio->bi_iter.bi_size);
		iospan_io_complete(&part, now);
		bytes -= part.bytes;
		if (!bytes)
			break;
	}
}

PROBE(block_rq_complete, on_request_complete(rq, status, bytes),
      struct request *rq, blk_status_t status, unsigned int bytes)

/* For stacked devices, and for bios that fail before they reach a request. */
static void on_bio_complete(struct bio *bio)
{
	struct iospan_bio_part part = {
		.bio = bio,
		.bytes = U32_MAX,
		.error = -blk_status_to_errno(bio->bi_status),
	};

	if (is_followed(bio))
		iospan_io_complete(&part, iospan_now());
}

PROBE(block_bio_complete, on_bio_complete(bio), struct request_queue *queue, struct bio *bio)

static struct iospan_hook hooks[] = {
	TRACEPOINT(block_rq_complete, FOR_DATA, NULL),
	TRACEPOINT(block_bio_complete, FOR_DATA, NULL),
	TRACEPOINT(block_rq_issue, FOR_DATA, NULL),
	TRACEPOINT(block_bio_remap, FOR_DATA, NULL),
	TRACEPOINT(block_bio_queue, FOR_DATA, NULL),
#ifdef CONFIG_BLK_DEV_THROTTLING
	FUNCTION(__blk_throtl_bio, throttle_begins, FOR_DATA, "io.max, in block.throttle"),
#endif
	{}
};

static const struct iospan_rule rules[] = {
	{ "rq_qos_wait", RULE_SUBMIT, STAGE_BLOCK_THROTTLE },
	{ "ioc_rqos_throttle", RULE_SUBMIT, STAGE_BLOCK_THROTTLE },
	{ "blk_mq_get_tag", RULE_SUBMIT, STAGE_BLOCK_QUEUE },
	{ "__bio_queue_enter", RULE_SUBMIT, STAGE_BLOCK_QUEUE },
	{ "blk_queue_enter", RULE_SUBMIT, STAGE_BLOCK_QUEUE },
	{ "dm_submit_bio", RULE_SUBMIT, STAGE_BLOCK_STACK },
	{ "md_handle_request", RULE_SUBMIT, STAGE_BLOCK_STACK },
	{ "md_submit_bio", RULE_SUBMIT, STAGE_BLOCK_STACK },
	{ "md_flush_request", RULE_SUBMIT, STAGE_BLOCK_STACK },
	{}
};

struct iospan_layer iospan_block_layer = { .hooks = hooks, .rules = rules };
