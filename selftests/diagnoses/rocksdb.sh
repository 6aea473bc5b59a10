#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# vm: --icount
#
# RocksDB's db_bench syncs each write, behind the files that its own compaction thread syncs.
#
# shellcheck disable=SC2016

# shellcheck source=selftests/diagnoses/lib.sh
. "$(dirname "$0")/lib.sh"

# start_database [OPTION...]: it runs for a while, so that there is something to compact.
start_database() {
	spawn db db_bench --db=/mnt/data/db --benchmarks=fillrandom --duration=3600 --num=2000 --sync=1 \
		--value_size=16384 --compression_type=none --write_buffer_size=$((1 << 20)) \
		--max_background_jobs=2 --benchmark_write_rate_limit=$((1 << 20)) "$@" > $T/server.log 2>&1
	pause 30
}

benchmark() { shown iospan record -o "$1" --cgroup /db --duration 30s; }
longest() { iospan report --json --comm db_bench "$1" | jq '.max_ns / 1e6 | round'; }

case_rocksdb() {
	cd $T
	servers
	disk /mnt/data
	disk /mnt/wal
	start_database

	benchmark before.iospan
	diagnose summary.slowest.verdict 'the culprit' '.self_inflicted | [.thread, .doing.op] |
			is(["rocksdb:low", "fdatasync"])' \
		'the remedy' '.advice | contains("to another disk")'
	follow_advice summary.slowest.verdict
	benchmark idle.iospan
	improved 'the longest call, in ms' "$(longest before.iospan)" "$(longest idle.iospan)" 4

	hush db
	start_database --wal_dir=/mnt/wal/db
	benchmark after.iospan
	compare .max_ns --comm db_bench
}

run_cases rocksdb
