// SPDX-License-Identifier: GPL-2.0
/*
 * Filesystems whose fsync has a server's word that the data is on stable storage,
 * as a flush has a disk's.  FUSE is not one: it succeeds where a server has no fsync.
 */
#include "hooks/hooks.h"

struct iospan_layer iospan_remote_layer = {
	.hooks = NO_HOOKS,
	.filesystem = {
		.types = TYPES("nfs", "nfs4", "cifs", "smb3", "ceph", "9p", "virtiofs"),
		.barriers = BARRIERS_REMOTE,
	},
};
