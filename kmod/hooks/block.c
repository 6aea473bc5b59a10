// SPDX-License-Identifier: GPL-2.0
/* The block layer.  Submission runs in any task or in a softirq; completion anywhere. */
#include <linux/blk-mq.h>
#include <linux/major.h>
#include <trace/events/block.h>

#include "hooks.h"

static bool is_followed(const struct bio *bio)
{
	return bio_op(bio) == REQ_OP_READ || bio_op(bio) == REQ_OP_WRITE;
}

static __always_inline bool is_from_buffer(const struct bio *bio)
{
	return page_folio(bio->bi_io_vec->bv_page)->mapping == bdev_mapping(bio->bi_bdev);
}

/*
 * A commit writes several blocks of log for each of data.  Its phases already
 * say how long they took, so they are only counted, like a discard, unless their
 * device passes them on.
 */
static bool is_plain_log(struct bio *bio, const struct iospan_volume *committing)
{
	return committing->journal.phase == PHASE_LOG && bio->bi_vcnt == 1 &&
	       !(bio->bi_opf & (REQ_PREFLUSH | REQ_FUA)) &&
	       queue_is_mq(bdev_get_queue(bio->bi_bdev)) &&
	       MAJOR(bio_dev(bio)) != LOOP_MAJOR && is_from_buffer(bio);
}

static __always_inline void submit(struct bio *bio, bool throttled)
{
	struct iospan_task *task = in_task() ? iospan_task_current() : NULL;

	if (is_followed(bio) && READ_ONCE(iospan_tracking) &&
	    !(task && task->committing && is_plain_log(bio, task->committing)))
		iospan_bio_submitted(bio, task, throttled);
}

static noinline void on_discard(const struct bio *bio)
{
	if (in_task() && READ_ONCE(iospan_tracking))
		iospan_blocks_freed(bio->bi_bdev, bio->bi_iter.bi_size, true);
}

static __always_inline void on_queue(struct bio *bio)
{
	if (unlikely(bio_op(bio) == REQ_OP_DISCARD))
		on_discard(bio);
	else
		submit(bio, false);
}

PROBE(block_bio_queue, on_queue(bio), struct bio *bio)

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

static __always_inline void on_issue(struct request *rq)
{
	const struct bio *bio = rq->bio;
	bool timed = true;
	u64 now;

	if (!bio)
		return;
	now = iospan_now();
	for (; bio; bio = bio->bi_next)
		timed &= iospan_io_issue(bio, now);
	if (!timed)
		WRITE_ONCE(*iospan_issue_time(rq), now);
}

PROBE(block_rq_issue, on_issue(rq), struct request *rq)

/* Of a request that was not followed: a discard, the log, or one from before the hooks. */
static struct iospan_activity owner_of(const struct request *rq, struct iospan_disk *disk, u64 now)
{
	struct iospan_activity owner = {};
	struct iospan_file *file;

	if (req_op(rq) == REQ_OP_DISCARD) {
		owner = iospan_disk_discarded(disk, blk_rq_bytes(rq), now);
	} else if (req_op(rq) == REQ_OP_WRITE && !(rq->cmd_flags & (REQ_META | REQ_IDLE))) {
		file = iospan_file_find(page_folio(bio_page(rq->bio))->mapping);
		if (file)
			owner = (struct iospan_activity){ READ_ONCE(file->mapping),
							  READ_ONCE(file->writer), 0,
							  DOING_WRITEBACK };
		iospan_file_put(file);
	}
	return owner;
}

/* Those that is_plain_log() has passed over, as the block layer has merged them. */
static void note_if_log(const struct request *rq, struct iospan_disk *disk, u32 bytes, u8 error,
			u64 issued, u64 now)
{
	struct block_device *bdev = rq->bio->bi_bdev;

	if (req_op(rq) == REQ_OP_WRITE && (rq->cmd_flags & REQ_SYNC) && is_from_buffer(rq->bio))
		iospan_log_io_ended((struct iospan_bottom_io){
			.top_disk = bdev_is_partition(bdev) ? iospan_disk_of(bdev) : disk,
			.id = iospan_io_new_id(), .disk = disk, .sector = blk_rq_pos(rq),
			.bytes = bytes, .error = error, .issued = issued, .completed = now,
		});
}

static noinline void count_only(struct request *rq, u32 bytes, u8 error, u64 now)
{
	struct iospan_activity owner;
	struct iospan_disk *disk;
	unsigned long flags;
	u64 issued;

	if (!rq->q->disk || blk_rq_is_passthrough(rq) || !bytes || !READ_ONCE(iospan_tracking))
		return;
	disk = iospan_disk_of(rq->q->disk->part0);
	issued = xchg(iospan_issue_time(rq), 0);
	if (!disk)
		return;
	owner = owner_of(rq, disk, now);
	local_irq_save(flags);
	/* One that was issued unseen has been there since before the last. */
	iospan_disk_served(disk, &owner, is_followed(rq->bio) ? bytes : 0,
			   issued ?: READ_ONCE(disk->served_at) ?: now, now);
	note_if_log(rq, disk, bytes, error, issued, now);
	issued = issued ?: now;
	iospan_disk_count(disk, is_followed(rq->bio) ? bytes : 0, error, issued, issued, now);
	local_irq_restore(flags);
	if (unlikely(error) && req_op(rq) == REQ_OP_WRITE)
		iospan_disk_write_failed(disk, now);
}

/* Returns whether the bio is being followed. */
static __always_inline bool complete_bio(const struct bio *bio, const struct request *rq, u32 bytes,
					 u8 error, u64 now)
{
	struct iospan_io *ended = iospan_io_complete(bio, rq, bytes, error, now);

	if (!IS_ERR_OR_NULL(ended))
		iospan_durability_io_ended(ended);
	return !IS_ERR(ended);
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
		followed |= complete_bio(bio, rq, part, error, now);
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
	complete_bio(bio, NULL, WHOLE_BIO, -blk_status_to_errno(bio->bi_status), iospan_now());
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
	{ "wbt_wait", RULE_SUBMIT, STAGE_BLOCK_THROTTLE, LIMIT_WBT },
	{ "blkcg_iolatency_throttle", RULE_SUBMIT, STAGE_BLOCK_THROTTLE, LIMIT_IO_LATENCY },
	{ "ioc_rqos_throttle", RULE_SUBMIT, STAGE_BLOCK_THROTTLE, LIMIT_IO_COST },
	{ "blkdev_issue_discard", RULE_SUBMIT, STAGE_DEVICE_DISCARD },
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
