#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# For "make check": a stall and its culprit in each of the VFS, the journal and the block layer.

exec "$(dirname "$0")/../scenarios.sh" 'planted inode-lock' 'planted journal-neighbour' \
	'planted deep-queue'
