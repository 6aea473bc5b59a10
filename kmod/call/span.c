// SPDX-License-Identifier: GPL-2.0
/*
 * Memory for application spans.  Anyone may open one, so their number is bounded
 * for each user, and their memory is charged to the caller's cgroup.
 */
#include <linux/cred.h>
#include <linux/user_namespace.h>

#include "call.h"

#define SPAN_USERS	16	/* at one time, besides root */
#define SPANS_PER_USER	1024

/* The first is root's.  Any other whose count is 0 is free. */
static struct {
	kuid_t uid;
	atomic_t spans;
} quotas[SPAN_USERS + 1];
static DEFINE_SPINLOCK(quotas_lock);	/* for raising a count; task context */

/* Counts one more span for the current user.  Returns the quota's number, or -1. */
static int take_quota(void)
{
	const struct user_namespace *ns = current_user_ns();
	kuid_t uid = current_euid();
	int i, found = -1;

	/* A user namespace's many uids all belong to whoever made it. */
	for (; ns->parent; ns = ns->parent)
		uid = ns->owner;

	spin_lock(&quotas_lock);
	for (i = 0; i < ARRAY_SIZE(quotas) && !uid_eq(quotas[i].uid, uid); i++)
		if (i && found < 0 && !atomic_read(&quotas[i].spans))
			found = i;
	if (i < ARRAY_SIZE(quotas))
		found = i;
	if (found >= 0 && atomic_add_unless(&quotas[found].spans, 1, SPANS_PER_USER))
		quotas[found].uid = uid;
	else
		found = -1;
	spin_unlock(&quotas_lock);
	return found;
}

/**
 * iospan_span_alloc() - make a span for the current user
 *
 * Context: May sleep.
 * Return: the span, or -ESRCH with no session, -EDQUOT or -ENOMEM.
 */
struct iospan_span *iospan_span_alloc(void)
{
	struct iospan_span *span;
	int quota;

	if (!READ_ONCE(iospan_live))
		return ERR_PTR(-ESRCH);
	quota = take_quota();
	if (quota < 0) {
		iospan_lose(LOSS_SPANS, 1);
		return ERR_PTR(-EDQUOT);
	}
	span = kzalloc(sizeof(*span), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!span) {
		atomic_dec(&quotas[quota].spans);
		iospan_lose(LOSS_SPANS, 1);
		return ERR_PTR(-ENOMEM);
	}
	iospan_memory_note(kmalloc_size_roundup(sizeof(*span)));
	span->quota = quota;
	return span;
}

/**
 * iospan_span_free() - free a span that is on no thread
 * @span: the span
 */
void iospan_span_free(struct iospan_span *span)
{
	iospan_memory_note(-kmalloc_size_roundup(sizeof(*span)));
	atomic_dec(&quotas[span->quota].spans);
	kfree(span);
}
