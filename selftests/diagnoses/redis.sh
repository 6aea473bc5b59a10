#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# vm: --icount
#
# Redis syncs its log every second, behind the child that is rewriting that log.
#
# shellcheck disable=SC2016

# shellcheck source=selftests/diagnoses/lib.sh
. "$(dirname "$0")/lib.sh"

rewrites() {
	while :; do
		redis-cli bgrewriteaof
		pause 0.2
	done
}

# benchmark RECORDING: a hundred commands a second, while one rewrite follows another.
benchmark() {
	spawn client redis-cli -r -1 -i 0.01 incr counter > /dev/null
	spawn client rewrites > /dev/null
	shown iospan record -o "$1" --cgroup /redis --duration 20s
	hush client
	await 'redis-cli info persistence | grep -q aof_rewrite_in_progress:0' 3600
}

case_redis() {
	cd $T
	servers
	disk /mnt
	# First come, first served.
	put /sys/block/nullb0/queue/iosched/write_expire 0
	put /sys/block/nullb0/queue/iosched/fifo_batch 1
	spawn redis redis-server --dir /mnt --save '' --appendonly yes --appendfsync everysec \
		--aof-rewrite-incremental-fsync no --rdbcompression no --rdbchecksum no \
		--enable-debug-command yes > $T/server.log
	await 'redis-cli ping 2> /dev/null | grep -q PONG' 3600
	quietly redis-cli debug populate 1000 key 65536

	benchmark before.iospan
	diagnose 'summary.groups[] | select(.thread == "bio_aof_fsync").verdict' \
		'the culprit' '.culprit | [.thread, .parent.comm, .doing.path[:20]] |
			is(["redis-server", "redis-server", "/mnt/temp-rewriteaof"])' \
		'the remedy' '.advice | startswith("having redis-server do less I/O at once")'
	shown redis-cli config set aof-rewrite-incremental-fsync yes
	benchmark after.iospan
	compare .max_ns --comm bio_aof_fsync
}

run_cases redis
