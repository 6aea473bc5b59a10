// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a session.  The control lock covers the slow parts, attaching and
 * freeing, and is taken before the worker's.  Ending a session only marks it,
 * so that no tool has to wait for hooks to detach before it can exit.
 */
#include "control.h"

#define DEFAULT_SLOWER_NS	(10 * NSEC_PER_MSEC)

static DEFINE_MUTEX(control_mutex);
static bool traced;		/* changes under both locks, as do the sessions' places */
static bool exiting = true;	/* or not yet ready, should a tracepoint be enabled at load */
static atomic_t nr_followers;

static struct iospan_filter *filter_of(const struct iospan_session *session)
{
	return rcu_dereference_protected(session->filter, true);
}

/* @keeper is a filter that may have taken over its family. */
static void filter_free(struct iospan_filter *filter, const struct iospan_filter *keeper)
{
	if (filter && (!keeper || keeper->family != filter->family))
		iospan_filter_free_family(filter);
	iospan_table_free(filter, sizeof(*filter));
}

/* Runs the hooks that the sessions need, and those of @extra. */
static int run_engine(const struct iospan_settings *extra, const char **refusal)
{
	u32 categories = extra ? HOOKS_BASE | extra->categories : 0;
	u32 counters = extra ? extra->counters : 0;
	const struct iospan_session *session;
	unsigned int number;

	if (traced)
		categories |= HOOKS_BASE | IOSPAN_CATEGORY_ALL;
	for (number = 0; number < IOSPAN_SESSIONS_MAX; number++) {
		session = iospan_session_of_worker(number);
		if (session) {
			categories |= HOOKS_BASE | session->categories;
			counters |= session->counters;
		}
	}
	return iospan_engine_set(categories, counters, traced, refusal);
}

static void trim_engine(void)
{
	const char *refusal;

	if (run_engine(NULL, &refusal))
		pr_warn("cannot arm the tracepoints: %s\n", refusal);
}

static void disown(struct iospan_file *file, void *sessions)
{
	iospan_dirty_disown(file, *(u16 *)sessions);
	iospan_durability_disown(file, *(u16 *)sessions);
}

static void release_tracked(struct iospan_account *account)
{
	struct iospan_tracked_write *tracked;

	while ((tracked = iospan_tracked_next(account, true))) {
		iospan_tracked_release(account, tracked);
		cond_resched();
	}
}

/* Frees the sessions that have ended. */
static void reap(void)
{
	struct iospan_session *session, *dead[IOSPAN_SESSIONS_MAX];
	unsigned int number, count = 0;
	u16 numbers = 0;

	for (number = 0; number < IOSPAN_SESSIONS_MAX; number++) {
		session = iospan_session_of_worker(number);
		if (session && READ_ONCE(session->ended)) {
			dead[count++] = session;
			numbers |= BIT(number);
		}
	}
	if (!count)
		return;

	/* After this, hooks have posted the last of their tracked writes. */
	synchronize_rcu_expedited();
	iospan_worker_lock();
	for (number = 0; number < count; number++) {
		release_tracked(&dead[number]->account);
		iospan_session_install(dead[number]->number, NULL);
	}
	iospan_files_walk(disown, &numbers);
	iospan_worker_unlock();

	synchronize_rcu_expedited();
	while (count--) {
		filter_free(filter_of(dead[count]), NULL);
		iospan_session_free(dead[count]);
	}
}

static void review(struct work_struct *work)
{
	mutex_lock(&control_mutex);
	iospan_worker_lock();
	traced = iospan_trace_wanted() && !exiting;
	iospan_sessions_changed(traced);
	iospan_worker_unlock();
	reap();
	trim_engine();
	mutex_unlock(&control_mutex);
}

static DECLARE_WORK(review_work, review);

/* Sees to it, soon, that no more and no less is running than is needed. */
static void review_soon(void)
{
	if (!READ_ONCE(exiting))
		queue_work(system_long_wq, &review_work);
}

/* The helpers from here to end() run under the worker's lock. */
static int add_follower(struct iospan_session *session, const struct iospan_follower *new)
{
	struct iospan_follower *follower, *place = NULL;

	for (follower = session->followers; follower < session->followers + FOLLOWERS; follower++) {
		if (follower->net == new->net && follower->portid == new->portid) {
			place = follower;
			break;
		}
		if (!follower->net && !place)
			place = follower;
	}
	if (!place)
		return -EUSERS;
	if (!place->net) {
		WRITE_ONCE(session->nr_followers, session->nr_followers + 1);
		atomic_inc(&nr_followers);
	}
	*place = *new;
	place->armed = true;
	return 0;
}

static void drop_follower(struct iospan_session *session, struct iospan_follower *follower)
{
	memset(follower, 0, sizeof(*follower));
	WRITE_ONCE(session->nr_followers, session->nr_followers - 1);
	atomic_dec(&nr_followers);
}

static void end(struct iospan_session *session)
{
	struct iospan_follower *follower;

	WRITE_ONCE(session->born, U64_MAX);
	WRITE_ONCE(session->ended, true);
	for (follower = session->followers; follower < session->followers + FOLLOWERS; follower++) {
		if (follower->net) {
			follower->notify(session, follower);
			drop_follower(session, follower);
		}
	}
	iospan_sessions_changed(traced);
	review_soon();
}

/* Lets @change edit a copy of the settings, and starts the hooks that they need. */
static int prepare(struct iospan_settings *settings, const struct iospan_filter *old,
		   struct iospan_change *change)
{
	int err;

	settings->filter = iospan_table_alloc(sizeof(*settings->filter));
	if (!settings->filter)
		return -ENOMEM;
	if (old)
		*settings->filter = *old;
	err = change->edit ? change->edit(settings, change->arg) : 0;
	err = err ?: run_engine(settings, &change->refusal);
	return err ?: iospan_filter_prepare(settings->filter);
}

/* Under the worker's lock. */
static void apply(struct iospan_session *session, const struct iospan_settings *settings)
{
	WRITE_ONCE(session->slower, settings->slower);
	WRITE_ONCE(session->categories, settings->categories);
	WRITE_ONCE(session->counters, settings->counters);
	rcu_assign_pointer(session->filter, settings->filter);
}

static void open(struct iospan_session *session)
{
	unsigned int i;

	for (i = 0; i < NR_LOSSES; i++)
		session->losses[i] = iospan_lost(i);
	for (i = 0; i < DISKS; i++)
		if (iospan_disk_at(i))
			iospan_disk_stats_sum(i, &session->disks[i]);
	iospan_session_install(session->number, session);
	/* The fork hook has the filter now; this catches those born in between. */
	iospan_filter_gather(filter_of(session));
	iospan_sessions_changed(traced);
	session->started = ktime_get_mono_fast_ns();
	WRITE_ONCE(session->born, session->started);
}

/**
 * iospan_control_new() - start a session
 * @name: its name, of IOSPAN_NAME_MAX bytes.  An empty one is filled in.
 * @owner: the socket that it ends with, or NULL to be persistent
 * @ring_bytes: its ring's size, or 0
 * @change: edits the settings, and says why they were refused
 *
 * Return: 0 or a negative errno.
 */
int iospan_control_new(char *name, const struct iospan_follower *owner, u32 ring_bytes,
		       struct iospan_change *change)
{
	struct iospan_settings settings = { DEFAULT_SLOWER_NS, IOSPAN_CATEGORY_ALL };
	struct iospan_session *session;
	unsigned int number;
	static u64 serial;
	int err;

	mutex_lock(&control_mutex);
	reap();
	serial++;
	if (!*name)
		snprintf(name, IOSPAN_NAME_MAX, "%d-%llu", current->tgid, serial);
	for (number = 0; number < IOSPAN_SESSIONS_MAX && iospan_session_of_worker(number); number++)
		;
	err = iospan_session_named(name) ? -EEXIST : number == IOSPAN_SESSIONS_MAX ? -EMFILE : 0;
	err = err ?: prepare(&settings, NULL, change);
	if (err)
		goto undo;
	session = iospan_session_alloc(!owner, ring_bytes);
	if (!session) {
		err = -ENOMEM;
		goto undo;
	}

	strscpy(session->name, name, sizeof(session->name));
	session->number = number;
	session->serial = serial;
	iospan_worker_lock();
	apply(session, &settings);
	if (owner)
		add_follower(session, owner);
	open(session);
	iospan_worker_unlock();
	settings.filter = NULL;
undo:
	filter_free(settings.filter, NULL);
	trim_engine();
	mutex_unlock(&control_mutex);
	return err;
}

/**
 * iospan_control_set() - change a session's settings
 * @name: the session's name
 * @change: edits the settings, and says why they were refused
 *
 * Return: 0 or a negative errno.
 */
int iospan_control_set(const char *name, struct iospan_change *change)
{
	struct iospan_settings settings;
	struct iospan_session *session;
	struct iospan_filter *old;
	int err = -ESRCH;

	mutex_lock(&control_mutex);
	session = iospan_session_named(name);
	if (!session)
		goto out;
	old = filter_of(session);
	settings =
		(struct iospan_settings){ session->slower, session->categories, session->counters };
	err = prepare(&settings, old, change);
	if (err) {
		filter_free(settings.filter, old);
	} else {
		iospan_worker_lock();
		apply(session, &settings);
		iospan_filter_gather(settings.filter);
		iospan_sessions_changed(traced);
		iospan_worker_unlock();
		synchronize_rcu_expedited();
		filter_free(old, settings.filter);
	}
	trim_engine();
out:
	mutex_unlock(&control_mutex);
	return err;
}

/**
 * iospan_control_delete() - end a session
 * @name: the session's name
 *
 * Return: 0 or -ESRCH.
 */
int iospan_control_delete(const char *name)
{
	struct iospan_session *session;
	bool persistent = false;

	iospan_worker_lock();
	session = iospan_session_named(name);
	if (session) {
		persistent = session->persistent;
		end(session);
	}
	iospan_worker_unlock();
	/* Whoever stops the flight recorder expects the hooks to be gone. */
	if (persistent)
		flush_work(&review_work);
	return session ? 0 : -ESRCH;
}

/**
 * iospan_control_finish() - have a stream take no more requests, and report the writes that
 *	wait
 * @name: the session's name
 *
 * Return: 0, -ESRCH, or -EINVAL for a persistent session.
 */
int iospan_control_finish(const char *name)
{
	struct iospan_session *session;
	int err = 0;

	mutex_lock(&control_mutex);
	session = iospan_session_named(name);
	if (!session || session->persistent) {
		err = session ? -EINVAL : -ESRCH;
		goto out;
	}
	WRITE_ONCE(session->born, U64_MAX);
	synchronize_rcu_expedited();
	iospan_worker_lock();
	session->finishing = true;
	iospan_sessions_changed(traced);
	iospan_worker_unlock();
out:
	mutex_unlock(&control_mutex);
	return err;
}

/**
 * iospan_control_follow() - tell a socket of a session's news
 * @name: the session's name
 * @follower: the socket
 *
 * Return: 0, -ESRCH or -EUSERS.
 */
int iospan_control_follow(const char *name, const struct iospan_follower *follower)
{
	struct iospan_session *session;
	int err;

	iospan_worker_lock();
	session = iospan_session_named(name);
	err = session ? add_follower(session, follower) : -ESRCH;
	if (!err) {
		iospan_sessions_changed(traced);
		iospan_worker_wake(false);
	}
	iospan_worker_unlock();
	return err;
}

/**
 * iospan_control_closed() - some generic netlink socket has closed
 * @net: its namespace
 * @portid: its port
 */
void iospan_control_closed(const struct net *net, u32 portid)
{
	struct iospan_follower *follower;
	struct iospan_session *session;
	unsigned int number;

	if (!atomic_read(&nr_followers))
		return;
	iospan_worker_lock();
	for (number = 0; number < IOSPAN_SESSIONS_MAX; number++) {
		session = iospan_session_of_worker(number);
		if (!session)
			continue;
		for (follower = session->followers; follower < session->followers + FOLLOWERS;
		     follower++) {
			if (follower->net != net || follower->portid != portid)
				continue;
			drop_follower(session, follower);
			if (follower == session->followers && !session->persistent)
				end(session);
			iospan_sessions_changed(traced);
		}
	}
	iospan_worker_unlock();
}

/**
 * iospan_control_init() - allow sessions, and serve tracepoints that were enabled at load
 */
void iospan_control_init(void)
{
	WRITE_ONCE(exiting, false);
	iospan_trace_watch(&review_work);
	if (iospan_trace_wanted())
		review_soon();
}

/**
 * iospan_control_exit() - end every session, once no command is running and none will
 */
void iospan_control_exit(void)
{
	struct iospan_session *session;
	unsigned int number;

	WRITE_ONCE(exiting, true);
	iospan_trace_watch(NULL);
	iospan_worker_lock();
	for (number = 0; number < IOSPAN_SESSIONS_MAX; number++) {
		session = iospan_session_of_worker(number);
		if (session && !session->ended)
			end(session);
	}
	iospan_worker_unlock();
	cancel_work_sync(&review_work);
	review(NULL);
}
