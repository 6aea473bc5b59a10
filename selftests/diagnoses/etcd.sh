#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# vm: --icount
#
# etcd's disk is mounted with discard, and somebody deletes a large file on it.
#
# shellcheck disable=SC2016

# shellcheck source=selftests/diagnoses/lib.sh
. "$(dirname "$0")/lib.sh"

readonly ETCD=http://127.0.0.1:2379

# benchmark NAME: 300 puts, into NAME.iospan, with the client's slowest in NAME.s.
benchmark() {
	fallocate -l 200M /mnt/old.img
	sync -f /mnt
	shown iospan record -o "$1.iospan" --cgroup /etcd --duration 10s &
	await 'iospan status | grep -q "held by a tool"' 3600
	spawn batch sh -c 'sleep 1; exec rm /mnt/old.img'
	curl -sf --rate 50/s -d '{"key": "a2V5", "value": "dmFsdWU="}' -w '%{stderr}%{time_total}\n' \
		"$ETCD/v3/kv/put?[1-300]" 2>&1 > /dev/null | sort -n | tail -1 > "$1.s"
	wait
}

case_etcd() {
	cd $T
	servers
	disk /mnt discard
	spawn etcd etcd --data-dir /mnt/etcd 2> $T/server.log
	await "curl -sf $ETCD/health > /dev/null" 3600

	benchmark before
	diagnose summary.verdict 'the culprit' '.culprit | [.thread, .doing.op] | is(["rm", "discard"])' \
		'the remedy' '.advice | contains("nodiscard")'
	shown mount -o remount,nodiscard /mnt
	benchmark after
	compare .max_ns
	improved 'the slowest put, in s' "$(< before.s)" "$(< after.s)" 4
}

run_cases etcd
