// SPDX-License-Identifier: GPL-2.0
/* The I/Os of a record, each as it was at the bottom device. */
#include "session.h"

#define RECORD_IOS	32

struct listing {
	struct iospan_buffer *out;
	const struct iospan_request *req;
	unsigned int listed;
	unsigned int omitted;
};

static void put_time(struct iospan_buffer *out, u16 type, u64 time)
{
	if (time)
		put_u64(out, type, time);
}

static void put_io(struct listing *listing, const struct iospan_bottom_io *io, bool inferred)
{
	struct iospan_buffer *out = listing->out;
	char comm[TASK_COMM_LEN];
	struct nlattr *nest;
	u32 pid;

	if (listing->listed == RECORD_IOS) {
		listing->omitted++;
		return;
	}
	listing->listed++;
	nest = put_nest(out, IOSPAN_A_IO);
	put_u64(out, IOSPAN_A_ID, io->id);
	put_u32(out, IOSPAN_A_IO_OP, io->op);
	put_flag(out, IOSPAN_A_FUA, io->fua);
	put_text(out, IOSPAN_A_DEVICE, io->disk->name, DISK_NAME_LEN);
	if (io->top_disk != io->disk)
		put_text(out, IOSPAN_A_TOP_DEVICE, io->top_disk->name, DISK_NAME_LEN);
	if (io->bytes)
		put_u64(out, IOSPAN_A_SECTOR, io->sector);
	put_u64(out, IOSPAN_A_BYTES, io->bytes);
	put_u32(out, IOSPAN_A_LINK, inferred ? IOSPAN_LINK_INFERRED : IOSPAN_LINK_EXACT);
	put_time(out, IOSPAN_A_QUEUED_NS, io->queued);
	put_time(out, IOSPAN_A_ISSUED_NS, io->issued);
	put_time(out, IOSPAN_A_COMPLETED_NS, io->completed);
	if (io->error)
		put_u32(out, IOSPAN_A_ERROR, io->error);
	if (iospan_process_name(io->submitter, &pid, comm)) {
		put_u32(out, IOSPAN_A_PID, pid);
		put_text(out, IOSPAN_A_COMM, comm, sizeof(comm));
	}
	put_nest_end(out, nest);
}

static void put_leg(struct listing *listing, const struct iospan_io *leg, bool inferred)
{
	struct iospan_bottom_io io = iospan_io_at_bottom(leg);

	put_io(listing, &io, inferred || leg->inferred);
}

/* Once it has ended, what was split is shown in its parts. */
static bool is_shown(const struct iospan_io *leg, bool ended)
{
	/* A flush goes no further where there is no cache. */
	if (READ_ONCE(leg->has_legs) || (!leg->bytes && !leg->disk->cached))
		return false;
	return ended ? !leg->parts : !leg->is_part;
}

static void put_top(struct listing *listing, const struct iospan_io *top, bool inferred)
{
	const struct iospan_io *leg, *earliest[RECORD_IOS];
	bool ended = READ_ONCE(top->line.at[AT_DONE]);
	int missing = ended ? top->parts : 0;
	unsigned int count = 0, i;

	/* The latest comes first.  Pairs with iospan_io_add_leg(). */
	for (leg = smp_load_acquire(&top->next_leg); leg; leg = leg->next_leg) {
		if (ended)
			missing += leg->parts - leg->is_part;
		if (is_shown(leg, ended))
			earliest[count++ % RECORD_IOS] = leg;
	}
	if (!count)
		return put_leg(listing, top, inferred);
	for (i = 1; i <= count && i <= RECORD_IOS; i++)
		put_leg(listing, earliest[(count - i) % RECORD_IOS], inferred);
	listing->omitted += elapsed(RECORD_IOS, count) + max(missing, 0);
}

static void put_omitted(const struct listing *listing)
{
	if (listing->omitted)
		put_u32(listing->out, IOSPAN_A_IOS_OMITTED, listing->omitted);
}

static void put_journal_io(const struct iospan_bottom_io *io, void *arg)
{
	struct listing *listing = arg;
	const struct iospan_request *req = listing->req;
	struct iospan_bottom_io named = *io;
	unsigned int i;

	for (i = 0; i < req->nr_ios; i++)
		if (req->ios[i]->id == io->top_id)
			return;
	named.submitter = io->submitter ?: READ_ONCE(iospan_request_volume(req)->journal.thread);
	put_io(listing, &named, true);
}

/* All that the journal wrote from the first wait for a commit on. */
static void put_journal_ios(struct listing *listing)
{
	const struct iospan_request *req = listing->req;
	const struct iospan_volume *volume = iospan_request_volume(req);
	unsigned int i, stage;
	u64 from = req->start;

	for (i = 0; volume && i < req->nr_segments; i++) {
		stage = segment_stage(req->segments[i]);
		if (stage >= STAGE_COMMIT && stage <= STAGE_COMMIT_FLUSH)
			return iospan_log_ios_walk(READ_ONCE(volume->disk), from, req->cursor,
						   put_journal_io, listing);
		if (i < REQUEST_SEGMENTS)
			from += segment_ns(req->segments[i]);
	}
}

/* Those that it submitted, and those of a commit that it waited for. */
void iospan_put_call_ios(struct iospan_buffer *out, const struct iospan_request *req)
{
	struct listing listing = { out, req, .omitted = req->ios_omitted };
	unsigned int i;

	for (i = 0; i < req->nr_ios; i++)
		put_top(&listing, req->ios[i], false);
	put_journal_ios(&listing);
	put_omitted(&listing);
}

/* Several pieces of one write often share an I/O, and then follow each other. */
void iospan_put_carriers(struct iospan_buffer *out, const struct iospan_tracked_write *tracked)
{
	const struct iospan_io *previous = NULL, *io;
	struct listing listing = { out };
	const struct iospan_piece *piece;

	for (piece = tracked->pieces; piece; piece = piece->sibling) {
		io = piece->extent->io;
		if (io && io != previous)
			put_top(&listing, io, piece->extent->origin == ORIGIN_LOG);
		previous = io ?: previous;
	}
	put_omitted(&listing);
}
