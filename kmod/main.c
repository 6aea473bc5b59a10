// SPDX-License-Identifier: GPL-2.0
/*
 * iospan follows each write through VFS, page cache, filesystem and block layer,
 * on two clocks: until the call returns, and until its data is durable.
 *
 * Kbuild lists the folders from the bottom up, and each one's main header says
 * what it is for.  The module only observes: it changes no control flow, holds no
 * reference to a file, inode or mount, and counts whatever it has no room for.
 */
#include <linux/module.h>

#include "control/control.h"
#include "netlink/netlink.h"

static bool start;
module_param(start, bool, 0444);
MODULE_PARM_DESC(start, "Start the default session, as \"iospan start\" does");

static int __init start_default_session(void)
{
	char name[IOSPAN_NAME_MAX] = IOSPAN_DEFAULT_SESSION;
	struct iospan_change change = {};
	int err = iospan_control_new(name, NULL, 0, &change);

	if (err)
		pr_err("cannot start the default session: %s\n", change.refusal ?: "out of memory");
	return err;
}

static int __init iospan_init(void)
{
	int err;

	iospan_clock_init();
	iospan_trace_init();
	err = iospan_hooks_init();
	if (err)
		return err;
	iospan_control_init();
	err = start ? start_default_session() : 0;
	err = err ?: iospan_netlink_init();
	if (err) {
		iospan_control_exit();
		iospan_hooks_exit();
	}
	return err;
}

static void __exit iospan_exit(void)
{
	iospan_netlink_exit();
	iospan_hooks_exit();
}

module_init(iospan_init);
module_exit(iospan_exit);

MODULE_DESCRIPTION("Why a write was slow, and when its data became durable");
MODULE_LICENSE("GPL");
MODULE_VERSION("0.1.0");
