// SPDX-License-Identifier: GPL-2.0
/* The worker's turn: it applies what hooks have posted, and then serves the sessions. */
#include <linux/mutex.h>
#include <net/sock.h>

#include "session.h"

static DEFINE_MUTEX(worker_mutex);
static bool running;

/**
 * iospan_worker_lock() - take the lock on all that the worker owns, and bring it up to date
 */
void iospan_worker_lock(void)
{
	mutex_lock(&worker_mutex);
	if (!running)
		return;
	/* Before the events are taken, so that any write missed here has posted its own. */
	iospan_carriers_review();
	iospan_tasks_copying(iospan_carriers_keep);
	iospan_events_apply();
	if (iospan_durability_tidy())
		iospan_worker_wake(false);
	iospan_tracked_tidy();
}

/**
 * iospan_worker_unlock() - release that lock
 */
void iospan_worker_unlock(void)
{
	mutex_unlock(&worker_mutex);
}

/*
 * One that reads through another socket cannot be told from other readers, and so
 * is never armed.  It takes its last notice before it reads, and then needs another.
 */
static bool awaits_notice(const struct iospan_follower *follower)
{
	return follower->armed || skb_queue_empty_lockless(&follower->sk->sk_receive_queue);
}

static void tend_sessions(void)
{
	struct iospan_follower *follower;
	struct iospan_session *session;
	unsigned int number;
	u64 written;

	for (number = 0; number < IOSPAN_SESSIONS_MAX; number++) {
		session = iospan_session_of_worker(number);
		if (!session || session->ended)
			continue;
		iospan_session_emit(session);
		written = iospan_session_written(session);
		for (follower = session->followers; follower < session->followers + FOLLOWERS;
		     follower++) {
			if (follower->net && follower->seen != written && awaits_notice(follower)) {
				follower->armed = false;
				follower->seen = written;
				follower->notify(session, follower);
			}
		}
	}
}

static void work_fn(struct work_struct *work)
{
	iospan_worker_lock();
	tend_sessions();
	iospan_worker_unlock();
}

static int start_worker(void)
{
	int err = iospan_events_start(work_fn);

	mutex_lock(&worker_mutex);
	running = !err;
	mutex_unlock(&worker_mutex);
	return err;
}

/* Nothing may post any more. */
static void stop_worker(void)
{
	iospan_worker_lock();
	running = false;
	iospan_worker_unlock();
	iospan_events_stop();
}

const struct iospan_part iospan_worker_part = { .start = start_worker, .stop = stop_worker };
