// SPDX-License-Identifier: GPL-2.0
/* The module about itself: its model, hooks, losses and sessions. */
#include <linux/module.h>

#include "netlink.h"

/* Of the stages under @parent, the one that holds @stage; or STAGE_NONE. */
static enum iospan_stage branch_to(enum iospan_stage stage, enum iospan_stage parent)
{
	while (stage != STAGE_NONE && iospan_model[stage].parent != parent)
		stage = iospan_model[stage].parent;
	return stage;
}

/* A group stands where its first member does, and "unattributed" comes last. */
static void put_stages_under(struct iospan_replies *replies, enum iospan_stage parent)
{
	const struct iospan_stage_info *stage;
	struct iospan_buffer *out;
	u64 done = BIT_ULL(STAGE_NONE);
	unsigned int i, id;

	for (i = 1; i <= NR_TIMED_STAGES; i++) {
		id = branch_to(i % NR_TIMED_STAGES, parent);
		if (done & BIT_ULL(id))
			continue;
		done |= BIT_ULL(id);
		stage = &iospan_model[id];
		out = iospan_reply_begin(replies);
		put_u64(out, IOSPAN_A_ID, id);
		put_string(out, IOSPAN_A_NAME, stage->name);
		put_string(out, IOSPAN_A_PARENT,
			   parent == STAGE_NONE ? NULL : iospan_model[parent].name);
		put_string(out, IOSPAN_A_SUMMARY, stage->summary);
		put_string(out, IOSPAN_A_MEANING, stage->meaning);
		put_string(out, IOSPAN_A_EVENTS, stage->events);
		put_string(out, IOSPAN_A_ADVICE, stage->advice);
		put_u32(out, IOSPAN_A_CLOCKS, stage->clocks);
		put_u32(out, IOSPAN_A_FLAGS, stage->flags);
		iospan_reply_end(replies);
		put_stages_under(replies, id);
	}
}

int iospan_answer_model(struct iospan_query *query)
{
	put_stages_under(&query->replies, STAGE_NONE);
	return 0;
}

static void put_losses(struct iospan_buffer *out, const u64 *since)
{
	struct nlattr *nest;
	unsigned int i;

	for (i = 0; i < NR_LOSSES; i++) {
		nest = put_nest(out, IOSPAN_A_LOSS);
		put_string(out, IOSPAN_A_NAME, iospan_loss_info[i].name);
		put_string(out, IOSPAN_A_MEANING, iospan_loss_info[i].meaning);
		put_u64(out, IOSPAN_A_COUNT, iospan_lost(i) - (since ? since[i] : 0));
		put_nest_end(out, nest);
	}
}

static void put_hook(const char *name, enum iospan_hook_state state, const char *costs, void *out)
{
	struct nlattr *nest = put_nest(out, IOSPAN_A_HOOK);

	put_string(out, IOSPAN_A_NAME, name);
	put_u32(out, IOSPAN_A_HOOK_STATE, state);
	put_string(out, IOSPAN_A_MEANING, costs ?: "everything");
	put_nest_end(out, nest);
}

int iospan_answer_status(struct iospan_query *query)
{
	size_t memory = iospan_memory_used() + module_bytes(THIS_MODULE);
	struct iospan_buffer *out = iospan_reply_begin(&query->replies);

	put_string(out, IOSPAN_A_VERSION, THIS_MODULE->version);
	put_u64(out, IOSPAN_A_MEMORY_BYTES, memory);
	put_u32(out, IOSPAN_A_CATEGORIES, iospan_engine_categories());
	iospan_hooks_walk(put_hook, out);
	put_losses(out, NULL);
	iospan_reply_end(&query->replies);
	return 0;
}

static void put_filter(struct iospan_buffer *out, const struct iospan_filter *filter)
{
	unsigned int i;

	for (i = 0; i < filter->nr_pids; i++)
		put_u32(out, IOSPAN_A_FILTER_PID, filter->pids[i]);
	for (i = 0; i < filter->nr_devs; i++)
		put_u32(out, IOSPAN_A_FILTER_DEV, new_encode_dev(filter->devs[i]));
	put_string(out, IOSPAN_A_FILTER_COMM, filter->comm[0] ? filter->comm : NULL);
	put_string(out, IOSPAN_A_FILTER_CGROUP, filter->cgroup[0] ? filter->cgroup : NULL);
	put_string(out, IOSPAN_A_FILTER_PATH, filter->path[0] ? filter->path : NULL);
	if (filter->ops)
		put_u32(out, IOSPAN_A_FILTER_OPS, filter->ops);
}

static void put_session(struct iospan_replies *replies, const struct iospan_session *session)
{
	struct iospan_buffer *out = iospan_reply_begin(replies);

	put_string(out, IOSPAN_A_SESSION, session->name);
	put_flag(out, IOSPAN_A_PERSISTENT, session->persistent);
	put_u64(out, IOSPAN_A_SLOWER_NS, session->slower);
	put_u32(out, IOSPAN_A_CATEGORIES, session->categories);
	put_u32(out, IOSPAN_A_COUNTERS, session->counters);
	put_filter(out, rcu_dereference_protected(session->filter, true));
	put_u32(out, IOSPAN_A_RING_BYTES, session->ring.size);
	put_u64(out, IOSPAN_A_START_NS, session->started);
	put_u64(out, IOSPAN_A_NOW_NS, ktime_get_mono_fast_ns());
	put_u64(out, IOSPAN_A_RETAINED, READ_ONCE(session->retained));
	put_u64(out, IOSPAN_A_CALLS, iospan_totals_calls(session));
	put_u64(out, IOSPAN_A_WAITING, max(atomic_long_read(&session->account.nr_tracked), 0L));
	put_u64(out, IOSPAN_A_CURSOR, READ_ONCE(session->ring.head));
	put_u64(out, IOSPAN_A_SPAN_CURSOR, READ_ONCE(session->spans.head));
	put_losses(out, session->losses);
	iospan_reply_end(replies);
}

int iospan_answer_sessions(struct iospan_query *query)
{
	const struct iospan_session *session, *named;
	unsigned int number;

	iospan_worker_lock();
	named = iospan_session_named(iospan_session_name(query->attrs));
	for (number = 0; number < IOSPAN_SESSIONS_MAX; number++) {
		session = iospan_session_of_worker(number);
		if (session && !session->ended && (query->dump || session == named))
			put_session(&query->replies, session);
	}
	iospan_worker_unlock();
	return query->dump || named ? 0 : iospan_no_session(query->extack);
}
