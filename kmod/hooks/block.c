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

static noinline void link_data(struct iospan_io *io, struct bio *bio, struct iospan_task *task)
{
	const struct iospan_request *req = task ? task->request : NULL;
	struct iospan_carrier carrier = {
		.io = io,
		.committing = task ? task->committing : NULL,
		.syncing = req && (req->op != IOSPAN_OP_WRITE || (req->state & RQ_DSYNC)),
	};
	struct bvec_iter iter;
	struct bio_vec bvec;

	bio_for_each_bvec(bvec, bio, iter)
		carry_bvec(&carrier, bvec);
	iospan_carrier_finish(&carrier);
	if (carrier.committing && carrier.committing->journal.phase == PHASE_DATA)
		iospan_ledger_add(carrier.committing, ACCOUNT_ORDERED, io->owner, io->bytes,
				  io->line.at[AT_CREATED]);
}

static actor_t submitter(const struct iospan_task *task)
{
	if (task && task->request && task->request->target.file)
		return task->request->target.actor;
	return task && task->committing ? task->committing->journal.thread : iospan_actor(current);
}

static noinline void tell_filesystem(struct bio *bio, const struct iospan_task *task, u64 now)
{
	struct iospan_volume *volume = task->request ? iospan_request_volume(task->request) : NULL;

	if (!volume || !volume->filesystem->priority_write)
		volume = task->commit.fs_info ? iospan_volume_by_info(task->commit.fs_info) : NULL;
	if (volume && volume->filesystem->priority_write)
		volume->filesystem->priority_write(volume, bio, now);
}

static noinline void follow(struct bio *bio, struct iospan_task *task, bool throttled)
{
	struct iospan_io *io = iospan_io_submit(bio, throttled, iospan_now());

	if (IS_ERR(io))
		return;
	if (task && task->request)
		iospan_request_add_io(task->request, io);
	if (unlikely(bio->bi_opf & REQ_PRIO) && task && bio_op(bio) == REQ_OP_WRITE)
		tell_filesystem(bio, task, iospan_now());
	if (!io)
		return;

	if (in_task()) {
		io->submitter = submitter(task);
		io->owner = current->flags & PF_KTHREAD ? 0 : io->submitter;
	}
	/* A direct write's buffer may be some other file's cache. */
	if (io->op == IOSPAN_IO_WRITE && !io->direct)
		link_data(io, bio, task);
	if ((io->preflush || io->fua) && task && task->committing)
		iospan_commit_phase(task, PHASE_FLUSH, io->line.at[AT_CREATED]);
}

/*
 * A commit writes several blocks of log for each of data.  Its phases already
 * say how long they took, so they are only counted, like a discard.
 */
static bool is_plain_log(struct bio *bio, const struct iospan_volume *committing)
{
	return committing->journal.phase == PHASE_LOG && bio->bi_vcnt == 1 &&
	       !(bio->bi_opf & (REQ_PREFLUSH | REQ_FUA)) &&
	       queue_is_mq(bdev_get_queue(bio->bi_bdev)) &&
	       page_folio(bio->bi_io_vec->bv_page)->mapping == bdev_mapping(bio->bi_bdev);
}

static __always_inline void submit(struct bio *bio, bool throttled)
{
	struct iospan_task *task = in_task() ? iospan_task_current() : NULL;

	if (is_followed(bio) && READ_ONCE(iospan_tracking) &&
	    !(task && task->committing && is_plain_log(bio, task->committing)))
		follow(bio, task, throttled);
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

/* When requests that are only counted were issued.  Tags are distinct within a queue. */
static u64 issue_times[1024];

static u64 *issue_time(const struct request *rq)
{
	return &issue_times[(hash_ptr(rq->mq_hctx, 10) + rq->tag) % ARRAY_SIZE(issue_times)];
}

static __always_inline void on_issue(struct request *rq)
{
	const struct bio *bio = rq->bio;
	bool followed = false;
	u64 now;

	if (!bio)
		return;
	now = iospan_now();
	for (; bio; bio = bio->bi_next)
		followed |= iospan_io_issue(bio, now);
	if (!followed)
		WRITE_ONCE(*issue_time(rq), now);
}

PROBE(block_rq_issue, on_issue(rq), struct request *rq)

static noinline void count_only(struct request *rq, u32 bytes, bool failed, u64 now)
{
	struct iospan_disk *disk;
	unsigned long flags;
	u64 issued;

	if (!rq->q->disk || blk_rq_is_passthrough(rq) || !bytes || !READ_ONCE(iospan_tracking))
		return;
	disk = iospan_disk_of(rq->q->disk->part0);
	issued = xchg(issue_time(rq), 0) ?: now;
	if (!disk)
		return;
	local_irq_save(flags);
	iospan_disk_count(disk, is_followed(rq->bio) ? bytes : 0, failed, issued, issued, now);
	local_irq_restore(flags);
	if (unlikely(failed) && req_op(rq) == REQ_OP_WRITE)
		WRITE_ONCE(disk->failed_at, now);
}

static __always_inline void on_request_complete(struct request *rq, blk_status_t status, u32 bytes)
{
	u8 error = unlikely(status) ? -blk_status_to_errno(status) : 0;
	const struct bio *bio = rq->bio;
	bool followed = false;
	u32 left = bytes, part;
	u64 now;

	if (!bio)
		return;
	now = iospan_now();
	do {
		part = min(left, bio->bi_iter.bi_size);
		followed |= iospan_io_complete(bio, part, error, rq->rq_flags & RQF_FLUSH_SEQ, now);
		left -= part;
		bio = bio->bi_next;
	} while (bio && left);
	if (!followed)
		count_only(rq, bytes, error, now);
}

PROBE(block_rq_complete, on_request_complete(rq, status, bytes),
	struct request *rq, blk_status_t status, unsigned int bytes)

/* For stacked devices, and for bios that fail before they reach a request. */
static void on_bio_complete(struct bio *bio)
{
	iospan_io_complete(bio, WHOLE_BIO, -blk_status_to_errno(bio->bi_status), false,
			   iospan_now());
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
