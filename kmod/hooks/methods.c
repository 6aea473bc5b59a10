// SPDX-License-Identifier: GPL-2.0
/* Handlers for the methods that every filesystem has, for a filesystem's table to name. */
#include <linux/moduleparam.h>

#include "hooks.h"

#ifdef IOSPAN_DEBUG
unsigned int iospan_hook_delay_us;
module_param_named(hook_delay_us, iospan_hook_delay_us, uint, 0644);
MODULE_PARM_DESC(hook_delay_us, "Spend this long in every hook, to provoke races");
#endif

/* write_iter(iocb, from), in the writer. */
static __always_inline void iospan_write_method(struct ftrace_regs *fregs)
{
	struct iospan_request *req = iospan_request_current();

	if (likely(req))
		iospan_write_enters_fs(req, ARG(struct iov_iter *, 1));
}

DEFINE_HOT(iospan_write_method)

/**
 * iospan_fsync_method() - handler for a function whose first argument is the file to sync
 * @fregs: the function's arguments
 */
void iospan_fsync_method(struct ftrace_regs *fregs)
{
	iospan_sync_enters_fs(ARG(struct file *, 0));
}

/**
 * iospan_shutdown_method() - handler for a function that gives up on the s_fs_info passed
 *	first
 * @fregs: the function's arguments
 */
void iospan_shutdown_method(struct ftrace_regs *fregs)
{
	iospan_volume_break(ARG(void *, 0));
}
