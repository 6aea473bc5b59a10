// SPDX-License-Identifier: GPL-2.0
/*
 * Whose dirty limit a writer has met: the machine's, or its own cgroup's.
 *
 * Each may have the same fraction of its memory dirty, so the fuller one binds.
 */
#include <linux/backing-dev.h>
#include <linux/memcontrol.h>

#include "internal.h"

#ifdef CONFIG_CGROUP_WRITEBACK
static u8 own_limit(struct bdi_writeback *wb, u8 *level)
{
	u64 own = wb_stat(wb, WB_RECLAIMABLE) + wb_stat(wb, WB_WRITEBACK);
	u64 all = global_node_page_state(NR_FILE_DIRTY) + global_node_page_state(NR_WRITEBACK);
	u64 memory = global_zone_page_state(NR_FREE_PAGES) +
		     global_node_page_state(NR_ACTIVE_FILE) +
		     global_node_page_state(NR_INACTIVE_FILE);
	struct mem_cgroup *memcg = mem_cgroup_from_css(wb->memcg_css);
	unsigned long high, max, least = memory;
	u8 limit = 0;

	for (; memcg; memcg = parent_mem_cgroup(memcg)) {
		high = READ_ONCE(memcg->memory.high);
		max = READ_ONCE(memcg->memory.max);
		if (min(high, max) < least &&
		    task_under_cgroup_hierarchy(current, memcg->css.cgroup)) {
			least = min(high, max);
			limit = high < max ? LIMIT_MEMORY_HIGH : LIMIT_MEMORY_MAX;
			*level = memcg->css.cgroup->level;
		}
	}
	return own * memory >= all * least ? limit : 0;
}
#else
static u8 own_limit(struct bdi_writeback *wb, u8 *level)
{
	return 0;
}
#endif

/**
 * iospan_write_throttled() - the current thread is about to pause for dirty memory
 * @wb: where its file is written back
 */
void iospan_write_throttled(struct bdi_writeback *wb)
{
	u8 limit, level = 0;

	if (iospan_request_current()) {
		rcu_read_lock();
		limit = own_limit(wb, &level);
		rcu_read_unlock();
		iospan_wait_expect_throttle(&iospan_task_current()->wait, limit, level);
	} else if (READ_ONCE(iospan_live)) {
		iospan_process_throttled_unseen(iospan_now());
	}
}
