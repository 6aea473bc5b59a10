#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# For "make check": a case for each kind of proof, each fate and each filesystem with hooks.

exec "$(dirname "$0")/../durability.sh" background_commit fua tmpfs 'barriers_off ext4' \
	'synced * fdatasync' 'writeback_fails ext4' 'truncated ext4'
