// SPDX-License-Identifier: GPL-2.0
/* Describing a suspect, for a record or for a row of totals. */
#include <linux/jhash.h>

#include "session.h"

#define DOING_PATH_MAX	256	/* a longer path is left out */
#define LABEL_MAX	1024

#define OP_NAME(op, name, ...) \
	[DOING_OP(op)] = name,

static const char *const doing_words[DOING_OP(__IOSPAN_OP_MAX)] = {
	[DOING_READ]		= "read",
	[DOING_WRITEBACK]	= "writeback",
	[DOING_DISCARD]		= "discard",
	[DOING_TRIM]		= "trim",
	IOSPAN_OPS(OP_NAME)
};

static char __percpu *scratch;		/* used with interrupts off */

static void put_doing(struct iospan_buffer *out, const struct iospan_suspect *suspect)
{
	const struct iospan_activity *activity = &suspect->activity;
	struct iospan_name *path = NULL;
	struct iospan_file *file;
	struct nlattr *nest;

	if ((!activity->doing && !suspect->disk) || activity->doing >= ARRAY_SIZE(doing_words))
		return;
	preempt_disable();
	file = iospan_file_find(activity->mapping);
	if (file)
		path = iospan_file_last_name(file);
	iospan_file_put(file);
	preempt_enable();

	nest = put_nest(out, IOSPAN_A_DOING);
	put_string(out, IOSPAN_A_NAME, doing_words[activity->doing]);
	if (path && path->len < DOING_PATH_MAX)
		put_string(out, IOSPAN_A_PATH, path->text);
	if (suspect->disk) {
		put_text(out, IOSPAN_A_DEVICE, suspect->disk->name, sizeof(suspect->disk->name));
		put_u32(out, IOSPAN_A_DEV, new_encode_dev(suspect->disk->dev));
		put_u64(out, IOSPAN_A_BYTES, (u64)suspect->kib_per_second * SZ_1K);
	}
	put_nest_end(out, nest);
	iospan_name_put(path);
}

static void put_relative(struct iospan_buffer *out, u16 type, u32 pid, const char *comm,
			 const char *how)
{
	struct nlattr *nest = put_nest(out, type);

	put_u32(out, IOSPAN_A_PID, pid);
	put_text(out, IOSPAN_A_COMM, comm, TASK_COMM_LEN);
	put_string(out, IOSPAN_A_HOW, how);
	put_nest_end(out, nest);
}

static void put_process(struct iospan_buffer *out, const struct iospan_suspect *suspect,
			const struct iospan_process_info *who)
{
	u32 tid = suspect->activity.tid ?: who->tid, via_pid;
	char via_comm[TASK_COMM_LEN];

	put_u32(out, IOSPAN_A_PID, who->pid);
	if (who->ns_pid != who->pid)
		put_u32(out, IOSPAN_A_NS_PID, who->ns_pid);
	put_text(out, IOSPAN_A_COMM, who->leader_comm, TASK_COMM_LEN);
	put_text(out, IOSPAN_A_CGROUP, who->cgroup, sizeof(who->cgroup));
	if (tid)
		put_u32(out, IOSPAN_A_TID, tid);
	put_text(out, IOSPAN_A_THREAD, who->comm, TASK_COMM_LEN);
	put_string(out, IOSPAN_A_HOW, iospan_cause_words[suspect->cause]);
	put_u32(out, IOSPAN_A_CAUSE, suspect->cause);
	put_u32(out, IOSPAN_A_LINK, suspect->exact ? IOSPAN_LINK_EXACT : IOSPAN_LINK_INFERRED);
	put_flag(out, IOSPAN_A_SELF, suspect->self);
	put_u32(out, IOSPAN_A_TRAITS, suspect->traits);
	put_doing(out, suspect);
	if (iospan_process_name(suspect->via, &via_pid, via_comm))
		put_relative(out, IOSPAN_A_VIA, via_pid, via_comm,
			     iospan_cause_words[suspect->via_cause]);
	if (who->young && !suspect->self)
		put_relative(out, IOSPAN_A_SPAWNER, who->parent_pid, who->parent_comm, NULL);
}

/* The limit is on the caller's cgroup, or on the one above it at that level. */
static size_t limited_path_len(const struct iospan_suspect *suspect,
			       const struct iospan_process_info *who)
{
	size_t len, most = strnlen(who->cgroup, sizeof(who->cgroup) - 1);
	unsigned int level = 1;

	for (len = 1; len < most; len++)
		if (who->cgroup[len] == '/' && level++ >= suspect->cgroup_level)
			break;
	return len;
}

static void put_limit(struct iospan_buffer *out, const struct iospan_suspect *suspect,
		      const struct iospan_process_info *who)
{
	size_t len = limited_path_len(suspect, who);
	char *text = suspect->cause != LIMIT_WBT ? put_reserve(out, IOSPAN_A_CGROUP, len + 1) : NULL;

	if (text)
		strscpy(text, who->cgroup, len + 1);
	else if (suspect->disk)
		put_text(out, IOSPAN_A_DEVICE, iospan_disk_bottom(suspect->disk)->name,
			 DISK_NAME_LEN);
	put_string(out, IOSPAN_A_NAME, iospan_cause_words[suspect->cause]);
}

/* False if its process has been forgotten. */
static bool put_suspect(struct iospan_buffer *out, const struct iospan_suspect *suspect)
{
	const struct iospan_process_info *who = iospan_process_peek(suspect->activity.process);

	if (who && suspect->cause < __IOSPAN_CAUSE_MAX)
		put_process(out, suspect, who);
	else if (who)
		put_limit(out, suspect, who);
	return who && iospan_process_peeked(suspect->activity.process);
}

/* The first of @count @suspects, with all the time that is its doing by as good a link. */
void iospan_put_culprit(struct iospan_buffer *out, const struct iospan_suspect *suspects,
			unsigned int count)
{
	struct nlattr *nest = put_nest(out, IOSPAN_A_CULPRIT);
	const struct iospan_suspect *other;

	if (!nest)
		return;
	if (!put_suspect(out, suspects)) {
		out->at = (char *)nest;
		return;
	}
	put_amount(out, IOSPAN_A_STAGE, suspects->stage, suspects->ns);
	for (other = suspects + 1; other < suspects + count; other++)
		if (other->activity.process == suspects->activity.process &&
		    other->exact >= suspects->exact && other->cause < __IOSPAN_CAUSE_MAX)
			put_amount(out, IOSPAN_A_OTHER_WAIT, other->stage, other->ns);
	put_nest_end(out, nest);
}

/* Its attributes and any @waiter's name, as a row's label; or NULL.  Interrupts must be off. */
struct iospan_name *iospan_suspect_label(const struct iospan_suspect *suspect, const char *waiter)
{
	char *text = this_cpu_ptr(scratch);
	struct iospan_buffer out = { text, text + LABEL_MAX };

	if (waiter)
		put_text(&out, IOSPAN_A_NAME, waiter, TASK_COMM_LEN);
	return put_suspect(&out, suspect) ? iospan_name_new(text, out.at - text) : NULL;
}

/*
 * The key of its row, the same on every CPU; or 0 if its process has been forgotten.
 * Young processes of one name and parent share a row, or a shell loop would fill the table.
 */
u64 iospan_suspect_key(const struct iospan_suspect *suspect)
{
	const struct iospan_process_info *who = iospan_process_peek(suspect->activity.process);
	u64 key;

	if (!who)
		return 0;
	if (suspect->cause == LIMIT_WBT) {
		key = suspect->disk ? suspect->disk->dev : 0;
	} else if (suspect->cause >= __IOSPAN_CAUSE_MAX) {
		key = jhash(who->cgroup, limited_path_len(suspect, who), 0);
	} else {
		key = (u64)jhash(who->comm, TASK_COMM_LEN, 0) << 32 |
		      (who->young && !suspect->self ? ~who->parent_pid : who->pid);
		key = key * GOLDEN_RATIO_64 + who->cgroup_id;
	}
	key = key * GOLDEN_RATIO_64 + (suspect->cause << 2 | suspect->exact << 1 | suspect->self);
	return key * GOLDEN_RATIO_64 | 1;
}

static int start_suspects(void)
{
	scratch = iospan_percpu_alloc(LABEL_MAX);
	return scratch ? 0 : -ENOMEM;
}

static void stop_suspects(void)
{
	iospan_percpu_free(scratch, LABEL_MAX);
}

const struct iospan_part iospan_suspects_part = { .start = start_suspects, .stop = stop_suspects };
