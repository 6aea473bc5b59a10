// SPDX-License-Identifier: GPL-2.0
/* The durability clock, top-down: what became of the data, and what is at risk now. */
#include "rows.h"

#define RISK_FILES	64

struct risk {
	u64 bytes[__IOSPAN_STATE_MAX];
	u64 oldest;
	struct iospan_name *name;	/* a reference */
	dev_t dev;
};

struct survey {
	u16 session;
	u64 now;
	enum iospan_state state;	/* of the data being visited */
	struct risk file;
	struct risk all;
	u64 ages[NR_FINE];
	struct risk worst[RISK_FILES];	/* most first */
};

static u64 at_risk(const struct risk *risk)
{
	return risk->bytes[IOSPAN_STATE_DIRTY] + risk->bytes[IOSPAN_STATE_WRITTEN];
}

static void count(const struct iospan_data *data, u64 held, void *arg)
{
	struct survey *survey = arg;
	u64 age = elapsed(data->first, survey->now);

	if (!(data->sessions & survey->session) || !data->bytes)
		return;
	survey->file.bytes[survey->state] += held;
	survey->all.bytes[survey->state] += held;
	survey->file.oldest = max(survey->file.oldest, age);
	survey->all.oldest = max(survey->all.oldest, age);
	iospan_data_spread(data, survey->now, survey->ages);
}

static void survey_file(struct iospan_file *file, void *arg)
{
	struct survey *survey = arg;
	struct risk *place = &survey->worst[RISK_FILES - 1];
	const struct iospan_writeback_extent *extent;
	struct risk own;

	memset(&survey->file, 0, sizeof(survey->file));
	survey->state = IOSPAN_STATE_DIRTY;
	iospan_dirty_survey(file, count, survey);
	survey->state = IOSPAN_STATE_WRITTEN;
	hlist_for_each_entry(extent, &file->settled, on_file)
		if (extent->scope != SCOPE_POOLED)
			count(&extent->data, extent->held, survey);
	own = survey->file;
	hlist_for_each_entry(extent, &file->settled, on_file)
		if (extent->scope == SCOPE_POOLED)
			count(&extent->data, extent->held, survey);
	survey->file = own;

	if (at_risk(&survey->file) <= at_risk(place))
		return;
	iospan_name_put(place->name);
	for (; place > survey->worst && at_risk(place - 1) < at_risk(&survey->file); place--)
		*place = place[-1];
	*place = survey->file;
	place->name = iospan_file_last_name(file);
	place->dev = file->volume->dev;
}

static void put_risk(struct iospan_buffer *out, const struct risk *risk)
{
	iospan_put_amounts(out, IOSPAN_A_STATE_BYTES, risk->bytes, __IOSPAN_STATE_MAX);
	put_u64(out, IOSPAN_A_MAX_NS, risk->oldest);
}

static void put_risks(struct iospan_replies *replies, const struct iospan_session *session,
		      u32 keys)
{
	struct survey *survey = iospan_table_alloc(sizeof(*survey));
	struct iospan_buffer *out;
	struct risk *risk;

	if (!survey) {
		replies->error = -ENOMEM;
		return;
	}
	survey->session = BIT(session->number);
	survey->now = ktime_get_mono_fast_ns();
	iospan_files_walk(survey_file, survey);

	if (keys & BIT(IOSPAN_KEY_RISK)) {
		out = iospan_row_begin(replies, IOSPAN_KEY_RISK);
		put_risk(out, &survey->all);
		iospan_put_buckets(out, survey->ages);
		iospan_reply_end(replies);
	}
	for (risk = survey->worst; risk < survey->worst + RISK_FILES && at_risk(risk); risk++) {
		if (keys & BIT(IOSPAN_KEY_RISK_FILE)) {
			out = iospan_row_begin(replies, IOSPAN_KEY_RISK_FILE);
			iospan_put_path(out, risk->name);
			put_u32(out, IOSPAN_A_DEV, new_encode_dev(risk->dev));
			put_risk(out, risk);
			iospan_reply_end(replies);
		}
		iospan_name_put(risk->name);
	}
	iospan_table_free(survey, sizeof(*survey));
}

static void put_settled(struct iospan_replies *replies, const struct iospan_session *session)
{
	struct iospan_buffer *out = iospan_row_begin(replies, IOSPAN_KEY_DURABILITY);
	u64 fates[__IOSPAN_STATE_MAX] = {};
	int state;

	for (state = 0; state < __IOSPAN_STATE_MAX; state++)
		fates[state] = iospan_account_fate(&session->account, state);
	iospan_put_amounts(out, IOSPAN_A_STATE_BYTES, fates, __IOSPAN_STATE_MAX);
	put_u64(out, IOSPAN_A_BYTES, iospan_put_buckets(out, session->account.fine));
	put_u64(out, IOSPAN_A_MAX_NS, session->account.max);
	iospan_put_amounts(out, IOSPAN_A_STAGE, session->account.stages, NR_TIMED_STAGES);
	iospan_reply_end(replies);
}

static void put_range(struct iospan_replies *replies, const struct iospan_range *range)
{
	struct iospan_buffer *out = iospan_row_begin(replies, IOSPAN_KEY_RANGE);

	iospan_put_path(out, range->name);
	put_u64(out, IOSPAN_A_OFFSET, range->offset);
	put_u64(out, IOSPAN_A_BYTES, range->bytes);
	iospan_put_process(out, range->process);
	put_u64(out, IOSPAN_A_START_NS, range->start);
	put_u64(out, IOSPAN_A_LATENCY_NS, range->latency);
	iospan_put_stages(out, range->segments, range->nr_segments);
	if (range->trigger)
		put_u32(out, IOSPAN_A_TRIGGER, range->trigger);
	iospan_reply_end(replies);
}

/* Under the worker's lock. */
void iospan_put_durability(struct iospan_replies *replies, const struct iospan_session *session,
			   u32 keys)
{
	const struct iospan_range *ranges = session->account.ranges;
	unsigned int i;

	if (keys & BIT(IOSPAN_KEY_DURABILITY))
		put_settled(replies, session);
	if (keys & (BIT(IOSPAN_KEY_RISK) | BIT(IOSPAN_KEY_RISK_FILE)))
		put_risks(replies, session, keys);
	for (i = 0; (keys & BIT(IOSPAN_KEY_RANGE)) && i < NR_RANGES && ranges[i].latency; i++)
		put_range(replies, &ranges[i]);
}
